"""Splice an annotation's transcripts out of its genome, into chunks of FASTA that carry their structure."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice

from lncsift._util.progress import Progress
from lncsift.errors import InputError
from lncsift.sequences.annotation.genome import EXAMPLE_NAMES, Genome, open_genome, sequence_name
from lncsift.sequences.annotation.grouping import Annotation, read_features
from lncsift.sequences.annotation.lines import Feature, shown
from lncsift.sequences.annotation.transcripts import Transcript
from lncsift.sequences.chunks import MAX_NUCLEOTIDES, Chunk
from lncsift.sequences.fasta import Defect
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
    features = read_features(source, progress)
    first = list(islice(features, GLANCE_FEATURES))
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database, ExitStack() as stack:
            genome = None
            # A genome is the quicker of the two to read, so it goes first if a mismatch looks likely.
            if len(first) == GLANCE_FEATURES and sequence_name(head) not in {each.contig for each in first}:
                genome = stack.enter_context(open_genome(genome_source, head, None, progress))
                _require_some_name(source.name, first, genome, genome_source.name)
            features = chain(first, features)
            annotation = Annotation(source.name, features, database, keep_attributes=keep_attributes)
            contigs = annotation.contigs()
            genome = genome or stack.enter_context(open_genome(genome_source, head, contigs, progress))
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


def _require_some_name(name: str, first: list[Feature], genome: Genome, genome_name: str) -> None:
    contigs = list(dict.fromkeys(feature.contig for feature in first))
    if genome.contigs.keys().isdisjoint(contigs):
        # A bare number may well name both a transcript and a chromosome.
        transcripts = {feature.name for feature in first if not feature.name.isdigit()}
        raise InputError(
            f"{name}: its first {len(first):,} features all lie on sequences that are not in the genome. "
            + _mismatch(contigs, genome, genome_name, transcripts.__contains__)
        )


def _require_same_names(annotation: Annotation, contigs: dict[bytes, int], genome: Genome, name: str) -> None:
    """A few missing patches only make their rows invalid. `chr1` and `1` genomes often share scaffolds."""
    missing = [contig for contig in contigs if contig not in genome.contigs]
    lost, total = sum(contigs[contig] for contig in missing), sum(contigs.values())
    if 2 * lost > total:
        raise InputError(
            f"{annotation.name}: {lost:,} of {total:,} transcripts lie on sequences that are not in the "
            f"genome. {_mismatch(missing, genome, name, annotation.names_transcript)}"
        )


def _mismatch(missing: list[bytes], genome: Genome, name: str, is_transcript: Callable[[bytes], bool]) -> str:
    # GENCODE joins several ids with `|` in a transcript's header.
    transcripts = any(is_transcript(each.partition(b"|")[0]) for each in genome.first_names)
    return (
        f"The annotation names {', '.join(map(shown, missing[:EXAMPLE_NAMES]))}; "
        f"{name} has {', '.join(map(shown, genome.first_names))}. {_NOT_A_GENOME if transcripts else _RENAME}"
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
    if transcript.defect:
        return transcript, b""
    if transcript.contig not in genome.contigs:
        return replace(transcript, defect=Defect.UNKNOWN_CONTIG), b""
    if transcript.span.end > genome.length(transcript.contig):
        return replace(transcript, defect=Defect.PAST_CONTIG_END), b""
    if transcript.length > MAX_NUCLEOTIDES:
        return replace(transcript, defect=Defect.EXONS_TOO_LONG), b""
    return transcript, genome.splice(transcript)
