"""Fit lncRNA_Mdeep: each branch alone, then all of them together with nothing frozen."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import keras
import numpy as np

from lncsift._util.arrays import Bools
from lncsift.errors import UsageError
from lncsift.features.hexamers import longest_orfs
from lncsift.models.bundle import Bundle
from lncsift.models.keras_backend import load_networks
from lncsift.models.mdeep.networks import build
from lncsift.models.mdeep.scoring import BRANCHES, TILE, Settings, Tables, branches_of, encode, ofh_features
from lncsift.models.model import read_tables
from lncsift.sequences.batch import Batch
from lncsift.training.stages import Stage, check_ranges, fit_stage, settings_for
from lncsift.training.task import Fitted, Task

DEFAULTS = {
    "branches": "+".join(BRANCHES),
    "k": 6,
    "maxlen": 3000,
    "ofh_epochs": 10,
    "kmer_epochs": 10,
    "cnn_epochs": 20,
    "fusion_epochs": 10,
    "learning_rate": 1e-3,
}
RANGES = {
    "k": (1, 8),
    "maxlen": (TILE, 30_000),
    "learning_rate": (1e-6, 1),
    **{f"{stage}_epochs": (1, 1000) for stage in (*BRANCHES, "fusion")},
}
BATCH_SIZES = {"ofh": 128, "kmer": 128, "cnn": 64, "fusion": 128}

TRUNCATED_SHARE = 0.3
MIN_KEPT = 200


def full_settings(given: Mapping[str, Any], base: Bundle | None) -> dict[str, Any]:
    settings = settings_for(given, base, DEFAULTS, structural=("branches", "k", "maxlen"))
    check_ranges(settings, RANGES)
    branches = branches_of(settings)
    if len(set(branches) & set(BRANCHES)) < len(branches):
        raise UsageError(f"branches must be {DEFAULTS['branches']} or part of it, not {settings['branches']}")
    return settings


def fit(task: Task) -> Fitted:
    settings = full_settings(task.settings, task.base)
    branches = branches_of(settings)
    if task.base:
        tables = read_tables(task.base)
        keras.utils.set_random_seed(task.seed)
        network = load_networks(task.base)["mdeep"]
    else:
        ofh = ofh_features(task.train.transcripts, task.hexamers)
        scale = np.maximum(ofh.std(axis=0), 1e-3)
        tables = {"hexamers": task.hexamers, "ofh_mean": ofh.mean(axis=0), "ofh_scale": scale}
        pretrained = {branch: _pretrain(branch, settings, tables, task) for branch in branches}
        if len(branches) == 1:
            return Fitted(settings, {"mdeep": pretrained[branches[0]]}, tables)
        network = _fresh_network(settings, task.seed)
        for branch, alone in pretrained.items():
            layer = f"{branch}_branch"
            network.get_layer(layer).set_weights(alone.get_layer(layer).get_weights())
    fit_stage(replace(_stage("fusion", network, settings, tables), augment=_truncated), task)
    return Fitted(settings, {"mdeep": network}, tables)


def _fresh_network(settings: Settings, seed: int) -> Any:
    # Seeded for each stage, so that a resumed fit ends where an unbroken one would.
    keras.utils.set_random_seed(seed)
    return build(settings)["mdeep"]


def _pretrain(branch: str, settings: Settings, tables: Tables, task: Task) -> Any:
    alone = {**settings, "branches": branch}
    network = _fresh_network(alone, task.seed)
    fit_stage(_stage(branch, network, alone, tables), task)
    return network


def _stage(name: str, network: Any, settings: Settings, tables: Tables) -> Stage:
    return Stage(
        settings["branches"],
        network,
        partial(encode, settings=settings, tables=tables),
        keras.optimizers.Adam(settings["learning_rate"]),
        settings[f"{name}_epochs"],
        BATCH_SIZES[name],
    )


def _truncated(batch: Batch, is_lncrna: Bools, random: np.random.Generator) -> Batch:
    """Cut one end off some transcripts. An mRNA loses its start or its stop, as many annotated ones do."""
    orf_starts, orf_ends = longest_orfs(batch)
    first, last = np.where(is_lncrna, 0, orf_starts), np.where(is_lncrna, batch.lengths, orf_ends)
    cut = (random.random(len(batch)) < TRUNCATED_SHARE) & (last - first > MIN_KEPT)
    kept = random.integers(MIN_KEPT, np.maximum(last - first, MIN_KEPT) + 1)
    at_5prime = random.random(len(batch)) < 0.5
    starts = np.where(cut & at_5prime, last - kept, 0)
    ends = np.where(cut & ~at_5prime, first + kept, batch.lengths)
    return batch.windows(np.arange(len(batch)), starts, ends)
