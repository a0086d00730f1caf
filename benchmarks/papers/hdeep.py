"""PlncRNA-HDeep's Figures 1 and 2 and Tables 1 to 4."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from benchmarks.papers.figures import cells, least_significant_difference, mcnemar_cell, p_cell, rates, table
from benchmarks.papers.shallow import shallow_scores
from benchmarks.papers.study import SEED, Scores, Study, exported, length_only, subsample
from lncsift._util.arrays import Floats
from lncsift.models.fitting.examples import Examples
from lncsift.models.fitting.setup import Fitted
from lncsift.models.hdeep.fitting import fit, fit_network
from lncsift.models.hdeep.scoring import Settings, network_logits
from lncsift.models.hdeep.settings import HdeepSettings
from lncsift.options import Hybrid
from lncsift.training.splits import assign_folds, undersample

MAIZE, ARABIDOPSIS = "maize-greenc", "arabidopsis"
ARABIDOPSIS_LNCRNAS = 2000
"""A third of its coding transcripts, so that every ratio can be drawn."""
FOLDS = 5
SETTINGS = {"lstm_epochs": 8, "cnn_epochs": 12}
METRICS = ("Accuracy", "Sensitivity", "Precision", "F1")
AUTHORS_TRAINING = {
    "batch_size": 128,
    "lstm_epochs": 3,
    "lstm_learning_rate": 1e-3,
    "cnn_epochs": 10,
    "cnn_optimizer": "sgd",
    "cnn_learning_rate": 0.01,
}

# The paper's figures. In Table 1, a sign says whether the first of a pair is the more accurate.
TABLE_1 = {
    ("G", "CNN"): "+, 0.001",
    ("G", "LSTM"): "+, 0.001",
    ("C", "CNN"): "+, 0.001",
    ("C", "LSTM"): "+, 0.001",
    ("L", "CNN"): "+, 0.001",
    ("L", "LSTM"): "+, 0.001",
    ("G", "C"): "+, 0.078",
    ("L", "C"): "+, 0.040",
    ("L", "G"): "+, 0.745",
}
TABLE_2 = {1: "96.5 / 99.3 / 96.5", 2: "76.5 / 91.6 / 82.7", 3: "70.4 / 91.1 / 80.7"}
ACCURACIES = {
    "L": 96.5,
    "SVM": 90.6,
    "Random forest": 95.3,
    "k-NN": 92.7,
    "Decision tree": 94.5,
    "Naive Bayes": 80.0,
    "Logistic regression": 91.0,
    "CPC2": 90.3,
}


class Unweighted(Examples):
    """lncsift weighs the classes the same. The paper did not, and its Table 2 is about what follows."""

    def weights(self) -> Floats:
        return np.ones(len(self), np.float32)


@dataclass(frozen=True)
class Split:
    study: Study
    key: str
    train: Examples
    valid: Examples
    test: Examples

    def networks(self, variant: str = "default", settings: Settings = SETTINGS) -> Scores:
        """The LSTM, the CNN and the three hybrids."""

        def work_out() -> Scores:
            model = exported(
                "hdeep", fit(self.study.setup(self.train, self.valid, HdeepSettings.in_full(settings)))
            )
            alone = {
                name.upper(): network_logits(self.test.transcripts, model, name) for name in ("lstm", "cnn")
            }
            return alone | {
                hybrid: model.logits(self.test.transcripts, hybrid) for hybrid in get_args(Hybrid)
            }

        return self.study.kept(f"{self.key}-hdeep-{variant}", work_out)

    def lstm(self, p: int) -> Scores:
        def work_out() -> Scores:
            settings = HdeepSettings.in_full({**SETTINGS, "p": p})
            setup = self.study.setup(self.train, self.valid, settings)
            fitted = Fitted(settings, {"lstm": fit_network("lstm", setup)}, {"hexamers": setup.hexamers})
            return {
                f"LSTM, p = {p}": network_logits(self.test.transcripts, exported("hdeep", fitted), "lstm")
            }

        return self.study.kept(f"{self.key}-lstm-{p}", work_out)

    def variants(self) -> Scores:
        return self.lstm(2) | self.lstm(4) | self.networks() | length_only(self.train, self.test)


def tables(study: Study) -> Iterator[str]:
    maize, arabidopsis = _split(study, MAIZE), _split(study, ARABIDOPSIS)
    yield from _cross_validation(maize)
    scores = arabidopsis.variants()
    for training, settings in (("authors", AUTHORS_TRAINING), ("full", {})):
        networks = arabidopsis.networks(training, settings)
        scores |= {f"{name}, schedule `{training}`": networks[name] for name in ("LSTM", "CNN", "L")}
    yield _compared(f"Figures 1 and 2 on {ARABIDOPSIS}", arabidopsis.test, scores)

    rows = []
    for ratio, paper in TABLE_2.items():
        split = _split(study, ARABIDOPSIS, ratio)
        rows.append(
            [f"1:{ratio}", paper, *cells(split.test, split.networks()["L"], ("F1", "AUC", "GM"), ratio)]
        )
    yield table("Table 2: class ratios", ["lncRNA:coding", "Paper: F1 / AUC / GM", "F1", "AUC", "GM"], rows)

    for name, split in ((MAIZE, maize), (ARABIDOPSIS, arabidopsis)):
        scores = {"L": split.networks()["L"]} | shallow_scores(split.train, split.test) | study.peers(name)
        scores |= (
            study.shipped("hdeep", name) | study.shipped("fused", name) | length_only(split.train, split.test)
        )
        yield _compared(f"Tables 3 and 4 on {name}", split.test, scores)


def _split(study: Study, name: str, ratio: int = 1) -> Split:
    pool = study.examples(name, "train")
    if name == ARABIDOPSIS:
        pool = subsample(pool, len(pool), ARABIDOPSIS_LNCRNAS)
    train = Unweighted(**vars(undersample(pool, ratio, SEED)))
    return Split(study, f"{name}-{ratio}", train, study.examples(name, "valid"), study.examples(name, "test"))


def _compared(title: str, test: Examples, scores: Scores) -> str:
    rows = (
        [name, ACCURACIES.get(name, ""), *cells(test, each, METRICS), mcnemar_cell(test, each, scores["L"])]
        for name, each in scores.items()
    )
    return table(title, ["Method", "Paper's accuracy", *METRICS, "p against L"], rows)


def _cross_validation(whole: Split) -> Iterator[str]:
    """Folds of the training data. The validation files stop each fit, and the test files are not used."""
    examples, assigned = whole.train, assign_folds(whole.train, FOLDS, SEED)
    pooled: Scores = {}
    accuracies: dict[str, list[float]] = {}
    for fold in range(FOLDS):
        rest, held = np.flatnonzero(assigned != fold), np.flatnonzero(assigned == fold)
        split = Split(
            whole.study, f"{whole.key}-fold{fold}", examples.take(rest), whole.valid, examples.take(held)
        )
        for name, scores in split.variants().items():
            pooled.setdefault(name, np.empty(len(examples), np.float32))[held] = scores
            accuracies.setdefault(name, []).append(100 * rates(examples, pooled[name], held)["Accuracy"])
    yield _compared(f"Figures 1 and 2 on {MAIZE}, five folds", examples, pooled)

    p_values = least_significant_difference(
        {name: accuracies[name] for name in ("L", "G", "C", "LSTM", "CNN")}
    )
    rows = (
        [
            f"{a} - {b}",
            paper,
            f"{np.mean(accuracies[a]) - np.mean(accuracies[b]):+.1f}",
            p_cell(p_values[a, b]),
        ]
        for (a, b), paper in TABLE_1.items()
    )
    yield table(
        "Table 1: least significant difference", ["Pair", "Paper: sign, p", "Accuracy gap", "p"], rows
    )
