"""The plan stage: divide the input into chunks, and hash the inputs while workers classify them.

Plain and bgzip FASTA are dealt out as byte ranges. Anything else is streamed: read once, cut, and stored.
A study's samples are merged first, and it is their distinct transcripts that are cut.
Each way depends only on the pinned inputs, so a second attempt keeps the first one's chunks.
"""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial

from lncsift._util.parallel import ordered_map
from lncsift._util.shrinking import restore, shrink
from lncsift.catalogue.assembly import Assembly
from lncsift.catalogue.study import merge_study
from lncsift.errors import InputError
from lncsift.jobs import leases, manager
from lncsift.jobs.leases import StoredReading
from lncsift.jobs.scheduling import QUICK_BYTES
from lncsift.jobs.tables import InputRow
from lncsift.options import FURTHER_INPUTS, SAMPLE_ROLES, Options
from lncsift.pipeline.inputs import FurtherInputs, read_chunks
from lncsift.pipeline.recording import source_digest
from lncsift.results.provenance import FileDigest
from lncsift.sequences.chunks import Chunk
from lncsift.sequences.ranges import NeedsStream, Ranges, divide, read_exactly
from lncsift.storage import layout
from lncsift_worker import chunk_store
from lncsift_worker.attempt import Attempt
from lncsift_worker.classify import chunk_options
from lncsift_worker.read import samples_in_order
from lncsift_worker.sources import open_pinned, open_sources

# Chunks are written while the next ones are read. The plan's pace limits how many workers a job can use.
_WRITERS = 2
# Hashing is a large job's longest task, and outruns what one connection to a store can bring.
_FETCHERS = 3
_HASHED_BYTES = 16 << 20

_log = logging.getLogger(__name__)


def plan(attempt: Attempt) -> None:
    if attempt.job.samples and "genome" in attempt.job.inputs:
        _merge(attempt)
    elif ranges := _ranges(attempt):
        attempt.record(manager.add_ranges, asdict(ranges), len(ranges))
        attempt.record(manager.finish_plan, len(ranges), {"input": _digest(attempt)})
    else:
        _stream(attempt)


def _ranges(attempt: Attempt) -> Ranges | None:
    job, pinned = attempt.job, attempt.job.inputs["input"]
    if job.ranges:
        return Ranges(**job.ranges)
    if job.must_stream or job.chunks or "genome" in job.inputs:
        return None
    limit = attempt.service.settings.max_input_bytes
    try:
        return divide(partial(open_pinned, attempt, pinned), pinned.bytes, job.chunk_bytes, limit)
    except NeedsStream as reason:
        _log.debug("the input is streamed: %s", reason, extra=attempt.lease.log_fields)
        return None


def _digest(attempt: Attempt) -> FileDigest:
    pinned, sha256 = attempt.job.inputs["input"], hashlib.sha256()
    if pinned.sha256:
        return FileDigest(pinned.name, pinned.bytes, pinned.sha256)

    def fetch(start: int) -> bytes:
        end = min(start + _HASHED_BYTES, pinned.bytes)
        return read_exactly(partial(open_pinned, attempt, pinned), start, end)

    for block in ordered_map(fetch, range(0, pinned.bytes, _HASHED_BYTES), _FETCHERS):
        sha256.update(block)
        attempt.pause()
    return FileDigest(pinned.name, pinned.bytes, sha256.hexdigest())


def _stream(attempt: Attempt) -> None:
    job = attempt.job
    with open_sources(attempt, SAMPLE_ROLES) as sources:
        options, size = chunk_options(job), chunk_store.subchunk_bytes(job)
        chunks = read_chunks(sources, options, size, attempt.progress)
        count = _store_chunks(attempt, chunks, lambda: sources["input"].size)
    attempt.record(manager.finish_plan, count, {role: source_digest(each) for role, each in sources.items()})


def _merge(attempt: Attempt) -> None:
    job, options = attempt.job, Options.from_json(attempt.job.options)
    with open_sources(attempt, FURTHER_INPUTS) as sources, FurtherInputs(sources, shared=True) as further:
        genome, reference = further.genome, further.reference()
        merged = merge_study(_assemblies(attempt), job.samples, genome, reference, options, attempt.progress)
        study = merged.study()
        chunks = merged.chunks(genome, options, chunk_store.subchunk_bytes(job), attempt.progress)
        count = _store_chunks(attempt, chunks, lambda: 0)
    key, sha256 = chunk_store.store(attempt, [shrink(study.to_bytes())])
    digests = {role: source_digest(each) for role, each in sources.items()}
    attempt.record(manager.finish_plan, count, digests, {"key": key, "sha256": sha256})


def _assemblies(attempt: Attempt) -> Iterator[Assembly]:
    def fetch(sample: tuple[InputRow, StoredReading]) -> bytes:
        pinned, stored = sample
        return chunk_store.fetch(attempt.service.storage, stored.key, stored.sha256, pinned.position, "read")[
            0
        ]

    for data in ordered_map(fetch, samples_in_order(attempt), chunk_store.FETCHERS):
        yield Assembly.from_bytes(restore(data))


def _store_chunks(attempt: Attempt, chunks: Iterable[Chunk], bytes_read: Callable[[], int]) -> int:
    """Returns how many there are, once subchunks have been grouped."""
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

    groups, position = chunk_store.grouped(_within_limit(attempt, chunks), job.chunk_bytes), 0
    for key, sha256 in ordered_map(store, enumerate(groups), _WRITERS):
        if key:
            attempt.record(manager.add_chunk, position, key, sha256, bytes_read())
        position += 1
    return position


def _within_limit(attempt: Attempt, chunks: Iterable[Chunk]) -> Iterator[bytes]:
    job, limit, spliced = attempt.job, attempt.service.settings.max_input_bytes, 0
    name = "the samples" if job.samples > 1 else job.inputs["input"].name
    for chunk in chunks:
        data = chunk.to_bytes()
        # One short line of an annotation can splice to megabases.
        if chunk.structures and (spliced := spliced + len(data)) > limit:
            raise InputError(f"{name}: larger than the limit of {limit:,} bytes when spliced")
        if spliced > QUICK_BYTES:
            attempt.outgrow()
        yield data
