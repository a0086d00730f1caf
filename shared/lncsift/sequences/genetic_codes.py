"""NCBI's genetic codes, by number. This module imports no numeric library."""

from itertools import product

STANDARD_CODE = 1

# How each differs from the standard. A codon that may be a stop too (27, 28 and 31) counts as its residue.
_CHANGES = {
    1: "",
    2: "AGA=* AGG=* ATA=M TGA=W",
    3: "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W",
    4: "TGA=W",
    5: "AGA=S AGG=S ATA=M TGA=W",
    6: "TAA=Q TAG=Q",
    9: "AAA=N AGA=S AGG=S TGA=W",
    10: "TGA=C",
    11: "",
    12: "CTG=S",
    13: "AGA=G AGG=G ATA=M TGA=W",
    14: "AAA=N AGA=S AGG=S TAA=Y TGA=W",
    15: "TAG=Q",
    16: "TAG=L",
    21: "AAA=N AGA=S AGG=S ATA=M TGA=W",
    22: "TAG=L TCA=*",
    23: "TTA=*",
    24: "AGA=S AGG=K TGA=W",
    25: "TGA=G",
    26: "CTG=A",
    27: "TAA=Q TAG=Q TGA=W",
    28: "TAA=Q TAG=Q TGA=W",
    29: "TAA=Y TAG=Y",
    30: "TAA=E TAG=E",
    31: "TAA=E TAG=E TGA=W",
    32: "TAG=W",
    33: "AGA=S AGG=K TAA=Y TGA=W",
}
GENETIC_CODES = tuple(_CHANGES)
MITOCHONDRIAL_CODES = (2, 3, 4, 5, 9, 13, 14, 21, 24, 33)
"""Those of animals and fungi, whose mitochondrial genes are much alike."""

_CODONS = ["".join(bases) for bases in product("ACGT", repeat=3)]
_STANDARD = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"


def amino_acids(code: int) -> str:
    """The residue of each codon, from AAA to TTT. A stop is `*`."""
    changes = dict(change.split("=") for change in _CHANGES[code].split())
    return "".join(changes.get(codon, residue) for codon, residue in zip(_CODONS, _STANDARD, strict=True))


def stop_codons(code: int) -> list[str]:
    return [codon for codon, residue in zip(_CODONS, amino_acids(code), strict=True) if residue == "*"]
