"""The table's columns. `Prediction` declares them, for TSV, Parquet, Python and the client alike.

Optional columns come last, so that a script that counts columns works on every table.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, make_dataclass
from pathlib import Path
from types import NoneType
from typing import Any, get_args

PROBABILITY_DECIMALS = 5
NOTE_SEPARATOR = "; "

_USERS_TEXT = {"users_text": True}
_MEASURE = {"decimals": 4}


@dataclass(frozen=True, slots=True)
class Prediction:
    """A row of the table, with `None` for its empty cells and for the columns that it lacks."""

    id: str = field(metadata=_USERS_TEXT)
    length: int
    label: str
    p_lncrna: float | None = field(metadata={"decimals": PROBABILITY_DECIMALS})
    confident: bool
    strand: str
    orf_start: int | None
    orf_end: int | None
    orf_type: str | None
    note: str
    gene_id: str | None = field(default=None, metadata=_USERS_TEXT)
    orf_length: int | None = None
    orf_coverage: float | None = field(default=None, metadata=_MEASURE)
    fickett: float | None = field(default=None, metadata=_MEASURE)
    hexamer: float | None = field(default=None, metadata=_MEASURE)
    gc: float | None = field(default=None, metadata=_MEASURE)
    contig: str | None = field(default=None, metadata=_USERS_TEXT)
    start: int | None = None
    end: int | None = None
    genomic_strand: str | None = None
    exons: int | None = None


@dataclass(frozen=True)
class Column:
    name: str
    type: type
    nullable: bool
    decimals: int = 0
    users_text: bool = False
    """Such a cell gets an apostrophe in TSV files, and its row a note, if a spreadsheet would run it."""

    @property
    def quoted_note(self) -> str:
        return f"{self.name} prefixed with an apostrophe so that spreadsheets keep it as text"

    def parse(self, cell: str) -> Any:
        if self.nullable and not cell:
            return None
        return cell == "true" if self.type is bool else self.type(cell)


def _column(name: str, annotation: Any, **metadata: Any) -> Column:
    kinds = get_args(annotation) or (annotation,)
    return Column(name, kinds[0], NoneType in kinds, **metadata)


COLUMNS = {each.name: _column(each.name, each.type, **each.metadata) for each in fields(Prediction)}


def _freeze(row: Any) -> None:
    row.__class__ = Prediction


quick_prediction: Callable[..., Prediction] = make_dataclass(
    "Unfrozen", COLUMNS, namespace={"__post_init__": _freeze}, slots=True, repr=False, eq=False
)
"""A `Prediction` from all its fields in order. Filling a frozen class takes five times as long as this."""

_QUOTED = {column.quoted_note: column.name for column in COLUMNS.values() if column.users_text}


def unquoted(row: dict[str, str]) -> dict[str, str]:
    """A row of a TSV file, without what guards it in a spreadsheet."""
    notes = row["note"].split(NOTE_SEPARATOR)
    cells = {_QUOTED[note]: row[_QUOTED[note]][1:] for note in _QUOTED.keys() & notes}
    return row | cells | {"note": NOTE_SEPARATOR.join(note for note in notes if note not in _QUOTED)}


def read_table(path: Path) -> Iterator[Prediction]:
    with path.open(encoding="utf-8", errors="surrogateescape", newline="\n") as lines:
        yield from read_predictions(lines)


def read_predictions(lines: Iterable[str]) -> Iterator[Prediction]:
    """From the lines of a TSV table. The columns of a later release are passed over."""
    rows = (line.removesuffix("\n").split("\t") for line in lines)
    names = next(rows)
    known = [COLUMNS[name] for name in names if name in COLUMNS]
    for cells in rows:
        row = unquoted(dict(zip(names, cells, strict=True)))
        yield Prediction(**{column.name: column.parse(row[column.name]) for column in known})
