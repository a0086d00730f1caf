"""Columns become the text of GTF lines. Each line is written once, straight into its place."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Bytes, Ints, offsets_of
from lncsift.columns.cells import count_digits, write_number
from lncsift.columns.texts import TextArrays, Texts, copy_bytes

_TAB, _NEWLINE, DOT = b"\t\n."
# Eight tabs, the strand and the phase.
_OTHER_BYTES = 10


class Lines(NamedTuple):
    """Those of one kind, with a row for each. Each attribute ends in a space."""

    kind: bytes
    owners: Ints
    starts: Ints
    ends: Ints
    strands: Bytes
    phases: Bytes
    contigs: Texts
    sources: Texts
    scores: Texts
    ids: Texts
    attributes: Texts
    added: Texts


def joined_lines(groups: Sequence[Lines], order: Ints) -> Texts:
    """The lines of one group after another, but written in `order`."""
    columns = [_arrays(each) for each in groups]
    bounds = offsets_of(np.array([len(each.owners) for each in groups]))
    sizes, cursors = np.empty((2, len(order)), np.int64)
    for each, first in zip(columns, bounds, strict=False):
        _measure(*each, sizes[first:])
    offsets = offsets_of(sizes.take(order))
    text, cursors[order] = np.empty(offsets[-1], np.uint8), offsets[:-1]
    for lines, each, first in zip(groups, columns, bounds, strict=False):
        _write(*each, lines.strands, lines.phases, cursors[first:], text)
    return Texts(text, offsets[:-1], offsets[1:])


def _arrays(lines: Lines) -> tuple[Bytes, Ints, Ints, tuple[TextArrays, ...]]:
    texts = lines.contigs, lines.sources, lines.scores, lines.ids, lines.attributes, lines.added
    starts, ends = (np.array(each, np.int64) for each in (lines.starts, lines.ends))
    return np.frombuffer(lines.kind, np.uint8), starts, ends, tuple(each.arrays for each in texts)


@inline
def _size(texts: TextArrays, row: int) -> Any:
    return texts.ends[row] - texts.starts[row]


@inline
def _put(texts: TextArrays, row: int, text: Bytes, at: int) -> Any:
    copy_bytes(texts.pool, texts.starts[row], text, at, _size(texts, row))
    return at + _size(texts, row)


@inline
def _put_column(texts: TextArrays, row: int, text: Bytes, at: int) -> Any:
    """A dot stands for an empty one."""
    text[at] = DOT
    end = max(_put(texts, row, text, at), at + 1)
    text[end] = _TAB
    return end + 1


@kernel
def _measure(kind: Bytes, starts: Ints, ends: Ints, texts: tuple[TextArrays, ...], sizes: Ints) -> None:
    contigs, sources, scores, ids, attributes, added = texts
    for row in range(len(starts)):
        size = max(_size(contigs, row), 1) + max(_size(sources, row), 1) + max(_size(scores, row), 1)
        size += len(kind) + count_digits(starts[row]) + count_digits(ends[row]) + _OTHER_BYTES
        sizes[row] = size + _size(ids, row) + _size(attributes, row) + _size(added, row)


@kernel
def _write(
    kind: Bytes,
    starts: Ints,
    ends: Ints,
    texts: tuple[TextArrays, ...],
    strands: Bytes,
    phases: Bytes,
    cursors: Ints,
    text: Bytes,
) -> None:
    contigs, sources, scores, ids, attributes, added = texts
    for row in range(len(starts)):
        at = _put_column(sources, row, text, _put_column(contigs, row, text, cursors[row]))
        copy_bytes(kind, 0, text, at, len(kind))
        at += len(kind)
        for place in (starts[row], ends[row]):
            text[at] = _TAB
            at = write_number(place, 0, text, at + 1)
        text[at] = _TAB
        at = _put_column(scores, row, text, at + 1)
        text[at], text[at + 1], text[at + 2], text[at + 3] = strands[row], _TAB, phases[row], _TAB
        at = _put(added, row, text, _put(attributes, row, text, _put(ids, row, text, at + 4)))
        text[at - 1] = _NEWLINE
