"""A batch as the codon at every position, and the sums and counts that can be taken over regions of it."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lncsift import vectors
from lncsift.arrays import Bytes, Floats, Ints
from lncsift.features.codons import AMBIGUOUS_CODON, AMINO_ACIDS, CODONS, SYMBOLS, number_codons
from lncsift.jit import inline, kernel
from lncsift.sequences.batch import A, Batch, N

RESIDUES = "ACDEFGHIKLMNPQRSTVWY*"
RESIDUE_OF = np.array([RESIDUES.index(residue) for residue in AMINO_ACIDS + "*"], np.uint8)
"""By codon. An ambiguous codon counts with the stops."""
TETRAPEPTIDES = len(RESIDUES) ** 4
PRIOR_CODONS = 10
LANES = 16
"""How many hexamer tables `hexamer_sums` adds up at once."""

Pairs: TypeAlias = NDArray[np.uint16]

_DIPEPTIDES = len(RESIDUES) ** 2
_DIPEPTIDE_OF = (len(RESIDUES) * RESIDUE_OF[:, None].astype(np.uint16) + RESIDUE_OF).reshape(-1)


class Region(NamedTuple):
    """Half-open bounds within each transcript of a track."""

    starts: Ints
    ends: Ints

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts


@dataclass(frozen=True)
class Track:
    codons: Bytes
    pairs: Pairs
    """The hexamer at each position, as a row of a table made by `with_ambiguous`."""
    offsets: Ints

    @classmethod
    def of(cls, bodies: Batch) -> "Track":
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

    def composition(self, region: Region, step: int, kinds: Bytes) -> Floats:
        """Per transcript, the share of each kind among the codons at every `step`th position of the region.

        `kinds` gives each codon's column. Shares are of `PRIOR_CODONS` more than were seen, so that short
        regions give mild values.
        """
        assert kinds.shape == (CODONS,)
        shares = np.empty((len(self), kinds.max() + 1), np.float32)
        _composition(self.codons, *self._placed(region), step, kinds, shares)
        return shares

    def hexamer_sums(self, region: Region, table: Floats) -> Floats:
        """Per transcript, the sum of `table`'s rows, `LANES` wide, for the region's hexamers in frame."""
        assert table.shape == (SYMBOLS**2, LANES) and table.dtype == np.float32 and table.flags.c_contiguous
        sums = np.zeros((len(self), LANES), np.float32)
        _hexamer_sums(self.pairs, *self._placed(region), table, sums)
        return sums

    def sliding_sums(self, region: Region, table: NDArray[np.int16]) -> Floats:
        """Per transcript, the sum of `table`'s values for the region's hexamers in all frames."""
        assert table.shape == (SYMBOLS**2,)
        sums = np.zeros(len(self), np.float32)
        _sliding_sums(self.pairs, *self._placed(region), table, sums)
        return sums

    def tetrapeptide_sums(self, region: Region, table: NDArray[np.int16]) -> Floats:
        assert table.shape == (TETRAPEPTIDES,)
        sums = np.zeros(len(self), np.float32)
        _tetrapeptide_sums(self.pairs, *self._placed(region), table, sums)
        return sums

    def hexamer_totals(self, region: Region, step: int, weights: Floats) -> NDArray[np.float64]:
        """Over all transcripts, each counting as its weight. Ambiguous hexamers are left out."""
        totals = np.zeros(SYMBOLS**2)
        _hexamer_totals(self.pairs, *self._placed(region), step, weights, totals)
        return totals.reshape(SYMBOLS, SYMBOLS)[:CODONS, :CODONS].reshape(-1)

    def tetrapeptide_totals(self, region: Region, weights: Floats) -> NDArray[np.float64]:
        totals = np.zeros(TETRAPEPTIDES)
        _tetrapeptide_totals(self.pairs, *self._placed(region), weights, totals)
        return totals

    def _placed(self, region: Region) -> Region:
        """As places in `codons`. An ORF's end may lie in the two A's that were added."""
        return Region(
            self.offsets[:-1] + region.starts, np.minimum(self.offsets[:-1] + region.ends, self.offsets[1:])
        )


@inline
def _tetrapeptide_at(pairs: Pairs, position: int) -> np.uint64:
    first, second = _DIPEPTIDE_OF[pairs[np.uint64(position)]], _DIPEPTIDE_OF[pairs[np.uint64(position + 6)]]
    return np.uint64(_DIPEPTIDES * first + second)


@inline
def _number_pairs(codons: Bytes, pairs: Pairs) -> None:
    following = codons[3:]
    for i in range(len(following)):
        pairs[i] = SYMBOLS * codons[i] + following[i]
    for i in range(len(following), len(codons)):
        pairs[i] = SYMBOLS * codons[i] + AMBIGUOUS_CODON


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
        _number_pairs(number_codons(scratch[: length + 2], codons[offsets[row] :]), pairs[offsets[row] :])
        offsets[row + 1] = offsets[row] + length


@kernel
def _composition(codons: Bytes, starts: Ints, ends: Ints, step: int, kinds: Bytes, out: Floats) -> None:
    tally, by_kind = np.zeros(SYMBOLS, np.int32), np.zeros(out.shape[1], np.int32)
    for row in range(len(starts)):
        tally[:] = by_kind[:] = 0
        for position in range(starts[row], ends[row], step):
            tally[codons[np.uint64(position)]] += 1
        seen = 0
        for codon in range(CODONS):
            by_kind[kinds[codon]] += tally[codon]
            seen += tally[codon]
        share = np.float32(1 / (seen + PRIOR_CODONS))
        for kind in range(len(by_kind)):
            out[row, kind] = np.float32(by_kind[kind]) * share


@kernel
def _hexamer_sums(pairs: Pairs, starts: Ints, ends: Ints, table: Floats, sums: Floats) -> None:
    for row in range(len(starts)):
        total = vectors.repeat(np.float32(0), LANES)
        for position in range(starts[row], ends[row] - 3, 3):
            total = vectors.add(total, vectors.load(table, LANES * pairs[np.uint64(position)], LANES))
        vectors.store(sums, LANES * row, total)


@kernel
def _sliding_sums(pairs: Pairs, starts: Ints, ends: Ints, table: NDArray[np.int16], sums: Floats) -> None:
    for row in range(len(starts)):
        total = 0
        for position in range(starts[row], ends[row] - 3):
            total += table[pairs[np.uint64(position)]]
        sums[row] = total


@kernel
def _tetrapeptide_sums(
    pairs: Pairs, starts: Ints, ends: Ints, table: NDArray[np.int16], sums: Floats
) -> None:
    for row in range(len(starts)):
        total = 0
        for position in range(starts[row], ends[row] - 9, 3):
            total += table[_tetrapeptide_at(pairs, position)]
        sums[row] = total


@kernel
def _hexamer_totals(
    pairs: Pairs, starts: Ints, ends: Ints, step: int, weights: Floats, totals: NDArray[np.float64]
) -> None:
    for row in np.flatnonzero(weights):
        for position in range(starts[row], ends[row] - 3, step):
            totals[pairs[position]] += weights[row]


@kernel
def _tetrapeptide_totals(
    pairs: Pairs, starts: Ints, ends: Ints, weights: Floats, totals: NDArray[np.float64]
) -> None:
    for row in np.flatnonzero(weights):
        for position in range(starts[row], ends[row] - 9, 3):
            totals[_tetrapeptide_at(pairs, position)] += weights[row]
