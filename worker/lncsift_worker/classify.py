"""The classify stage: turn one chunk into its share of the results."""

import time
from functools import cache

from lncsift._util.parallel import ordered_map
from lncsift.jobs import commits
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.pipeline.chunks import classify_chunk
from lncsift.results.chunk_output import ChunkOutput
from lncsift.results.provenance import software_versions
from lncsift.sequences.chunks import Chunk
from lncsift.storage import layout
from lncsift_worker import chunk_store
from lncsift_worker.attempt import Attempt

# A GPU has one process, whose threads compute the next features while the device runs the last ones.
_GPU_FEEDERS = 4

_software = cache(software_versions)


def classify(attempt: Attempt, model: Model) -> None:
    task, storage, runtime = attempt.lease.task, attempt.service.storage, model.runtime
    assert task.chunk_key and task.chunk_sha256
    options, start = Options.from_json(attempt.job.options), time.perf_counter()

    def process(piece: bytes) -> ChunkOutput:
        attempt.check()
        return ChunkOutput.of(classify_chunk(Chunk.from_bytes(piece), model, options), options)

    pieces = chunk_store.fetch(storage, task.chunk_key, task.chunk_sha256, task.position)
    parts = list(ordered_map(process, pieces, _GPU_FEEDERS if runtime.device == "gpu" else 1))
    data, sha256 = chunk_store.pack([part.to_bytes() for part in parts])
    key = layout.part_key(attempt.job.id, task.id, task.epoch)
    storage.put(key, data)
    seconds = round(time.perf_counter() - start, 3)
    outcome = commits.ChunkOutcome(
        key, sha256, runtime.name, runtime.device, seconds, _software(runtime.name)
    )
    records, nucleotides = (
        sum(part.summary.records for part in parts),
        sum(part.summary.nucleotides for part in parts),
    )
    attempt.record(commits.finish_chunk, outcome, records, nucleotides)


def warm_up(model: Model) -> None:
    """Load the kernels and trace the networks before the first job has to wait for them."""
    ChunkOutput.of(
        classify_chunk(Chunk(b">warm-up\n" + b"GATTACAC" * 40 + b"\n"), model, Options()), Options()
    )
    _software(model.runtime.name)
