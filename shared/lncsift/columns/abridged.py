"""Columns of texts that repeat one another, as those of exons do, kept in less room until they are used."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Bools, Bytes, Ints, offsets_of
from lncsift.columns.texts import WORD, TextArrays, Texts, copy_bytes

_BITS = 16
_MOST = (1 << _BITS) - 1


@dataclass(frozen=True)
class Numbered:
    """Each is one of a few `texts`."""

    texts: Texts
    numbers: NDArray[np.int32]

    def take(self, rows: Ints) -> "Numbered":
        return Numbered(self.texts, self.numbers.take(rows))


@dataclass(frozen=True)
class Abridged:
    """Each lacks the ends that it shares with an earlier one.

    A header of four 16-bit numbers stands before it: how far back the earlier text starts, its length, and
    how much of its start and of its end this text shares.
    """

    pool: Bytes
    starts: Ints
    lengths: Ints
    """Of the whole texts."""

    def take(self, rows: Ints) -> "Abridged":
        return Abridged(self.pool, self.starts.take(rows), self.lengths.take(rows))


AnyTexts = Texts | Numbered | Abridged


def abridged(texts: Texts, where: Bools) -> Abridged:
    """Those that are not `where` lie in the pool as they are."""
    lengths, starts = texts.lengths, np.zeros(len(texts), np.int64)
    pool = np.empty(int(lengths.sum()) + WORD * len(texts), np.uint8)
    return Abridged(pool[: _abridge(texts.arrays, where, pool, starts)], starts, lengths)


def in_full(texts: AnyTexts) -> Texts:
    if isinstance(texts, Texts):
        return texts
    if isinstance(texts, Numbered):
        return texts.texts.take(texts.numbers)
    offsets = offsets_of(texts.lengths)
    pool = np.empty(offsets[-1], np.uint8)
    _restore(Texts(texts.pool, texts.starts, texts.starts).arrays, offsets, pool)
    return Texts(pool, offsets[:-1], offsets[1:])


@inline
def _shared(text: Bytes, one: int, other: int, step: int, most: int) -> int:
    """How many bytes are the same from two places on, in whole words."""
    same = 0
    while same + WORD <= most and vectors.load_word(text, one) == vectors.load_word(text, other):
        same, one, other = same + WORD, one + step, other + step
    return same


@kernel
def _abridge(texts: TextArrays, where: Bools, pool: Bytes, starts: Ints) -> int:
    text, filled, earlier, earlier_length, stored = texts.pool, 0, 0, 0, 0
    for row in range(len(starts)):
        start, length = texts.starts[row], texts.ends[row] - texts.starts[row]
        if not length:
            continue
        filled, header, head, tail = filled + WORD, 0, 0, 0
        if where[row] and max(filled - stored, earlier_length) <= _MOST:
            most = min(length, earlier_length)
            head = _shared(text, start, earlier, WORD, most)
            tail = _shared(text, start + length - WORD, earlier + earlier_length - WORD, -WORD, most - head)
        if 4 * (head + tail) >= length:
            header = filled - stored | earlier_length << _BITS | head << 2 * _BITS | tail << 3 * _BITS
        else:
            earlier, earlier_length, stored, head, tail = start, length, filled, 0, 0
        for at in range(WORD):
            pool[filled - WORD + at] = header >> 8 * at
        copy_bytes(text, start + head, pool, filled, length - head - tail)
        starts[row], filled = filled, filled + length - head - tail
    return filled


@kernel
def _restore(stored: TextArrays, offsets: Ints, out: Bytes) -> None:
    for row, start in enumerate(stored.starts):
        at, end = offsets[row], offsets[row + 1]
        if at < end:
            header = vectors.load_word(stored.pool, start - WORD)
            earlier, earlier_length = start - (header & _MOST), header >> _BITS & _MOST
            head, tail = header >> 2 * _BITS & _MOST, header >> 3 * _BITS & _MOST
            copy_bytes(stored.pool, earlier, out, at, head)
            copy_bytes(stored.pool, start, out, at + head, end - at - head - tail)
            copy_bytes(stored.pool, earlier + earlier_length - tail, out, end - tail, tail)
