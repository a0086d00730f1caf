"""The one door through which an input becomes chunks, for the command and for the service's plan stage."""

from collections.abc import Iterator

from lncsift.options import Options
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk, cut_fasta
from lncsift.sequences.source import Source


def read_chunks(
    source: Source, options: Options, genome: Source | None = None, chunk_bytes: int = CHUNK_BYTES
) -> Iterator[Chunk]:
    """Chunks in input order. Once they are exhausted, each source has been read, and hashed, to its end."""
    return cut_fasta(source, chunk_bytes, keep_overflow="fasta" in options.write)
