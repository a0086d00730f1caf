"""How `fused` does on a species that it has never seen: train without each in turn, and score its test files.

python -m benchmarks.species --corpus DIR [--work DIR]

Finished models are kept in the work folder, so the run can be resumed.
"""

import argparse
from pathlib import Path

from benchmarks.corpus import BEST_PEER, TRAINING_SETS, labelled_file, print_table
from lncsift import evaluate, train
from lncsift.models.bundle import MANIFEST
from lncsift.options import DEFAULT_MODEL

# The other sets that hold a species' transcripts, and so must go with it.
ALSO_IN = {
    "human": ("human-refseq", "small-orf"),
    "mouse": ("small-orf",),
    "zebrafish": ("small-orf",),
    "fruitfly": ("small-orf",),
    **dict.fromkeys(("celegans", "arabidopsis", "wheat", "maize", "pombe"), ()),
}
# Half the shipped model's networks and epochs, which makes nine fits affordable.
SETTINGS = {"members": 1, "epochs": 10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("benchmarks/work"))
    given = parser.parse_args()

    def files(names: list[str], split: str, kind: str) -> list[Path]:
        return [labelled_file(given.corpus, name, split, kind) for name in names]

    rows = []
    for species, others in ALSO_IN.items():
        kept = [name for name in TRAINING_SETS if name not in (species, *others)]
        folder = given.work / f"without-{species}"
        if not (folder / MANIFEST).exists():
            train(
                files(kept, "train", "coding"),
                files(kept, "train", "lncrna"),
                folder,
                valid_coding=files(kept, "valid", "coding"),
                valid_lncrna=files(kept, "valid", "lncrna"),
                settings=SETTINGS,
            )
        unseen, shipped = (
            evaluate(files([species], "test", "coding"), files([species], "test", "lncrna"), model)
            for model in (folder, DEFAULT_MODEL)
        )
        scores = [100 * unseen["balanced_accuracy"], 100 * shipped["balanced_accuracy"], BEST_PEER[species]]
        rows.append([species, *(f"{score:.1f}" for score in scores)])
    print_table(["Species", "Left out of training", "Shipped model", "Best peer"], rows)


if __name__ == "__main__":
    main()
