"""The plan stage: read the inputs once, hash them, and cut them into chunks.

The cut depends only on the pinned inputs, so a second attempt keeps every chunk that the first one stored.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from lncsift._util.parallel import ordered_map
from lncsift.errors import InputError
from lncsift.jobs import commits
from lncsift.jobs.errors import ObjectGone
from lncsift.jobs.inputs import PinnedInput, open_input
from lncsift.jobs.tables import Document
from lncsift.options import Options, Role
from lncsift.results.provenance import FileDigest
from lncsift.sequences.chunks import CHUNK_BYTES
from lncsift.sequences.inputs import read_chunks
from lncsift.sequences.source import Source
from lncsift.storage import layout
from lncsift.storage.interface import Reader
from lncsift_worker import chunk_store
from lncsift_worker.attempt import Attempt

# A worker can stop only between the pieces of a chunk.
_MIN_PIECES = 4
# Chunks are written while the next ones are read. The plan's pace limits how many workers a job can use.
_WRITERS = 2


class SourceChanged(Exception):
    """An input is no longer as it was at submission."""


def plan(attempt: Attempt) -> None:
    job, storage = attempt.job, attempt.service.storage
    stored = attempt.record(commits.stored_chunks)

    def store(numbered: tuple[int, list[bytes]]) -> tuple[str | None, str]:
        position, batch = numbered
        data, sha256 = chunk_store.pack(batch)
        if stored.get(position) == sha256:
            return None, sha256
        key = layout.chunk_key(job.id, position, attempt.lease.task.epoch)
        storage.put(key, data)
        return key, sha256

    with ExitStack() as inputs:
        source = inputs.enter_context(_open(attempt, job.input))
        genome = inputs.enter_context(_open(attempt, job.genome)) if job.genome else None
        batches = chunk_store.batches(_pieces(attempt, source, genome), job.chunk_bytes)
        position = 0
        for key, sha256 in ordered_map(store, enumerate(batches), _WRITERS):
            if key:
                attempt.record(commits.add_chunk, position, key, sha256, source.size)
            position += 1
    attempt.record(commits.finish_plan, position, _digest(source), _digest(genome) if genome else None)


def _pieces(attempt: Attempt, source: Source, genome: Source | None) -> Iterator[bytes]:
    job, limit = attempt.job, attempt.service.settings.max_input_bytes
    size, spliced = min(CHUNK_BYTES, job.chunk_bytes // _MIN_PIECES), 0
    sources: dict[Role, Source] = {"input": source, "genome": genome} if genome else {"input": source}
    for chunk in read_chunks(sources, Options.from_json(job.options), size, lambda *_: attempt.pause()):
        piece = chunk.to_bytes()
        # One short line of an annotation can splice to megabases.
        if genome and (spliced := spliced + len(piece)) > limit:
            raise InputError(f"{source.name}: larger than the limit of {limit:,} bytes when spliced")
        yield piece


@dataclass(frozen=True)
class _Watched:
    """Names the input if it changes midway, and keeps the attempt alive while a slow one trickles in."""

    reader: Reader
    attempt: Attempt
    pinned: PinnedInput

    def read(self, size: int, /) -> bytes:
        self.attempt.check()
        with _as_pinned(self.pinned):
            return self.reader.read(size)


@contextmanager
def _open(attempt: Attempt, document: Document) -> Iterator[Source]:
    pinned, service = PinnedInput(**document), attempt.service
    with _as_pinned(pinned):
        reader = open_input(service, pinned)
    with closing(reader):
        yield Source(
            _Watched(reader, attempt, pinned), pinned.name, max_bytes=service.settings.max_input_bytes
        )


@contextmanager
def _as_pinned(pinned: PinnedInput) -> Iterator[None]:
    try:
        yield
    except ObjectGone as error:
        raise SourceChanged(
            f"{pinned.url or pinned.name} cannot be read as it was submitted: {error}. "
            "Put it back and retry, or submit again"
        ) from error


def _digest(source: Source) -> FileDigest:
    return FileDigest(source.name, source.size, source.sha256)
