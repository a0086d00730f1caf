"""Score transcripts with the fused network."""

import numpy as np

from lncsift.arrays import Floats
from lncsift.models.fused.evidence import encode
from lncsift.models.model import Model
from lncsift.options import Hybrid
from lncsift.sequences.batch import Batch

NETWORK = "fused"
# Bounds memory however short the records are.
MAX_ROWS = 2048
# Batches are padded to a multiple of this. TensorFlow then sees few shapes, and ONNX Runtime never takes
# its path for a single row, which rounds differently.
ROW_MULTIPLE = {"onnx": 16, "tensorflow": 512}


def logits(batch: Batch, model: Model, hybrid: Hybrid) -> Floats:
    scores = []
    for start in range(0, len(batch), MAX_ROWS):
        rows = batch.rows(start, start + MAX_ROWS)
        inputs = encode(rows.padded(ROW_MULTIPLE[model.runtime.name]), model.tables)
        scores.append(model.runtime.run(NETWORK, inputs)[: len(rows)])
    return np.concatenate(scores)
