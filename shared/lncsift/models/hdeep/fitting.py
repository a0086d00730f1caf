"""Fit PlncRNA-HDeep's LSTM and CNN, each on its own. They meet only when a transcript is scored."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from lncsift._util.arrays import Bools
from lncsift.errors import UsageError
from lncsift.models.bundle import Bundle
from lncsift.models.hdeep.networks import build
from lncsift.models.hdeep.scoring import STRIDE, Settings, encode
from lncsift.models.keras_backend import load_networks
from lncsift.models.runtimes import Inputs
from lncsift.sequences.batch import Batch
from lncsift.training.stages import Stage, check_ranges, fit_stage, settings_for
from lncsift.training.task import Fitted, Task

DEFAULTS = {
    "p": 3,
    "maxlen": 9300,
    "batch_size": 64,
    "lstm_epochs": 20,
    "lstm_learning_rate": 5e-3,
    "cnn_epochs": 30,
    "cnn_optimizer": "adam",
    "cnn_learning_rate": 5e-3,
}
RANGES = {
    "p": (1, 6),
    "maxlen": (100, 30_000),
    "batch_size": (1, 1024),
    "lstm_epochs": (1, 1000),
    "lstm_learning_rate": (1e-6, 1),
    "cnn_epochs": (1, 1000),
    "cnn_learning_rate": (1e-6, 1),
}


def full_settings(given: Mapping[str, Any], base: Bundle | None) -> dict[str, Any]:
    settings = settings_for(given, base, DEFAULTS, structural=("p", "maxlen"))
    check_ranges(settings, RANGES)
    if settings["cnn_optimizer"] not in ("adam", "sgd"):
        raise UsageError(f"cnn_optimizer must be adam or sgd, not {settings['cnn_optimizer']}")
    return settings


def fit(task: Task) -> Fitted:
    settings = full_settings(task.settings, task.base)
    networks = {name: fit_network(name, settings, task) for name in ("lstm", "cnn")}
    return Fitted(settings, networks, {"hexamers": task.hexamers})


def fit_network(name: str, settings: Settings, task: Task) -> Any:
    def encode_batch(batch: Batch) -> Inputs:
        rows, lengths = np.arange(len(batch)), np.minimum(batch.lengths, settings["maxlen"])
        return encode(batch.windows(rows, np.zeros_like(rows), lengths), settings, name, int(lengths.max()))

    # Seeded for each network, so that a resumed fit ends where an unbroken one would.
    keras.utils.set_random_seed(task.seed)
    network = (load_networks(task.base) if task.base else build(settings))[name]
    stage = Stage(
        name,
        network,
        encode_batch,
        _optimizer(name, settings),
        settings[f"{name}_epochs"],
        settings["batch_size"],
        by_length=True,
        augment=_shifted,
    )
    fit_stage(stage, task)
    return network


def _shifted(batch: Batch, _: Bools, random: np.random.Generator) -> Batch:
    """Words and pools are counted from the first base, so losing a few makes a transcript look new."""
    starts = random.integers(np.minimum(STRIDE - 1, batch.lengths) + 1)
    return batch.windows(np.arange(len(batch)), starts, batch.lengths)


def _optimizer(name: str, settings: Settings) -> Any:
    rate = settings[f"{name}_learning_rate"]
    if name == "cnn" and settings["cnn_optimizer"] == "sgd":
        return keras.optimizers.SGD(rate, momentum=0.9, nesterov=True)
    return keras.optimizers.Adam(rate, global_clipnorm=1.0)
