"""Fit lncRNA_Mdeep: each branch alone, then all of them together with nothing frozen."""

from dataclasses import replace
from functools import partial
from typing import Any

import keras
import numpy as np

from lncsift._util.arrays import Bools
from lncsift.features.hexamers import longest_orfs
from lncsift.models.fitting.phases import Phase, fit_phase
from lncsift.models.fitting.setup import FitSetup, Fitted
from lncsift.models.keras_backend import load_networks
from lncsift.models.mdeep.networks import build
from lncsift.models.mdeep.scoring import Settings, Tables, branches_of, encode, ofh_features
from lncsift.models.model import read_tables
from lncsift.sequences.batch import Batch

BATCH_SIZES = {"ofh": 128, "kmer": 128, "cnn": 64, "fusion": 128}

TRUNCATED_SHARE = 0.3
MIN_KEPT = 200


def fit(setup: FitSetup) -> Fitted:
    settings = dict(setup.settings)
    branches = branches_of(settings)
    if setup.base:
        tables = read_tables(setup.base)
        keras.utils.set_random_seed(setup.seed)
        network = load_networks(setup.base)["mdeep"]
    else:
        ofh = ofh_features(setup.train.transcripts, setup.hexamers)
        scale = np.maximum(ofh.std(axis=0), 1e-3)
        tables = {"hexamers": setup.hexamers, "ofh_mean": ofh.mean(axis=0), "ofh_scale": scale}
        pretrained = {branch: _pretrain(branch, settings, tables, setup) for branch in branches}
        if len(branches) == 1:
            return Fitted(settings, {"mdeep": pretrained[branches[0]]}, tables)
        network = _fresh_network(settings, setup.seed)
        for branch, alone in pretrained.items():
            layer = f"{branch}_branch"
            network.get_layer(layer).set_weights(alone.get_layer(layer).get_weights())
    fit_phase(replace(_phase("fusion", network, settings, tables), augment=_truncated), setup)
    return Fitted(settings, {"mdeep": network}, tables)


def _fresh_network(settings: Settings, seed: int) -> Any:
    # Seeded for each phase, so that a resumed fit ends where an unbroken one would.
    keras.utils.set_random_seed(seed)
    return build(settings)["mdeep"]


def _pretrain(branch: str, settings: Settings, tables: Tables, setup: FitSetup) -> Any:
    alone = {**settings, "branches": branch}
    network = _fresh_network(alone, setup.seed)
    fit_phase(_phase(branch, network, alone, tables), setup)
    return network


def _phase(name: str, network: Any, settings: Settings, tables: Tables) -> Phase:
    return Phase(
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
