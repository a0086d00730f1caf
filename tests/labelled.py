"""Made-up labelled transcripts, which any working model can tell apart."""

import random
from itertools import product

_SENSE = [codon for codon in map("".join, product("ACGT", repeat=3)) if codon not in ("TAA", "TAG", "TGA")]
# Real mRNAs favour some codons, and the models rely on it.
_USAGE = [4 if codon[2] in "CG" else 1 for codon in _SENSE]


def bases(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def cds(rng):
    return (
        "ATG"
        + "".join(rng.choices(_SENSE, _USAGE, k=rng.randint(120, 250)))
        + rng.choice(["TAA", "TAG", "TGA"])
    )


def mrna(rng):
    return bases(rng, rng.randint(30, 120)) + cds(rng) + bases(rng, rng.randint(50, 200))


def lncrna(rng):
    return bases(rng, rng.randint(400, 1000))


def sequences(make, count, seed=0):
    rng = random.Random(f"{make.__name__}{seed}")
    return [make(rng) for _ in range(count)]


def write_fasta(path, records, header=None):
    header = header or (lambda index: f"{path.stem}_{index}")
    path.write_text("".join(f">{header(index)}\n{sequence}\n" for index, sequence in enumerate(records)))
    return path


def write_pair(folder, name, count, seed=0):
    return (
        write_fasta(folder / f"{name}_coding.fa", sequences(mrna, count, seed)),
        write_fasta(folder / f"{name}_lncrna.fa", sequences(lncrna, count, seed)),
    )


def in_ciliate_code(gene):
    """A CDS with the same protein under genetic code 6, where TAA and TAG are glutamine."""
    codons = (gene[at : at + 3] for at in range(0, len(gene) - 3, 3))
    return "".join({"CAA": "TAA", "CAG": "TAG"}.get(codon, codon) for codon in codons) + "TGA"
