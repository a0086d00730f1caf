"""Metrics with bootstrap intervals, tests of significance, and the Markdown that shows them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import stats

from benchmarks.corpus import markdown_table
from benchmarks.papers.study import SEED
from lncsift._util.arrays import Floats, Ints
from lncsift.evaluation.metrics import auc, bootstrap, mcnemar
from lncsift.models.fitting.examples import Examples

RESAMPLES = 1000


def rates(test: Examples, scores: Floats, rows: Ints, ratio: int = 1) -> dict[str, float]:
    """The metrics of a test set with `ratio` coding transcripts to each lncRNA, whatever its real mix.

    The papers' test sets are balanced and the corpus's are not, and precision, F1 and MCC depend on the mix.
    """
    is_lncrna, called = test.is_lncrna[rows], scores[rows] >= 0
    sensitivity, specificity = float(called[is_lncrna].mean()), float(1 - called[~is_lncrna].mean())
    tp, fn, tn, fp = sensitivity, 1 - sensitivity, ratio * specificity, ratio * (1 - specificity)
    return {
        "Accuracy": (tp + tn) / (1 + ratio),
        "Sensitivity": sensitivity,
        "Specificity": specificity,
        "Precision": tp / (tp + fp or 1),
        "F1": 2 * tp / (2 * tp + fp + fn),
        "GM": math.sqrt(sensitivity * specificity),
        "MCC": (tp * tn - fp * fn) / math.sqrt(ratio * (tp + fp) * (tn + fn) or 1),
    }


def cells(test: Examples, scores: Floats, metrics: Sequence[str], ratio: int = 1) -> list[str]:
    """Each metric as a percentage (MCC as it is), with its 95% interval."""

    def statistics(rows: Ints) -> dict[str, float]:
        area = {"AUC": auc(test.is_lncrna[rows], scores[rows])} if "AUC" in metrics else {}
        return rates(test, scores, rows, ratio) | area

    values, intervals = statistics(np.arange(len(test))), bootstrap(statistics, test.groups, RESAMPLES, SEED)
    shown = [
        [
            f"{value:.2f}" if name == "MCC" else f"{100 * value:.1f}"
            for value in (values[name], *intervals[name])
        ]
        for name in metrics
    ]
    return [f"{value} ({low}-{high})" for value, low, high in shown]


def mcnemar_cell(test: Examples, scores: Floats, reference: Floats) -> str:
    if scores is reference:
        return ""
    right, reference_right = ((each >= 0) == test.is_lncrna for each in (scores, reference))
    return p_cell(mcnemar(right, reference_right, test.groups)["p_value"])


def p_cell(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def least_significant_difference(folds: Mapping[str, Sequence[float]]) -> dict[tuple[str, str], float]:
    """Fisher's test of each pair of methods: a t-test on the variance within methods, pooled over all."""
    values = np.array(list(folds.values()))
    methods, count = values.shape
    error = math.sqrt(2 * values.var(axis=1, ddof=1).mean() / count)
    return {
        (a, b): float(
            2 * stats.t.sf(abs(np.mean(folds[a]) - np.mean(folds[b])) / error, methods * (count - 1))
        )
        for a, b in combinations(folds, 2)
    }


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return f"### {title}\n\n{markdown_table(header, rows)}"
