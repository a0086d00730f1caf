"""Time the ways of using lncsift from Python, against the command.

python -m benchmarks.python CORPUS FOLDER
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import lncsift
from benchmarks.inputs import benchmark_input, shuffled_forever
from benchmarks.measure import Cost, measure, typical

SINGLE_CALLS = 1000


def commands(fasta: Path) -> dict[str, list[str | Path]]:
    command: list[str | Path] = [sys.executable, "-m", "lncsift_cli", "predict", fasta]
    calls = {
        "to_arrow()": "lncsift.predict(sys.argv[1]).to_arrow()",
        "to_pandas()": "lncsift.predict(sys.argv[1]).to_pandas()",
        "A loop over the rows": "sum(call.length for call in lncsift.predict(sys.argv[1]))",
    }
    return {
        "The command": command,
        **{
            name: [sys.executable, "-c", f"import sys, lncsift; {call}", fasta]
            for name, call in calls.items()
        },
        **{f"--format {name}": [*command, "--format", name] for name in ("cpc2", "cpat")},
    }


def single_calls(corpus: Path, clock: Callable[[], float]) -> list[float]:
    """Milliseconds for one transcript at a time, after the first."""
    times = []
    for transcript in islice(shuffled_forever(corpus), SINGLE_CALLS + 1):
        start = clock()
        list(lncsift.predict({"one": transcript}))
        times.append(1000 * (clock() - start))
    return times[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path, help="where the input is made")
    parser.add_argument("--nucleotides", type=int, default=400_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()

    ways = commands(benchmark_input(given.corpus, given.nucleotides, given.folder))
    costs: dict[str, list[Cost]] = {name: [] for name in ways}
    # In turns, so that a busy spell of the machine falls on all alike.
    for _ in range(given.rounds):
        for name, command in ways.items():
            costs[name].append(measure(command))
    base = typical(costs["The command"])
    print("| Whole process | Seconds | Times the command | In processor time | MB |\n|---|---|---|---|---|")
    for name, runs in costs.items():
        cost = typical(runs)
        ratios = f"{cost.seconds / base.seconds:.2f} | {cost.cpu_seconds / base.cpu_seconds:.2f}"
        print(f"| {name} | {cost.seconds:.1f} | {ratios} | {cost.megabytes:.0f} |")
    for name, clock in (("on the clock", time.perf_counter), ("of processor time", time.process_time)):
        cuts = statistics.quantiles(single_calls(given.corpus, clock), n=100)
        print(f"One transcript, in ms {name}: median {cuts[49]:.1f}, 95th percentile {cuts[94]:.1f}")


if __name__ == "__main__":
    main()
