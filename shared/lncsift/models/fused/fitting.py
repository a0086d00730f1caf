"""Fit the fused architecture."""

from typing import Any

import keras
import numpy as np
from keras import layers
from numpy.random import Generator

from lncsift._util.arrays import Floats
from lncsift.models.fitting.setup import FitSetup, Fitted
from lncsift.models.fused import networks
from lncsift.models.fused.evidence import EVIDENCE_VERSION, Tables, evidence_version
from lncsift.models.fused.examples import Encoded, encode_examples
from lncsift.models.fused.scoring import MAX_ROWS, NETWORK
from lncsift.models.fused.tables import TableCounter
from lncsift.models.keras_backend import load_networks
from lncsift.models.model import read_tables

FOLDS = 5
BATCH_ROWS = 512
MIN_STEPS_PER_EPOCH = 30
# Later weights have had a lower learning rate, and are kept unless validation finds them clearly worse.
TOLERANCE, PATIENCE = 0.03, 8
# Noise on the standardised inputs. Composition is so many-sided that it would identify single genes.
SCALAR_NOISE, COMPOSITION_NOISE = 0.1, 0.45
# Guessing which set a transcript came from teaches the network which of its tables to trust.
SET_LOSS_WEIGHT = 0.3

_FORMAT_VERSIONS = {1: 1, 2: 2}  # Of a bundle, by the version of its evidence.


def fit(setup: FitSetup) -> Fitted:
    settings = dict(setup.settings)
    random = np.random.default_rng(setup.seed)
    if setup.base:
        tables, network = read_tables(setup.base), load_networks(setup.base)[NETWORK]
        settings["evidence"] = evidence_version(tables)
        fold_tables: list[Tables] = [tables]
        folds = np.zeros(len(setup.train), np.int64)
    else:
        # A transcript is encoded with tables that never saw its gene, as a user's will be.
        # Otherwise the network would trust the tables more than they deserve.
        groups = np.unique(setup.train.groups, return_inverse=True)[1]
        folds = random.permutation(groups.max() + 1)[groups] % FOLDS
        setup.progress("Counting hexamers", 0, 1)
        counter = TableCounter(setup.train, setup.hexamers, folds)
        fold_tables = [counter.tables(without=fold) for fold in range(FOLDS)]
        tables = {**counter.tables(), "hexamers": setup.hexamers}
        del counter
        settings["evidence"] = EVIDENCE_VERSION
        network = networks.build(settings)[NETWORK]
    train = encode_examples(setup.train, fold_tables, folds, random, setup.progress)
    valid = encode_examples(
        setup.valid, [tables], np.zeros(len(setup.valid), np.int64), random, setup.progress, 0.2
    )
    if not setup.base:
        _learn_scales(network, train, settings, random)
    for encoded in (train, valid):
        _standardise(network, encoded, settings)
    for index in range(settings["members"]):
        activity = f"Fitting network {index + 1} of {settings['members']}"
        _fit_member(network.get_layer(f"member{index}"), train, valid, settings, random, setup, activity)
    return Fitted(settings, {NETWORK: network}, tables, _FORMAT_VERSIONS[settings["evidence"]])


def _learn_scales(network: Any, train: Encoded, settings: dict[str, Any], random: Generator) -> None:
    rows = random.choice(len(train.chances), 30_000, p=train.chances)
    samples = {
        "scalars": networks.squash(train.scalars[rows], settings),
        "composition": train.composition[rows],
    }
    for name, sample in samples.items():
        values = np.asarray(sample, np.float64)
        spread = values.std(0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-5)
        network.get_layer(f"standard_{name}").set_weights([values.mean(0), scale])


def _standardise(network: Any, encoded: Encoded, settings: dict[str, Any]) -> None:
    """In place and once, rather than in every step."""
    for start in range(0, len(encoded.chances), 8 * MAX_ROWS):
        rows = slice(start, start + 8 * MAX_ROWS)
        squashed = networks.squash(encoded.scalars[rows], settings)
        encoded.scalars[rows] = network.get_layer("standard_scalars")(squashed)
        encoded.composition[rows] = network.get_layer("standard_composition")(encoded.composition[rows])


def _fit_member(
    member: Any,
    train: Encoded,
    valid: Encoded,
    settings: dict[str, Any],
    random: Generator,
    setup: FitSetup,
    activity: str,
) -> None:
    epochs = settings["epochs"]
    steps = max(len(setup.train) * 5 // 4 // BATCH_ROWS, MIN_STEPS_PER_EPOCH)
    logit, hidden = member.outputs
    trainer = keras.Model(member.inputs, [logit, layers.Dense(int(train.sets.max()) + 1)(hidden)])
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, (epochs - 0.5) * steps, warmup_target=settings["learning_rate"], warmup_steps=0.5 * steps
    )
    trainer.compile(
        keras.optimizers.AdamW(schedule, weight_decay=settings["weight_decay"]),
        [
            keras.losses.BinaryCrossentropy(from_logits=True),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        ],
        loss_weights=[1.0, SET_LOSS_WEIGHT],
        jit_compile=False,  # On a CPU, XLA takes twice as long, most of it to draw dropout.
    )
    scalar_noise, composition_noise = (
        spread * random.standard_normal((16 * BATCH_ROWS, values.shape[1]), np.float32)
        for spread, values in ((SCALAR_NOISE, train.scalars), (COMPOSITION_NOISE, train.composition))
    )
    best_loss, best_epoch, best_weights = _loss(member, valid), 0, member.get_weights()
    for epoch in range(epochs):
        setup.progress(activity, epoch, epochs)
        for rows in random.choice(len(train.chances), (steps, BATCH_ROWS), p=train.chances):
            # A window of ready-made noise costs far less than fresh noise.
            first = random.integers(len(scalar_noise) - BATCH_ROWS)
            window = slice(first, first + BATCH_ROWS)
            inputs = [
                train.scalars[rows] + scalar_noise[window],
                train.composition[rows] + composition_noise[window],
            ]
            trainer.train_on_batch(inputs, [train.is_lncrna[rows, None].astype(np.float32), train.sets[rows]])
        loss = _loss(member, valid)
        best_loss = min(best_loss, loss)
        if loss <= best_loss * (1 + TOLERANCE):
            best_epoch, best_weights = epoch, member.get_weights()
        elif epoch - best_epoch >= PATIENCE:
            break
    member.set_weights(best_weights)


def _loss(member: Any, valid: Encoded) -> float:
    logits: Floats = np.asarray(member([valid.scalars, valid.composition.astype(np.float32)])[0])[:, 0]
    return float(valid.chances @ np.logaddexp(0, np.where(valid.is_lncrna, -logits, logits)))
