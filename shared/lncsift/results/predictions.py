"""What `lncsift.predict` returns: rows to iterate over, or all of them as a table."""

from collections.abc import Generator, Iterator
from importlib.util import find_spec
from inspect import GEN_CREATED, getgeneratorstate
from io import TextIOWrapper
from typing import IO, TYPE_CHECKING, Self
from weakref import finalize

from lncsift.errors import LncsiftError, UsageError
from lncsift.results.columns import Prediction, read_predictions, unquoted

if TYPE_CHECKING:
    import pandas
    import pyarrow

ExactTexts = Iterator[tuple[list[str], bytes]]
"""Pieces of a table: its columns, and tab-separated rows that hold users' text as it was given."""

_PIECE_BYTES = 1 << 20


class Predictions(Iterator[Prediction]):
    """It can be read once, in one of its ways. `rows` and `texts` draw on the same input, and are lazy."""

    def __init__(self, rows: Generator[Prediction], texts: ExactTexts) -> None:
        self._rows, self._texts = rows, texts

    @classmethod
    def saved(cls, table: IO[bytes]) -> Self:
        """From an open TSV table, which this then owns."""
        lines = TextIOWrapper(table, "utf-8", "surrogateescape", newline="\n")
        saved = cls(_saved_rows(lines), _saved_texts(lines))
        finalize(saved, lines.close)
        return saved

    def __next__(self) -> Prediction:
        return next(self._rows)

    def close(self) -> None:
        """Stop early, and let go of the input."""
        self._rows.close()

    def to_arrow(self) -> "pyarrow.Table":
        """The table that `predictions.parquet` holds. No Python object is made for a row."""
        if getgeneratorstate(self._rows) != GEN_CREATED:
            raise UsageError("these predictions have been read already. Call predict again")
        self.close()
        import pyarrow

        from lncsift.results.arrow import arrow_table

        pieces = [arrow_table(columns, rows) for columns, rows in self._texts if rows]
        return pyarrow.concat_tables(pieces).combine_chunks()

    def to_pandas(self) -> "pandas.DataFrame":
        """The same table. Whole numbers stay whole where some are missing."""
        if not find_spec("pandas"):
            raise LncsiftError("to_pandas needs pandas: pip install pandas")
        import pandas
        import pyarrow

        return self.to_arrow().to_pandas(types_mapper={pyarrow.int64(): pandas.Int64Dtype()}.get)


def _saved_rows(lines: IO[str]) -> Generator[Prediction]:
    with lines:
        yield from read_predictions(lines)


def _saved_texts(lines: IO[str]) -> ExactTexts:
    def exact(line: str) -> str:
        return "\t".join(unquoted(dict(zip(columns, line[:-1].split("\t"), strict=True))).values()) + "\n"

    with lines:
        columns = lines.readline().split()
        while piece := lines.readlines(_PIECE_BYTES):
            rows = "".join(exact(line) if "'" in line else line for line in piece)
            yield columns, rows.encode(errors="surrogateescape")
