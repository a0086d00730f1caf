"""Sequences as rows of numbers, for networks that read the bases themselves."""

import numpy as np
from numpy.typing import NDArray

from lncsift.arrays import Bytes, Ints
from lncsift.jit import kernel
from lncsift.sequences.batch import Batch, N

Tokens = NDArray[np.int32]


def padded_bases(batch: Batch, rows: Ints, starts: Ints, width: int) -> Tokens:
    """`width` bases from `starts` in each of `rows`. Past the end they are N, whose one-hot vector is zero."""
    bases = np.full((len(rows), width), N, np.int32)
    _copy_bases(batch.codes, batch.offsets[rows] + starts, batch.offsets[rows + 1], bases)
    return bases


def p_nucleotides(batch: Batch, p: int, width: int) -> Tokens:
    """Each sequence's first `width` words of p bases, side by side, numbered alphabetically from 1.

    0 pads, and stands for a word with an N, so the words after it keep their frame.
    """
    words = np.zeros((len(batch), width), np.int32)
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
    for row in range(len(words)):
        transcript = codes[offsets[row] : offsets[row + 1]]
        for place in range(min(len(transcript) // p, words.shape[1])):
            word, known = 0, True
            for position in range(p * place, p * place + p):
                word = 4 * word + transcript[position]
                known &= transcript[position] != N
            words[row, place] = word + 1 if known else 0
