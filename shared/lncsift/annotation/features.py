"""What an annotation's lines say, as columns with a row for each line and transcript."""

from contextlib import ExitStack
from dataclasses import dataclass
from enum import IntEnum
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.allocator import lazy_zeros
from lncsift._util.arrays import Bools, Bytes, Ints
from lncsift.annotation.abundances import Abundances
from lncsift.annotation.lines import Skipped
from lncsift.annotation.temporary import mapped, temporary_file, write
from lncsift.columns.abridged import Abridged
from lncsift.columns.names import Names

Numbers = NDArray[np.int32]


class Part(IntEnum):
    """What a feature is to the transcript that its key names."""

    EXON = 0
    # These three lie in exons, and stand in for those that are missing.
    CDS = 1
    UTR = 2
    CODON = 3
    # The key of these three is their own id.
    TRANSCRIPT = 4
    PROTEIN = 5
    OTHER = 6
    INTRON = 7
    # These three become exons, or nothing, once the whole file is known.
    CODING_EXON = 8
    MATCH = 9
    MATCH_BLOCK = 10
    # BED's thick stretch, which becomes a CDS or nothing.
    THICK = 11


INNER = (Part.CDS, Part.UTR, Part.CODON)


@dataclass(frozen=True)
class Wanted:
    """What to read besides the transcripts' structures. See `read_annotation`."""

    attributes: bool
    biotypes: bool
    abundances: bool
    spans: bool


@dataclass
class Features:
    """Features of one transcript share a key. Coordinates are 1-based and inclusive, and not yet checked."""

    line: NDArray[np.uint32]
    part: Bytes
    start: Ints
    end: Ints
    strand: Bytes
    phase: Bytes
    exon_number: NDArray[np.uint16]
    """0 where there is none."""
    is_gff3: Bools
    is_loose: Bools
    """Whether the key is a makeshift, since the line names no transcript of its own."""
    contig: Numbers
    """A number among the contigs. Those that follow are numbers among the names."""
    key: Numbers
    name: Numbers
    """0 if the key itself is the name."""
    gene: Numbers
    parent: Numbers
    """For an alignment, its target."""
    protein: Numbers
    """For a CDS that may have only a gene above it, its own id."""
    # The rest are empty unless they were asked for.
    biotype: Numbers
    gene_biotype: Numbers
    gene_name: Numbers
    is_gene: Bools
    is_mrna: Bools
    """By the line's type alone."""
    source: Numbers
    score: Numbers
    attributes_start: Ints
    attributes_size: Numbers


_TYPES: dict[str, Any] = {
    "line": np.uint32,
    "exon_number": np.uint16,
    **dict.fromkeys(("part", "strand", "phase"), np.uint8),
    **dict.fromkeys(("start", "end", "attributes_start"), np.int64),
    **dict.fromkeys(("is_gff3", "is_loose", "is_gene", "is_mrna"), np.bool_),
    **dict.fromkeys(("contig", "key", "name", "gene", "parent", "protein"), np.int32),
    **dict.fromkeys(("biotype", "gene_biotype", "gene_name", "source", "score", "attributes_size"), np.int32),
}
# Room costs nothing until it is written, and growing costs a copy.
_FEW_ROWS, _MAMMAL_ROWS = 300_000, 5_000_000
_BIOTYPES = ("biotype", "gene_biotype", "gene_name", "is_gene", "is_mrna")
_ATTRIBUTES = ("source", "score", "attributes_start", "attributes_size")


class Collector:
    """Gathers features block by block. Attributes, which are most of a file, wait on disk."""

    def __init__(self, name: str, stack: ExitStack, wanted: Wanted) -> None:
        self.name, self.wanted, self.abundances = name, wanted, Abundances()
        self.contigs, self.names = Names(), Names()
        self.circles: dict[int, int] = {}
        """The length of each circular contig."""
        self.unnamed = Skipped()
        self.has_thin_bed = False
        """Whether some BED line has no thick stretch, which shows that a thick one means a CDS."""
        unwanted = (() if wanted.attributes else _ATTRIBUTES) + (() if wanted.biotypes else _BIOTYPES)
        self._columns = {name: np.zeros(0, kind) for name, kind in _TYPES.items()}
        self._kept, self._count = _TYPES.keys() - unwanted, 0
        self._file: IO[bytes] | None = (
            stack.enter_context(temporary_file(name)) if wanted.attributes else None
        )
        self._stored = 0

    def add(self, **columns: NDArray[Any]) -> None:
        """Columns that are left out hold zeros."""
        start, self._count = self._count, self._count + len(columns["key"])
        for name in self._kept:
            # Most formats leave several columns empty, and those then take no memory.
            if name in columns and columns[name].any():
                self._columns[name] = _with_room(self._columns[name], start, self._count)
                self._columns[name][start : self._count] = columns[name]

    def store(self, attributes: Abridged) -> Ints:
        """Where each will start in `stored`."""
        assert self._file
        write(self._file, attributes.pool.data, self.name)
        starts, self._stored = attributes.starts + self._stored, self._stored + len(attributes.pool)
        return starts

    def stored(self) -> Bytes:
        return mapped(self._file) if self._file and self._stored else np.empty(0, np.uint8)

    def features(self) -> Features:
        """Hands the columns over, and keeps none."""
        sizes = {name: self._count * (name in self._kept) for name in self._columns}
        return Features(
            **{name: _with_room(self._columns.pop(name), size, size)[:size] for name, size in sizes.items()}
        )


def _with_room(column: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    if size <= len(column):
        return column
    if size <= _FEW_ROWS:  # A study's next sample can use this memory again.
        larger = np.zeros(_FEW_ROWS, column.dtype)
    else:
        rows = max(size, 4 * len(column), _MAMMAL_ROWS)
        larger = np.frombuffer(lazy_zeros(rows * column.itemsize), column.dtype)
    larger[: min(used, len(column))] = column[:used]
    return larger
