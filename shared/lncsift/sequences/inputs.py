"""The one door through which an input becomes chunks, for the command and for the service's plan stage."""

from collections.abc import Iterator

from lncsift.options import Options
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk, Progress, cut_fasta
from lncsift.sequences.source import Source


def read_chunks(
    source: Source,
    options: Options,
    genome: Source | None = None,
    chunk_bytes: int = CHUNK_BYTES,
    progress: Progress = lambda stage, done, total: None,
) -> Iterator[Chunk]:
    """Chunks in input order. Once they are exhausted, each source has been read, and hashed, to its end."""
    options.check_genome_given(genome is not None)
    if genome:
        from lncsift.sequences.annotation.splicing import cut_annotation

        keep_attributes = "annotation" in options.write
        yield from cut_annotation(source, genome, chunk_bytes, progress, keep_attributes=keep_attributes)
        return
    for chunk in cut_fasta(source, chunk_bytes, keep_overflow="fasta" in options.write):
        progress(source.name, source.size, None)
        yield chunk
