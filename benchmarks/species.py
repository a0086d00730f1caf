"""Corpus species left out of training, and what fine-tuning on their mRNAs alone then does for them.

python -m benchmarks.species --data DIR [--work DIR]

Finished models are kept in the work folder, so the run can be resumed.
"""

import argparse
from pathlib import Path
from typing import Any

from benchmarks.corpus import BEST_PEER, labelled_file, print_table, training_files
from lncsift import evaluate, train
from lncsift.models.bundle import MANIFEST
from lncsift.options import DEFAULT_MODEL

# The species that one base lacks, and the other sets that hold their transcripts and so must go with them.
LEFT_OUT = {
    ("zebrafish", "arabidopsis", "pombe"): ("small-orf",),
    ("mouse", "celegans", "wheat"): ("small-orf", "vertebrates", "plants"),
}
# Half the shipped model's.
SETTINGS = {"epochs": 18}


def trained(folder: Path, **arguments: Any) -> Path:
    if not (folder / MANIFEST).exists():
        train(output=folder, **arguments)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("benchmarks/work"))
    given = parser.parse_args()
    corpus, rows = given.data / "corpus", []
    for group, others in LEFT_OUT.items():
        files = training_files(given.data, group + others)
        base = trained(given.work / f"without-{'-'.join(group)}", **files, settings=SETTINGS)
        for name in group:
            mrnas = labelled_file(corpus, name, "train", "coding")
            tuned = trained(given.work / f"stand-ins-{name}", coding=mrnas, base=base)
            test = [labelled_file(corpus, name, "test", kind) for kind in ("coding", "lncrna")]
            scores = [
                100 * evaluate(*test, each)["balanced_accuracy"] for each in (base, tuned, DEFAULT_MODEL)
            ]
            rows.append([name, *(f"{score:.1f}" for score in (*scores, BEST_PEER[name]))])
    print_table(["Species", "Left out", "Then fine-tuned on stand-ins", "Shipped model", "Best peer"], rows)


if __name__ == "__main__":
    main()
