"""The first run after `pip install .` against a later one, in a new environment.

python -m benchmarks.install [--input FASTA]

Needs GNU `time` on PATH, and 1 GB under TMPDIR.
"""

import argparse
import os
import shutil
import tempfile
import venv
from pathlib import Path

from benchmarks.corpus import print_table
from benchmarks.measure import measure

ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--input", type=Path, default=ROOT / "examples/transcripts.fa")
    given = parser.parse_args()
    for name in ("PYTHONPATH", "NUMBA_CACHE_DIR"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        venv.create(folder, with_pip=True)
        predict = [folder / "bin/lncsift", "predict", given.input]
        install = measure([folder / "bin/pip", "install", "--constraint", ROOT / "constraints.txt", ROOT])
        costs = {"The first run": measure(predict), "A later run": measure(predict, repeats=11)}
        shutil.rmtree(*folder.glob("lib/*/site-packages/lncsift/_kernels/compiled"))
        costs["A first run with nothing compiled"] = measure(predict)
    later = costs["A later run"].seconds
    rows = [[name, f"{cost.seconds:.2f}", f"{cost.seconds / later:.1f}"] for name, cost in costs.items()]
    print(f"The install took {install.seconds:.0f} s.\n")
    print_table(["After an install", "Seconds", "Times a later run"], rows)


if __name__ == "__main__":
    main()
