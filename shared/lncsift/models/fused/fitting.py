"""Fit the fused architecture: teachers and their student from scratch, or a base model's own network."""

from typing import Any

import numpy as np
from numpy.random import Generator

from lncsift.models.fitting.setup import FitSetup, Fitted
from lncsift.models.fused import networks
from lncsift.models.fused.columns import COMPOSITION, SCALARS
from lncsift.models.fused.evidence import (
    EVIDENCE_VERSION,
    INPUTS,
    SCALES_KEY,
    evidence_version,
    learn_scales,
    standardise,
)
from lncsift.models.fused.examples import Encoded, encode_examples
from lncsift.models.fused.learning import SLICE_ROWS, Member, Schooling
from lncsift.models.fused.regions import Tables
from lncsift.models.fused.scoring import NETWORK
from lncsift.models.fused.tables import TableCounter
from lncsift.models.keras_backend import load_networks
from lncsift.models.model import read_tables

FOLDS = 5
STUDENT_LAYERS = (48, 32)

_FORMAT_VERSIONS = {1: 1, 2: 2}  # Of a bundle, by the version of its evidence.


def fit(setup: FitSetup) -> Fitted:
    random = np.random.default_rng(setup.seed)
    return _fine_tune(setup, random) if setup.base else _fit_afresh(setup, random)


def _fit_afresh(setup: FitSetup, random: Generator) -> Fitted:
    settings = {**setup.settings, "evidence": EVIDENCE_VERSION, "layers": list(STUDENT_LAYERS)}
    # A transcript is encoded with tables that never saw its gene, as a user's will be.
    # Otherwise the network would trust the tables more than they deserve.
    groups = np.unique(setup.train.groups, return_inverse=True)[1]
    folds = random.permutation(groups.max() + 1)[groups] % FOLDS
    setup.progress("Counting hexamers", 0, 1)
    counter = TableCounter(setup.train, setup.hexamers, folds)
    fold_tables = [counter.tables(without=fold) for fold in range(FOLDS)]
    tables = {**counter.tables(), "hexamers": setup.hexamers}
    del counter
    train = encode_examples(setup.train, fold_tables, folds, random, setup.progress)
    valid = _encode_valid(setup, tables, random)
    tables[SCALES_KEY] = learn_scales(
        train.columns[random.choice(len(train.chances), 30_000, p=train.chances)]
    )
    for encoded in (train, valid):
        standardise(encoded.columns, tables[SCALES_KEY])

    schooling, lessons = Schooling(setup, train, valid, random), []
    for index in range(settings["members"]):
        teacher = Member(networks.teacher(len(SCALARS), settings["width"], "teacher"), [SCALARS, COMPOSITION])
        schooling.fit(teacher, f"Fitting teacher {index + 1} of {settings['members']}")
        lessons.append(teacher.logits(train))
    network = networks.build(settings)[NETWORK]
    schooling.distil(_members(network, EVIDENCE_VERSION)[0], np.mean(lessons, 0), "Fitting their student")
    return Fitted(settings, {NETWORK: network}, tables, _FORMAT_VERSIONS[EVIDENCE_VERSION])


def _fine_tune(setup: FitSetup, random: Generator) -> Fitted:
    assert setup.base
    tables, network = read_tables(setup.base), load_networks(setup.base)[NETWORK]
    version = evidence_version(tables)
    train = encode_examples(
        setup.train, [tables], np.zeros(len(setup.train), np.int64), random, setup.progress
    )
    valid = _encode_valid(setup, tables, random)
    for encoded in (train, valid):
        if version == 1:
            _standardise_as(network, encoded)
        else:
            standardise(encoded.columns, tables[SCALES_KEY])
    schooling, members = Schooling(setup, train, valid, random), _members(network, version)
    for index, member in enumerate(members):
        schooling.fit(member, f"Fitting network {index + 1} of {len(members)}")
    settings = {**setup.base.settings, **setup.settings, "evidence": version}
    return Fitted(settings, {NETWORK: network}, tables, _FORMAT_VERSIONS[version])


def _encode_valid(setup: FitSetup, tables: Tables, random: Generator) -> Encoded:
    return encode_examples(
        setup.valid, [tables], np.zeros(len(setup.valid), np.int64), random, setup.progress, 0.2
    )


def _members(network: Any, version: int) -> list[Member]:
    inputs = list(INPUTS[version].values())
    return [Member(layer, inputs) for layer in network.layers if layer.name.startswith("member")]


def _standardise_as(network: Any, encoded: Encoded) -> None:
    """In place and once, rather than in every step as a network of version 1 would."""
    scalars, composition = INPUTS[1].values()
    for start in range(0, len(encoded.columns), SLICE_ROWS):
        rows = encoded.columns[start : start + SLICE_ROWS]
        rows[:, scalars] = network.get_layer("standard_scalars")(networks.squash(rows[:, scalars]))
        rows[:, composition] = network.get_layer("standard_composition")(rows[:, composition])
