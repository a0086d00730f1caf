"""The report's histograms, as numbers that its template turns into bars."""

from dataclasses import dataclass

import numpy as np

from lncsift.calling.labels import CUT, LABELS
from lncsift.results.overview import BINS, LENGTH_RANGE, Overview, length_share

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = dict(zip(LABELS, ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#8a9199"), strict=True))


@dataclass(frozen=True)
class Bar:
    range: str
    counts: dict[str, int]
    """By label, from the bottom of the stack."""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    bars: list[Bar]
    ticks: dict[str, float]
    """Each tick's text, and its place on the axis from 0 to 1."""
    top: int


def charts(overview: Overview) -> list[Chart]:
    shares = np.linspace(0, 1, BINS + 1)
    probabilities = [f"{share:.2f}" for share in shares]
    lengths = ["0", *(f"{length:,.0f}" for length in np.geomspace(*LENGTH_RANGE, BINS + 1)[1:-1]), "any"]
    length_ticks = {"≤100": 100, "300": 300, "1k": 1000, "3k": 3000, "10k": 10_000, "≥30k": 30_000}
    quarters = (0, 0.25, 0.5, 0.75, 1)
    axes = (
        (
            "Probability of lncRNA",
            f"Calls under {CUT} are coding. Those near it could go either way.",
            probabilities,
            {f"{share:g}": share for share in quarters},
        ),
        (
            "Length",
            "Nucleotides, on a logarithmic scale.",
            lengths,
            {text: float(length_share(length)) for text, length in length_ticks.items()},
        ),
        (
            "ORF coverage",
            "The share of each transcript that its best open reading frame takes up.",
            [f"{share:.0%}" for share in shares],
            {f"{share:.0%}": share for share in quarters},
        ),
    )
    drawn = []
    for counts, (title, caption, edges, ticks) in zip(overview.histograms, axes, strict=True):
        bars = [
            Bar(
                f"{low} to {high}",
                {label: count for label, count in zip(LABELS, stack, strict=False) if count},
            )
            for low, high, stack in zip(edges, edges[1:], counts.T.tolist(), strict=False)
        ]
        drawn.append(Chart(title, caption, bars, ticks, _round_up(int(counts.sum(axis=0).max()))))
    return drawn


def _round_up(count: int) -> int:
    """A round number whose half is whole, for the top of an axis."""
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return next(
        top * step for top in (2, 4, 6, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100) if top * step >= count
    )
