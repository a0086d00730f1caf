"""Tell a mitochondrial gene by its codons, and which of the mitochondrial codes it follows.

Mitochondria keep few genes, nearly all for membrane proteins, and use codons as no nucleus does.
"""

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bytes, Ints
from lncsift.features.codons import BASES_OF, CODONS, SYMBOLS, codon_at, codon_number
from lncsift.features.orfs import find_orfs, orf_tables
from lncsift.sequences.batch import Batch, C, G

VERTEBRATES, MOULDS, INVERTEBRATES = 2, 4, 5
# Vertebrates' mitochondria are richer in G and C than this, and most others poorer.
VERTEBRATE_GC = 0.33


def codon_counts(batch: Batch) -> Ints:
    """Of each transcript's ORF when TGA is read through, less its last codon."""
    orfs, counts = find_orfs(batch, MOULDS), np.zeros((len(batch), SYMBOLS), np.int64)
    _count_codons(batch.codes, batch.offsets, orfs.starts, orfs.ends - 3, counts)
    return counts[:, :CODONS]


def mitochondrial_log_odds(counts: Ints) -> NDArray[np.float64]:
    """The best fit among mitochondria's codon usages, against the best among nuclear genes' and chance's."""
    # The tables have few enough bits for these sums to be exact, in whatever order they are taken.
    usages = (orf_tables()[name].astype(np.float64) for name in ("mitochondrial_usages", "other_usages"))
    own, other = (np.einsum("rc,uc->ru", counts.astype(np.float64), each).max(1) for each in usages)
    return np.asarray(own - other)


def mitochondrial_codes(counts: Ints) -> Ints:
    """AGA and AGG are stops in vertebrates, serine in invertebrates, and most of the arginine in moulds."""
    agr, cgn = (
        counts[:, [codon_number(codon) for codon in codons]].sum(1)
        for codons in (("AGA", "AGG"), ("CGA", "CGC", "CGG", "CGT"))
    )
    rich_in_gc = counts @ np.isin(BASES_OF, (C, G)).sum(1) > VERTEBRATE_GC * 3 * counts.sum(1)
    return np.select([(agr == 0) & rich_in_gc, agr > 5 * cgn + 2], [VERTEBRATES, MOULDS], INVERTEBRATES)


@kernel
def _count_codons(codes: Bytes, offsets: Ints, starts: Ints, ends: Ints, counts: Ints) -> None:
    for row in range(len(counts)):
        for position in range(offsets[row] + starts[row], offsets[row] + ends[row], 3):
            counts[row, codon_at(codes, position)] += 1
