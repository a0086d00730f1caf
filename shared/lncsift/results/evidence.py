"""The classic measures of coding potential that `--features` adds, each on the strand of the call."""

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bytes, Floats, Ints
from lncsift.calling.classified import Classified
from lncsift.features.fickett import fickett_scores
from lncsift.features.hexamers import hexamer_scores
from lncsift.features.recoding import recoded
from lncsift.sequences.batch import C, G, N


def testcode_scores(classified: Classified) -> Floats:
    rows = np.arange(len(classified.records))
    return fickett_scores(
        classified.oriented(rows, np.zeros_like(rows), classified.records.sequences.lengths)
    )


def hexamer_means(classified: Classified) -> Floats:
    orfs = classified.orfs(np.arange(len(classified.records)))
    respelled = recoded(orfs, np.zeros(len(orfs), np.int64), orfs.lengths, classified.calls.genetic_codes)
    return hexamer_scores(respelled, classified.hexamers)


def gc_shares(classified: Classified) -> NDArray[np.float64]:
    sequences = classified.records.sequences
    bases = np.zeros((len(sequences), N + 1), np.int64)
    _count_bases(sequences.codes, sequences.offsets, bases)
    return np.asarray((bases[:, C] + bases[:, G]) / np.maximum(bases[:, :N].sum(axis=1), 1))


@kernel
def _count_bases(codes: Bytes, offsets: Ints, counts: Ints) -> None:
    for row in range(len(counts)):
        for code in codes[offsets[row] : offsets[row + 1]]:
            counts[row, code] += 1
