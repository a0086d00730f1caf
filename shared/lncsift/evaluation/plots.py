"""ROC, precision-recall and calibration plots of an evaluation. They need the `plots` extra."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from lncsift._util.arrays import Bools, Floats
from lncsift._util.publishing import Destination
from lncsift.errors import LncsiftError
from lncsift.evaluation.metrics import auc, reliability

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curves = Sequence[tuple[str, Floats]]
"""Each model's name and probabilities."""

# How a PNG file holds the metadata that `draw_plots` gives it.
_SIGNED = b"tEXtSoftware\0lncsift"


def check_can_plot(folder: Path, *, force: bool) -> None:
    if not find_spec("matplotlib"):
        raise LncsiftError("--plots needs matplotlib. In a clone of lncsift, run: pip install '.[plots]'")
    plot_folder(folder, force=force).check()


def plot_folder(folder: Path, *, force: bool) -> Destination:
    return Destination(folder, tuple(_PLOTS), _own_plots, force=force)


def _own_plots(folder: Path) -> list[str]:
    return [name for name in _PLOTS if (folder / name).is_file() and _SIGNED in (folder / name).read_bytes()]


def draw_plots(folder: Path, is_lncrna: Bools, curves: Curves) -> None:
    from matplotlib.figure import Figure

    for name, draw in _PLOTS.items():
        figure = Figure(figsize=(5, 5), dpi=150, layout="constrained")
        axes = figure.subplots()
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.grid(color="0.92")
        draw(axes, is_lncrna, curves)
        # Given apart from the lines, so that a model's name is shown as it is, whatever its characters.
        labels = [str(line.get_label()) for line in axes.lines]
        for text in axes.legend(axes.lines, labels, loc="lower right").get_texts():
            text.set_parse_math(False)
        figure.savefig(folder / name, metadata={"Software": "lncsift"})


def _roc(axes: "Axes", is_lncrna: Bools, curves: Curves) -> None:
    from sklearn.metrics import roc_curve

    for name, p_lncrna in curves:
        axes.plot(*roc_curve(is_lncrna, p_lncrna)[:2], label=f"{name}: area {auc(is_lncrna, p_lncrna):.3f}")
    _guide(axes, 0, 1, "chance")
    axes.set(title="ROC", xlabel="Share of coding transcripts called lncRNA", ylabel="Share of lncRNAs found")


def _precision_recall(axes: "Axes", is_lncrna: Bools, curves: Curves) -> None:
    from sklearn.metrics import average_precision_score, precision_recall_curve

    for name, p_lncrna in curves:
        precision, recall, _ = precision_recall_curve(is_lncrna, p_lncrna, drop_intermediate=True)
        average = average_precision_score(is_lncrna, p_lncrna)
        axes.step(recall, precision, where="post", label=f"{name}: average precision {average:.3f}")
    _guide(axes, is_lncrna.mean(), is_lncrna.mean(), "chance")
    axes.set(
        title="Precision and recall", xlabel="Share of lncRNAs found", ylabel="Share of lncRNA calls right"
    )


def _calibration(axes: "Axes", is_lncrna: Bools, curves: Curves) -> None:
    for name, p_lncrna in curves:
        predicted, observed, shares = reliability(is_lncrna, p_lncrna)
        (line,) = axes.plot(predicted, observed, label=name)
        axes.scatter(predicted, observed, s=8 + 400 * shares, color=line.get_color(), clip_on=False)
    _guide(axes, 0, 1, "perfect")
    axes.set(
        title="Calibration, for equally common classes",
        xlabel="Mean p_lncrna (larger dots hold more transcripts)",
        ylabel="Share that are lncRNA",
    )


def _guide(axes: "Axes", left: float, right: float, label: str) -> None:
    axes.plot([0, 1], [left, right], color="0.6", linestyle="--", linewidth=1, label=label)


_PLOTS = {"roc.png": _roc, "precision_recall.png": _precision_recall, "calibration.png": _calibration}
