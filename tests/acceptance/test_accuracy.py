"""The shipped default model keeps the accuracy and robustness that the docs report."""

from statistics import fmean

import pytest

from benchmarks import clades, orfs
from benchmarks.corpus import BEST_PEER, labelled_file, labelled_set
from benchmarks.robustness import robustness
from benchmarks.strand import SPECIES, strand_figures
from lncsift import evaluate, predict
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
    assert min(figures[f"Random 1,500 nt at {gc}% GC called `lncRNA`"] for gc in (35, 50, 65)) >= 99


def test_reversing_every_mrna(data):
    model = load_model()
    sets = {name: strand_figures(model, *labelled_set(data / "corpus", name, "test")) for name in SPECIES}
    assert max(each["Reversed"] - each["mRNAs confident `lncRNA`"] for each in sets.values()) <= 1
    assert fmean(each["Reversed, `coding` on `+`"] for each in sets.values()) <= 1.5
    assert sets["human"]["lncRNAs `lncRNA`"] >= 93
    assert sets["human"]["`both`: ECE"] < 2.5


def test_unstranded_mrnas_of_a_real_assembly(data):
    folder = data / "catalogue" / "pasa"
    found = {call.id: call for call in predict(folder / "assembly.gtf.gz", genome=folder / "genome.fa.gz")}
    for name in ("STRG.301.1", "STRG.482.1"):
        assert not (found[name].label == "lncRNA" and found[name].confident)
    assert found["STRG.499.1"].strand == found["STRG.265.1"].strand == "-"


def test_unseen_species(data):
    rows = clades.unseen_species(load_model(), data).values()
    assert len(rows) == 4 and fmean(row["Balanced accuracy"] for row in rows) >= 94.5
    for row in rows:
        assert row["Balanced accuracy"] >= 93 and row["Of which right"] >= 97
        assert row["Reversed, called coding"] <= 15


def test_a_bare_orf_is_no_shortcut(data):
    figures = clades.bare_orfs(load_model(), data)
    assert figures["Random ORFs called `coding`"] <= 25 and figures["Bare CDSs called `coding`"] >= 90


def test_other_genetic_codes_and_rrna(data):
    rows = clades.genetic_codes(load_model(), data)
    assert len(rows) == 4
    for name, row in rows.items():
        assert row["With the code: `coding`"] >= 90
        # The docs name insects' mitochondria as a limit: 4 of these 24 are missed.
        assert row["Without: `lncRNA`"] <= (21 if name.startswith("Insect") else 10)
    figures = clades.side_effects(load_model(), data)
    assert figures["Corpus lncRNAs given another code"] <= 0.3
    assert figures["rRNAs called `rRNA`"] >= 90 and figures["Corpus called `rRNA`"] < 0.1


@pytest.mark.parametrize(("name", "least"), [("complete", 93), ("truncated", 78)])
def test_the_orf_starts_and_stops_where_the_cds_does(data, name, least):
    assert orfs.exact(data / "cds" / f"{name}.fa.xz", orfs.by_lncsift) >= least
