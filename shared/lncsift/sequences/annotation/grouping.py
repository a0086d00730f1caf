"""Gather an annotation's lines into transcripts, in the order in which each first appears.

A transcript's lines may be anywhere in the file, so they wait in a temporary database rather than in memory.
"""

import sqlite3
from collections.abc import Iterator
from itertools import pairwise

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
from lncsift.sequences.chunks import Progress
from lncsift.sequences.fasta import Problem
from lncsift.sequences.source import Source

MAX_TRANSCRIPT_LINES = 100_000
_PROGRESS_LINES = 1 << 14


class Annotation:
    """A whole annotation, read into an empty `database`."""

    def __init__(
        self, source: Source, database: sqlite3.Connection, progress: Progress, *, keep_attributes: bool
    ) -> None:
        self.name = source.name
        self._database = database
        database.execute(f"CREATE TABLE features ({', '.join(Feature._fields)})")
        database.executemany(
            f"INSERT INTO features VALUES ({', '.join('?' * len(Feature._fields))})",
            _read_features(source, progress, keep_attributes),
        )
        if not database.execute("SELECT 1 FROM features WHERE role <= ?", [EXON_PART]).fetchone():
            raise InputError(f"{self.name}: there are no exon lines, so no transcript can be spliced")
        database.execute("CREATE INDEX by_key ON features (key, contig, role)")
        # TAIR names a protein as a second parent of each CDS.
        database.execute(
            "CREATE TABLE transcripts AS SELECT key, contig FROM features GROUP BY key, contig "
            f"HAVING min(role) <= {TRANSCRIPT} AND NOT max(role = {PROTEIN}) ORDER BY min(rowid)"
        )

    def contigs(self) -> dict[bytes, int]:
        """How many transcripts lie on each contig."""
        query = "SELECT contig, count(*) FROM transcripts GROUP BY contig ORDER BY min(rowid)"
        return dict(self._database.execute(query))

    def names_transcript(self, name: bytes) -> bool:
        return bool(self._database.execute("SELECT 1 FROM features WHERE name = ?", [name]).fetchone())

    def __iter__(self) -> Iterator[Transcript]:
        for key, contig in self._database.execute("SELECT key, contig FROM transcripts ORDER BY rowid"):
            features = self._features(key, contig)
            head = next((feature for feature in features if feature.role >= TRANSCRIPT), features[0])
            yield _transcript(features, head, self._gene(features, head))

    def _features(self, key: bytes, contig: bytes) -> list[Feature]:
        query = "SELECT * FROM features WHERE key = ? AND contig = ? ORDER BY role, rowid LIMIT ?"
        rows = self._database.execute(query, [key, contig, MAX_TRANSCRIPT_LINES + 1]).fetchall()
        if len(rows) > MAX_TRANSCRIPT_LINES:
            raise InputError(f"{self.name}: over {MAX_TRANSCRIPT_LINES:,} lines share the id {shown(key)}")
        return [Feature._make(row) for row in rows]

    def _gene(self, features: list[Feature], head: Feature) -> bytes:
        if head.parent and not head.gene:
            query = "SELECT name FROM features WHERE key = ? AND contig = ? AND role >= ?"
            parent = self._database.execute(query, [head.parent, head.contig, TRANSCRIPT]).fetchone()
            return bytes(parent[0]) if parent else head.parent
        return next((feature.gene for feature in (head, *features) if feature.gene), head.name)


def _read_features(source: Source, progress: Progress, keep_attributes: bool) -> Iterator[tuple[object, ...]]:
    bed = None
    for number, columns in data_lines(source):
        if bed is None:
            bed = is_bed(columns)
        try:
            features = bed_features(columns, number) if bed else gff_features(columns)
        except BadLine as fault:
            raise InputError(f"{source.name}: line {number}: {fault}") from None
        for feature in features:
            yield feature if keep_attributes and feature.role != EXON_PART else (*feature[:-1], b"")
        if number % _PROGRESS_LINES == 0:
            progress(source.name, source.size, None)
    if bed is None:
        raise InputError(f"{source.name}: the file is empty, or holds only comments")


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
    problem = Problem.NONE
    if len(strands) > 1:
        problem = Problem.MIXED_STRANDS
    elif len({(each.start, each.end) for each in heads if each.role == TRANSCRIPT}) > 1:
        problem = Problem.SHARED_ID
    elif any(left.end >= right.start for left, right in pairwise(exons)):
        problem = Problem.OVERLAPPING_EXONS
    end = max(exon.end for exon in exons)
    span = Span(exons[0].start, end, head.source, head.score, head.attributes if heads else b"")
    strand = strands.pop() if len(strands) == 1 else b"."
    return Transcript(head.name, gene, head.contig, strand, span, exons, problem, note)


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
