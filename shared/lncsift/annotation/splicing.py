"""Splice an annotation's transcripts out of its genome, into chunks of FASTA that carry their structure."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lncsift._util.arrays import Ints, offsets_of
from lncsift._util.progress import Progress, no_progress
from lncsift.annotation.bases import splice, with_intron_counts
from lncsift.annotation.checks import require_right_roles, require_same_assembly, require_same_names
from lncsift.annotation.genome import Genome
from lncsift.annotation.reading import Annotation, read_annotation
from lncsift.annotation.temporary import release
from lncsift.annotation.transcripts import Remark, Transcripts
from lncsift.columns.texts import concatenate, stack
from lncsift.options import Options
from lncsift.sequences.chunks import MAX_NUCLEOTIDES, Chunk
from lncsift.sequences.fasta import Defect
from lncsift.sequences.source import Source

# About what the numbers of a transcript, and those of an exon, take in a chunk.
_TRANSCRIPT_BYTES, _EXON_BYTES = 64, 16


def cut_annotation(
    source: Source,
    genome: Genome,
    options: Options,
    chunk_bytes: int,
    progress: Progress,
    threads: int,
) -> Iterator[Chunk]:
    """Yield chunks of about `chunk_bytes`. A fault in any file shows before the first one."""
    require_right_roles(source, genome)
    attributes = "annotation" in options.write
    annotation = read_annotation(source, progress, attributes=attributes, threads=threads)
    annotation, contigs = place_on_genome(annotation, genome, options, progress)
    yield from spliced_chunks(
        annotation.transcripts, genome, contigs, chunk_bytes, annotation.warnings, progress
    )


def find_contigs(annotation: Annotation, genome: Genome, progress: Progress) -> Ints:
    """The genome's row for each contig that holds a transcript, or -1."""
    wanted = np.bincount(annotation.transcripts.contig_numbers, minlength=len(annotation.contigs)) > 0
    return genome.find(annotation.written_contigs, annotation.contigs, wanted=wanted, progress=progress)


def place_on_genome(
    annotation: Annotation, genome: Genome, options: Options, progress: Progress
) -> tuple[Annotation, Ints]:
    """Also gives the genome's row for each contig. Refuses a genome that is not the annotation's own."""
    contigs = find_contigs(annotation, genome, progress)
    require_same_names(annotation, genome, contigs)
    annotation = replace(annotation, transcripts=on_genome(annotation, genome, contigs))
    if not options.skip_checks:
        warnings = require_same_assembly(annotation, genome, contigs, options.genetic_code)
        annotation = replace(annotation, warnings=annotation.warnings + warnings)
    return annotation, contigs


def spliced_chunks(
    transcripts: Transcripts,
    genome: Genome,
    contigs: Ints,
    chunk_bytes: int,
    warnings: tuple[str, ...] = (),
    progress: Progress = no_progress,
    activity: str = "Classifying",
) -> Iterator[Chunk]:
    """The first chunk carries `warnings`."""
    done = 0
    sizes = offsets_of(_sizes(transcripts) + transcripts.lengths * (transcripts.defects == 0))
    while done < len(transcripts):
        end = min(int(np.searchsorted(sizes, sizes[done] + chunk_bytes)), len(transcripts))
        chunk = _chunk(transcripts.take(np.arange(done, end)), genome, contigs)
        release(transcripts.attributes)
        progress(activity, end, len(transcripts))
        yield replace(chunk, warnings=warnings)
        done, warnings = end, ()
    genome.finish()


def on_genome(annotation: Annotation, genome: Genome, contigs: Ints) -> Transcripts:
    """The transcripts with the faults that only the genome shows, and with its names for their contigs."""
    transcripts = annotation.transcripts
    numbers, ends = transcripts.contig_numbers, transcripts.ends
    rows = contigs[numbers]
    lengths = genome.lengths[rows]
    once_round = (
        annotation.is_circular[numbers] & (ends <= 2 * lengths) & (ends - transcripts.starts < lengths)
    )
    defects = np.select(
        [
            transcripts.defects > 0,
            rows < 0,
            (ends > lengths) & ~once_round,
            transcripts.lengths > MAX_NUCLEOTIDES,
        ],
        [transcripts.defects, Defect.UNKNOWN_CONTIG, Defect.PAST_CONTIG_END, Defect.EXONS_TOO_LONG],
    ).astype(np.uint8)
    crossing = (defects == 0) & (ends > lengths)
    return replace(
        transcripts,
        contigs=stack(genome.names, annotation.contigs).take(
            np.where(rows < 0, len(genome.names) + numbers, rows)
        ),
        defects=defects,
        remarks=transcripts.remarks | crossing * np.uint8(Remark.CROSSES_ORIGIN),
    )


def _sizes(transcripts: Transcripts) -> Ints:
    names = transcripts.ids.lengths + transcripts.gene_ids.lengths + transcripts.contigs.lengths
    sizes = names + _TRANSCRIPT_BYTES
    if transcripts.attributes is not None and transcripts.exon_attributes is not None:
        # Each line of GTF will repeat the names.
        sizes += transcripts.attributes.lengths + transcripts.total(transcripts.exon_attributes.lengths)
        sizes += names * transcripts.exon_counts
    return np.asarray(sizes + _EXON_BYTES * transcripts.exon_counts)


def _chunk(transcripts: Transcripts, genome: Genome, contigs: Ints) -> Chunk:
    spliced = splice(transcripts, genome, contigs)
    counted = with_intron_counts(transcripts, spliced.sites)
    text = concatenate(b">", transcripts.ids, b"\n", spliced.sequences, b"\n")
    return Chunk(text.pool.tobytes(), structures=counted.to_bytes())
