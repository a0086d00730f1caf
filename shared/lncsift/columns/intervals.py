"""Many sets of intervals on one axis, so that one sort or one search serves every transcript at once.

A place is a set's number above a coordinate. Intervals include both ends.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels.jit import inline, kernel, signed
from lncsift._util.arrays import Bools, Ints

_BITS = 36
# Half of the room, since a feature may run once more round a circular contig.
MAX_COORDINATE = (1 << _BITS - 1) - 1
MAX_SETS = 1 << 63 - _BITS
# For each interval. More take longer than a full sort.
_FEW_MOVES = 16


def places(sets: NDArray[Any], coordinates: Ints) -> Ints:
    return np.asarray(np.left_shift(sets, _BITS, dtype=np.int64) | coordinates)


@inline
def place(number: int, coordinate: int) -> int:
    return signed(number) << _BITS | coordinate


def sets_of(places: Ints) -> Ints:
    return places >> _BITS


def coordinates_of(places: Ints) -> Ints:
    return places & (1 << _BITS) - 1


def in_order(lows: Ints, highs: Ints) -> Ints:
    """A stable order by both ends. Ties are rare, and sorting by one key is several times quicker."""
    order = np.empty(len(lows), np.int64)
    if _insert_in_order(np.ascontiguousarray(lows), np.ascontiguousarray(highs), order):
        return order
    order = np.argsort(lows)
    same = np.diff(lows[order]) == 0
    tied = np.append(same, False) | np.append(False, same) if len(lows) else same
    rows = order[tied]
    order[tied] = rows[np.lexsort((rows, highs[rows], lows[rows]))]
    return order


@kernel
def _insert_in_order(lows: Ints, highs: Ints, order: Ints) -> int:
    """Most files are nearly in order. Returns 0 as soon as this one proves not to be."""
    moves = 0
    for row in range(len(lows)):
        at, low, high = row, lows[row], highs[row]
        while at and (lows[order[at - 1]], highs[order[at - 1]]) > (low, high):
            order[at], at = order[at - 1], at - 1
        order[at], moves = row, moves + row - at
        if moves > _FEW_MOVES * len(lows):
            return 0
    return 1


def gaps_before(lows: Ints, highs: Ints) -> Ints:
    """The bases between each sorted interval and those before it: negative if they overlap."""
    gaps = np.full(len(lows), MAX_COORDINATE)
    gaps[1:] = lows[1:] - np.maximum.accumulate(highs)[:-1] - 1
    return gaps


def union(lows: Ints, highs: Ints) -> tuple[Ints, Ints]:
    """What the intervals cover, in order. Those that overlap become one."""
    order = np.argsort(lows, kind="stable")
    firsts = np.flatnonzero(gaps_before(lows[order], highs[order]) >= 0)
    return lows[order[firsts]], np.maximum.reduceat(highs[order], firsts)


def overlapping(lows: Ints, highs: Ints, other_lows: Ints, other_highs: Ints) -> Ints:
    """For each interval, the index of another that shares a base with it, or -1."""
    return enclosing(highs, lows, other_lows, other_highs)


def enclosing(lows: Ints, highs: Ints, outer_lows: Ints, outer_highs: Ints) -> Ints:
    """For each interval, the index of an outer one that holds it, or -1."""
    if not len(outer_lows) or not len(lows):
        return np.full(len(lows), -1)
    order = np.argsort(outer_lows)
    reach = np.maximum.accumulate(outer_highs[order])
    furthest = np.maximum.accumulate(np.where(outer_highs[order] == reach, np.arange(len(order)), 0))
    before = np.searchsorted(outer_lows[order], lows, "right") - 1
    return np.where((before >= 0) & (reach[before] >= highs), order[furthest[before]], -1)


def encloses(lows: Ints, highs: Ints, inner_lows: Ints, inner_highs: Ints) -> Bools:
    """Whether each interval holds some inner one."""
    return enclosing(-lows, -highs, -inner_lows, -inner_highs) >= 0


def subtract(lows: Ints, highs: Ints, hole_lows: Ints, hole_highs: Ints) -> tuple[Ints, Ints]:
    """What the intervals cover and the holes do not, in order. Neighbours may touch."""
    cuts = np.unique(np.concatenate([lows, highs + 1, hole_lows, hole_highs + 1]))
    firsts, lasts = cuts[:-1], cuts[1:] - 1
    kept = (enclosing(firsts, lasts, lows, highs) >= 0) & (
        enclosing(firsts, lasts, hole_lows, hole_highs) < 0
    )
    return firsts[kept], lasts[kept]
