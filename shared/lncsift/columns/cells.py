"""Format whole columns as tab-separated text, with no Python object per cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Bools, Bytes, Ints, offsets_of
from lncsift.columns.texts import Texts, concatenate

_TAB, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t\n-.0"
_ABSENT = np.iinfo(np.int64).min
_TEXT = -1
_LANES = 32
_POWERS = 10 ** np.arange(19)
_RUNS_IN_SPREADSHEETS = np.zeros(256, np.bool_)
# A quote that opens a cell is taken off, which bares a formula. Left open, it swallows the rows below.
_RUNS_IN_SPREADSHEETS[list(b'=+-@"')] = True


@dataclass(frozen=True)
class Choices:
    """A column of few different texts. Cell `i` is `texts[picks[i]]`."""

    texts: Sequence[str]
    picks: NDArray[Any]

    def cells(self) -> Texts:
        return Texts.of(text.encode() for text in self.texts).take(self.picks.astype(np.int64))


@dataclass(frozen=True)
class Numbers:
    """A column of fixed-point numbers, with empty cells where `present` is false."""

    values: NDArray[Any]
    present: Bools | None = None
    decimals: int = 0

    def scaled(self) -> Ints:
        """In units of the last digit."""
        values = self.values if self.present is None else np.where(self.present, self.values, 0)
        if self.decimals or values.dtype.kind == "f":
            values = np.rint(values.astype(np.float64) * 10**self.decimals)
        return values.astype(np.int64)


Values: TypeAlias = Texts | Choices | Numbers


def words(kind: type[IntEnum], values: Ints) -> Texts:
    """The names of an enumeration that counts from 0."""
    return Choices([each.name for each in kind], values).cells()


def characters(letters: Bytes) -> Texts:
    return Texts.cut(np.ascontiguousarray(letters), np.ones(len(letters), np.int64))


def looks_like_formula(cells: Texts) -> Bools:
    return _RUNS_IN_SPREADSHEETS[cells.initials]


def users_text(cells: Texts) -> Texts:
    """With an apostrophe before each cell that a spreadsheet would run."""
    where = looks_like_formula(cells)
    return concatenate(Choices(("", "'"), where).cells(), cells) if where.any() else cells


def numbers(values: NDArray[Any], present: Bools | None = None, decimals: int = 0) -> Texts:
    lines = _rows([Numbers(values, present, decimals)])
    return Texts(lines.pool, lines.starts, lines.ends - 1)


def join_rows(columns: Sequence[Values]) -> bytes:
    return _rows(columns).pool.tobytes()


def _rows(columns: Sequence[Values]) -> Texts:
    """Each cell reaches the kernel as an integer: a number, or the place of a text in one list of all."""
    cells, decimals, pools, sizes = [], np.full(len(columns), _TEXT), [], [np.zeros(0, np.int64)]
    listed = room = 0
    for at, column in enumerate(columns):
        if isinstance(column, Numbers):
            scaled, decimals[at] = column.scaled(), column.decimals
            digits = max(len(str(np.abs(scaled).max(initial=0))), column.decimals + 1)
            room += len(scaled) * (digits + len("-."))
            cells.append(scaled if column.present is None else np.where(column.present, scaled, _ABSENT))
            continue
        if isinstance(column, Choices):
            texts, picks = Texts.of(text.encode() for text in column.texts), column.picks
            room += len(picks) * int(texts.lengths.max(initial=0))
        else:
            texts, picks = concatenate(column), np.arange(len(column))
            room += len(texts.pool)
        cells.append(np.add(picks, listed, dtype=np.int64))
        pools.append(texts.pool)
        sizes.append(texts.lengths)
        listed += len(texts)
    table, pool = np.stack(cells), np.concatenate([*pools, np.zeros(_LANES, np.uint8)])
    text, offsets = np.empty(room + table.size + _LANES, np.uint8), np.zeros(table.shape[1] + 1, np.int64)
    _write_rows(table, decimals, pool, offsets_of(np.concatenate(sizes)), text, offsets)
    return Texts(text[: offsets[-1]], offsets[:-1], offsets[1:])


@inline
def count_digits(value: int) -> int:
    """Of a number that is not negative. A bit is worth 1233/4096 of a digit."""
    digits = (vectors.highest_bit(value | 1) + 1) * 1233 >> 12
    return int(digits + (value | 1 >= _POWERS[digits]))


@inline
def write_number(value: int, decimals: int, text: Bytes, start: int) -> int:
    text[np.uint64(start)] = _MINUS
    start, digits = start + (value < 0), max(count_digits(abs(value)), decimals + 1)
    end = start + digits + (decimals > 0)
    rest, ten = np.uint64(abs(value)), np.uint64(10)
    for at in range(end - 1, start - 1, -1):
        if decimals and at == end - 1 - decimals:
            text[np.uint64(at)] = _POINT
        else:
            text[np.uint64(at)] = np.uint64(_ZERO) + rest % ten
            rest //= ten
    return end


@kernel
def _write_rows(table: Ints, decimals: Ints, pool: Bytes, bounds: Ints, text: Bytes, offsets: Ints) -> None:
    """A text is copied in whole vectors, and the next cell covers what that wrote too many."""
    filled = 0
    for row in range(table.shape[1]):
        for column in range(len(decimals)):
            cell = table[column, row]
            if decimals[column] == _TEXT:
                start = bounds[np.uint64(cell)]
                size = bounds[np.uint64(cell + 1)] - start
                vectors.store(text, filled, vectors.load(pool, start, _LANES))
                for at in range(_LANES, size, _LANES):
                    vectors.store(text, filled + at, vectors.load(pool, start + at, _LANES))
                filled += size
            elif cell != _ABSENT:
                filled = write_number(cell, decimals[column], text, filled)
            text[np.uint64(filled)] = _TAB
            filled += 1
        text[filled - 1] = _NEWLINE
        offsets[row + 1] = filled
