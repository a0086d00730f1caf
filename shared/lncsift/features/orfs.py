"""The open reading frame that the table reports: the one most likely to be translated.

Each stretch between two stops of a frame offers one candidate, from its first ATG. A stretch that is open at
the 5' end may start there instead, as a fragment's does. Length, hexamer usage and the ATGs upstream
pick the stretch, and `starts` then decides where an open one begins.
Only what lies between the tails counts, since poly-A reads as a run of lysines in every frame.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import inline, kernel, signed
from lncsift._util.arrays import Bytes, Ints
from lncsift.features.codons import CODONS, number_codons, pair_at, with_ambiguous
from lncsift.features.recoding import recoded, spellings
from lncsift.features.starts import start_evidence, start_logits
from lncsift.features.stretches import Scratch, find_stretches, stretch_scratch
from lncsift.features.tails import body_bounds
from lncsift.sequences.batch import Batch
from lncsift.sequences.genetic_codes import MITOCHONDRIAL_CODES, STANDARD_CODE

ORF_TYPES = ("complete", "5prime_partial", "3prime_partial", "internal")
NO_START, NO_STOP = 1, 2
"""Bits of an index into `ORF_TYPES`."""
TABLES_FILE = Path(__file__).parent / "learned" / "orfs.npz"

MIN_ORF_LENGTH = 30
# What a codon earns for not being a stop, in the log-odds units of the hexamer table.
CODON_CREDIT = 0.15
# What a missing start codon costs, so that a 5' UTR that happens to lack a stop is not taken for protein.
# It is lower for a stretch that lacks its stop too, which is a fragment either way.
NO_START_COST, INTERNAL_COST = 10, 2
# Times the logarithm of one more than the number of ATGs upstream.
UPSTREAM_COST = 2
# A candidate is scored only if it has a quarter of the longest ORF's length, or of this.
RIVAL_CAP, RIVAL_FRACTION = 1200, 4
SCALE = 64

_UPSTREAM_COSTS = np.rint(SCALE * UPSTREAM_COST * np.log1p(np.arange(256))).astype(np.int64)
_IS_MITOCHONDRIAL = np.isin(np.arange(256), MITOCHONDRIAL_CODES).astype(np.uint8)
_STRETCH = np.dtype(
    [("start", np.int64), ("atg", np.int64), ("end", np.int64), ("has_stop", np.bool_)], align=True
)


@dataclass(frozen=True)
class Orfs:
    """Half-open bounds from 0, stop included, on the strand searched. Both are 0 where there is none."""

    starts: Ints
    ends: Ints
    types: Bytes


@cache
def orf_tables() -> Mapping[str, NDArray[Any]]:
    """Made by `scripts.learn_orfs`. They belong to no model, so all models report the same ORF."""
    with np.load(TABLES_FILE) as arrays:
        return {name: table.astype(np.float32) for name, table in arrays.items()}


def find_orfs(batch: Batch, genetic_codes: int | Bytes = STANDARD_CODE) -> Orfs:
    """Under one genetic code, or one for each transcript."""
    tables, genetic_codes = orf_tables(), np.full(len(batch), genetic_codes, np.uint8)
    room = int(batch.lengths.max(initial=0)) + 3
    scratch = np.empty(room, np.uint8), stretch_scratch(room)
    body_starts, body_ends = body_bounds(batch)
    found = np.zeros(len(batch), _STRETCH)
    coded = batch.codes, batch.offsets, genetic_codes, spellings()
    _find(*coded, body_starts, body_ends, _merits(), *scratch, found)

    starts, atgs, ends = found["start"], found["atg"], found["end"]
    firsts = np.maximum(starts, body_starts + (starts - body_starts) % 3)
    from_atg = atgs + MIN_ORF_LENGTH <= ends
    in_doubt = np.flatnonzero(from_atg & (starts < 3) & (firsts < atgs))
    evidence = start_evidence(batch, in_doubt, firsts[in_doubt], atgs[in_doubt], genetic_codes, tables)
    from_atg[in_doubt] = start_logits(evidence, tables) > 0
    types = (ends > 0) * (NO_START * ~from_atg + NO_STOP * ~found["has_stop"])
    return Orfs(np.where(from_atg, atgs, starts), ends.copy(), types.astype(np.uint8))


def in_standard_code(batch: Batch, genetic_codes: int | Bytes) -> Batch:
    """Each transcript with its ORF respelled, for a model that knows the standard code alone."""
    if np.all(genetic_codes == STANDARD_CODE):
        return batch
    orfs = find_orfs(batch, genetic_codes)
    return recoded(batch, orfs.starts, orfs.ends, genetic_codes)


@cache
def _merits() -> NDArray[np.int16]:
    """For nuclear genes, and for mitochondria's, of which most are like no others and some like nuclear ones.

    A hexamer with an N earns nothing, so that a scaffold's gap does not pass for a long ORF.
    """
    nuclear = orf_tables()["hexamers"]
    tables = nuclear, np.maximum(nuclear, np.repeat(orf_tables()["mitochondrial_codons"], CODONS))
    return np.array([with_ambiguous(np.rint(SCALE * (each + CODON_CREDIT))) for each in tables], np.int16)


@inline
def _merit(codons: Bytes, start: int, stop: int, merits: NDArray[np.int16]) -> int:
    total = 0
    for position in range(start, stop - 5, 3):
        total += merits[pair_at(codons, position)]
    return total


@kernel
def _find(
    codes: Bytes,
    offsets: Ints,
    genetic_codes: Bytes,
    spellings: Bytes,
    body_starts: Ints,
    body_ends: Ints,
    all_merits: NDArray[np.int16],
    codon_scratch: Bytes,
    scratch: Scratch,
    found: NDArray[np.void],
) -> None:
    """Write the stretch of each transcript's best candidate."""
    for row in range(len(found)):
        codons = number_codons(codes[offsets[row] : offsets[row + 1]], codon_scratch)
        if genetic_codes[row] != STANDARD_CODE:
            for position in range(len(codons)):
                codons[position] = spellings[genetic_codes[row], codons[position]]
        merits = all_merits[_IS_MITOCHONDRIAL[genetic_codes[row]]]
        stretches, _ = find_stretches(codons, scratch)
        body_start, body_end = body_starts[row], body_ends[row]
        reach = body_end + 2  # A final TAA is still a stop.
        longest = 0
        for index in range(len(stretches)):
            stretch = stretches[index]
            longest = max(longest, min(signed(stretch["end"]), reach) - signed(stretch["atg"]))
        shortest = max(MIN_ORF_LENGTH, min(longest, RIVAL_CAP) // RIVAL_FRACTION)
        best, winner = -np.inf, found[row]
        for index in range(len(stretches)):
            stretch = stretches[index]
            end, stop = signed(stretch["end"]), signed(stretch["stop"])
            for kind in range(1 + (stretch["start"] < 3)):
                start = signed(stretch["start"] if kind == NO_START else stretch["atg"])
                first = start if start >= body_start else body_start + (start - body_start) % 3
                if min(end, reach) - first < shortest:
                    continue
                if kind == NO_START:
                    cost = SCALE * (INTERNAL_COST if end == stop else NO_START_COST)
                else:
                    cost = _UPSTREAM_COSTS[min(signed(stretch["upstream_atgs"]), len(_UPSTREAM_COSTS) - 1)]
                merit = _merit(codons, first, min(stop, body_end), merits) - cost
                if merit > best:
                    best, winner["start"], winner["atg"] = merit, stretch["start"], stretch["atg"]
                    winner["end"], winner["has_stop"] = end, end > stop
