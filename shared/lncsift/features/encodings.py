"""Sequences as rows of numbers, for networks that read the bases themselves."""

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bytes, Ints
from lncsift.sequences.batch import Batch, N

Tokens = NDArray[np.int32]

ONE_HOT = np.eye(N + 1, N, dtype=np.float32)
"""Each base's vector. N's is zero."""


def padded_bases(batch: Batch, rows: Ints, starts: Ints, width: int) -> Tokens:
    """`width` bases from `starts` in each of `rows`, and N past the sequence's end."""
    bases = np.full((len(rows), width), N, np.int32)
    _copy_bases(batch.codes, batch.offsets[rows] + starts, batch.offsets[rows + 1], bases)
    return bases


def p_nucleotides(batch: Batch, p: int, width: int) -> Tokens:
    """Each sequence as words of p bases, side by side from its first base, numbered alphabetically from 1.

    The shape is (rows, 2, width): the first `width` words in order, then the same words last to first. Both
    are padded in front with 0. A word with an N is left out, and the words after it keep their frame.
    """
    words = np.zeros((len(batch), 2, width), np.int32)
    _number_words(batch.codes, batch.offsets, p, words)
    return words


@kernel
def _copy_bases(codes: Bytes, starts: Ints, ends: Ints, bases: Tokens) -> None:
    for row in range(len(bases)):
        source = codes[starts[row] : ends[row]]
        for position in range(min(len(source), bases.shape[1])):
            bases[row, position] = source[position]


@kernel
def _number_words(codes: Bytes, offsets: Ints, p: int, words: Tokens) -> None:
    width = words.shape[2]
    for row in range(len(words)):
        transcript = codes[offsets[row] : offsets[row + 1]]
        forward, backward = words[row, 0], words[row, 1]
        first = width
        for start in range(0, p * min(len(transcript) // p, width), p):
            word, known = 0, True
            for base in transcript[start : start + p]:
                word = 4 * word + base
                known &= base != N
            if known:
                first -= 1
                backward[first] = word + 1
        for place in range(first, width):
            forward[place] = backward[first + width - 1 - place]
