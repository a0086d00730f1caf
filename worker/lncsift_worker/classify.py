"""The classify stage: turn one chunk into its output."""

import time
from functools import cache

from lncsift._util.parallel import ordered_map
from lncsift.jobs import manager
from lncsift.jobs.leases import StoredOutput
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

    def process(subchunk: bytes) -> ChunkOutput:
        attempt.check()
        return ChunkOutput.of(classify_chunk(Chunk.from_bytes(subchunk), model, options), options)

    subchunks = chunk_store.fetch(storage, task.chunk_key, task.chunk_sha256, task.position)
    outputs = list(ordered_map(process, subchunks, _GPU_FEEDERS if runtime.device == "gpu" else 1))
    data, sha256 = chunk_store.pack([output.to_bytes() for output in outputs])
    key = layout.output_key(attempt.job.id, task.id, task.epoch)
    storage.put(key, data)
    seconds = round(time.perf_counter() - start, 3)
    stored = StoredOutput(key, sha256, runtime.name, runtime.device, seconds, _software(runtime.name))
    records, nucleotides = (
        sum(output.summary.records for output in outputs),
        sum(output.summary.nucleotides for output in outputs),
    )
    attempt.record(manager.finish_chunk, stored, records, nucleotides)


def warm_up(model: Model) -> None:
    """Load the kernels and trace the networks before the first job has to wait for them."""
    ChunkOutput.of(
        classify_chunk(Chunk(b">warm-up\n" + b"GATTACAC" * 40 + b"\n"), model, Options()), Options()
    )
    _software(model.runtime.name)
