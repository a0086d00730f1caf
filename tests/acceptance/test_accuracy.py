"""The shipped default model keeps the accuracy and robustness that the docs report."""

from statistics import fmean

import pytest

from benchmarks.corpus import BEST_PEER, labelled_file, labelled_set
from benchmarks.robustness import robustness
from lncsift import evaluate
from lncsift.models.model import load_model


@pytest.fixture(scope="module")
def reports(data):
    model = load_model()
    return {
        name: evaluate(
            *(labelled_file(data / "corpus", name, "test", kind) for kind in ("coding", "lncrna")), model
        )
        for name in BEST_PEER
    }


def test_balanced_accuracy(reports):
    scores = {name: 100 * report["balanced_accuracy"] for name, report in reports.items()}
    assert scores["human"] >= 95.0 and scores["mouse"] >= 93.5 and scores["fragments"] >= 92.5
    assert fmean(scores.values()) >= 93.6


@pytest.mark.parametrize("name", BEST_PEER)
def test_no_set_falls_behind_the_best_peer(reports, name):
    counts = reports[name]["counts"]
    noisy = name == "human-refseq" or min(counts["tp"] + counts["fn"], counts["tn"] + counts["fp"]) < 500
    assert 100 * reports[name]["balanced_accuracy"] >= BEST_PEER[name] - (1.5 if noisy else 0.5)


@pytest.mark.parametrize("name", ["human", "mouse"])
def test_probabilities_mean_what_they_say(reports, name):
    assert reports[name]["ece"] < 0.02
    assert reports[name]["confident_accuracy"] >= 0.98 and reports[name]["confident_coverage"] >= 0.75


def test_robustness(data):
    figures = robustness(load_model(), *labelled_set(data / "corpus", "human", "test"))
    assert figures["Labels changed by adding 60 A's"] < 0.2
    assert figures["Labels changed by trimming 30 nt from both ends"] < 2.5
    assert figures["Coding calls kept with one indel per 1,000 nt"] >= 97
    assert figures["Reversed confident mRNAs called `lncRNA`"] < 2
    assert figures["The same, called `coding` on `-` with `--strand both`"] >= 97
    assert min(figures[f"Random 1,500 nt at {gc}% GC called `lncRNA`"] for gc in (35, 50, 65)) >= 99
