"""The one door through which an input becomes chunks, for the command and for the service's plan stage."""

from collections.abc import Iterator, Mapping

from lncsift._util.progress import Progress, no_progress
from lncsift.options import Options, Role
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk, cut_fasta
from lncsift.sequences.source import Source


def read_chunks(
    sources: Mapping[Role, Source],
    options: Options,
    chunk_bytes: int = CHUNK_BYTES,
    progress: Progress = no_progress,
) -> Iterator[Chunk]:
    """Chunks in input order. Once they are exhausted, each source has been read, and hashed, to its end."""
    options.check_inputs(sources)
    source, genome = sources["input"], sources.get("genome")
    if genome:
        from lncsift.sequences.annotation.splicing import cut_annotation

        keep_attributes = "annotation" in options.write
        yield from cut_annotation(source, genome, chunk_bytes, progress, keep_attributes=keep_attributes)
        return
    for chunk in cut_fasta(source, chunk_bytes, keep_overflow="fasta" in options.write):
        progress(source.name, source.size, None)
        yield chunk
