"""The columns that `--features` adds: the classic measures of coding potential, on the strand of the call."""

import numpy as np

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bytes, Floats, Ints
from lncsift.calling.classified import Classified
from lncsift.features.fickett import fickett_scores
from lncsift.features.hexamers import hexamer_scores
from lncsift.results.cells import Cells, numbers
from lncsift.sequences.batch import C, G, N

DECIMALS = 4


def evidence_columns(classified: Classified, hexamers: Floats) -> dict[str, Cells]:
    records, valid = classified.records, classified.valid
    rows = np.arange(len(records))
    transcripts = classified.oriented(rows, np.zeros_like(rows), records.sequences.lengths)
    bases = np.zeros((len(records), N + 1), np.int64)
    _count_bases(transcripts.codes, transcripts.offsets, bases)
    gc = (bases[:, C] + bases[:, G]) / np.maximum(bases[:, :N].sum(axis=1), 1)
    return {
        "orf_length": numbers(classified.orf_lengths, valid),
        "orf_coverage": numbers(classified.orf_coverages, valid, DECIMALS),
        "fickett": numbers(fickett_scores(transcripts), valid, DECIMALS),
        "hexamer": numbers(hexamer_scores(classified.orfs(rows), hexamers), classified.has_orf, DECIMALS),
        "gc": numbers(gc, valid, DECIMALS),
    }


@kernel
def _count_bases(codes: Bytes, offsets: Ints, counts: Ints) -> None:
    for row in range(len(counts)):
        for code in codes[offsets[row] : offsets[row + 1]]:
            counts[row, code] += 1
