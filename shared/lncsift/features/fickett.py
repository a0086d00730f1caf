"""Fickett's TESTCODE score (1982): how often each base occurs, and how unevenly across codon positions."""

import numpy as np

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bytes, Floats, Ints
from lncsift.sequences.batch import Batch, N

# A row for each of A, C, G and T. A value at or above the nth edge takes column n + 1.
POSITION_EDGES = np.array([1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9])
POSITION_WEIGHTS = np.array([0.26, 0.18, 0.31, 0.33])
POSITION_PROBABILITIES = np.array(
    [
        [0.22, 0.20, 0.34, 0.45, 0.68, 0.58, 0.93, 0.84, 0.68, 0.94],
        [0.23, 0.30, 0.33, 0.51, 0.48, 0.66, 0.81, 0.70, 0.70, 0.80],
        [0.08, 0.08, 0.16, 0.27, 0.48, 0.53, 0.64, 0.74, 0.88, 0.90],
        [0.09, 0.09, 0.20, 0.54, 0.44, 0.69, 0.68, 0.91, 0.97, 0.97],
    ]
)
CONTENT_EDGES = np.array([0.17, 0.19, 0.21, 0.23, 0.25, 0.27, 0.29, 0.31, 0.33])
CONTENT_WEIGHTS = np.array([0.11, 0.12, 0.15, 0.14])
CONTENT_PROBABILITIES = np.array(
    [
        [0.21, 0.81, 0.65, 0.67, 0.49, 0.62, 0.55, 0.44, 0.49, 0.28],
        [0.31, 0.39, 0.44, 0.43, 0.59, 0.59, 0.64, 0.51, 0.64, 0.82],
        [0.29, 0.33, 0.41, 0.41, 0.73, 0.64, 0.64, 0.47, 0.54, 0.40],
        [0.58, 0.51, 0.69, 0.56, 0.75, 0.55, 0.40, 0.39, 0.24, 0.28],
    ]
)


def fickett_scores(batch: Batch) -> Floats:
    """Higher for coding sequence, and 0 for fewer than two bases. An N counts towards the length alone."""
    counts = np.zeros((len(batch), 3, N + 1), np.int64)
    _count_by_position(batch.codes, batch.offsets, counts)
    counts, lengths, bases = counts[:, :, :N], batch.lengths, np.arange(N)
    position = counts.max(axis=1) / (counts.min(axis=1) + 1)
    content = counts.sum(axis=1) / np.maximum(lengths, 1)[:, None]
    by_position = POSITION_PROBABILITIES[bases, np.digitize(position, POSITION_EDGES)] * POSITION_WEIGHTS
    by_content = CONTENT_PROBABILITIES[bases, np.digitize(content, CONTENT_EDGES)] * CONTENT_WEIGHTS
    return np.where(lengths < 2, 0, (by_position + by_content).sum(axis=1)).astype(np.float32)


@kernel
def _count_by_position(codes: Bytes, offsets: Ints, counts: Ints) -> None:
    for row in range(len(counts)):
        transcript = codes[offsets[row] : offsets[row + 1]]
        for frame in range(3):
            for position in range(frame, len(transcript), 3):
                counts[row, frame, transcript[position]] += 1
