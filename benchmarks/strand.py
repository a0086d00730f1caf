"""What happens to mRNAs that were assembled back to front, and what guarding against that costs lncRNAs.

python -m benchmarks.strand --corpus DIR [--split valid] [--model NAME|DIR]

Every mRNA of a set is reversed, whatever its call as given.
"""

from statistics import fmean

import numpy as np

from benchmarks.corpus import labelled_set, print_table, scoring_arguments
from benchmarks.inputs import reversed_strand
from benchmarks.robustness import calls, percent
from lncsift.evaluation.metrics import measure
from lncsift.models.model import Model, load_model

SPECIES = ("human", "mouse", "zebrafish", "arabidopsis", "maize")


def strand_figures(model: Model, coding: list[str], lncrna: list[str]) -> dict[str, float]:
    flipped = list(map(reversed_strand, coding))
    given, back, kept = (calls(model, transcripts) for transcripts in (coding, flipped, lncrna))
    both = calls(model, coding[::2] + flipped[1::2] + lncrna, "both")
    is_lncrna = np.arange(len(both)) >= len(coding)
    measured = measure(is_lncrna, np.array([call.p_lncrna for call in both]), model.bundle.calibration)
    return {
        "mRNAs confident `lncRNA`": percent(call.label == "lncRNA" and call.confident for call in given),
        "Reversed": percent(call.label == "lncRNA" and call.confident for call in back),
        "Reversed, `coding` on `+`": percent((call.label, call.strand) == ("coding", "+") for call in back),
        "lncRNAs `lncRNA`": percent(call.label == "lncRNA" for call in kept),
        "And confident": percent(call.label == "lncRNA" and call.confident for call in kept),
        "`both`: accuracy": 100 * measured["balanced_accuracy"],
        "`both`: ECE": 100 * measured["ece"],
    }


def main() -> None:
    given = scoring_arguments(__doc__)
    model = load_model(given.model)
    rows = {name: strand_figures(model, *labelled_set(given.corpus, name, given.split)) for name in SPECIES}
    rows["**Mean**"] = {name: fmean(row[name] for row in rows.values()) for name in rows["human"]}
    print_table(
        ["Set", *rows["human"]],
        [[name, *(f"{value:.2f}" for value in row.values())] for name, row in rows.items()],
    )


if __name__ == "__main__":
    main()
