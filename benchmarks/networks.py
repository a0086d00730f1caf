"""Each shipped model's speed on one core, and its share of that core's matrix-multiply peak.

    python -m benchmarks.networks CORPUS

Times are CPU seconds, from trimmed transcripts to logits on one strand. Only multiply-adds on real bases
count as work, so padding and encoding lower the share.

A second table gives the host's side of a GPU worker. No network runs for it, and it says nothing of any GPU.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchmarks.corpus import print_table
from benchmarks.inputs import shuffled_forever, up_to
from lncsift._util.allocator import keep_freed_memory
from lncsift._util.arrays import Floats
from lncsift.features.tails import without_tails
from lncsift.jobs.admission import SLOW_CHUNK_BYTES
from lncsift.models.bundle import Bundle
from lncsift.models.hdeep.scoring import TRUSTED, network_logits
from lncsift.models.mdeep.scoring import WINDOW
from lncsift.models.model import Model, load_model
from lncsift.models.runtimes import Inputs
from lncsift.options import Device, Options, RuntimeName
from lncsift.pipeline.chunks import classify_chunk
from lncsift.results.chunk_output import ChunkOutput
from lncsift.sequences.batch import Batch
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk, cut_text
from lncsift_worker.chunk_store import shrunk

# Multiply-adds for each base: 64 filters over a window; two directions' 64 by 256 product for each word; and
# 32 filters over 4 bases, then 64 filters over 4 places of 32 at every fourth base.
MDEEP_CONVOLUTION = 64 * WINDOW * 4
LSTM_WORD = 2 * 64 * 256
HDEEP_CONVOLUTIONS = 32 * 4 * 4 + 64 * 4 * 32 // 4


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def matmul_rate(size: int) -> float:
    """Multiply-adds a second in float32, by ONNX Runtime: NumPy's BLAS may not use the widest vectors."""
    matrix = np.random.default_rng(0).random((size, size), np.float32)
    left, product = (helper.make_tensor_value_info(name, TensorProto.FLOAT, matrix.shape) for name in "xz")
    node, right = helper.make_node("MatMul", ["x", "y"], ["z"]), numpy_helper.from_array(matrix, "y")
    graph = helper.make_graph([node], "peak", [left], [product], [right])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])
    import onnxruntime  # After `lncsift.models`, which turns its telemetry off.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return size**3 / least_seconds(lambda: session.run(None, {"x": matrix}), 20)


def dense_work(bundle: Bundle, network: str) -> int:
    """Multiply-adds for each transcript in a network's dense layers."""
    with np.load(bundle.weights_path(network)) as arrays:
        return sum(array.size for array in arrays.values() if array.ndim == 2)


@dataclass
class NoNetwork:
    """Answers at once. Every logit is 0, so every second strand and second network is asked for."""

    name: RuntimeName = "tensorflow"
    device: Device = "gpu"
    calls: int = 0
    sent: int = 0

    def run(self, network: str, inputs: Inputs) -> Floats:
        self.calls, self.sent = self.calls + 1, self.sent + sum(array.nbytes for array in inputs.values())
        return np.zeros(1 << 16, np.float32)


def host_side(batch: Batch) -> None:
    text = "".join(f">t{row}\n{batch.sequence(row)}\n" for row in range(len(batch))).encode()
    chunks, options, rows = list(cut_text(text, 0, len(text), SLOW_CHUNK_BYTES, "sample")), Options(), []

    def work(model: Model, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            shrunk(ChunkOutput.of(classify_chunk(chunk, model, options), options))

    for name in ("mdeep", "hdeep"):
        model = replace(load_model(name), runtime=(runtime := NoNetwork()))
        work(model, chunks)
        sizes = f"{runtime.calls / len(chunks):.1f}", f"{runtime.sent / len(chunks) / 1e6:.1f}"
        tasks = partial(model.logits, batch), partial(work, model, chunks)
        rates = (f"{batch.lengths.sum() / least_seconds(task, 20) / 1e6:.0f}" for task in tasks)
        rows.append([f"`{name}`", *rates, *sizes])
    print("\nThe host's side of a GPU worker, on one core, with the network replaced by a no-op\n")
    header = "Scoring one strand, Mnt/s", "From text to output, Mnt/s", "Calls a chunk", "MB sent a chunk"
    print_table(["Model", *header], rows)


def main() -> None:
    keep_freed_memory()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    batch = without_tails(
        Batch.from_strings(up_to(shuffled_forever(parser.parse_args().corpus), CHUNK_BYTES))
    )
    peak = max(matmul_rate(size) for size in (256, 512, 1024))
    print(
        f"Peak: {2 * peak / 1e9:.0f} GFLOPS. Input: {len(batch):,} transcripts, {batch.lengths.sum():,} nt\n"
    )

    fused, mdeep, hdeep = (load_model(name) for name in ("fused", "mdeep", "hdeep"))
    windows = np.minimum(batch.lengths, mdeep.bundle.settings["maxlen"] - WINDOW + 1)
    bases = np.minimum(batch.lengths, hdeep.bundle.settings["maxlen"])
    lstm, cnn = (bases // hdeep.bundle.settings["p"] * LSTM_WORD).sum(), bases * HDEEP_CONVOLUTIONS
    doubted = np.abs(network_logits(batch, hdeep, "lstm")) < TRUSTED
    cases: dict[str, tuple[Callable[[], object], Any]] = {
        "`fused`": (lambda: fused.logits(batch), len(batch) * dense_work(fused.bundle, "fused")),
        "`mdeep`": (
            lambda: mdeep.logits(batch),
            windows.sum() * MDEEP_CONVOLUTION + len(batch) * dense_work(mdeep.bundle, "mdeep"),
        ),
        "`hdeep`, L": (lambda: hdeep.logits(batch), lstm + cnn[doubted].sum()),
        "`hdeep`, LSTM alone": (lambda: network_logits(batch, hdeep, "lstm"), lstm),
        "`hdeep`, CNN alone": (lambda: network_logits(batch, hdeep, "cnn"), cnn.sum()),
    }
    rows = []
    for name, (score, work) in cases.items():
        seconds = least_seconds(score, 5)
        rates = f"{batch.lengths.sum() / seconds / 1e6:.1f}", f"{len(batch) / seconds:,.0f}"
        rows.append([name, *rates, f"{2 * work / seconds / 1e9:.0f}", f"{work / seconds / peak:.0%}"])
    print_table(["Model", "Mnt/s", "Transcripts/s", "GFLOPS", "Share of peak"], rows)
    host_side(batch)


if __name__ == "__main__":
    main()
