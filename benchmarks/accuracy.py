"""Balanced accuracy, calibration and confidence on every test set.

python -m benchmarks.accuracy --corpus DIR [--model NAME|DIR]
"""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.corpus import BEST_PEER, labelled_file, print_table
from lncsift import evaluate
from lncsift.models.model import load_model
from lncsift.options import DEFAULT_MODEL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    given = parser.parse_args()
    model = load_model(given.model)

    rows, scores = [], []
    for name, best_peer in BEST_PEER.items():
        files = (labelled_file(given.corpus, name, "test", kind) for kind in ("coding", "lncrna"))
        report = evaluate(next(files), next(files), model, bootstrap=500)
        low, high = report["intervals"]["balanced_accuracy"]
        scores.append(100 * report["balanced_accuracy"])
        rows.append(
            [
                name,
                f"{scores[-1]:.2f}",
                f"{100 * low:.1f}-{100 * high:.1f}",
                f"{best_peer:.1f}",
                f"{100 * report['length_only']['balanced_accuracy']:.1f}",
                f"{report['ece']:.3f}",
                f"{100 * report['confident_coverage']:.1f}",
                f"{100 * report['confident_accuracy']:.2f}",
            ]
        )
    rows.append(
        ["**Mean**", f"**{fmean(scores):.2f}**", "", f"{fmean(BEST_PEER.values()):.1f}", "", "", "", ""]
    )
    heading = [
        "Set",
        "lncsift",
        "95% interval",
        "Best peer",
        "Length alone",
        "ECE",
        "Confident",
        "Of which right",
    ]
    print_table(heading, rows)
    validated = evaluate([], labelled_file(given.corpus, "plant-validated", "test", "lncrna"), model)
    print(f"Recall on plant-validated: {100 * validated['sensitivity']:.1f}%")


if __name__ == "__main__":
    main()
