"""Fit one network on batches of any shape, stop early, and keep the result so that a long fit can resume."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from lncsift._util.arrays import Bools, Floats, Ints
from lncsift._util.files import atomic_write
from lncsift.models.fitting.examples import Examples
from lncsift.models.fitting.setup import FitSetup
from lncsift.models.runtimes import Inputs
from lncsift.sequences.batch import Batch

PATIENCE = 3
"""A phase stops after this many epochs in a row without a new lowest validation loss."""
SNAPSHOTS = 10
"""An epoch ends on the mean of this many states from its second half, which evens out the batches' noise."""
# A small set takes smaller batches, or an epoch would be too few steps to learn anything.
MIN_STEPS = 50
MIN_BATCH = 16


@dataclass(frozen=True)
class Phase:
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


def fit_phase(phase: Phase, setup: FitSetup) -> None:
    """Leave the network with the weights that had the lowest validation loss, those it came with included."""
    checkpoint = setup.checkpoints and setup.checkpoints / f"{phase.name}.npz"
    if checkpoint and checkpoint.exists():
        with np.load(checkpoint) as arrays:
            phase.network.set_weights(list(arrays.values()))
        return
    _fit(phase, setup)
    if checkpoint:
        with atomic_write(checkpoint) as stream:
            np.savez(stream, *phase.network.get_weights())


def _fit(phase: Phase, setup: FitSetup) -> None:
    network, train, random = phase.network, setup.train, np.random.default_rng(setup.seed)
    # XLA would compile anew for each shape of batch.
    network.compile(phase.optimizer, keras.losses.BinaryCrossentropy(from_logits=True), jit_compile=False)
    labels, weights = train.is_lncrna.astype(np.float32)[:, None], train.weights()
    steps = max(-(-len(train) // phase.batch_size), min(MIN_STEPS, len(train) // MIN_BATCH))
    averaged_steps = set(np.linspace(steps, steps / 2, SNAPSHOTS).round())
    best_loss, best_weights, stale = _validation_loss(phase, setup.valid), network.get_weights(), 0
    for epoch in range(phase.epochs):
        snapshots = []
        for step, rows in enumerate(_batches(phase, train, steps, random), start=1):
            inputs = phase.encode(phase.augment(train.transcripts.take(rows), train.is_lncrna[rows], random))
            network.train_on_batch(inputs, labels[rows], weights[rows])
            setup.progress(f"Fitting {phase.name}", epoch * steps + step, phase.epochs * steps)
            if step in averaged_steps:
                snapshots.append(network.get_weights())
        network.set_weights([np.mean(versions, axis=0) for versions in zip(*snapshots, strict=True)])
        loss = _validation_loss(phase, setup.valid)
        if loss < best_loss:
            best_loss, best_weights, stale = loss, network.get_weights(), 0
            continue
        stale += 1
        if stale == PATIENCE:
            break
        phase.optimizer.learning_rate.assign(phase.optimizer.learning_rate / 2)
    network.set_weights(best_weights)


def _batches(phase: Phase, examples: Examples, steps: int, random: np.random.Generator) -> list[Ints]:
    if phase.by_length:
        # The jitter gives a transcript new neighbours in each epoch.
        order = np.argsort(examples.transcripts.lengths * random.uniform(1, 1.1, len(examples)))
    else:
        order = random.permutation(len(examples))
    batches = np.array_split(order, steps)
    return [batches[index] for index in random.permutation(steps)]


def _validation_loss(phase: Phase, valid: Examples) -> float:
    logits: Floats = np.empty(len(valid), np.float32)
    for rows in np.array_split(np.argsort(valid.transcripts.lengths), -(-len(valid) // phase.batch_size)):
        logits[rows] = phase.network.predict_on_batch(phase.encode(valid.transcripts.take(rows)))[:, 0]
    return float(np.mean(valid.weights() * np.logaddexp(0, np.where(valid.is_lncrna, -logits, logits))))
