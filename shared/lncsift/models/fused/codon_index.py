"""A batch as the codon at every position, and the totals that tables are learned from."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Bytes, Floats, Ints
from lncsift.features.codons import AMINO_ACIDS, CODONS, SYMBOLS, number_codons, number_pairs
from lncsift.sequences.batch import A, Batch, N

RESIDUES = "ACDEFGHIKLMNPQRSTVWY*"
RESIDUE_OF = np.array([RESIDUES.index(residue) for residue in AMINO_ACIDS + "*"], np.uint8)
"""By codon. An ambiguous codon counts with the stops."""
TETRAPEPTIDES = len(RESIDUES) ** 4

Pairs: TypeAlias = NDArray[np.uint16]
Scores: TypeAlias = NDArray[np.int16]
Totals: TypeAlias = NDArray[np.float64]

_DIPEPTIDES = len(RESIDUES) ** 2
_DIPEPTIDE_OF = (len(RESIDUES) * RESIDUE_OF[:, None].astype(np.uint16) + RESIDUE_OF).reshape(-1)


class Region(NamedTuple):
    """Half-open bounds within each transcript of a `CodonIndex`."""

    starts: Ints
    ends: Ints


@dataclass(frozen=True)
class CodonIndex:
    codons: Bytes
    pairs: Pairs
    """The hexamer at each position, as a row of a table made by `with_ambiguous`."""
    offsets: Ints

    @classmethod
    def of(cls, bodies: Batch) -> "CodonIndex":
        """Read transcripts whose poly-A is trimmed.

        Each is taken to go on with AA, so that a final TAA or TGA is still a stop. A run of N is cut to three
        at most, in frame: a scaffold's gap holds no stop, and would otherwise pass for a long ORF.
        """
        codons = np.empty(bodies.offsets[-1] - bodies.offsets[0], np.uint8)
        pairs = np.empty(len(codons), np.uint16)
        offsets = np.zeros(len(bodies) + 1, np.int64)
        scratch = np.empty(bodies.lengths.max(initial=0) + 2, np.uint8)
        _fill(bodies.codes, bodies.offsets, scratch, codons, pairs, offsets)
        return cls(codons, pairs, offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def whole(self) -> Region:
        return Region(np.zeros(len(self), np.int64), np.diff(self.offsets))

    def hexamer_totals(self, region: Region, step: int, weights: Floats) -> Totals:
        """Over all transcripts, each counting as its weight. Ambiguous hexamers are left out."""
        totals = np.zeros(SYMBOLS**2)
        _hexamer_totals(self.pairs, self.offsets, *region, step, weights, totals)
        return totals.reshape(SYMBOLS, SYMBOLS)[:CODONS, :CODONS].reshape(-1)

    def tetrapeptide_totals(self, region: Region, weights: Floats) -> Totals:
        totals = np.zeros(TETRAPEPTIDES)
        _tetrapeptide_totals(self.pairs, self.offsets, *region, weights, totals)
        return totals


@inline
def _places(offsets: Ints, starts: Ints, ends: Ints, row: int, span: int, step: int) -> range:
    """Where words of `span` codons start in a region. An ORF's end may lie in the two A's that were added."""
    end = min(offsets[row] + ends[row], offsets[row + 1])
    return range(offsets[row] + starts[row], end - 3 * (span - 1), step)


@inline
def tetrapeptide_at(pairs: Pairs, position: int) -> np.uint64:
    first, second = _DIPEPTIDE_OF[pairs[np.uint64(position)]], _DIPEPTIDE_OF[pairs[np.uint64(position + 6)]]
    return np.uint64(_DIPEPTIDES * first + second)


@inline
def _shorten_gaps(bases: Bytes) -> int:
    kept = run = 0
    for base in bases:
        run = run + 1 if base == N else 0
        if run > 3:
            kept, run = kept - 3, run - 3
        bases[kept] = base
        kept += 1
    return kept


@kernel
def _fill(
    codes: Bytes, code_offsets: Ints, scratch: Bytes, codons: Bytes, pairs: Pairs, offsets: Ints
) -> None:
    for row in range(len(offsets) - 1):
        body = codes[code_offsets[row] : code_offsets[row + 1]]
        length, seen = len(body), np.uint8(0)
        for i in range(length):
            scratch[i] = body[i]
            seen = np.uint8(seen | body[i])
        if seen >= N:
            length = _shorten_gaps(scratch[:length])
        scratch[length] = scratch[length + 1] = A
        number_pairs(number_codons(scratch[: length + 2], codons[offsets[row] :]), pairs[offsets[row] :])
        offsets[row + 1] = offsets[row] + length


@kernel
def _hexamer_totals(
    pairs: Pairs, offsets: Ints, starts: Ints, ends: Ints, step: int, weights: Floats, totals: Totals
) -> None:
    for row in range(len(weights)):
        if weights[row]:
            for position in _places(offsets, starts, ends, row, 2, step):
                totals[pairs[position]] += weights[row]


@kernel
def _tetrapeptide_totals(
    pairs: Pairs, offsets: Ints, starts: Ints, ends: Ints, weights: Floats, totals: Totals
) -> None:
    for row in range(len(weights)):
        if weights[row]:
            for position in _places(offsets, starts, ends, row, 4, 3):
                totals[tetrapeptide_at(pairs, position)] += weights[row]
