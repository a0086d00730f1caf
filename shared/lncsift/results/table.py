"""`predictions.tsv`: one header line, then one row per input record, in input order.

Optional columns come last, so that a script that counts columns works on every table.
"""

from collections.abc import Iterable

import numpy as np

from lncsift.calling.calls import LABELS
from lncsift.calling.classified import Classified
from lncsift.features.orfs import ORF_TYPES
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.results.cells import Cells, choices, join_rows, numbers, users_text
from lncsift.results.notes import notes_of

TABLE = "predictions.tsv"
PROBABILITY_DECIMALS = 5
QUOTED_NOTES = {
    name: f"{name} prefixed with an apostrophe so that spreadsheets keep it as text"
    for name in ("id", "gene_id")
}


def table_columns(classified: Classified, model: Model, options: Options) -> dict[str, Cells]:
    """The columns with users' text exactly as it was given."""
    records, calls, has_orf, notes = (
        classified.records,
        classified.calls,
        classified.has_orf,
        notes_of(classified),
    )
    layout = records.layout
    columns = {
        "id": Cells(records.text, layout["id_start"].astype(np.int64), layout["id_end"].astype(np.int64)),
        "length": numbers(records.lengths),
        "label": choices(LABELS, calls.labels),
        "p_lncrna": numbers(calls.p_lncrna, classified.valid, PROBABILITY_DECIMALS),
        "confident": choices(("false", "true"), calls.confident),
        "strand": choices(("+", "-"), calls.reverse),
        "orf_start": numbers(calls.orf_starts, has_orf),
        "orf_end": numbers(calls.orf_ends, has_orf),
        "orf_type": choices((*ORF_TYPES, ""), np.where(has_orf, calls.orf_types, len(ORF_TYPES))),
        "note": choices(notes.texts, notes.picks),
    }
    if classified.transcripts:
        genes = [transcript.gene_id for transcript in classified.transcripts]
        columns["gene_id"] = choices(genes, np.arange(len(genes)))
    if options.features:
        from lncsift.results.evidence import evidence_columns

        columns |= evidence_columns(classified, model.hexamers)
    return columns


def table_rows(classified: Classified, columns: dict[str, Cells]) -> bytes:
    """The rows of the TSV file, in which no id can run as a spreadsheet's formula."""
    guarded: dict[str, Cells] = {name: users_text(columns[name]) for name in QUOTED_NOTES if name in columns}
    quoted = {name: cells.quoted for name, cells in guarded.items() if cells.quoted is not None}
    if any(where.any() for where in quoted.values()):
        notes = notes_of(classified)
        for name, where in quoted.items():
            notes = notes.adding(QUOTED_NOTES[name], where)
        guarded["note"] = choices(notes.texts, notes.picks)
    return join_rows(list((columns | guarded).values()))


def header_line(columns: Iterable[str]) -> bytes:
    return "\t".join(columns).encode() + b"\n"
