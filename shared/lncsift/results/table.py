"""`predictions.tsv`: one header line, then one row per input record, in input order."""

from collections.abc import Iterable

import numpy as np

from lncsift.classify import LABELS, Calls, Label
from lncsift.features.orfs import ORF_TYPES
from lncsift.results.cells import Cells, choices, numbers, users_text
from lncsift.results.notes import notes_of
from lncsift.sequences.fasta import Records

TABLE = "predictions.tsv"
PROBABILITY_DECIMALS = 5


def table_columns(records: Records, calls: Calls) -> dict[str, Cells]:
    layout = records.layout
    ids = users_text(
        Cells(records.text, layout["id_start"].astype(np.int64), layout["id_end"].astype(np.int64))
    )
    assert ids.quoted is not None
    notes = notes_of(records).adding(
        "id prefixed with an apostrophe so that spreadsheets keep it as text", ids.quoted
    )
    valid, has_orf = calls.labels != Label.INVALID, calls.orf_ends > 0
    return {
        "id": ids,
        "length": numbers(records.lengths),
        "label": choices(LABELS, calls.labels),
        "p_lncrna": numbers(calls.p_lncrna, valid, PROBABILITY_DECIMALS),
        "confident": choices(("false", "true"), calls.confident),
        "strand": choices(("+", "-"), calls.reverse),
        "orf_start": numbers(calls.orf_starts, has_orf),
        "orf_end": numbers(calls.orf_ends, has_orf),
        "orf_type": choices((*ORF_TYPES, ""), np.where(has_orf, calls.orf_types, len(ORF_TYPES))),
        "note": choices(notes.texts, notes.picks),
    }


def header_line(columns: Iterable[str]) -> bytes:
    return "\t".join(columns).encode() + b"\n"
