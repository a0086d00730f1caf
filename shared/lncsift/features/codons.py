"""Number the codon and the hexamer at every position of a transcript. Helpers for other kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import inline
from lncsift._util.arrays import Bytes
from lncsift.sequences.batch import N

CODONS = 64
HEXAMERS = 4096
AMBIGUOUS_CODON = 64
SYMBOLS = CODONS + 1


def codon_number(codon: str) -> int:
    first, second, third = ("ACGT".index(base) for base in codon)
    return 16 * first + 4 * second + third


ATG, TAA, TAG, TGA = (codon_number(codon) for codon in ("ATG", "TAA", "TAG", "TGA"))
AMINO_ACIDS = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
"""The standard genetic code, by codon number."""


@inline
def number_codons(transcript: Bytes, scratch: Bytes) -> Bytes:
    """The codon that starts at each position, as a view of `scratch`."""
    codons = scratch[: max(len(transcript) - 2, 0)]
    second, third = transcript[1:], transcript[2:]
    for i in range(len(codons)):
        number = np.uint8(16 * transcript[i] + 4 * second[i] + third[i])
        ambiguous = np.uint8(transcript[i] | second[i] | third[i]) >= N
        codons[i] = np.uint8(AMBIGUOUS_CODON) if ambiguous else number
    return codons


@inline
def is_stop(codon: int) -> bool:
    return (codon == TAA) | (codon == TAG) | (codon == TGA)


@inline
def codon_at(transcript: Bytes, position: int) -> int:
    first, second, third = transcript[position], transcript[position + 1], transcript[position + 2]
    return AMBIGUOUS_CODON if (first | second | third) >= N else 16 * first + 4 * second + third


@inline
def pair_at(codons: Bytes, position: int) -> np.uint64:
    """The hexamer's row in a table made by `with_ambiguous`. Unsigned indices spare a check for negatives."""
    at = np.uint64(position)
    return np.uint64(SYMBOLS) * np.uint64(codons[at]) + np.uint64(codons[at + np.uint64(3)])


def with_ambiguous(by_hexamer: NDArray[Any]) -> NDArray[np.float64]:
    """Add rows of 0 for the hexamers that hold an N."""
    table = np.zeros((SYMBOLS, SYMBOLS))
    table[:CODONS, :CODONS] = by_hexamer.reshape(CODONS, CODONS)
    return table.reshape(-1)
