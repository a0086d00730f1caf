"""Score transcripts with the fused network."""

import numpy as np

from lncsift._util.arrays import Floats
from lncsift.models.fused.evidence import encode
from lncsift.models.model import Model
from lncsift.options import Hybrid
from lncsift.sequences.batch import Batch

NETWORK = "fused"
# Bounds memory however short the records are.
MAX_ROWS = 2048
# The network takes batches of this one shape. TensorFlow then traces once, and a row's result is the same
# whatever its neighbours. ONNX Runtime is fastest on what fits the cache, and a GPU on all it can get.
BATCH_ROWS = {"onnx": 128, "tensorflow": MAX_ROWS}


def logits(batch: Batch, model: Model, hybrid: Hybrid) -> Floats:
    size, scores = BATCH_ROWS[model.runtime.name], []
    for start in range(0, len(batch), MAX_ROWS):
        rows = batch.rows(start, start + MAX_ROWS).padded(size)
        inputs = encode(rows, model.tables)
        for first in range(0, len(rows), size):
            scores.append(
                model.runtime.run(
                    NETWORK, {name: values[first : first + size] for name, values in inputs.items()}
                )
            )
    return np.concatenate(scores)[: len(batch)]
