"""The rule that settles a call from the scores of two strands."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lncsift.calling.strands import Rival, Scores, settle
from lncsift.models.bundle import Calibration

BOUNDS = Calibration(confident_coding=0.1, confident_lncrna=0.9)
probabilities = st.floats(-9, 9).map(expit)


def verdict(as_given, reverse, strand="unknown", arbitrary=False):
    scores = Scores(*np.array([[as_given], [reverse]], np.float32), np.array([arbitrary]))
    return {name: values[0] for name, values in vars(settle(scores, strand, BOUNDS)).items()}


@pytest.mark.parametrize(
    ("as_given", "reverse", "expected"),
    [
        (0.99, 0.95, (False, False, True, Rival.NOTHING)),
        (0.99, 0.7, (False, False, False, Rival.UNCLEAR)),
        (0.99, 0.2, (False, False, False, Rival.CODES_WEAKLY)),
        (0.99, 0.05, (True, True, True, Rival.NOTHING)),
        (0.14, 0.001, (True, True, True, Rival.NOTHING)),
        (0.45, 0.15, (True, False, False, Rival.NOTHING)),
        (0.08, 0.05, (False, False, True, Rival.CODES_AS_WELL)),
        (0.05, 0.3, (False, False, True, Rival.NOTHING)),
    ],
)
def test_the_default_rule(as_given, reverse, expected):
    found = verdict(as_given, reverse)
    assert tuple(found[name] for name in ("reverse", "only_reversed", "confident", "rivals")) == expected
    assert found["p_lncrna"] == pytest.approx(reverse if found["reverse"] else as_given)


@given(probabilities, probabilities, st.sampled_from(["unknown", "both"]))
def test_a_confident_non_coding_call_holds_either_way_round(one, other, strand):
    first, second = verdict(one, other, strand), verdict(other, one, strand)
    if first["confident"] and first["p_lncrna"] >= 0.5:
        assert second["confident"] and min(first["p_lncrna"], second["p_lncrna"]) >= np.float32(0.9)


@given(st.floats(-9, -0.01).map(expit), probabilities)
def test_a_coding_transcript_with_no_strand_gets_the_one_that_codes_better(one, other):
    assert verdict(one, other, arbitrary=True)["reverse"] == (np.float32(other) < np.float32(one))


def test_both_strands_give_true_probabilities_where_each_alone_does():
    random, size, distance = np.random.default_rng(0), 200_000, 2.0
    is_lncrna = np.arange(size) % 2 == 0
    means = np.full((2, size), distance / 2)
    means[random.integers(2, size=size)[~is_lncrna], ~is_lncrna] *= -1
    scores = expit(distance * random.normal(means)).astype(np.float32)

    p_lncrna = settle(Scores(*scores, np.zeros(size, bool)), "both", BOUNDS).p_lncrna

    for low in np.arange(0, 1, 0.1):
        inside = (low <= p_lncrna) & (p_lncrna < low + 0.1)
        assert is_lncrna[inside].mean() == pytest.approx(p_lncrna[inside].mean(), abs=0.015)
