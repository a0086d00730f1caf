"""The plan stage: read the inputs once, hash them, and cut them into chunks.

The cut depends only on the pinned inputs, so a second attempt keeps every chunk that the first one stored.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from lncsift._util.parallel import ordered_map
from lncsift.errors import InputError
from lncsift.jobs import leases, manager
from lncsift.jobs.inputs import open_input
from lncsift.jobs.tables import InputRow
from lncsift.options import ROLES, Options, Role
from lncsift.results.provenance import FileDigest
from lncsift.sequences.chunks import CHUNK_BYTES
from lncsift.sequences.inputs import read_chunks
from lncsift.sequences.source import Source
from lncsift.storage import layout
from lncsift.storage.errors import ObjectGone
from lncsift.storage.interface import Reader
from lncsift_worker import chunk_store
from lncsift_worker.attempt import Attempt

# A worker can stop only between subchunks.
_MIN_SUBCHUNKS = 4
# Chunks are written while the next ones are read. The plan's pace limits how many workers a job can use.
_WRITERS = 2


class SourceChanged(Exception):
    """An input is no longer as it was at submission."""


def plan(attempt: Attempt) -> None:
    job, storage = attempt.job, attempt.service.storage
    stored = attempt.record(leases.stored_chunks)

    def store(numbered: tuple[int, list[bytes]]) -> tuple[str | None, str]:
        position, subchunks = numbered
        data, sha256 = chunk_store.pack(subchunks)
        if stored.get(position) == sha256:
            return None, sha256
        key = layout.chunk_key(job.id, position, attempt.lease.task.epoch)
        storage.put(key, data)
        return key, sha256

    with ExitStack() as inputs:
        sources = {
            role: inputs.enter_context(_open(attempt, job.inputs[role]))
            for role in ROLES
            if role in job.inputs
        }
        chunks = chunk_store.grouped(_subchunks(attempt, sources), job.chunk_bytes)
        position = 0
        for key, sha256 in ordered_map(store, enumerate(chunks), _WRITERS):
            if key:
                attempt.record(manager.add_chunk, position, key, sha256, sources["input"].size)
            position += 1
    digests = {role: FileDigest(source.name, source.size, source.sha256) for role, source in sources.items()}
    attempt.record(manager.finish_plan, position, digests)


def _subchunks(attempt: Attempt, sources: Mapping[Role, Source]) -> Iterator[bytes]:
    job, limit = attempt.job, attempt.service.settings.max_input_bytes
    size, spliced = min(CHUNK_BYTES, job.chunk_bytes // _MIN_SUBCHUNKS), 0
    for chunk in read_chunks(sources, Options.from_json(job.options), size, lambda *_: attempt.pause()):
        data = chunk.to_bytes()
        # One short line of an annotation can splice to megabases.
        if chunk.structures and (spliced := spliced + len(data)) > limit:
            raise InputError(
                f"{sources['input'].name}: larger than the limit of {limit:,} bytes when spliced"
            )
        yield data


@dataclass(frozen=True)
class _Watched:
    """Names the input if it changes midway, and keeps the attempt alive while a slow one trickles in."""

    reader: Reader
    attempt: Attempt
    pinned: InputRow

    def read(self, size: int, /) -> bytes:
        self.attempt.check()
        with _as_pinned(self.pinned):
            return self.reader.read(size)


@contextmanager
def _open(attempt: Attempt, pinned: InputRow) -> Iterator[Source]:
    service = attempt.service
    with _as_pinned(pinned):
        reader = open_input(service, pinned)
    with closing(reader):
        yield Source(
            _Watched(reader, attempt, pinned), pinned.name, max_bytes=service.settings.max_input_bytes
        )


@contextmanager
def _as_pinned(pinned: InputRow) -> Iterator[None]:
    try:
        yield
    except ObjectGone as error:
        raise SourceChanged(
            f"{pinned.url or pinned.name} cannot be read as it was submitted: {error}. "
            "Put it back and retry, or submit again"
        ) from error
