"""Which contigs share sequence with a coding one, where there is no genome to say that they overlap.

A contig's *sketch* is a sample of its words, and the words at its ends. Which words are sampled depends on
the word alone, so sequence that two contigs share gives both the same ones. No sequence need be kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import kernel
from lncsift._util import packing
from lncsift._util.arrays import Bools, Bytes, Ints, run_starts
from lncsift.sequences.batch import Batch, N

Words: TypeAlias = NDArray[np.uint64]

WORD, SAMPLING = 31, 16
"""One word in so many is sampled."""
# Of a contig's sampled words, one coding contig must have this share or this many. A repeat's words are
# spread over many contigs, and seldom reach either.
MIN_SHARE, ENOUGH_WORDS, MIN_WORDS = 0.25, 12, 2
MIN_OVERLAP = 18
"""An assembler leaves two pieces of a transcript apart if their ends overlap by less than its own word."""
_LONGEST_UNIT = 6
_MASK, _MIXER = np.uint64(4**WORD - 1), np.uint64(0x9E3779B97F4A7C15)
_SAMPLED_BELOW = np.uint64(2**64 // SAMPLING)
_ONE = np.uint64(1)

ENDS = np.dtype([("words", np.int64), *((name, np.uint64, 2) for name in ("heads", "tails"))])
"""How many words a contig has sampled, and its first and last word as given and reversed, or 0."""


@dataclass(frozen=True)
class Sketches:
    contigs: NDArray[np.void]
    """`ENDS` for each."""
    words: Words
    """Contig by contig. Each is the lower of its two strands, above a bit that says which that was."""

    @classmethod
    def of(cls, sequences: Batch, wanted: Bools) -> Self:
        contigs = np.zeros(len(sequences), ENDS)
        words, counts = (
            np.empty(sequences.lengths[wanted].sum(), np.uint64),
            np.zeros(len(sequences), np.int64),
        )
        heads, tails = np.zeros((2, len(sequences), 2), np.uint64)
        count = _sketch(sequences.bases, sequences.offsets, wanted, words, counts, heads, tails)
        contigs["words"], contigs["heads"], contigs["tails"] = counts, heads, tails
        return cls(contigs, words[:count].copy())

    @classmethod
    def joined(cls, parts: Sequence["Sketches"]) -> Self:
        return cls(
            np.concatenate([each.contigs for each in parts]), np.concatenate([each.words for each in parts])
        )

    def to_bytes(self) -> bytes:
        return packing.pack({}, {"contigs": self.contigs.tobytes(), "words": self.words.tobytes()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        blobs = packing.unpack(data)[1]
        return cls(
            np.frombuffer(blobs["contigs"], ENDS).copy(), np.frombuffer(blobs["words"], np.uint64).copy()
        )

    def sharing(self, candidates: Bools, coding: Bools, *, stranded: bool) -> Ints:
        """For each candidate, the coding contig that has enough of its words, or -1."""
        count = len(self.contigs)
        own, owners = self._sorted_words(candidates, stranded)
        theirs, holders = self._sorted_words(coding, stranded, like=own)
        # A word that several have goes to the longest, so that a gene's isoforms do not split the count.
        firsts, sizes = np.flatnonzero(run_starts(theirs)), self.contigs["words"]
        holders = np.maximum.reduceat(sizes[holders] * count + holders, firsts) % max(count, 1)
        theirs, found = theirs[firsts], np.full(count, -1)
        places = np.searchsorted(theirs, own)
        shared = np.flatnonzero(places < len(theirs))
        shared = shared[theirs[places[shared]] == own[shared]]
        # A tandem repeat has one word many times.
        rows, places = np.divmod(
            np.unique(owners[shared] * len(theirs) + places[shared]), max(len(theirs), 1)
        )
        pairs, words = np.unique(rows * count + holders[places], return_counts=True)
        rows, others = np.divmod(pairs, max(count, 1))
        enough = np.flatnonzero(words >= (MIN_SHARE * sizes[rows]).clip(MIN_WORDS, ENOUGH_WORDS))
        best = enough[np.lexsort((-words[enough], rows[enough]))]
        best = best[run_starts(rows[best])]
        found[rows[best]] = others[best]
        return found

    def continuing(self, candidates: Bools, coding: Bools, genes: Ints, *, stranded: bool) -> Ints:
        """For each candidate, the coding contig whose end overlaps its own, or -1.

        An end that several coding genes have is a repeat's, and does not count.
        """
        found, strands = np.full(len(self.contigs), -1), slice(1 if stranded else 2)
        own, others = np.flatnonzero(candidates), np.flatnonzero(coding)
        for mine, theirs in (("tails", "heads"), ("heads", "tails")):
            ends, other_ends = self.contigs[mine][own, 0], self.contigs[theirs][others, strands]
            holders = np.repeat(others, other_ends.shape[1])
            for length in range(MIN_OVERLAP, WORD + 1):
                words, known = _part(ends, mine, length), _part(other_ends.reshape(-1), theirs, length)
                rows, places = np.flatnonzero(np.isin(words, known)), np.flatnonzero(np.isin(known, words))
                rows = rows[~_are_repeats(words[rows], length)]
                places = places[np.lexsort((genes[holders[places]], known[places]))]
                first, after = (
                    np.searchsorted(known[places], words[rows], side) for side in ("left", "right")
                )
                alone = genes[holders[places[first]]] == genes[holders[places[after - 1]]]
                found[own[rows[alone]]] = holders[places[first[alone]]]
        return found

    def _sorted_words(self, where: Bools, stranded: bool, like: Words | None = None) -> tuple[Words, Ints]:
        """Those of some contigs, and the contig of each. Most that `like` lacks are left out."""
        counts = self.contigs["words"]
        words = self.words[np.repeat(where, counts)] | np.uint64(not stranded)
        rows = np.arange(len(words)) if like is None else np.flatnonzero(_may_be_among(words, like))
        rows = rows[np.argsort(words[rows])]
        return words[rows], np.repeat(np.flatnonzero(where), counts[where])[rows]


def _may_be_among(words: Words, others: Words) -> Bools:
    """True of all that are, and of a few that are not. This is far quicker than sorting them."""
    bits = len(others).bit_length() + 2
    marked, shift = np.zeros(1 << bits, np.bool_), np.uint64(64 - bits)
    marked[others * _MIXER >> shift] = True
    return marked[words * _MIXER >> shift]


def _part(words: Words, end: str, length: int) -> Words:
    """The bases that lie at the very end."""
    return words >> np.uint64(2 * (WORD - length)) if end == "heads" else words & np.uint64(4**length - 1)


def _are_repeats(words: Words, length: int) -> Bools:
    """Such as poly-A or CACACA. So is the 0 of a contig that has no such word."""
    units = range(1, _LONGEST_UNIT + 1)
    same = [words >> np.uint64(2 * unit) == words & np.uint64(4 ** (length - unit) - 1) for unit in units]
    return np.asarray(np.any(same, axis=0))


@kernel
def _sketch(
    bases: Bytes, offsets: Ints, wanted: Bools, words: Words, counts: Ints, heads: Words, tails: Words
) -> int:
    filled, two, three = 0, np.uint64(2), np.uint64(3)
    for row in range(len(wanted)):
        if not wanted[row]:
            continue
        contig, before, clear = bases[offsets[row] : offsets[row + 1]], filled, 0
        forward = reverse = np.uint64(0)
        for position in range(len(contig)):
            base, clear = np.uint64(contig[position]) & three, (clear + 1) * (contig[position] != N)
            forward = (forward << two | base) & _MASK
            reverse = reverse >> two | (base ^ three) << np.uint64(2 * WORD - 2)
            if position == WORD - 1 and clear == WORD:
                heads[row, 0], tails[row, 1] = forward, reverse
            lower = min(forward, reverse)
            # Which are sampled cannot be predicted, so each is written, and only those are counted.
            words[np.uint64(filled)] = lower << _ONE | np.uint64(reverse < forward)
            filled += (clear >= WORD) & ((lower ^ lower >> np.uint64(WORD)) * _MIXER < _SAMPLED_BELOW)
        if clear >= WORD:
            tails[row, 0], heads[row, 1] = forward, reverse
        counts[row] = filled - before
    return filled
