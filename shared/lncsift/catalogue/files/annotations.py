"""`merged.gtf` and `tx2gene.tsv`: the reference and the new transcripts, for whatever took the reference.

Every line has its gene's name and biotype and a strand, and lines are sorted by place.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, pairwise, product

import numpy as np

from lncsift._util.arrays import Bools, Bytes, Ints, offsets_of
from lncsift._util.packing import Blob
from lncsift._util.parallel import ordered_map
from lncsift.annotation.descriptions import MISSING_WORDS
from lncsift.annotation.kinds import Kind, biotypes_of
from lncsift.annotation.temporary import release
from lncsift.annotation.transcripts import PLUS, UNSTRANDED, Transcripts
from lncsift.catalogue.coding import are_coding, as_called
from lncsift.catalogue.entries import Catalogue
from lncsift.catalogue.files.tables import descriptions
from lncsift.catalogue.kept_genes import gene_strands
from lncsift.columns.abridged import in_full
from lncsift.columns.cells import Choices, Values, users_text
from lncsift.columns.intervals import coordinates_of, gaps_before
from lncsift.columns.texts import Texts, concatenate, either, stack
from lncsift.results.formats.gtf import (
    attribute,
    cds_stretches,
    has_attribute,
    line_groups,
    orf_stretches,
    verdicts,
)
from lncsift.results.formats.gtf_text import Lines, joined_lines
from lncsift.results.formats.table import batched_table

_BIOTYPES: dict[int, str] = {Kind.OTHER: "ncRNA", Kind.LNCRNA: "lncRNA", Kind.CODING: "protein_coding"}
# GENCODE's and RefSeq's tags, which their users count by.
_SYNONYMS = {"gene_type": "gene_biotype", "transcript_type": "transcript_biotype", "gene": "gene_name"}
_BATCH_EXONS = 30_000
# featureCounts stops at an empty value, and would count all genes named NA as one.
_WITHOUT_VALUE = re.compile(
    rb'(?<!\S)(?:gene_name|(?:gene|transcript)_biotype) "(?:%b)?"; '
    % b"|".join(map(re.escape, MISSING_WORDS))
)


@dataclass(frozen=True)
class _Part:
    """The reference's transcripts, or the new ones."""

    transcripts: Transcripts
    gene_names: Texts
    gene_biotypes: Texts


class MergedAnnotation:
    def __init__(self, catalogue: Catalogue) -> None:
        study, reference = catalogue.study, catalogue.study.reference
        self._catalogue, self._added = catalogue, study.order[catalogue.added[study.order]]
        stated = biotypes_of(reference.transcripts)
        biotypes = either(stated.filled, stated, _biotypes(reference.kinds))
        self._known = _Part(reference.transcripts, reference.gene_names, biotypes)

        called, coding = as_called(study, catalogue.calls), are_coding(catalogue.calls)
        new = replace(called, strands=gene_strands(study, called.strands)).take(self._added)
        genes = study.genes[self._added]
        joins = np.where(genes < len(reference), genes, -1)
        kinds = np.where(np.isin(genes, study.genes[coding & catalogue.added]), Kind.CODING, Kind.LNCRNA)
        self._new = _Part(
            new,
            either(joins >= 0, reference.gene_names.take_any(joins), new.gene_ids),
            either(joins >= 0, biotypes.take_any(joins), _biotypes(kinds)),
        )
        attributes = reference.transcripts.attributes
        some = (
            Texts.of([]) if attributes is None else attributes.take(slice(0, None, 1 + len(attributes) // 16))
        )
        self._synonyms = {tag: ours for tag, ours in _SYNONYMS.items() if has_attribute(some, tag).any()}

    @property
    def without_strand(self) -> int:
        """Those that are written on +, since RSEM and others stop at a dot."""
        return sum(int((each.transcripts.strands == UNSTRANDED).sum()) for each in (self._known, self._new))

    def gtf(self, threads: int) -> Iterator[Blob]:
        study, known, new = self._catalogue.study, self._known.transcripts, self._new.transcripts
        lows, highs = (
            np.append(getattr(study.reference.loci, end), getattr(study.loci, end)[self._added])
            for end in ("lows", "highs")
        )
        contigs, order = lows - coordinates_of(lows), np.argsort(lows, kind="stable")
        # A batch ends where no transcript goes on, so that sorting each one sorts the file.
        cuts = np.flatnonzero(gaps_before(lows[order], highs[order]) >= 0)
        passed = offsets_of(np.append(known.exon_counts, new.exon_counts)[order])[cuts] // _BATCH_EXONS
        bounds = [*cuts[np.unique(passed, return_index=True)[1]].tolist(), len(order)]

        def text(batch: tuple[int, int]) -> Blob:
            rows = order[slice(*batch)]
            theirs, ours = rows[rows < len(known)], rows[rows >= len(known)]
            groups = [
                (lines, contigs[owners][lines.owners] + lines.starts)
                for owners, found in (
                    (theirs, self._known_lines(theirs)),
                    (ours, self._new_lines(ours - len(known))),
                )
                for lines in found
            ]
            by_place = np.argsort(np.concatenate([starts for _, starts in groups]), kind="stable")
            joined = joined_lines([lines for lines, _ in groups], by_place)
            release(known.attributes)
            return joined.pool.data

        return ordered_map(text, pairwise(bounds), threads)

    def tx2gene(self) -> Iterator[bytes]:
        parts = self._known, self._new
        every = {
            "transcript_id": stack(*(concatenate(each.transcripts.ids) for each in parts)),
            "gene_id": stack(*(concatenate(each.transcripts.gene_ids) for each in parts)),
            "gene_name": stack(*(each.gene_names for each in parts)),
            "gene_biotype": stack(*(each.gene_biotypes for each in parts)),
        }

        def columns(rows: Ints) -> dict[str, Values]:
            return {name: users_text(column.take(rows)) for name, column in every.items()}

        return batched_table(columns, len(every["gene_id"]))

    def _known_lines(self, rows: Ints) -> list[Lines]:
        if not len(rows):
            return []
        each = _on_a_strand(self._known.transcripts.take(rows))
        assert each.attributes is not None and each.exon_attributes is not None and each.biotypes is not None
        # A name or a biotype may have stood on the gene's line, or as a GFF3 type. Neither is written.
        tags = {
            "gene_name": self._known.gene_names.take(rows),
            "gene_biotype": self._known.gene_biotypes.take(rows),
            "transcript_biotype": each.biotypes,
        }
        written = {tag: attribute(tag, values).only(values.filled) for tag, values in tags.items()}

        stated = dict(zip(tags, (each.gene_names, each.gene_biotypes, each.biotypes), strict=True))
        unstated = {tag: ~values.filled for tag, values in stated.items() if values is not None}

        def tags_in(attributes: Texts) -> dict[str, Bools]:
            return {tag: has_attribute(attributes, tag) for tag in written}

        # Every choice of the tags that a line may lack, for each transcript.
        choices = stack(
            *(
                concatenate(Texts.repeated(b"", len(each)), *compress(written.values(), lacking[::-1]))
                for lacking in product((False, True), repeat=len(written))
            )
        )

        def completed(attributes: Texts, owners: Ints) -> tuple[Texts, Texts]:
            found = tags_in(attributes)
            if any((found[tag] & unstated[tag].take(owners)).any() for tag in written):
                attributes = Texts.of(_WITHOUT_VALUE.sub(b"", text) for text in attributes.tolist())
                found = tags_in(attributes)
            if "transcript_type" in self._synonyms:
                found["transcript_biotype"] |= has_attribute(attributes, "transcript_type")
            lacking = sum(~found[tag] * (1 << at) for at, tag in enumerate(written))
            return attributes, choices.take(lacking * len(each) + owners)

        attributes, on_transcripts = completed(each.attributes, np.arange(len(each)))
        exon_attributes, on_exons = completed(in_full(each.exon_attributes), each.exon_owners)
        synonyms = (
            attribute(tag, tags[ours]).only(tags[ours].filled) for tag, ours in self._synonyms.items()
        )
        return line_groups(
            replace(each, attributes=attributes, exon_attributes=exon_attributes),
            cds_stretches(each),
            on_transcripts=on_transcripts,
            on_exons=on_exons,
            on_stretches=concatenate(*written.values(), *synonyms),
        )

    def _new_lines(self, rows: Ints) -> list[Lines]:
        if not len(rows):
            return []
        each, added = self._new.transcripts.take(rows), self._added[rows]
        calls = self._catalogue.calls[added]
        coding = are_coding(calls)
        tags = {
            "gene_name": self._new.gene_names.take(rows),
            "gene_biotype": self._new.gene_biotypes.take(rows),
            "transcript_biotype": _biotypes(np.where(coding, Kind.CODING, Kind.LNCRNA)),
        }
        tags |= {tag: tags[ours] for tag, ours in self._synonyms.items()}
        shared = concatenate(*(attribute(tag, values) for tag, values in tags.items()))
        no_strand = Choices(("", 'strand_unknown "true"; '), each.strands == UNSTRANDED).cells()
        orfs = orf_stretches(
            coding & (calls["orf_end"] > 0), calls["orf_start"], calls["orf_end"], calls["orf_type"]
        )
        return line_groups(
            _on_a_strand(each),
            orfs,
            on_transcripts=concatenate(shared, our_attributes(self._catalogue, added), no_strand),
            on_exons=shared.take(each.exon_owners),
            on_stretches=shared,
        )


def our_attributes(catalogue: Catalogue, rows: Ints) -> Texts:
    calls = catalogue.calls[rows]
    described = (attribute(tag, values) for tag, values in descriptions(catalogue, rows).items())
    return concatenate(verdicts(calls["label"], calls["p_lncrna"]), *described)


def _biotypes(kinds: Ints | Bytes) -> Texts:
    return Choices([_BIOTYPES.get(kind, "") for kind in range(max(Kind) + 1)], kinds).cells()


def _on_a_strand(transcripts: Transcripts) -> Transcripts:
    return replace(
        transcripts, strands=np.where(transcripts.strands == UNSTRANDED, PLUS, transcripts.strands)
    )
