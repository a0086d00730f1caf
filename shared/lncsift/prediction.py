"""Predictions as Python objects, for programs that use lncsift as a library."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lncsift.classify import LABELS, Calls, Label, classify
from lncsift.features.orfs import ORF_TYPES
from lncsift.models.model import Model, load_model
from lncsift.options import DEFAULT_MODEL, Device, Hybrid, Options, RuntimeName, Strand
from lncsift.parallel import default_threads, ordered_map
from lncsift.results.notes import notes_of
from lncsift.results.summary import Tally
from lncsift.sequences.chunks import Chunk
from lncsift.sequences.fasta import Records, parse
from lncsift.sequences.inputs import read_chunks
from lncsift.sequences.source import open_source


@dataclass(frozen=True, slots=True)
class Prediction:
    """A row of the table, with `None` for its empty cells."""

    id: str
    length: int
    label: str
    p_lncrna: float | None
    confident: bool
    strand: str
    orf_start: int | None
    orf_end: int | None
    orf_type: str | None
    note: str


def predict(
    path: str | Path,
    model: str | Path | Model = DEFAULT_MODEL,
    *,
    strand: Strand = "unknown",
    hybrid: Hybrid = "L",
    threads: int | None = None,
    runtime: RuntimeName | None = None,
    device: Device = "cpu",
) -> Iterator[Prediction]:
    """Yield a prediction for each record of a file, in order. Bad input raises `InputError`."""
    options = Options(strand, hybrid)
    loaded = model if isinstance(model, Model) else load_model(model, runtime, device)

    def call(chunk: Chunk) -> tuple[Records, Calls]:
        records = parse(chunk)
        return records, classify(records, loaded, options)

    tally = Tally()
    with open_source(path) as source:
        for records, calls in ordered_map(call, read_chunks(source, options), threads or default_threads()):
            tally.add(Tally.of(records, calls))
            yield from _predictions(records, calls)
    tally.require_valid_record(source.name)


def _predictions(records: Records, calls: Calls) -> Iterator[Prediction]:
    notes = notes_of(records)
    for row in range(len(records)):
        has_orf = calls.orf_ends[row] > 0
        yield Prediction(
            id=records.id(row).decode(errors="surrogateescape"),
            length=int(records.lengths[row]),
            label=LABELS[calls.labels[row]],
            p_lncrna=None if calls.labels[row] == Label.INVALID else float(calls.p_lncrna[row]),
            confident=bool(calls.confident[row]),
            strand="-" if calls.reverse[row] else "+",
            orf_start=int(calls.orf_starts[row]) if has_orf else None,
            orf_end=int(calls.orf_ends[row]) if has_orf else None,
            orf_type=ORF_TYPES[calls.orf_types[row]] if has_orf else None,
            note=notes.texts[notes.picks[row]],
        )
