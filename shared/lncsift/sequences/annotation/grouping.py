"""Gather an annotation's lines into transcripts, in the order in which each first appears.

A transcript's lines may be anywhere in the file, so they wait in a temporary database rather than in memory.
"""

import marshal
import sqlite3
from collections.abc import Iterator
from itertools import groupby, islice, pairwise, starmap
from operator import attrgetter

from lncsift._util.progress import Progress
from lncsift.errors import InputError
from lncsift.sequences.annotation.bed import bed_features, is_bed
from lncsift.sequences.annotation.gff import gff_features
from lncsift.sequences.annotation.lines import (
    EXON,
    EXON_PART,
    PROTEIN,
    TRANSCRIPT,
    BadLine,
    Feature,
    data_lines,
    shown,
)
from lncsift.sequences.annotation.transcripts import Span, Transcript
from lncsift.sequences.fasta import Defect
from lncsift.sequences.source import Source

MAX_TRANSCRIPT_BYTES = 8 << 20
_PROGRESS_LINES = 1 << 14
_RUN_LINES = 100


class Annotation:
    """A whole annotation, read into an empty `database`."""

    def __init__(
        self, name: str, features: Iterator[Feature], database: sqlite3.Connection, *, keep_attributes: bool
    ) -> None:
        self.name = name
        self._database = database
        database.execute(
            "CREATE TABLE runs (key, contig, name, has_head, is_transcript, is_protein, features)"
        )
        runs = _runs(features, keep_attributes)
        database.executemany("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", runs)
        database.execute("CREATE INDEX by_key ON runs (key, contig, has_head, is_transcript, is_protein)")
        # TAIR names a protein as a second parent of each CDS.
        database.execute(
            "CREATE TABLE transcripts AS SELECT key, contig FROM runs GROUP BY key, contig "
            "HAVING max(is_transcript) AND NOT max(is_protein) ORDER BY min(rowid)"
        )

    def contigs(self) -> dict[bytes, int]:
        """How many transcripts lie on each contig."""
        query = "SELECT contig, count(*) FROM transcripts GROUP BY contig ORDER BY min(rowid)"
        return dict(self._database.execute(query))

    def names_transcript(self, name: bytes) -> bool:
        return bool(self._database.execute("SELECT 1 FROM runs WHERE name = ?", [name]).fetchone())

    def __iter__(self) -> Iterator[Transcript]:
        for key, contig in self._database.execute("SELECT key, contig FROM transcripts ORDER BY rowid"):
            features = self._features(key, contig)
            head = _head(features)
            yield _transcript(features, head, self._gene(features, head))

    def _features(self, key: bytes, contig: bytes) -> list[Feature]:
        features: list[Feature] = []
        size = 0
        query = "SELECT features FROM runs WHERE key = ? AND contig = ? ORDER BY rowid"
        for (run,) in self._database.execute(query, [key, contig]):
            if (size := size + len(run)) > MAX_TRANSCRIPT_BYTES:
                raise InputError(
                    f"{self.name}: the lines with the id {shown(key)} take over {MAX_TRANSCRIPT_BYTES:,} "
                    "bytes, which is too much for one transcript"
                )
            features += starmap(Feature, marshal.loads(run))
        return features

    def _gene(self, features: list[Feature], head: Feature) -> bytes:
        if head.parent and not head.gene:
            query = "SELECT name FROM runs WHERE key = ? AND contig = ? AND has_head = 1 LIMIT 1"
            parent = self._database.execute(query, [head.parent, head.contig]).fetchone()
            return bytes(parent[0]) if parent else head.parent
        return next((feature.gene for feature in (head, *features) if feature.gene), head.name)


def read_features(source: Source, progress: Progress) -> Iterator[Feature]:
    bed, has_exons = None, False
    for count, (number, columns) in enumerate(data_lines(source)):
        if bed is None:
            bed = is_bed(columns)
        try:
            features = bed_features(columns, number) if bed else gff_features(columns)
        except BadLine as fault:
            raise InputError(f"{source.name}: line {number}: {fault}") from None
        has_exons = has_exons or any(feature.role <= EXON_PART for feature in features)
        yield from features
        if count % _PROGRESS_LINES == 0:
            progress(source.name, source.size, None)
    if bed is None:
        raise InputError(f"{source.name}: the file is empty, or holds only comments")
    if not has_exons:
        raise InputError(f"{source.name}: there are no exon lines, so no transcript can be spliced")


def _runs(features: Iterator[Feature], keep_attributes: bool) -> Iterator[tuple[object, ...]]:
    """A row for each run of neighbouring lines of one transcript, which is far quicker than one a line."""
    for (key, contig), neighbours in groupby(features, attrgetter("key", "contig")):
        while run := list(islice(neighbours, _RUN_LINES)):
            roles = {feature.role for feature in run}
            stored = [
                tuple(feature) if keep_attributes else feature[:-1]
                for feature in run
                if feature.role != EXON_PART or EXON not in roles
            ]
            flags = max(roles) >= TRANSCRIPT, min(roles) <= TRANSCRIPT, PROTEIN in roles
            yield key, contig, _head(run).name, *flags, marshal.dumps(stored)


def _head(features: list[Feature]) -> Feature:
    """The line that speaks for the others: the transcript's own, or else a gene's, or else the first."""
    own = (feature for feature in features if feature.role >= TRANSCRIPT)
    return min(own, key=attrgetter("role"), default=features[0])


def _transcript(features: list[Feature], head: Feature, gene: bytes) -> Transcript:
    heads = [feature for feature in features if feature.role >= TRANSCRIPT]
    parts, note = [feature for feature in features if feature.role == EXON], ""
    # A line that is given twice says nothing new.
    exons = sorted({(part.start, part.end): _span(part) for part in parts}.values())
    if not parts and (parts := [feature for feature in features if feature.role == EXON_PART]):
        exons, note = _joined(parts), "no exon lines; spliced from CDS and UTR lines"
    if not parts:
        exons, note = _joined(heads), "no exon lines; read as one exon"

    strands = {feature.strand for feature in (*parts, *heads)} - {b"."}
    places = {(each.start, each.end) for each in heads if each.role == TRANSCRIPT}
    # Without transcript lines, only their genes show that exons of one id do not belong together.
    genes = set() if heads else {part.gene for part in parts} - {b""}
    defect = Defect.NONE
    if len(strands) > 1:
        defect = Defect.MIXED_STRANDS
    elif len(places) > 1 or len(genes) > 1:
        defect = Defect.SHARED_ID
    elif any(left.end >= right.start for left, right in pairwise(exons)):
        defect = Defect.OVERLAPPING_EXONS
    end = max(exon.end for exon in exons)
    if head.role == TRANSCRIPT and not note and (exons[0].start > head.start or end < head.end):
        note = "its exons fall short of its transcript line, so some may be missing"
    span = Span(exons[0].start, end, head.source, head.score, head.attributes if heads else b"")
    strand = strands.pop() if len(strands) == 1 else b"."
    return Transcript(head.name, gene, head.contig, strand, span, exons, defect, note)


def _span(feature: Feature) -> Span:
    return Span(feature.start, feature.end, feature.source, feature.score, feature.attributes)


def _joined(parts: list[Feature]) -> list[Span]:
    """Parts that touch or overlap, as a CDS does its UTR or its start codon, make one exon."""
    exons: list[Span] = []
    for part in sorted(parts, key=lambda part: part.start):
        if exons and part.start <= exons[-1].end + 1:
            exons[-1] = exons[-1]._replace(end=max(part.end, exons[-1].end))
        else:
            exons.append(Span(part.start, part.end, part.source, b".", b""))
    return exons
