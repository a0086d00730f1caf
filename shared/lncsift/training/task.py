"""What an architecture is given to fit, and what it hands back.

Each architecture has a module of its name in this package, with `fit(task: Task) -> Fitted`, and
`full_settings(given, base)`, which refuses those that it could not fit.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Bools, Floats, Ints
from lncsift.models.bundle import Bundle
from lncsift.sequences.batch import Batch

Progress = Callable[[str, int, int], None]
"""Classified with the name of a stage, the steps done and the steps in all."""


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


@dataclass(frozen=True)
class Task:
    train: Examples
    valid: Examples
    hexamers: Floats
    """Learned from `train`, or the base model's when fine-tuning."""
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The user's departures from the architecture's `DEFAULTS`."""
    base: Bundle | None = None
    """The model to fine-tune."""
    checkpoints: Path | None = None
    """Where a long fit keeps its finished stages, and resumes from."""
    progress: Progress = lambda stage, done, total: None


@dataclass(frozen=True)
class Fitted:
    settings: dict[str, Any]
    """All that `networks.build` and `scoring.logits` need."""
    networks: dict[str, Any]
    tables: dict[str, NDArray[Any]]
    """Must hold `hexamers`."""
