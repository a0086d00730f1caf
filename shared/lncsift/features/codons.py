"""Number the codon and the hexamer at every position of a transcript. Helpers for other kernels."""

import numpy as np

from lncsift.arrays import Bytes
from lncsift.jit import inline
from lncsift.sequences.batch import N

CODONS = 64
HEXAMERS = 4096
AMBIGUOUS_CODON = 64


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
    return AMBIGUOUS_CODON if (first | second | third) >= N else 16 * first + 4 * second + third  # type: ignore[no-any-return]
