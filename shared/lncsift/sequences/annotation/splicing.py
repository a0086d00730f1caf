"""Splice an annotation's transcripts out of its genome, into chunks of FASTA that carry their structure."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice

from lncsift.errors import InputError
from lncsift.sequences.annotation.genome import EXAMPLE_NAMES, Genome, open_genome, sequence_name
from lncsift.sequences.annotation.grouping import Annotation, read_features
from lncsift.sequences.annotation.lines import EXON, Feature, shown
from lncsift.sequences.annotation.transcripts import Transcript
from lncsift.sequences.chunks import MAX_NUCLEOTIDES, Chunk, Progress
from lncsift.sequences.fasta import Problem
from lncsift.sequences.preamble import MAX_PREAMBLE_BYTES, skip_preamble
from lncsift.sequences.source import Source

# This many take a tenth of a second to read, where a mammal's whole annotation takes half a minute.
GLANCE_FEATURES = 20_000

_RENAME = "Give the genome that the annotation was made on, or rename the sequences in one of the files"
_NOT_A_GENOME = "Those are transcripts: give the genome instead, or classify that file without --genome"


def cut_annotation(
    source: Source, genome_source: Source, chunk_bytes: int, progress: Progress, *, keep_attributes: bool
) -> Iterator[Chunk]:
    """Yield chunks of about `chunk_bytes`. A fault in either file shows before the first one."""
    head = _genome_head(genome_source)
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            features = _unless_foreign(read_features(source, progress), source.name, head, genome_source.name)
            annotation = Annotation(source.name, features, database, keep_attributes=keep_attributes)
            contigs = annotation.contigs()
            with open_genome(genome_source, head, contigs, progress) as genome:
                _require_same_names(annotation, contigs, genome, genome_source.name)
                yield from _chunks(annotation, genome, chunk_bytes, sum(contigs.values()), progress)
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot hold {source.name} in the temporary folder (TMPDIR): {error}") from error


def _genome_head(source: Source) -> bytes:
    head = source.read(MAX_PREAMBLE_BYTES)
    try:
        return skip_preamble(head, source.name)
    except InputError as error:
        raise InputError(f"--genome must be the genome's FASTA file. {error}") from error


def _unless_foreign(
    features: Iterator[Feature], name: str, head: bytes, genome_name: str
) -> Iterator[Feature]:
    """Pass `features` on, unless they are many and the starts of the two files already show a mismatch."""
    first = list(islice(features, GLANCE_FEATURES))
    if len(first) == GLANCE_FEATURES:
        contigs, sequence = {feature.contig for feature in first}, sequence_name(head.splitlines()[0])
        renamed = contigs & {b"chr" + sequence, sequence.removeprefix(b"chr")}
        # A bare number may well name both a transcript and a chromosome.
        transcripts = {each.name for each in first if each.role == EXON and not each.name.isdigit()}
        if sequence not in contigs and (renamed or _accession(sequence) in transcripts):
            raise InputError(
                f"{name}: the annotation names {shown(min(renamed or contigs))}; "
                f"{genome_name} has {shown(sequence)}. {_RENAME if renamed else _NOT_A_GENOME}"
            )
    yield from first
    yield from features


def _accession(name: bytes) -> bytes:
    """GENCODE joins several ids with `|` in a transcript's header."""
    return name.partition(b"|")[0]


def _require_same_names(annotation: Annotation, contigs: dict[bytes, int], genome: Genome, name: str) -> None:
    """A few missing patches only make their rows invalid. `chr1` and `1` genomes often share scaffolds."""
    missing = [contig for contig in contigs if contig not in genome.contigs]
    lost, total = sum(contigs[contig] for contig in missing), sum(contigs.values())
    if 2 * lost <= total:
        return
    transcripts = any(annotation.names_transcript(_accession(each)) for each in genome.first_names)
    advice = _NOT_A_GENOME if transcripts else _RENAME
    raise InputError(
        f"{annotation.name}: {lost:,} of {total:,} transcripts lie on sequences that are not in the genome. "
        f"The annotation names {', '.join(map(shown, missing[:EXAMPLE_NAMES]))}; "
        f"{name} has {', '.join(map(shown, genome.first_names))}. {advice}"
    )


def _chunks(
    annotation: Annotation, genome: Genome, chunk_bytes: int, total: int, progress: Progress
) -> Iterator[Chunk]:
    text, structures = bytearray(), bytearray()
    for done, given in enumerate(annotation, start=1):
        transcript, sequence = _splice(given, genome)
        text += b">%b\n%b\n" % (transcript.id, sequence)
        structures += transcript.to_line()
        if len(text) + len(structures) >= chunk_bytes or done == total:
            progress("Classifying", done, total)
            yield Chunk(bytes(text), structures=bytes(structures))
            text, structures = bytearray(), bytearray()


def _splice(transcript: Transcript, genome: Genome) -> tuple[Transcript, bytes]:
    if transcript.problem:
        return transcript, b""
    if transcript.contig not in genome.contigs:
        return replace(transcript, problem=Problem.UNKNOWN_CONTIG), b""
    if transcript.span.end > genome.length(transcript.contig):
        return replace(transcript, problem=Problem.PAST_CONTIG_END), b""
    if transcript.length > MAX_NUCLEOTIDES:
        return replace(transcript, problem=Problem.EXONS_TOO_LONG), b""
    return transcript, genome.splice(transcript)
