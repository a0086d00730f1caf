"""The open reading frame that the table reports: the one most likely to be translated.

Each stretch between two stops of a frame offers one candidate, from its first ATG. A stretch that is open at
the 5' end may start there instead, as a fragment's does. Length and hexamer usage together pick the winner.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lncsift.arrays import Bytes, Floats, Ints
from lncsift.features.codons import AMBIGUOUS_CODON, ATG, CODONS, is_stop, number_codons
from lncsift.jit import inline, kernel
from lncsift.sequences.batch import Batch

ORF_TYPES = ("complete", "5prime_partial", "3prime_partial", "internal")
NO_START, NO_STOP = 1, 2
"""Bits of an index into `ORF_TYPES`."""

MIN_ORF_LENGTH = 30
# What a codon earns for not being a stop, in the log-odds units of the hexamer table.
CODON_CREDIT = 0.2
# What a missing start codon costs, so that a 5' UTR that happens to lack a stop is not taken for protein.
NO_START_COST = 20.0


@dataclass(frozen=True)
class Orfs:
    """Half-open bounds from 0, stop included, on the strand that was searched. Both are 0 where there is none."""

    starts: Ints
    ends: Ints
    types: Bytes


def find_orfs(batch: Batch, hexamers: Floats) -> Orfs:
    rows = len(batch)
    orfs = Orfs(np.zeros(rows, np.int64), np.zeros(rows, np.int64), np.zeros(rows, np.uint8))
    longest = int(batch.lengths.max(initial=0))
    scratch = np.empty(longest, np.uint8), np.empty(longest + 1, np.uint32)
    _find_orfs(batch.codes, batch.offsets, hexamers, *scratch, orfs.starts, orfs.ends, orfs.types)
    return orfs


@inline
def _merit(codons: Bytes, start: int, end: int, hexamers: Floats) -> float:
    total = CODON_CREDIT * ((end - start) // 3)
    for position in range(start, end - 5, 3):
        first, second = codons[np.uint64(position)], codons[np.uint64(position + 3)]
        if (first | second) < AMBIGUOUS_CODON:
            total += hexamers[np.uint64(CODONS * first + second)]
    return total


@inline
def _starts_and_stops(codons: Bytes, scratch: NDArray[np.uint32]) -> NDArray[np.uint32]:
    count = np.uint64(0)
    for position in range(len(codons)):
        scratch[count] = position
        count += np.uint64(is_stop(codons[position]) | (codons[position] == ATG))
    return scratch[:count]


@inline
def _better(
    best: tuple[float, int, int, int], codons: Bytes, start: int, end: int, kind: int, hexamers: Floats
) -> tuple[float, int, int, int]:
    if end - start < MIN_ORF_LENGTH:
        return best
    merit = _merit(codons, start, end if kind & NO_STOP else end - 3, hexamers)
    merit -= NO_START_COST if kind & NO_START else 0.0
    return (merit, start, end, kind) if merit > best[0] else best


@kernel
def _find_orfs(
    codes: Bytes,
    offsets: Ints,
    hexamers: Floats,
    codon_scratch: Bytes,
    event_scratch: NDArray[np.uint32],
    starts: Ints,
    ends: Ints,
    types: Bytes,
) -> None:
    first_atg, open_5prime = np.empty(3, np.int64), np.empty(3, np.bool_)
    for row in range(len(starts)):
        length = offsets[row + 1] - offsets[row]
        codons = number_codons(codes[offsets[row] : offsets[row + 1]], codon_scratch)
        best = (-np.inf, 0, 0, 0)
        first_atg[:], open_5prime[:] = length, True
        for event in _starts_and_stops(codons, event_scratch):
            position, frame = np.int64(event), event % np.uint32(3)
            if codons[event] == ATG:
                first_atg[frame] = min(first_atg[frame], position)
                continue
            best = _better(best, codons, first_atg[frame], position + 3, 0, hexamers)  # type: ignore[arg-type]
            if open_5prime[frame]:
                best = _better(best, codons, np.int64(frame), position + 3, NO_START, hexamers)  # type: ignore[arg-type]
            first_atg[frame], open_5prime[frame] = length, False
        for last in range(3):
            end = length - (length - last) % 3
            best = _better(best, codons, first_atg[last], end, NO_STOP, hexamers)
            if open_5prime[last]:
                best = _better(best, codons, last, end, NO_START | NO_STOP, hexamers)
        _, starts[row], ends[row], types[row] = best
