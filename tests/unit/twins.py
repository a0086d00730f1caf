"""Plain-Python readings of a transcript, which several kernels' twins share."""

from itertools import product

STOPS = ("TAA", "TAG", "TGA")
CODONS = ["".join(bases) for bases in product("ACGT", repeat=3)]
HEXAMERS = {first + second: number for number, (first, second) in enumerate(product(CODONS, CODONS))}


def hexamer_numbers(sequence, step):
    words = (sequence[i : i + 6] for i in range(0, len(sequence), step))
    return [HEXAMERS[word] for word in words if word in HEXAMERS]


def stretches(sequence):
    """(start, stop, end, first ATG or None), in the order in which a scan meets their stops."""
    found = []
    for frame in range(3):
        start, atg = frame, None
        for position in range(frame, max(len(sequence), 2) + 1, 3):
            codon = sequence[position : position + 3]
            if atg is None and codon == "ATG":
                atg = position
            if codon in STOPS or len(codon) < 3:
                found.append((start, position, position + 3 * (codon in STOPS), atg))
                start, atg = position + 3, None
    return sorted(found, key=lambda stretch: stretch[1])
