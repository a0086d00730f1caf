"""Kernels for the ninth column: `tag "value";` in GTF, and `tag=value;` in GFF3. Each line may be either."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Bools, Bytes, Ints
from lncsift.columns.texts import Texts, byte_at, same_bytes

# The kernels read a vector at a time, and so up to this far past the last line.
SPARE_BYTES = 32

_SPACE, _QUOTE, _APOSTROPHE, _SEMICOLON, _EQUALS, _HASH, _PERCENT, _UNDERSCORE, _TWO = b" \"';=#%_2"
_DELETE = 0x7F
_HEX = np.full(256, -256, np.int64)
_HEX[list(b"0123456789abcdef")] = _HEX[list(b"0123456789ABCDEF")] = np.arange(16)


# What is remembered of each pair of the line before. Pairs past the last are parsed each time.
_PAIR = np.dtype([(name, np.int64) for name in ("start", "next", "tag", "value", "value_end", "written")])
_MOST_PAIRS = 64
# To see where a pair ends, the parser looks this far past it.
_LOOKAHEAD = 2


class Attributes(NamedTuple):
    values: dict[str, Texts]
    """Each tag's on each line, still escaped. An absent one starts at 0."""
    is_gff3: Bools
    others: Texts
    """Every tag that is not `dropped` and its value, each as `tag "value"; `."""


class Tags:
    """The tags to look for, and those to leave out where attributes are rewritten."""

    def __init__(self, *tags: str, dropped: Collection[str] = ()) -> None:
        self.names = sorted({*tags, *dropped}, key=len)
        texts = Texts.of(tag.encode() for tag in self.names)
        by_length = np.searchsorted(texts.lengths, np.arange(len(self.names[-1]) + 2))
        is_dropped = np.array([tag in dropped for tag in self.names])
        self._table = texts.pool, texts.starts, np.asarray(by_length, np.int64), is_dropped

    def read(self, lines: Texts, rewritten: Bools) -> Attributes:
        """`lines` are ninth columns. `others` is empty for those that are not `rewritten`."""
        starts, ends = np.empty((2, len(self.names), len(lines)), np.int64)
        seen, gff3 = np.zeros(len(self.names), np.bool_), np.empty(len(lines), np.bool_)
        # At the worst, `a=b` becomes `a "b"; `, and a quote becomes `%22`.
        out = np.empty(3 * int(lines.lengths @ rewritten) + SPARE_BYTES, np.uint8)
        offsets, pairs = np.zeros(len(lines) + 1, np.int64), np.empty((2, _MOST_PAIRS + 1), _PAIR)
        given = lines.pool, lines.starts, lines.ends, rewritten, *self._table
        _read_pairs(*given, pairs, starts, ends, seen, gff3, out, offsets)
        absent = Texts(lines.pool, *np.zeros((2, len(lines)), np.int64))
        values = {
            name: Texts(lines.pool, starts[at], ends[at]) if seen[at] else absent
            for at, name in enumerate(self.names)
        }
        return Attributes(values, gff3, Texts(out[: offsets[-1]], offsets[:-1], offsets[1:]))


def are_true(values: Texts) -> Bools:
    found = values.filled
    found[found] = values.take(found).initials | 0x20 == ord("t")
    return found


def unescaped(text: Bytes, values: Texts, where: Bools) -> Texts:
    """Resolve `%2C` and the like, in place in `text`, which is the pool of `values`."""
    if not values.filled.any():
        return values
    ends = values.ends.copy()
    _unescape(text, values.starts, ends, where)
    return Texts(values.pool, values.starts, ends)


@inline
def _find(text: Bytes, at: int, end: int, one: int, other: int, third: int) -> int:
    """The first of three bytes, or `end`."""
    while at < end:
        block = vectors.load(text, at, SPARE_BYTES)
        found = vectors.equal_bits(block, one) | vectors.equal_bits(block, other)
        step = vectors.lowest_bit(found | vectors.equal_bits(block, third) | 1 << SPARE_BYTES)
        at += step
        if step < SPARE_BYTES:
            break
    return min(at, end)


@inline
def _stripped(text: Bytes, start: int, end: int, one: int, other: int) -> tuple[int, int]:
    """Without spaces and two other bytes at either end."""
    while start < end and (byte_at(text, start) == _SPACE) | (byte_at(text, start) == one) | (
        byte_at(text, start) == other
    ):
        start += 1
    while start < end and (byte_at(text, end - 1) == _SPACE) | (byte_at(text, end - 1) == one) | (
        byte_at(text, end - 1) == other
    ):
        end -= 1
    return start, end


@inline
def _is_gff3(text: Bytes, at: int, end: int) -> bool:
    while at < end and (byte_at(text, at) == _SPACE) | (byte_at(text, at) == _SEMICOLON):
        at += 1
    stop = _find(text, at, _find(text, at, end, _SPACE, _SEMICOLON, _QUOTE), _EQUALS, _EQUALS, _EQUALS)
    equals = stop + (byte_at(text, stop) == _SPACE)
    return bool((stop > at) & (equals < end) & (byte_at(text, equals) == _EQUALS))


@inline
def _gff3_pair(text: Bytes, at: int, end: int) -> tuple[int, int, int, int, int]:
    stop = _find(text, at, end, _SEMICOLON, _SEMICOLON, _SEMICOLON)
    equals = _find(text, at, stop, _EQUALS, _EQUALS, _EQUALS)
    if equals + 1 >= stop:
        return at, at, at, at, stop + 1
    tag, tag_end = _stripped(text, at, equals, _SPACE, _SPACE)
    value, value_end = _stripped(text, equals + 1, stop, _QUOTE, _QUOTE)
    return tag, tag_end, value, value_end, stop + 1


@inline
def _gtf_pair(text: Bytes, at: int, end: int) -> tuple[int, int, int, int, int]:
    while at < end and (byte_at(text, at) == _SPACE) | (byte_at(text, at) == _SEMICOLON) | (
        byte_at(text, at) == _QUOTE
    ):
        at += 1
    if (at == end) | (byte_at(text, at) == _HASH):
        return at, at, at, at, end
    tag = at
    tag_end = at = _find(text, at, end, _SPACE, _SEMICOLON, _QUOTE)
    while at < end and byte_at(text, at) == _SPACE:
        at += 1
    value = at
    if (at < end) & (byte_at(text, at) == _QUOTE):
        at = _find(text, at + 1, end, _QUOTE, _QUOTE, _QUOTE) + 1
        if at > end:  # A value that was cut short is no value.
            return tag, tag, -1, -1, value + 1
    else:
        while at < end and (byte_at(text, at) != _SEMICOLON) & (byte_at(text, at) != _QUOTE):
            if (byte_at(text, at) == _SPACE) & (byte_at(text, at + 1) == _HASH):
                break
            at += 1
    tag_end = tag_end if at > value else tag
    value, value_end = _stripped(text, value, at, _QUOTE, _APOSTROPHE)
    return tag, tag_end, value, value_end, at


@inline
def _pair(text: Bytes, at: int, end: int, gff3: bool) -> tuple[int, int, int, int, int]:
    """The bounds of the next tag and of its value, and where to go on. A tag with no value comes empty.

    The value starts at -1 if it took the rest of the line to tell that there is none.
    """
    return _gff3_pair(text, at, end) if gff3 else _gtf_pair(text, at, end)


@inline
def _which(text: Bytes, tag: int, length: int, tags: Bytes, tag_starts: Ints, by_length: Ints) -> int:
    found = -1
    if length < len(by_length) - 1:
        for number in range(by_length[length], by_length[length + 1]):
            if same_bytes(text, tag, tags, tag_starts[number], length):
                found = number
    return found


@inline
def _escape_at(text: Bytes, at: int, end: int) -> int:
    """The byte that an escape stands for, or -1. Neither GTF nor the table can hold a control or a quote."""
    if byte_at(text, at) != _PERCENT or at + 2 >= end:
        return -1
    byte = 16 * _HEX[byte_at(text, at + 1)] + _HEX[byte_at(text, at + 2)]
    return byte if byte >= _SPACE and byte != _QUOTE and byte != _DELETE else -1


@inline
def _same_length(text: Bytes, at: int, other: int, most: int) -> int:
    """How many bytes are the same from two places on, up to `most`."""
    same = 0
    while same < most:
        one, two = vectors.load(text, at + same, SPARE_BYTES), vectors.load(text, other + same, SPARE_BYTES)
        differing = vectors.greater_bits(one, two) | vectors.greater_bits(two, one)
        if differing:
            return int(min(same + vectors.lowest_bit(differing), most))
        same += SPARE_BYTES
    return most


@inline
def _append(text: Bytes, start: int, end: int, out: Bytes, size: int) -> int:
    for at in range(0, end - start, SPARE_BYTES):
        vectors.store(out, size + at, vectors.load(text, start + at, SPARE_BYTES))
    return size + end - start


@inline
def _write_pair(
    text: Bytes, tag: int, tag_end: int, value: int, value_end: int, gff3: bool, out: Bytes, size: int
) -> int:
    first, size = size, _append(text, tag, tag_end, out, size)
    for at in range(first, size if gff3 else first):
        out[at] = _UNDERSCORE if out[at] == _SPACE else out[at]
    out[size], out[size + 1] = _SPACE, _QUOTE
    plain = _find(text, value, value_end, _PERCENT, _QUOTE, _QUOTE) if gff3 else value_end
    size, value = _append(text, value, plain, out, size + 2), plain
    while value < value_end:
        escape = _escape_at(text, value, value_end)
        out[size] = escape if escape >= 0 else byte_at(text, value)
        if out[size] == _QUOTE:
            out[size], out[size + 1], out[size + 2] = _PERCENT, _TWO, _TWO
            size += 2
        size, value = size + 1, value + (3 if escape >= 0 else 1)
    out[size], out[size + 1], out[size + 2] = _QUOTE, _SEMICOLON, _SPACE
    return size + 3


@inline
def _copy_pairs(
    text: Bytes,
    at: int,
    end: int,
    old_end: int,
    old: NDArray[np.void],
    new: NDArray[np.void],
    count: int,
    usable: int,
    size: int,
) -> tuple[int, int]:
    """Take over the pairs that repeat from here on. Returns where to go on, and how many are now known."""
    earlier = old[count]["start"]
    rest, earlier_rest, shift, moved = end - at, old_end - earlier, at - earlier, size - old[count]["written"]
    same = _same_length(text, at, earlier, min(rest, earlier_rest))
    repeated = end + 1 if same == rest == earlier_rest else at + same - _LOOKAHEAD
    while (count < usable) & (at < end) & (old[np.uint64(count)]["next"] + shift <= repeated):
        given, pair = old[np.uint64(count)], new[np.uint64(count)]
        pair["start"], pair["tag"], pair["written"] = at, given["tag"], given["written"] + moved
        pair["value"], pair["value_end"] = given["value"] + shift, given["value_end"] + shift
        pair["next"] = at = given["next"] + shift
        count += 1
    return at, count


@inline
def _note(pair: np.void, row: int, gff3: bool, starts: Ints, ends: Ints, seen: Bools) -> None:
    if pair["tag"] >= 0:
        tag, line = np.uint64(pair["tag"]), np.uint64(row)
        if not seen[tag]:
            seen[tag], starts[tag], ends[tag] = True, 0, 0
        # Tools that add to a GTF line put their own ids after the real ones.
        if gff3 or not starts[tag, line]:
            starts[tag, line], ends[tag, line] = pair["value"], pair["value_end"]


@kernel
def _read_pairs(
    text: Bytes,
    starts: Ints,
    ends: Ints,
    rewritten: Bools,
    tags: Bytes,
    tag_starts: Ints,
    by_length: Ints,
    dropped: Bools,
    pairs: NDArray[np.void],
    value_starts: Ints,
    value_ends: Ints,
    seen: Bools,
    gff3: Bools,
    out: Bytes,
    offsets: Ints,
) -> None:
    """Most of a line repeats the one before. The pairs in such a stretch are copied, not parsed again."""
    size, known, last, last_row = 0, 0, 0, 0
    for row in range(len(starts)):
        at, end, writes, old, new = starts[row], ends[row], rewritten[row], pairs[last], pairs[1 - last]
        gff3[row] = is_gff3 = _is_gff3(text, at, end)
        usable = known if is_gff3 == gff3[last_row] and rewritten[last_row] >= writes else 0
        count = 0
        while at < end:
            if count < usable:
                first = count
                at, count = _copy_pairs(text, at, end, ends[last_row], old, new, first, usable, size)
                for slot in range(first, count):
                    _note(new[np.uint64(slot)], row, is_gff3, value_starts, value_ends, seen)
                if writes:
                    size = _append(out, old[first]["written"], old[count]["written"], out, size)
                if at >= end:
                    break
            pair, count = new[np.uint64(min(count, _MOST_PAIRS))], count + 1
            pair["start"], pair["written"] = at, size
            tag, tag_end, value, value_end, at = _pair(text, at, end, is_gff3)
            pair["tag"] = number = _which(text, tag, tag_end - tag, tags, tag_starts, by_length)
            pair["value"], pair["value_end"] = value, value_end
            pair["next"] = at if value >= 0 else 2 * len(text)
            if writes and tag < tag_end and not (number >= 0 and dropped[number]):
                size = _write_pair(text, tag, tag_end, value, value_end, is_gff3, out, size)
            _note(pair, row, is_gff3, value_starts, value_ends, seen)
        offsets[row + 1] = size
        if writes >= rewritten[last_row]:
            known, last, last_row = min(count, _MOST_PAIRS - 1), 1 - last, row
            if count <= _MOST_PAIRS:
                new[count]["written"] = size


@kernel
def _unescape(text: Bytes, starts: Ints, ends: Ints, where: Bools) -> None:
    for row in range(len(starts)):
        if where[row]:
            at = kept = _find(text, starts[row], ends[row], _PERCENT, _PERCENT, _PERCENT)
            while at < ends[row]:
                escape = _escape_at(text, at, ends[row])
                text[kept] = escape if escape >= 0 else byte_at(text, at)
                kept, at = kept + 1, at + (3 if escape >= 0 else 1)
            ends[row] = kept
