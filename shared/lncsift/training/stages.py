"""Fit one network on batches of any shape, stop early, and keep the result so that a long fit can resume."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from lncsift._util.arrays import Bools, Floats, Ints
from lncsift._util.files import atomic_write
from lncsift.errors import UsageError
from lncsift.models.bundle import Bundle
from lncsift.models.runtimes import Inputs
from lncsift.sequences.batch import Batch
from lncsift.training.task import Examples, Task

PATIENCE = 3
"""A stage stops after this many epochs in a row without a new lowest validation loss."""
SNAPSHOTS = 10
"""An epoch ends on the mean of this many states from its second half, which evens out the batches' noise."""
# A small set takes smaller batches, or an epoch would be too few steps to learn anything.
MIN_STEPS = 50
MIN_BATCH = 16


@dataclass(frozen=True)
class Stage:
    name: str
    network: Any
    encode: Callable[[Batch], Inputs]
    optimizer: Any
    epochs: int
    batch_size: int
    by_length: bool = False
    """Batch transcripts of like length. Not with batch normalisation, since length goes with class."""
    augment: Callable[[Batch, Bools, np.random.Generator], Batch] = lambda batch, is_lncrna, random: batch
    """Alters transcripts anew each time that they are shown."""


def settings_for(
    given: Mapping[str, Any], base: Bundle | None, defaults: Mapping[str, Any], structural: tuple[str, ...]
) -> dict[str, Any]:
    """The settings in full. The `structural` ones of a model to fine-tune cannot change."""
    inherited = {name: base.settings[name] for name in structural} if base else {}
    for name, value in inherited.items():
        if given.get(name, value) != value:
            raise UsageError(f"{name} cannot change when fine-tuning: the model was made with {name}={value}")
    return {**defaults, **inherited, **given}


def check_ranges(settings: Mapping[str, Any], ranges: Mapping[str, tuple[float, float]]) -> None:
    for name, (low, high) in ranges.items():
        if not low <= settings[name] <= high:
            raise UsageError(f"{name} must be from {low:g} to {high:g}, not {settings[name]}")


def fit_stage(stage: Stage, task: Task) -> None:
    """Leave the network with the weights that had the lowest validation loss, those it came with included."""
    checkpoint = task.checkpoints and task.checkpoints / f"{stage.name}.npz"
    if checkpoint and checkpoint.exists():
        with np.load(checkpoint) as arrays:
            stage.network.set_weights(list(arrays.values()))
        return
    _fit(stage, task)
    if checkpoint:
        with atomic_write(checkpoint) as stream:
            np.savez(stream, *stage.network.get_weights())


def _fit(stage: Stage, task: Task) -> None:
    network, train, random = stage.network, task.train, np.random.default_rng(task.seed)
    # XLA would compile anew for each shape of batch.
    network.compile(stage.optimizer, keras.losses.BinaryCrossentropy(from_logits=True), jit_compile=False)
    labels, weights = train.is_lncrna.astype(np.float32)[:, None], train.weights()
    steps = max(-(-len(train) // stage.batch_size), min(MIN_STEPS, len(train) // MIN_BATCH))
    averaged_steps = set(np.linspace(steps, steps / 2, SNAPSHOTS).round())
    best_loss, best_weights, stale = _validation_loss(stage, task.valid), network.get_weights(), 0
    for epoch in range(stage.epochs):
        snapshots = []
        for step, rows in enumerate(_batches(stage, train, steps, random), start=1):
            inputs = stage.encode(stage.augment(train.transcripts.take(rows), train.is_lncrna[rows], random))
            network.train_on_batch(inputs, labels[rows], weights[rows])
            task.progress(f"Fitting {stage.name}", epoch * steps + step, stage.epochs * steps)
            if step in averaged_steps:
                snapshots.append(network.get_weights())
        network.set_weights([np.mean(versions, axis=0) for versions in zip(*snapshots, strict=True)])
        loss = _validation_loss(stage, task.valid)
        if loss < best_loss:
            best_loss, best_weights, stale = loss, network.get_weights(), 0
            continue
        stale += 1
        if stale == PATIENCE:
            break
        stage.optimizer.learning_rate.assign(stage.optimizer.learning_rate / 2)
    network.set_weights(best_weights)


def _batches(stage: Stage, examples: Examples, steps: int, random: np.random.Generator) -> list[Ints]:
    if stage.by_length:
        # The jitter gives a transcript new neighbours in each epoch.
        order = np.argsort(examples.transcripts.lengths * random.uniform(1, 1.1, len(examples)))
    else:
        order = random.permutation(len(examples))
    batches = np.array_split(order, steps)
    return [batches[index] for index in random.permutation(steps)]


def _validation_loss(stage: Stage, valid: Examples) -> float:
    logits: Floats = np.empty(len(valid), np.float32)
    for rows in np.array_split(np.argsort(valid.transcripts.lengths), -(-len(valid) // stage.batch_size)):
        logits[rows] = stage.network.predict_on_batch(stage.encode(valid.transcripts.take(rows)))[:, 0]
    return float(np.mean(valid.weights() * np.logaddexp(0, np.where(valid.is_lncrna, -logits, logits))))
