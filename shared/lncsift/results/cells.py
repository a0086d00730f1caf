"""Format whole columns as tab-separated text, with no Python object per cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bools, Bytes, Ints
from lncsift.sequences.batch import offsets_of

_TAB, _NEWLINE, _QUOTE, _MINUS, _POINT, _ZERO = b"\t\n'-.0"
_RUNS_IN_SPREADSHEETS = np.zeros(256, np.bool_)
_RUNS_IN_SPREADSHEETS[list(b"=+-@")] = True


@dataclass(frozen=True)
class Cells:
    """One column. Cell `i` is `pool[starts[i]:ends[i]]`."""

    pool: Bytes
    starts: Ints
    ends: Ints
    quoted: Bools | None = None
    """Cells that get a leading `'`."""

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "Cells":
        offsets = offsets_of(np.array([len(text) for text in texts], np.int64))
        return cls(np.frombuffer(b"".join(texts), np.uint8), offsets[:-1], offsets[1:])


@dataclass(frozen=True)
class Choices:
    """A column of few different texts. Cell `i` is `texts[picks[i]]`."""

    texts: Sequence[str]
    picks: NDArray[Any]

    def cells(self) -> Cells:
        texts, rows = Cells.of([text.encode() for text in self.texts]), self.picks.astype(np.int64)
        return Cells(texts.pool, texts.starts[rows], texts.ends[rows])


def users_text(cells: Cells) -> Cells:
    """Quote the cells that a spreadsheet would take for a formula."""
    quoted = cells.ends > cells.starts
    quoted[quoted] = _RUNS_IN_SPREADSHEETS[cells.pool[cells.starts[quoted]]]
    return Cells(cells.pool, cells.starts, cells.ends, quoted)


def numbers(values: NDArray[Any], present: Bools | None = None, decimals: int = 0) -> Cells:
    """Fixed-point numbers, and empty cells where `present` is false."""
    known = values if present is None else np.where(present, values, 0)
    scaled = np.rint(known.astype(np.float64) * 10**decimals).astype(np.int64)
    width = max(len(str(np.abs(scaled).max(initial=0))), decimals + 1) + len("-.")
    ends = width * np.arange(1, len(values) + 1)
    pool, starts = np.empty(width * len(values), np.uint8), np.empty_like(ends)
    _write_digits(scaled, decimals, pool, starts, ends)
    pool.flags.writeable = False  # The same type as the other pools, so that `_copy_cells` compiles once.
    return Cells(pool, starts if present is None else np.where(present, starts, ends), ends)


def join_rows(columns: Sequence[Cells]) -> bytes:
    quotes = [
        np.zeros(len(cells.starts), np.bool_) if cells.quoted is None else cells.quoted for cells in columns
    ]
    widths = sum(
        cells.ends - cells.starts + quoted + 1 for cells, quoted in zip(columns, quotes, strict=True)
    )
    offsets = offsets_of(np.asarray(widths))
    text, cursors = np.empty(offsets[-1], np.uint8), offsets[:-1].copy()
    for cells, quoted in zip(columns, quotes, strict=True):
        _copy_cells(cells.pool, cells.starts, cells.ends, quoted, text, cursors)
    text[cursors - 1] = _NEWLINE
    return text.tobytes()


@kernel
def _write_digits(values: Ints, decimals: int, pool: Bytes, starts: Ints, ends: Ints) -> None:
    for row in range(len(values)):
        rest, position, digits = abs(values[row]), ends[row], 0
        while rest or digits <= decimals:
            if digits and digits == decimals:
                position -= 1
                pool[position] = _POINT
            position -= 1
            pool[position] = _ZERO + rest % 10
            rest //= 10
            digits += 1
        if values[row] < 0:
            position -= 1
            pool[position] = _MINUS
        starts[row] = position


@kernel
def _copy_cells(pool: Bytes, starts: Ints, ends: Ints, quoted: Bools, text: Bytes, cursors: Ints) -> None:
    for row in range(len(starts)):
        cursor = cursors[row]
        if quoted[row]:
            text[cursor] = _QUOTE
            cursor += 1
        for position in range(starts[row], ends[row]):
            text[cursor] = pool[position]
            cursor += 1
        text[cursor] = _TAB
        cursors[row] = cursor + 1
