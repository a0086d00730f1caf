"""The statistics beside the papers' tables."""

import numpy as np

from benchmarks.papers.figures import mcnemar_cell
from lncsift.models.fitting.examples import Examples
from lncsift.sequences.batch import Batch


def test_isoforms_that_err_together_count_once():
    def p_value(groups):
        test = Examples(
            Batch.from_strings(["ACG"] * 20), np.ones(20, np.bool_), np.zeros(20, np.int64), groups
        )
        return mcnemar_cell(test, np.ones(20), -np.ones(20))

    assert p_value(np.arange(20)) == "<0.001"
    assert p_value(np.arange(20) // 10) == "0.500"
