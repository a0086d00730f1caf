"""The shipped models' tables, as they were last accepted. A change here goes into the changelog.

To accept one: python -m tests.acceptance.test_golden
"""

import tempfile
from itertools import product
from pathlib import Path

import pytest

from tests.annotations import read_records
from tests.support import EXAMPLE, ROOT, assert_same_table, lncsift, reverse_complement

GOLDEN = ROOT / "tests" / "golden"
CASES = list(product(("fused", "mdeep", "hdeep"), ("unknown", "forward", "both")))


def predict(model, strand):
    given = [(header.split()[0], sequence.upper()) for header, sequence in read_records(EXAMPLE)]
    records = [
        *given,
        *((f"reversed_{name}", reverse_complement(sequence)) for name, sequence in given),
        *((f"middle_{name}", sequence[100:400]) for name, sequence in given[::2]),
        *((f"back_{name}", reverse_complement(sequence[100:400])) for name, sequence in given[1::2]),
        *((f"tailed_{name}", sequence[:180] + "A" * 40) for name, sequence in given[::8]),
        ("-masked", given[0][1].replace("GCA", "NNN")),
        ("empty", ""),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "in.fa")
        path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records))
        features = ["--features"] if strand == "forward" else []
        return lncsift("predict", path, "--model", model, "--strand", strand, *features).stdout


@pytest.mark.parametrize(("model", "strand"), CASES)
def test_results_have_not_changed(model, strand):
    assert_same_table(predict(model, strand), (GOLDEN / f"{model}.{strand}.tsv").read_text())


if __name__ == "__main__":
    for model, strand in CASES:
        (GOLDEN / f"{model}.{strand}.tsv").write_text(predict(model, strand))
