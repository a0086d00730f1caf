"""The labelled transcripts that a model is fitted to or validated on."""

from dataclasses import dataclass

import numpy as np

from lncsift._util.arrays import Bools, Floats, Ints
from lncsift.features.hexamers import learn_hexamers
from lncsift.sequences.batch import Batch


@dataclass(frozen=True)
class Examples:
    """Labelled transcripts with their tails trimmed."""

    transcripts: Batch
    is_lncrna: Bools
    sets: Ints
    """Which pair of `--coding` and `--lncrna` files each came from."""
    groups: Ints
    """Transcripts of one gene or cluster share a number, and are never split."""

    def __len__(self) -> int:
        return len(self.transcripts)

    def take(self, rows: Ints) -> "Examples":
        return Examples(self.transcripts.take(rows), self.is_lncrna[rows], self.sets[rows], self.groups[rows])

    def weights(self) -> Floats:
        """Mean 1. A set's two classes weigh the same, and a set weighs as the square root of its size."""
        cells = 2 * self.sets + self.is_lncrna
        weights = np.sqrt(np.bincount(self.sets)[self.sets]) / np.bincount(cells)[cells]
        return np.asarray(weights / weights.mean(), np.float32)

    def learn_hexamers(self) -> Floats:
        coding, lncrna = (np.flatnonzero(self.is_lncrna == kind) for kind in (False, True))
        return learn_hexamers(self.transcripts.take(coding), self.transcripts.take(lncrna))
