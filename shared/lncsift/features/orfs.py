"""The open reading frame that the table reports: the one most likely to be translated.

Each stretch between two stops of a frame offers one candidate, from its first ATG. A stretch that is open at
the 5' end may start there instead, as a fragment's does. Length and hexamer usage together pick the winner.
Only what lies between the tails counts for that, since poly-A reads as a run of lysines in every frame.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import inline, kernel, signed
from lncsift._util.arrays import Bytes, Floats, Ints
from lncsift.features.codons import number_codons, pair_at, with_ambiguous
from lncsift.features.stretches import Scratch, find_stretches, stretch_scratch
from lncsift.features.tails import body_bounds
from lncsift.sequences.batch import Batch

ORF_TYPES = ("complete", "5prime_partial", "3prime_partial", "internal")
NO_START, NO_STOP = 1, 2
"""Bits of an index into `ORF_TYPES`."""

MIN_ORF_LENGTH = 30
# What a codon earns for not being a stop, in the log-odds units of the hexamer table.
CODON_CREDIT = 0.2
# What a missing start codon costs, so that a 5' UTR that happens to lack a stop is not taken for protein.
# It is lower for a stretch that lacks its stop too, which is a fragment either way.
NO_START_COST, INTERNAL_COST = 10, 2
# A candidate is scored only if it has a quarter of the longest ORF's length, or of this.
RIVAL_CAP, RIVAL_FRACTION = 1200, 4
_SCALE = 64


@dataclass(frozen=True)
class Orfs:
    """Half-open bounds from 0, stop included, on the strand searched. Both are 0 where there is none."""

    starts: Ints
    ends: Ints
    types: Bytes


def find_orfs(batch: Batch, hexamers: Floats) -> Orfs:
    rows, room = len(batch), int(batch.lengths.max(initial=0)) + 3
    orfs = Orfs(np.zeros(rows, np.int64), np.zeros(rows, np.int64), np.zeros(rows, np.uint8))
    # A hexamer with an N earns nothing, so that a scaffold's gap does not pass for a long ORF.
    merits = with_ambiguous(np.rint(_SCALE * (hexamers + CODON_CREDIT))).astype(np.int16)
    scratch = np.empty(room, np.uint8), stretch_scratch(room)
    bodies = body_bounds(batch)
    _find_orfs(batch.codes, batch.offsets, *bodies, merits, *scratch, orfs.starts, orfs.ends, orfs.types)
    return orfs


@inline
def _merit(codons: Bytes, start: int, stop: int, merits: NDArray[np.int16]) -> int:
    total = 0
    for position in range(start, stop - 5, 3):
        total += merits[pair_at(codons, position)]
    return total


@kernel
def _find_orfs(
    codes: Bytes,
    offsets: Ints,
    body_starts: Ints,
    body_ends: Ints,
    merits: NDArray[np.int16],
    codon_scratch: Bytes,
    scratch: Scratch,
    starts: Ints,
    ends: Ints,
    types: Bytes,
) -> None:
    for row in range(len(starts)):
        codons = number_codons(codes[offsets[row] : offsets[row + 1]], codon_scratch)
        stretches, _ = find_stretches(codons, scratch)
        body_start, body_end = body_starts[row], body_ends[row]
        reach = body_end + 2  # A final TAA is still a stop.
        longest = 0
        for index in range(len(stretches)):
            stretch = stretches[index]
            longest = max(longest, min(signed(stretch["end"]), reach) - signed(stretch["atg"]))
        shortest = max(MIN_ORF_LENGTH, min(longest, RIVAL_CAP) // RIVAL_FRACTION)
        best = -np.inf
        for index in range(len(stretches)):
            stretch = stretches[index]
            end, stop = signed(stretch["end"]), signed(stretch["stop"])
            for kind in range(1 + (stretch["start"] < 3)):
                start = signed(stretch["start"] if kind == NO_START else stretch["atg"])
                first = start if start >= body_start else body_start + (start - body_start) % 3
                if min(end, reach) - first >= shortest:
                    cost = INTERNAL_COST if end == stop else NO_START_COST
                    merit = _merit(codons, first, min(stop, body_end), merits) - kind * _SCALE * cost
                    if merit > best:
                        best, starts[row], ends[row] = merit, start, end
                        types[row] = kind + NO_STOP * (end == stop)
