"""Judge whether an ORF's first ATG is its start, where no stop lies before it in the frame.

What precedes that ATG, its *leader*, is then either a 5' UTR or the rest of a gene that was cut short. A
small network decides, from sums of tables over the leader and the codons that follow, and the ATG's context.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel, signed
from lncsift._util.arrays import Bytes, Floats, Ints
from lncsift.features.codons import SYMBOLS, codon_at
from lncsift.features.recoding import spellings
from lncsift.sequences.batch import Batch

TABLES = 16
"""How many hexamer tables are summed at once."""
LEADER, NEAR, FOLLOWING = 450, 30, 90
"""Nucleotides that are read: of the leader, of its part next to the ATG, and from the ATG on."""
BEFORE, AFTER = 5, 20
"""Codons on either side of the ATG that have a table each."""

EVIDENCE = np.dtype(
    [
        ("leader", np.float32, (TABLES,)),
        ("near", np.float32, (TABLES,)),
        ("following", np.float32, (TABLES,)),
        ("context_before", np.float32),
        ("context_after", np.float32),
        ("leader_codons", np.float32),
        ("log_leader_codons", np.float32),
    ]
)
"""A sum is divided by the root of its number of codons, so that chance has one spread at any length."""


def start_evidence(
    batch: Batch,
    rows: Ints,
    firsts: Ints,
    atgs: Ints,
    genetic_codes: Bytes,
    tables: Mapping[str, NDArray[Any]],
) -> Floats:
    """A row for each of `rows`, whose leader is `[first, atg)`. `genetic_codes` is by transcript."""
    stack, context = tables["start_stack"], tables["start_context"]
    assert stack.shape == (SYMBOLS**2, TABLES) and stack.dtype == np.float32 and stack.flags.c_contiguous
    assert context.shape == (BEFORE + 1 + AFTER, SYMBOLS)
    evidence = np.zeros(len(rows), EVIDENCE)
    _measure(
        batch.codes, batch.offsets, genetic_codes, spellings(), rows, firsts, atgs, stack, context, evidence
    )
    return evidence.view(np.float32).reshape(len(rows), EVIDENCE.itemsize // 4)


def start_logits(evidence: Floats, tables: Mapping[str, NDArray[Any]]) -> Floats:
    """Above 0 where the ATG is the start. Not a matrix product, whose rounding depends on a row's place."""
    hidden, output = tables["start_hidden"], tables["start_output"]
    assert hidden.shape == (evidence.shape[1] + 1, len(output) - 1)
    logits = np.empty(len(evidence), np.float32)
    _run_network(evidence, hidden, output, np.empty(hidden.shape[1], np.float32), logits)
    return logits


@inline
def _sum_tables(
    transcript: Bytes, start: int, end: int, spelling: Bytes, stack: Floats, sums: Floats
) -> None:
    total = vectors.repeat(np.float32(0), TABLES)
    previous, hexamers = SYMBOLS - 1, 0
    for position in range(start, min(end, len(transcript)) - 2, 3):
        codon = signed(spelling[codon_at(transcript, position)])
        total = vectors.add(total, vectors.load(stack, TABLES * (SYMBOLS * previous + codon), TABLES))
        previous, hexamers = codon, hexamers + 1
    vectors.store(sums, 0, total)
    scale = np.float32(1 / np.sqrt(hexamers + 1))
    for table in range(TABLES):
        sums[table] *= scale


@kernel
def _measure(
    codes: Bytes,
    offsets: Ints,
    genetic_codes: Bytes,
    spellings: Bytes,
    rows: Ints,
    firsts: Ints,
    atgs: Ints,
    stack: Floats,
    context: Floats,
    evidence: NDArray[np.void],
) -> None:
    for index in range(len(rows)):
        transcript = codes[offsets[rows[index]] : offsets[rows[index] + 1]]
        spelling = spellings[genetic_codes[rows[index]]]
        first, atg, found = firsts[index], atgs[index], evidence[index]
        _sum_tables(transcript, max(first, atg - LEADER), atg, spelling, stack, found["leader"])
        _sum_tables(transcript, max(first, atg - NEAR), atg, spelling, stack, found["near"])
        _sum_tables(transcript, atg, atg + FOLLOWING, spelling, stack, found["following"])
        for place in range(len(context)):
            position = atg + 3 * (place - BEFORE)
            if first <= position < len(transcript) - 2:
                score = context[place, spelling[codon_at(transcript, position)]]
                found["context_before"] += score * (place < BEFORE)
                found["context_after"] += score * (place > BEFORE)
        found["leader_codons"] = min(atg - first, LEADER) // 3
        found["log_leader_codons"] = np.log((atg - first) // 3 + 1)


@kernel
def _run_network(evidence: Floats, hidden: Floats, output: Floats, units: Floats, logits: Floats) -> None:
    """The last row of `hidden` and the last item of `output` are biases."""
    for row in range(len(logits)):
        for unit in range(len(units)):
            units[unit] = hidden[-1, unit]
        for column in range(evidence.shape[1]):
            value, weights = evidence[row, column], hidden[column]
            for unit in range(len(units)):
                units[unit] += value * weights[unit]
        logit = output[-1]
        for unit in range(len(units)):
            logit += max(units[unit], np.float32(0)) * output[unit]
        logits[row] = logit
