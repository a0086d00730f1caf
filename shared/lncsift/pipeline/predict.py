"""Predictions as Python objects, for programs that use lncsift as a library."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lncsift._util.parallel import default_threads, ordered_map
from lncsift.calling.calls import LABELS, Label
from lncsift.calling.classified import Classified, call_chunk
from lncsift.features.orfs import ORF_TYPES
from lncsift.models.model import Model, load_model
from lncsift.options import DEFAULT_MODEL, Device, Hybrid, Options, RuntimeName, Strand
from lncsift.results.notes import notes_of
from lncsift.results.summary import Summary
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
    gene_id: str | None = None


def predict(
    path: str | Path,
    model: str | Path | Model = DEFAULT_MODEL,
    *,
    genome: str | Path | None = None,
    strand: Strand = "unknown",
    hybrid: Hybrid = "L",
    threads: int | None = None,
    runtime: RuntimeName | None = None,
    device: Device = "cpu",
) -> Iterator[Prediction]:
    """Yield a prediction for each record of a file, in order. Bad input raises `InputError`.

    The file is FASTA or, with its `genome`, a GTF, GFF3 or BED12 annotation.
    """
    options = Options(strand, hybrid)
    loaded = model if isinstance(model, Model) else load_model(model, runtime, device)
    call = partial(call_chunk, model=loaded, options=options)
    tally = Summary()
    with open_source(path) as source, open_source(genome) if genome else nullcontext() as genome_source:
        chunks = read_chunks(source, options, genome_source)
        for classified in ordered_map(call, chunks, threads or default_threads()):
            tally.add(Summary.of(classified.records, classified.calls))
            yield from _predictions(classified)
    tally.require_valid_record(source.name)


def _predictions(classified: Classified) -> Iterator[Prediction]:
    records, calls, transcripts, notes = (
        classified.records,
        classified.calls,
        classified.transcripts,
        notes_of(classified),
    )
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
            gene_id=transcripts[row].gene_id.decode(errors="surrogateescape") if transcripts else None,
        )
