"""Sums and composition over the regions of each transcript: its best segment, its likeliest ORF and its UTRs.

Each region is walked once for all that is wanted of it, and the results go straight into a row of floats.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel, signed
from lncsift._util.arrays import Bytes, Floats, Ints
from lncsift.features.codons import CODONS, SYMBOLS
from lncsift.models.fused.codon_index import (
    RESIDUE_OF,
    RESIDUES,
    TETRAPEPTIDES,
    CodonIndex,
    Pairs,
    Region,
    Scores,
    tetrapeptide_at,
)
from lncsift.models.fused.frames import SCALE

STACKED_TABLES = 16
"""How many hexamer tables lie side by side in the *stack*, and are added up at once."""
STACK_KEY = "lenses"
"""The stack's name in a bundle's tables."""
PHASES_KEY = "phases"
"""A second stack, which sets a reading frame against the five others of the same bases."""
PHASES_REACH = 1200
"""So much of a segment settles which frame it is read in."""
PRIOR_CODONS = 10
"""Added to a count before dividing by it, so that short regions give mild values."""
N_TERMINUS = 75
START_CONTEXT = (-6, -3, 3)
"""Kozak context: where the triplets around an ATG start, from its A."""

# Each sum is followed by its mean. A `hexamers` field holds all its sums, then all its means.
SUMS = np.dtype(
    [
        ("segment_hexamers", np.float32, (2 * STACKED_TABLES,)),
        ("segment_peptides", np.float32, (2,)),
        ("orf_hexamers", np.float32, (2 * STACKED_TABLES,)),
        ("orf_peptides", np.float32, (2,)),
        ("utr5", np.float32, (2,)),
        ("utr3", np.float32, (2,)),
    ]
)
COMPOSITION = np.dtype(
    [
        ("triplets", np.float32, (CODONS,)),
        ("segment_codons", np.float32, (CODONS,)),
        ("orf_residues", np.float32, (len(RESIDUES),)),
        ("n_terminal_residues", np.float32, (len(RESIDUES),)),
        ("utr5_dinucleotides", np.float32, (16,)),
        ("utr3_dinucleotides", np.float32, (16,)),
        ("start_context", np.float32, (len(START_CONTEXT) * 3 * 4,)),
    ]
)

CodonCounts = NDArray[np.int32]
# The codons of each residue. A row is filled up with `SYMBOLS`, whose count is always 0.
_SYNONYMS = np.sort(
    np.where(RESIDUE_OF[:CODONS] == np.arange(len(RESIDUES))[:, None], np.arange(CODONS), SYMBOLS).astype(
        np.uint8
    )
)[:, :6].copy()


def measure_regions(
    codon_index: CodonIndex, segments: Region, orfs: Region, tables: Mapping[str, NDArray[Any]]
) -> tuple[NDArray[np.void], NDArray[np.void]]:
    """A `SUMS` and a `COMPOSITION` record for each transcript."""
    stack, peptides, utr5, utr3 = (tables[name] for name in (STACK_KEY, "peptides", "utr5", "utr3"))
    assert stack.shape == (SYMBOLS**2, STACKED_TABLES)
    assert stack.dtype == np.float32 and stack.flags.c_contiguous
    assert peptides.shape == (TETRAPEPTIDES,) and utr5.shape == utr3.shape == (SYMBOLS**2,)
    sums, composition = np.empty(len(codon_index), SUMS), np.zeros(len(codon_index), COMPOSITION)
    scores = stack, peptides, utr5, utr3
    indexed = codon_index.codons, codon_index.pairs, codon_index.offsets
    counts = np.zeros(SYMBOLS + 1, np.int32), np.empty(SYMBOLS, np.int32)
    _measure(*indexed, *segments, *orfs, *scores, *counts, sums, composition)
    return sums, composition


def measure_phases(codon_index: CodonIndex, segments: Region, phases: Floats) -> Floats:
    """The sums of each table over each segment, and then their means."""
    assert phases.shape == (SYMBOLS**2, STACKED_TABLES)
    assert phases.dtype == np.float32 and phases.flags.c_contiguous
    sums = np.empty((len(codon_index), 2 * STACKED_TABLES), np.float32)
    _measure_phases(codon_index.pairs, codon_index.offsets, *segments, phases, sums)
    return sums


@inline
def _walk_frame(
    codons: Bytes, pairs: Pairs, stack: Floats, peptides: Scores, counts: CodonCounts, table_sums: Floats
) -> int:
    """Count the codons and add up each table of the stack. Returns the tetrapeptides' sum."""
    counts[:] = 0
    by_table, by_peptide = vectors.repeat(np.float32(0), STACKED_TABLES), 0
    for position in range(0, len(codons), 3):
        counts[codons[position]] += 1
        if position + 3 < len(codons):
            by_table = vectors.add(
                by_table, vectors.load(stack, STACKED_TABLES * pairs[position], STACKED_TABLES)
            )
        if position + 9 < len(codons):
            by_peptide += peptides[tetrapeptide_at(pairs, position)]
    vectors.store(table_sums, 0, by_table)
    return by_peptide


@inline
def _walk_all_frames(codons: Bytes, pairs: Pairs, table: Scores, counts: CodonCounts) -> int:
    """Count the triplets. Returns the hexamers' sum."""
    counts[:] = total = 0
    hexamers = max(len(codons) - 3, 0)
    for position in range(hexamers):
        counts[codons[position]] += 1
        total += table[pairs[position]]
    for position in range(hexamers, len(codons)):
        counts[codons[position]] += 1
    return total


@inline
def _add_means(values: Floats, count: float) -> None:
    """`values` has sums in its first half. They are halved, to be of a size with the other evidence."""
    sums, means = values[: len(values) // 2], values[len(values) // 2 :]
    scale = np.float32(1 / (count + PRIOR_CODONS))
    for index in range(len(sums)):
        means[index], sums[index] = sums[index] * scale, sums[index] * np.float32(0.5)


@inline
def _share_of_one(counts: CodonCounts) -> np.float32:
    seen = 0
    for codon in range(CODONS):
        seen += counts[codon]
    return np.float32(1 / (seen + PRIOR_CODONS))


@inline
def _shares(counts: CodonCounts, shares: Floats) -> None:
    share = _share_of_one(counts)
    for codon in range(CODONS):
        shares[codon] = np.float32(counts[codon]) * share


@inline
def _residue_shares(counts: CodonCounts, shares: Floats) -> None:
    share = _share_of_one(counts)
    for residue in range(len(RESIDUES)):
        seen = 0
        for synonym in range(_SYNONYMS.shape[1]):
            seen += counts[_SYNONYMS[residue, synonym]]
        shares[residue] = np.float32(seen) * share


@inline
def _dinucleotide_shares(counts: CodonCounts, shares: Floats) -> None:
    share = _share_of_one(counts)
    for pair in range(16):
        seen = counts[4 * pair] + counts[4 * pair + 1] + counts[4 * pair + 2] + counts[4 * pair + 3]
        shares[pair] = np.float32(seen) * share


@inline
def _start_context(codons: Bytes, start: int, end: int, one_hot: Floats) -> None:
    for index, offset in enumerate(START_CONTEXT):
        position = start + offset
        if 0 <= position < end - 3 and codons[position] < CODONS:
            for place in range(3):
                base = signed(codons[position]) >> (4 - 2 * place) & 3
                one_hot[4 * (3 * index + place) + base] = 1


@kernel
def _measure_phases(
    pairs: Pairs, offsets: Ints, starts: Ints, ends: Ints, stack: Floats, sums: Floats
) -> None:
    for row in range(len(sums)):
        segment = pairs[offsets[row] : offsets[row + 1]][starts[row] : ends[row]][:PHASES_REACH]
        by_table = vectors.repeat(np.float32(0), STACKED_TABLES)
        for position in range(0, len(segment) - 3, 3):
            step = vectors.load(stack, STACKED_TABLES * segment[position], STACKED_TABLES)
            by_table = vectors.add(by_table, step)
        vectors.store(sums[row], 0, by_table)
        _add_means(sums[row], len(segment) / 3)


@kernel
def _measure(
    all_codons: Bytes,
    all_pairs: Pairs,
    offsets: Ints,
    segment_starts: Ints,
    segment_ends: Ints,
    orf_starts: Ints,
    orf_ends: Ints,
    stack: Floats,
    peptides: Scores,
    utr5: Scores,
    utr3: Scores,
    counts: CodonCounts,
    whole: CodonCounts,
    all_sums: NDArray[np.void],
    all_shares: NDArray[np.void],
) -> None:
    for row in range(len(all_sums)):
        codons, pairs = (
            all_codons[offsets[row] : offsets[row + 1]],
            all_pairs[offsets[row] : offsets[row + 1]],
        )
        sums, shares = all_sums[row], all_shares[row]

        start, end = segment_starts[row], segment_ends[row]
        found = _walk_frame(
            codons[start:end], pairs[start:], stack, peptides, counts, sums["segment_hexamers"]
        )
        sums["segment_peptides"][0] = found / SCALE
        _add_means(sums["segment_hexamers"], (end - start) / 3)
        _add_means(sums["segment_peptides"], (end - start) / 3)
        _shares(counts, shares["segment_codons"])

        start, end = orf_starts[row], orf_ends[row]
        orf = codons[start:end]
        found = _walk_frame(orf, pairs[start:], stack, peptides, counts, sums["orf_hexamers"])
        sums["orf_peptides"][0] = found / SCALE
        _add_means(sums["orf_hexamers"], (end - start) / 3)
        _add_means(sums["orf_peptides"], (end - start) / 3)
        _residue_shares(counts, shares["orf_residues"])
        _start_context(codons, start, end, shares["start_context"])

        # The ORF's own frame is counted already, so the whole transcript needs only its other two.
        for position in range(1, len(orf), 3):
            counts[orf[position]] += 1
        for position in range(2, len(orf), 3):
            counts[orf[position]] += 1
        for codon in range(SYMBOLS):
            whole[codon], counts[codon] = counts[codon], 0
        for position in range(0, min(len(orf), N_TERMINUS), 3):
            counts[orf[position]] += 1
        _residue_shares(counts, shares["n_terminal_residues"])

        for first, last, table, utr_sums, utr_shares in (
            (0, start, utr5, sums["utr5"], shares["utr5_dinucleotides"]),
            (min(end, len(codons)), len(codons), utr3, sums["utr3"], shares["utr3_dinucleotides"]),
        ):
            utr_sums[0] = _walk_all_frames(codons[first:last], pairs[first:], table, counts) / SCALE
            _add_means(utr_sums, last - first)
            _dinucleotide_shares(counts, utr_shares)
            for codon in range(SYMBOLS):
                whole[codon] += counts[codon]
        _shares(whole, shares["triplets"])
