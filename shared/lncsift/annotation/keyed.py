"""Features seen by their key. Every array that this gives has an item for each key."""

from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import kernel, signed
from lncsift._util.arrays import Bools, Ints
from lncsift.annotation.damaged_lines import BAD_STRAND
from lncsift.annotation.features import Features, Numbers, Part
from lncsift.columns.intervals import MAX_COORDINATE, place


class Keyed:
    def __init__(self, features: Features, keys: int) -> None:
        self.features, self.keys = features, keys
        start, end = features.start, features.end
        self.bad = (start < 1) | (end < start) | (end > MAX_COORDINATE) | (features.strand == ord(BAD_STRAND))
        """The rows whose place cannot be trusted. They get the nearest one that can be written."""
        rows = np.flatnonzero(self.bad)
        start[rows], end[rows] = np.sort([start[rows], end[rows]], axis=0).clip(1, MAX_COORDINATE)

    def rows(self, *parts: Part) -> Ints:
        return np.flatnonzero(reduce(np.logical_or, (self.features.part == part.value for part in parts)))

    def bounds(self, rows: Ints) -> tuple[Ints, Ints]:
        """Both ends of each row, as places."""
        lows, highs = np.empty_like(rows), np.empty_like(rows)
        _place(rows, self.features.key, self.features.start, self.features.end, lows, highs)
        return lows, highs

    def among(self, rows: Ints, keys: Bools) -> Ints:
        if not keys.any():
            return rows[:0]
        chosen = np.empty_like(rows)
        return chosen[: _choose(rows, self.features.key, keys, chosen)]

    def has(self, rows: Ints) -> Bools:
        found = np.zeros(self.keys, np.bool_)
        _mark(rows, self.features.key, found)
        return found

    def count(self, rows: Ints) -> Ints:
        return np.bincount(self.features.key.take(rows), minlength=self.keys)

    def most(self, rows: Ints, values: NDArray[Any]) -> Ints:
        """Of `values`, which has one for each of `rows` and none below 0. -1 for a key with none."""
        return self._extreme(rows, values, least=False)

    def least(self, rows: Ints, values: NDArray[Any]) -> Ints:
        return self._extreme(rows, values, least=True)

    def _extreme(self, rows: Ints, values: NDArray[Any], *, least: bool) -> Ints:
        found = np.full(self.keys, -1)
        _keep_extremes(rows, self.features.key, values.astype(np.int64, copy=False), least, found)
        return found

    def first(self, *choices: Ints) -> Ints:
        """The first row of the first choice that has one, or -1."""
        found, *others = (self.least(rows, rows) for rows in choices)
        for each in others:
            np.copyto(found, each, where=found < 0)
        return found

    def differs(self, rows: Ints, column: NDArray[Any]) -> Bools:
        values = column.take(rows)
        return np.asarray(self.least(rows, values) != self.most(rows, values))

    def are_consecutive(self, rows: Ints) -> Bools:
        """Whether a key's rows have no other line between them."""
        lines = self.features.line[rows]
        return self.most(rows, lines) - self.least(rows, lines) < self.count(rows)

    def names(self, rows: Ints) -> Ints:
        """0 for a row of -1."""
        names = pick(self.features.name, rows)
        return np.where(names > 0, names, pick(self.features.key, rows))

    @cached_property
    def own_rows(self) -> Ints:
        """The line of the transcript itself, or else that of a gene, or -1."""
        return self.first(self.rows(Part.TRANSCRIPT), self.rows(Part.OTHER))


def pick(column: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """0 for a row of -1."""
    return np.asarray(column.take(rows) * (rows >= 0))


@kernel
def _place(rows: Ints, keys: Numbers, starts: Ints, ends: Ints, lows: Ints, highs: Ints) -> None:
    for at, row in enumerate(rows):
        lows[at], highs[at] = place(keys[row], starts[row]), place(keys[row], ends[row])


@kernel
def _choose(rows: Ints, keys: Numbers, wanted: Bools, chosen: Ints) -> int:
    count = 0
    for row in rows:
        chosen[count] = row
        count += wanted[keys[row]]
    return count


@kernel
def _mark(rows: Ints, keys: Numbers, found: Bools) -> None:
    for row in rows:
        found[keys[row]] = True


@kernel
def _keep_extremes(rows: Ints, keys: Numbers, values: Ints, least: bool, found: Ints) -> None:
    for at, row in enumerate(rows):
        key = keys[row]
        # Without its sign, -1 is greater than any value.
        smaller = signed(min(np.uint64(found[key]), np.uint64(values[at])))
        found[key] = smaller if least else max(found[key], values[at])
