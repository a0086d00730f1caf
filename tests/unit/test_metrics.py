import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as reference

from lncsift.evaluation import metrics
from lncsift.models.bundle import Calibration
from lncsift.training.calibration import calibrate

scored = st.lists(
    st.tuples(st.booleans(), st.sampled_from([0.0, 0.05, 0.3, 0.5, 0.7, 0.95, 1.0])), max_size=30
).map(lambda rows: [*rows, (True, 0.6), (False, 0.2)])


def columns(rows):
    labels, p_lncrna = zip(*rows, strict=True)
    return np.array(labels), np.array(p_lncrna, np.float32)


@given(scored)
def test_metrics_agree_with_scikit_learn(rows):
    labels, p_lncrna = columns(rows)
    calls = p_lncrna >= 0.5
    recalls = reference.recall_score(labels, calls, average=None)
    expected = {
        "accuracy": reference.accuracy_score(labels, calls),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, calls),
        "specificity": recalls[0],
        "sensitivity": recalls[1],
        "gm": math.sqrt(recalls.prod()),
        "precision": reference.precision_score(labels, calls),
        "f1": reference.f1_score(labels, calls),
        "mcc": reference.matthews_corrcoef(labels, calls),
        "auc": reference.roc_auc_score(labels, p_lncrna),
    }
    measured = metrics.measure(labels, p_lncrna, Calibration())
    assert {name: measured[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 7])
def test_calibration_error_and_confidence_weigh_the_classes_the_same(copies):
    coding = [(False, 0.05), (False, 0.05), (False, 0.05), (False, 0.95)]
    measured = metrics.measure(*columns(coding * copies + [(True, 0.95), (True, 0.65)]), Calibration())
    assert list(measured) == list(metrics.TITLES)
    assert measured["confident_coverage"] == pytest.approx(3 / 4)
    assert measured["confident_accuracy"] == pytest.approx(5 / 6)
    assert measured["ece"] == pytest.approx(3 / 8 * 0.05 + 1 / 4 * 0.35 + 3 / 8 * (0.95 - 2 / 3))


def test_one_class_leaves_the_other_metrics_undefined():
    measured = metrics.for_json(metrics.measure(*columns([(True, 0.95), (True, 0.2)]), Calibration()))
    assert measured["sensitivity"] == 0.5
    assert [measured[name] for name in ("specificity", "balanced_accuracy", "precision", "auc")] == [None] * 4


def test_length_baseline_finds_the_best_cut_in_either_direction():
    labels, lengths = np.array([True, True, True, False, False]), np.array([200, 300, 900, 500, 1000])
    best = {"balanced_accuracy": pytest.approx(5 / 6), "cut": 300}
    assert metrics.length_baseline(labels, lengths) == {**best, "lncrna_is": "at most"}
    assert metrics.length_baseline(~labels, lengths) == {**best, "lncrna_is": "over"}


def test_mcnemar_counts_only_disagreements():
    first = np.array([True] * 9 + [False] + [True] * 50 + [False] * 5)
    second = np.array([False] * 9 + [True] + [True] * 50 + [False] * 5)
    expected = {"only_model_right": 9, "only_other_right": 1, "p_value": 2 * 11 / 1024}
    assert metrics.mcnemar(first, second, np.arange(65)) == pytest.approx(expected)
    assert metrics.mcnemar(first, first, np.arange(65))["p_value"] == 1


@pytest.mark.parametrize("seed", range(5))
def test_mcnemar_by_gene_agrees_with_swapping_the_models_in_every_subset_of_genes(seed):
    rng = np.random.default_rng(seed)
    genes, first, second = rng.integers(10, size=60), rng.random(60) < 0.8, rng.random(60) < 0.5
    leads = first.astype(int) - second
    swaps = np.array(list(product((1, -1), repeat=10)))[:, genes]
    expected = np.mean(np.abs(swaps @ leads) >= abs(leads.sum()))
    assert metrics.mcnemar(first, second, genes)["p_value"] == pytest.approx(expected)


def test_mcnemar_approximates_closely_where_genes_are_many(monkeypatch):
    rng = np.random.default_rng(0)
    genes = np.repeat(np.arange(12_000), rng.integers(1, 6, 12_000))
    first = (np.arange(12_000) < 6100)[genes]
    approximate = metrics.mcnemar(first, ~first, genes)["p_value"]
    monkeypatch.setattr(metrics, "MAX_EXACT_GENES", 12_000)
    assert approximate == pytest.approx(metrics.mcnemar(first, ~first, genes)["p_value"], rel=0.02)


def test_isoforms_do_not_narrow_a_bootstrap_interval():
    genes = np.repeat(np.arange(400), 5)
    right = genes < 320
    interval = metrics.bootstrap(lambda rows: {"accuracy": right[rows].mean()}, genes, 1000, seed=0)
    margin = 1.96 * math.sqrt(0.8 * 0.2 / 400)
    assert interval["accuracy"] == pytest.approx([0.8 - margin, 0.8 + margin], abs=0.006)


def gaussian_classes(coding, lncrna, distance, seed=0):
    """Labels, and the true log-odds of lncRNA for equally common classes."""
    labels = np.repeat([False, True], [coding, lncrna])
    return labels, distance * np.random.default_rng(seed).normal(distance * (labels - 0.5))


def fit(logits, labels):
    return calibrate(logits.astype(np.float32), labels, np.ones(len(labels), np.float32))


@pytest.mark.parametrize("scale", [0.05, 3])
def test_calibration_recovers_the_true_odds_whatever_the_imbalance(scale):
    labels, log_odds = gaussian_classes(30_000, 3_000, distance=2.5)
    calibration = fit(scale * (log_odds - 2), labels)
    assert calibration.slope == pytest.approx(1 / scale, rel=0.06)
    assert calibration.intercept == pytest.approx(2, abs=0.15)


def test_calls_beyond_each_bound_are_98_percent_right_on_new_data():
    labels, log_odds = gaussian_classes(30_000, 10_000, distance=2.5)
    bounds = fit(log_odds, labels)
    labels, log_odds = gaussian_classes(100_000, 100_000, distance=2.5, seed=1)
    p_lncrna = expit(bounds.slope * log_odds + bounds.intercept)
    assert (~labels[p_lncrna <= bounds.confident_coding]).mean() == pytest.approx(0.982, abs=0.005)
    assert labels[p_lncrna >= bounds.confident_lncrna].mean() == pytest.approx(0.982, abs=0.005)


def test_a_few_separated_examples_give_no_certainty():
    logits = np.array([-9, -8, -7, -6, -5, 5, 6, 7, 8, 9])
    calibration = fit(logits, logits > 0)
    assert 0.75 < expit(calibration.slope * 7 + calibration.intercept) < 0.95
    assert (calibration.confident_coding, calibration.confident_lncrna) == (0.01, 0.99)


def test_many_separated_examples_stop_at_the_loosest_bounds():
    labels, log_odds = gaussian_classes(500, 500, distance=12)
    calibration = fit(log_odds, labels)
    assert (calibration.confident_coding, calibration.confident_lncrna) == (0.2, 0.8)


def test_a_useless_model_is_never_confident_and_never_turned_round():
    labels, log_odds = gaussian_classes(500, 500, distance=1)
    calibration = fit(-log_odds, labels)
    assert calibration.slope > 0
    assert expit(calibration.slope * -log_odds + calibration.intercept) == pytest.approx(0.5, abs=0.1)
