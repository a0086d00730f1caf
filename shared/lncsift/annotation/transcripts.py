"""Transcripts' structures as columns: those of a whole annotation, or of one chunk beside its sequences."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from enum import IntFlag
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lncsift._util import packing
from lncsift._util.arrays import Bools, Bytes, Floats, Ints, offsets_of, ranges
from lncsift.columns.abridged import Abridged, AnyTexts, in_full
from lncsift.columns.texts import Texts, concatenate
from lncsift.sequences.chunks import Chunk
from lncsift.sequences.fasta import Records, parse

PLUS, MINUS, UNSTRANDED = b"+-."
# A shorter gap between exons is how an annotation steps over a frameshift.
MIN_INTRON = 10


class Remark(IntFlag):
    """How a transcript's exons came about, where that was not from exon lines alone."""

    FROM_CDS = 1
    ONE_EXON = 2
    FALLS_SHORT = 4
    MERGED = 8
    EXTENDED = 16
    FLANKED = 32
    SEVERAL_LINES = 64
    CROSSES_ORIGIN = 128
    ONLY_BY_ID = 256
    """No transcript line or exon number confirms that its exons belong together."""
    ODD_JOIN = 512


_REMARKS = {
    Remark.FROM_CDS: "no exon lines; spliced from CDS and UTR lines",
    Remark.ONE_EXON: "no exon lines; read as one exon",
    Remark.FALLS_SHORT: "its exons fall short of its transcript line, so some may be missing",
    Remark.MERGED: "overlapping exons merged",
    Remark.EXTENDED: "CDS or UTR lines outside its exons added",
    Remark.FLANKED: "extended to the ends of its transcript line",
    Remark.SEVERAL_LINES: "no exon lines; spliced from its own and its intron lines",
    Remark.CROSSES_ORIGIN: "crosses the origin of a circular contig",
    Remark.ODD_JOIN: "an intron is not canonical, so this id may stand for two transcripts",
}
_FOR_GTF = ("sources", "scores", "attributes")


@dataclass(frozen=True)
class Transcripts:
    """Coordinates are 1-based and inclusive. Columns named `exon_...` have a row for each exon."""

    ids: Texts
    gene_ids: Texts
    contigs: Texts
    contig_numbers: Ints
    """The same for the same contig, within one annotation."""
    strands: Bytes
    """`PLUS`, `MINUS` or `UNSTRANDED`."""
    exon_counts: Ints
    """One for each transcript, and never 0. Its exons follow one another in the contig's order."""
    exon_starts: Ints
    exon_ends: Ints
    cds_starts: Ints
    """The outer bounds of the annotated CDS with its `stop_codon` lines, or 0."""
    cds_ends: Ints
    cds_phases: Bytes
    defects: Bytes
    """The `Defect` of a transcript that cannot be spliced. Its exons may then overlap."""
    remarks: NDArray[np.uint16]
    """`Remark` flags."""
    # Only if biotypes were asked for. Each is as the file spells it, or empty.
    biotypes: Texts | None = None
    gene_biotypes: Texts | None = None
    gene_names: Texts | None = None
    has_stop_codon: Bools | None = None
    """Whether a `stop_codon` line ends the CDS. Without one, the stop is CDS in GFF3 and not in GTF."""
    # Only if abundances were asked for. NaN where the file gives none.
    coverages: Floats | None = None
    abundances: Floats | None = None
    # Only if attributes were asked for. They are in GTF's form, without the ids.
    sources: Texts | None = None
    scores: Texts | None = None
    attributes: Texts | None = None
    exon_sources: AnyTexts | None = None
    exon_scores: AnyTexts | None = None
    exon_attributes: Texts | Abridged | None = None
    # Only once spliced. An invalid transcript has none.
    introns: Ints | None = None
    canonical_introns: Ints | None = None
    """Those with GT-AG, GC-AG or AT-AC on the transcript's strand, or on either if it has none."""
    opposite_introns: Ints | None = None
    """Those that have them on the other strand."""

    @classmethod
    def blank(cls, count: int) -> Self:
        """Rows without names or exons, for `replace` to fill."""
        numbers, flags = np.zeros(count, np.int64), np.zeros(count, np.uint8)
        texts, exons = Texts.cut(b"", numbers), numbers[:0]
        structure = numbers, flags, numbers, exons, exons, numbers, numbers, flags
        return cls(texts, texts, texts, *structure, flags, np.zeros(count, np.uint16))

    def __len__(self) -> int:
        return len(self.strands)

    @cached_property
    def exon_offsets(self) -> Ints:
        """Transcript `i` has the exons from `exon_offsets[i]` up to `exon_offsets[i + 1]`."""
        return offsets_of(self.exon_counts)

    @property
    def exon_owners(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.exon_counts)

    @cached_property
    def starts(self) -> Ints:
        return self.exon_starts[self.exon_offsets[:-1]]

    @cached_property
    def ends(self) -> Ints:
        return np.maximum.reduceat(self.exon_ends, self.exon_offsets[:-1])

    @cached_property
    def lengths(self) -> Ints:
        return self.total(self.exon_ends - self.exon_starts + 1)

    @property
    def has_cds(self) -> Bools:
        return self.cds_ends > 0

    @property
    def wrong_strand(self) -> Bools:
        """Once spliced: whether its introns are canonical only on the other strand."""
        assert self.canonical_introns is not None and self.opposite_introns is not None
        return np.asarray((self.opposite_introns > 0) & (self.canonical_introns == 0))

    @property
    def cds_bounds(self) -> tuple[Ints, Ints]:
        """Half-open, from the 5' end of each spliced transcript that has one."""
        owners, sizes, minus = self.exon_owners, self.exon_ends - self.exon_starts + 1, self.strands == MINUS
        left = self.total((self.cds_starts[owners] - self.exon_starts).clip(0, sizes))
        right = self.total((self.exon_ends - self.cds_ends[owners]).clip(0, sizes))
        return np.where(minus, right, left), self.lengths - np.where(minus, left, right)

    def on_genome(self, firsts: Ints, lasts: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """A stretch of each transcript, given like `cds_bounds`, in pieces.

        Returns each piece's exon, start and end, and how much of the stretch comes before it.
        """
        owners, sizes = self.exon_owners, self.exon_ends - self.exon_starts + 1
        minus, passed, offsets = self.strands[owners] == MINUS, offsets_of(sizes), self.exon_offsets
        before = np.where(
            minus, passed[offsets[1:]][owners] - passed[1:], passed[:-1] - passed[offsets[:-1]][owners]
        )
        lows, highs = np.maximum(firsts[owners] - before, 0), np.minimum(lasts[owners] - before, sizes)
        starts = self.exon_starts + np.where(minus, sizes - highs, lows)
        exons = np.flatnonzero(highs > lows)
        return (
            exons,
            starts[exons],
            (starts + highs - lows - 1)[exons],
            (before + lows - firsts[owners])[exons],
        )

    def total(self, by_exon: NDArray[Any]) -> Ints:
        """Each transcript's sum over its exons."""
        return np.diff(offsets_of(by_exon)[self.exon_offsets])

    def notes(self) -> Iterator[tuple[str, Bools]]:
        yield from ((text, self.remarks & remark.value > 0) for remark, text in _REMARKS.items())
        if self.opposite_introns is not None:
            yield "its introns are canonical only on the other strand", self.wrong_strand

    def take(self, rows: Ints) -> "Transcripts":
        exons = ranges(self.exon_offsets[rows], self.exon_counts[rows])
        by_exon = {name for name in self._columns() if name.startswith("exon_")} - {"exon_counts"}
        return Transcripts(
            **{
                name: column.take(exons if name in by_exon else rows)
                for name, column in self._columns().items()
            }
        )

    def bare(self) -> "Transcripts":
        """Without what only GTF needs."""
        columns = self._columns().items()
        return Transcripts(**{name: column for name, column in columns if not name.endswith(_FOR_GTF)})

    def to_bytes(self) -> bytes:
        types, blobs = {}, dict[str, packing.Blob]()
        for name, column in self._columns().items():
            if isinstance(column, AnyTexts):
                texts = concatenate(in_full(column))
                blobs[f"{name}.text"], column = texts.pool.data, texts.lengths.astype(np.int32)
            types[name], blobs[name] = column.dtype.str, column.tobytes()
        return packing.pack(types, blobs)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        types, blobs = packing.unpack(data)
        columns: dict[str, Any] = {}
        for name, kind in types.items():
            column, text = np.frombuffer(blobs[name], kind).copy(), blobs.get(f"{name}.text")
            columns[name] = column if text is None else Texts.cut(text, column)
        return cls(**columns)

    def _columns(self) -> dict[str, Any]:
        return {
            each.name: column for each in fields(self) if (column := getattr(self, each.name)) is not None
        }


def parse_spliced(chunk: Chunk) -> tuple[Records, Transcripts]:
    records, transcripts = parse(chunk, as_saved=False), Transcripts.from_bytes(chunk.structures)
    # An annotation's id is the whole header, spaces and all.
    records.layout["id_end"] = records.layout["header_end"]
    faulty = transcripts.defects > 0
    records.defects[faulty], records.lengths[faulty] = (
        transcripts.defects[faulty],
        transcripts.lengths[faulty],
    )
    return records, transcripts
