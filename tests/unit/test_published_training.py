"""Fitting mdeep and hdeep, on transcripts so short and plain that a few steps are enough."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from lncsift.errors import UsageError
from lncsift.features.hexamers import learn_hexamers
from lncsift.models.bundle import Bundle, Calibration, find_bundle
from lncsift.models.keras_backend import load_networks, start_tensorflow, write_networks
from lncsift.models.model import load_model, read_tables
from lncsift.sequences.batch import Batch
from lncsift.training.task import Examples, Task

QUICK = {
    "mdeep": {"k": 3, "maxlen": 300, "ofh_epochs": 1, "kmer_epochs": 1, "cnn_epochs": 1, "fusion_epochs": 3},
    "hdeep": {"p": 2, "maxlen": 150, "lstm_epochs": 2, "cnn_epochs": 3},
}


def examples(count, seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(30, 70, count)
    coding = ["ATG" + "".join(random.choice(["GCC", "GAG", "CTG", "AAG"], size)) + "TGA" for size in sizes]
    lncrna = ["".join(random.choice(list("ACGT"), 3 * size)) for size in sizes]
    rows = np.arange(2 * count)
    return Examples(Batch.from_strings(coding + lncrna), rows >= count, np.zeros_like(rows), rows)


def fit(architecture, task):
    start_tensorflow("cpu")
    return import_module(f"lncsift.models.{architecture}.fitting").fit(task)


def weights(networks):
    return np.concatenate([array.ravel() for network in networks.values() for array in network.get_weights()])


@pytest.fixture(scope="module")
def task():
    train = examples(200, seed=0)
    hexamers = learn_hexamers(train.transcripts.rows(0, 200), train.transcripts.rows(200, 400))
    return Task(train, examples(30, seed=1), hexamers)


@pytest.mark.parametrize(("architecture", "last_stage"), [("mdeep", "ofh+kmer+cnn"), ("hdeep", "cnn")])
def test_a_fit_learns_and_resumes_to_the_same_weights(task, tmp_path, architecture, last_stage):
    task = replace(task, settings=QUICK[architecture], checkpoints=tmp_path)
    fitted = fit(architecture, task)

    bundle = Bundle(
        tmp_path, "", "", architecture, fitted.settings, tuple(fitted.networks), Calibration(), {}
    )
    write_networks(bundle, fitted.networks, fitted.tables)
    unseen = examples(50, seed=2)
    assert np.mean((load_model(bundle).logits(unseen.transcripts) > 0) == unseen.is_lncrna) > 0.9

    (tmp_path / f"{last_stage}.npz").unlink()
    stages = set()
    resumed = fit(architecture, replace(task, progress=lambda stage, done, total: stages.add(stage)))
    assert stages == {f"Fitting {last_stage}"}
    np.testing.assert_allclose(weights(resumed.networks), weights(fitted.networks), atol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [("mdeep", {"fusion_epochs": 1}), ("hdeep", {"lstm_epochs": 1, "cnn_epochs": 1})],
)
def test_fine_tuning_starts_from_the_base(task, architecture, settings):
    base = find_bundle(architecture)
    fitted = fit(
        architecture, replace(task, settings=settings, base=base, hexamers=read_tables(base)["hexamers"])
    )
    before, after = weights(load_networks(base)), weights(fitted.networks)
    assert 0 < np.abs(after - before).mean() < 0.5 * np.abs(before).mean()


@pytest.mark.parametrize(
    ("architecture", "settings", "base", "message"),
    [
        ("mdeep", {"k": 20}, None, "k must be from 1 to 8"),
        ("mdeep", {"maxlen": 100}, None, "maxlen must be from 231"),
        ("mdeep", {"branches": "ofh+rnn"}, None, "branches must be"),
        ("mdeep", {"branches": "ofh+ofh"}, None, "branches must be"),
        ("mdeep", {"k": 3}, "mdeep", "k cannot change"),
        ("hdeep", {"p": 12}, None, "p must be from 1 to 6"),
        ("hdeep", {"cnn_optimizer": "lion"}, None, "adam or sgd"),
        ("hdeep", {"p": 2}, "hdeep", "p cannot change"),
    ],
)
def test_impossible_settings_are_refused(task, architecture, settings, base, message):
    with pytest.raises(UsageError, match=message):
        fit(architecture, replace(task, settings=settings, base=base and find_bundle(base)))
