"""Format whole columns as tab-separated text, with no Python object per cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bools, Bytes, Ints
from lncsift.sequences.batch import offsets_of
from lncsift.sequences.texts import Texts, concatenate

_TAB, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t\n-.0"
_RUNS_IN_SPREADSHEETS = np.zeros(256, np.bool_)
_RUNS_IN_SPREADSHEETS[list(b"=+-@")] = True


@dataclass(frozen=True)
class Choices:
    """A column of few different texts. Cell `i` is `texts[picks[i]]`."""

    texts: Sequence[str]
    picks: NDArray[Any]

    def cells(self) -> Texts:
        return Texts.of(text.encode() for text in self.texts).take(self.picks.astype(np.int64))


def characters(codes: Bytes) -> Texts:
    return Texts.cut(np.ascontiguousarray(codes), np.ones(len(codes), np.int64))


def looks_like_formula(cells: Texts) -> Bools:
    return _RUNS_IN_SPREADSHEETS[cells.initials]


def users_text(cells: Texts) -> Texts:
    """With an apostrophe before each cell that a spreadsheet would run."""
    where = looks_like_formula(cells)
    return concatenate(Choices(("", "'"), where).cells(), cells) if where.any() else cells


def numbers(values: NDArray[Any], present: Bools | None = None, decimals: int = 0) -> Texts:
    """Fixed-point numbers, and empty cells where `present` is false."""
    known = values if present is None else np.where(present, values, 0)
    scaled = np.rint(known.astype(np.float64) * 10**decimals).astype(np.int64)
    width = max(len(str(np.abs(scaled).max(initial=0))), decimals + 1) + len("-.")
    ends = width * np.arange(1, len(values) + 1)
    pool, starts = np.empty(width * len(values), np.uint8), np.empty_like(ends)
    _write_digits(scaled, decimals, pool, starts, ends)
    return Texts(pool, starts if present is None else np.where(present, starts, ends), ends)


def join_rows(columns: Sequence[Texts]) -> bytes:
    offsets = offsets_of(np.asarray(sum(cells.lengths + 1 for cells in columns)))
    text, cursors = np.empty(offsets[-1], np.uint8), offsets[:-1].copy()
    for cells in columns:
        _copy_cells(cells.pool, cells.starts, cells.ends, text, cursors)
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
def _copy_cells(pool: Bytes, starts: Ints, ends: Ints, text: Bytes, cursors: Ints) -> None:
    for row in range(len(starts)):
        cursor = cursors[row]
        for position in range(starts[row], ends[row]):
            text[cursor] = pool[position]
            cursor += 1
        text[cursor] = _TAB
        cursors[row] = cursor + 1
