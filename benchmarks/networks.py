"""The published models' speed on one thread, and what `mdeep` gains from its table look-ups.

    python -m benchmarks.networks CORPUS --work FOLDER

Times are the CPU seconds of a whole `lncsift predict`, the best of several runs that take turns.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.corpus import print_table
from benchmarks.inputs import benchmark_input, count_nucleotides
from benchmarks.measure import measure

COMMAND = "from lncsift_cli.main import main; main()"
NO_LOOK_UPS = (
    "from lncsift.models.architectures import ARCHITECTURES as A; A['mdeep'].shortcut = lambda _: None"
)
CASES = {
    "`mdeep`, its graph run whole": [f"{NO_LOOK_UPS}; {COMMAND}", "predict", "--model", "mdeep"],
    "`mdeep`": [COMMAND, "predict", "--model", "mdeep"],
    **{
        f"`hdeep --hybrid {each}`": [COMMAND, "predict", "--model", "hdeep", "--hybrid", each]
        for each in "LCG"
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="Where the input is made and kept.")
    parser.add_argument("--nucleotides", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    path = benchmark_input(given.corpus, given.nucleotides, given.work)
    rounds = [
        [measure([sys.executable, "-c", *case, path, "--threads", "1"]) for case in CASES.values()]
        for _ in range(given.repeats)
    ]
    best = [min(costs, key=lambda cost: cost.cpu_seconds) for costs in zip(*rounds, strict=True)]
    size = count_nucleotides(path) / 1e6
    rows = [
        [
            name,
            f"{size / cost.cpu_seconds:.1f}",
            f"{best[0].cpu_seconds / cost.cpu_seconds:.1f}",
            f"{cost.megabytes:.0f}",
        ]
        for name, cost in zip(CASES, best, strict=True)
    ]
    print_table(["Model", "Mnt/s", "Against the first row", "Peak memory, MB"], rows)


if __name__ == "__main__":
    main()
