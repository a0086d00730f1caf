"""Columns of text, with no Python object per cell."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import IO, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel, signed
from lncsift._util.arrays import Bools, Bytes, Ints, offsets_of

WORD = 8
_SPACE, _ZERO = b" 0"
_BATCH_BYTES = 1 << 20
_MAX_DIGITS = 15
_LANES, _FEW_LANES = 32, 8


class TextArrays(NamedTuple):
    """`Texts`, as a kernel takes them."""

    pool: Bytes
    starts: Ints
    ends: Ints


@dataclass(frozen=True)
class Texts:
    """Text `i` is `pool[starts[i]:ends[i]]`."""

    pool: Bytes
    starts: Ints
    ends: Ints

    def __post_init__(self) -> None:
        # One type for each argument, so that each kernel compiles once.
        if self.pool.flags.writeable:
            object.__setattr__(self, "pool", self.pool.view())
            self.pool.flags.writeable = False
        object.__setattr__(self, "starts", np.ascontiguousarray(self.starts, np.int64))
        object.__setattr__(self, "ends", np.ascontiguousarray(self.ends, np.int64))

    @classmethod
    def of(cls, texts: Iterable[bytes]) -> Self:
        listed = list(texts)
        return cls.cut(b"".join(listed), np.fromiter(map(len, listed), np.int64, len(listed)))

    @classmethod
    def cut(cls, pool: bytes | Bytes, lengths: Ints) -> Self:
        """Texts that follow one another in `pool`."""
        offsets = offsets_of(lengths)
        return cls(np.frombuffer(pool, np.uint8), offsets[:-1], offsets[1:])

    @classmethod
    def repeated(cls, text: bytes, count: int) -> Self:
        return cls(np.frombuffer(text, np.uint8), np.zeros(count, np.int64), np.full(count, len(text)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        count = int.from_bytes(data[:8])
        return cls.cut(
            np.frombuffer(data, np.uint8)[8 + 4 * count :], np.frombuffer(data, np.int32, count, 8)
        )

    def to_bytes(self) -> bytes:
        """With the lengths, unlike `tobytes`."""
        return b"".join(
            [len(self).to_bytes(8), self.lengths.astype(np.int32).data, concatenate(self).pool.data]
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, row: int) -> bytes:
        return self.pool[self.starts[row] : self.ends[row]].tobytes()

    @property
    def arrays(self) -> TextArrays:
        return TextArrays(self.pool, self.starts, self.ends)

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    @property
    def filled(self) -> Bools:
        return self.ends > self.starts

    @property
    def initials(self) -> Bytes:
        """The first byte of each, or 0."""
        if not len(self.pool):
            return np.zeros(len(self), np.uint8)
        return self.pool.take(self.starts, mode="clip") * self.filled

    def tolist(self) -> list[bytes]:
        joined, offsets = self.tobytes(), offsets_of(self.lengths).tolist()
        return [joined[start:end] for start, end in pairwise(offsets)]

    def tobytes(self) -> bytes:
        return concatenate(self).pool.tobytes()

    def grouped(self, counts: Ints) -> list[memoryview]:
        """Texts that follow one another from the pool's start, in pieces of so many."""
        bounds = np.append(0, self.ends)[offsets_of(counts)].tolist()
        return [self.pool[start:end].data for start, end in pairwise(bounds)]

    def take(self, rows: NDArray[Any] | slice) -> "Texts":
        if isinstance(rows, slice):
            return Texts(self.pool, self.starts[rows], self.ends[rows])
        rows = np.flatnonzero(rows) if rows.dtype.kind == "b" else rows.astype(np.intp, copy=False)
        return Texts(self.pool, self.starts.take(rows), self.ends.take(rows))

    def take_any(self, rows: Ints) -> "Texts":
        """Empty where a row is -1."""
        return self.take(rows).only(rows >= 0) if len(self) else Texts.repeated(b"", len(rows))

    def only(self, where: Bools) -> "Texts":
        """Empty where `where` is false."""
        if where.all():
            return self
        return Texts(
            self.pool, self.starts, np.where(where, self.ends, self.starts) if where.any() else self.starts
        )

    def otherwise(self, other: "Texts") -> "Texts":
        """With the text of `other`, which shares the pool, in place of each empty one."""
        own = self.filled
        if own.all() or not own.any():
            return self if own.all() else other
        return Texts(
            self.pool, np.where(own, self.starts, other.starts), np.where(own, self.ends, other.ends)
        )

    def trimmed(self) -> "Texts":
        starts, ends = self.starts.copy(), self.ends.copy()
        _trim(self.pool, starts, ends)
        return Texts(self.pool, starts, ends)

    def before(self, separator: bytes) -> "Texts":
        """Each up to its first `separator`, or whole."""
        ends = self.ends.copy()
        _cut_at(self.pool, self.starts, ends, ord(separator))
        return Texts(self.pool, self.starts, ends)

    def holds(self, byte: bytes) -> Bools:
        return self.before(byte).ends < self.ends

    def split(self, separator: bytes) -> tuple["Texts", Ints]:
        """The fields of all, and the row that each came from. An empty text has one field."""
        starts, ends, owners = np.empty((3, len(self) + int(self.lengths.sum())), np.int64)
        count = _split(self.pool, self.starts, self.ends, ord(separator), starts, ends, owners)
        return Texts(self.pool, starts[:count], ends[:count]), owners[:count]

    def numbers(self) -> Ints:
        """-1 for anything but plain digits."""
        values = np.empty(len(self), np.int64)
        _read_numbers(self.pool, self.starts, self.ends, values)
        return values


def concatenate(*columns: Texts | bytes) -> Texts:
    """Each row's texts joined, in a new pool that holds nothing else. Plain bytes go into every row."""
    offsets = offsets_of(_joined_lengths(columns))
    pool = np.empty(offsets[-1], np.uint8)
    _write_joined(columns, pool, offsets[:-1].copy())
    return Texts(pool, offsets[:-1], offsets[1:])


def either(where: Bools, first: Texts, second: Texts) -> Texts:
    return concatenate(first.only(where), second.only(~where))


def overwrite(pool: Bytes, starts: Ints, texts: Texts) -> None:
    """Write each text into `pool`, from its own start."""
    _write_joined([texts], pool, starts.copy())


def _joined_lengths(columns: Sequence[Texts | bytes]) -> Ints:
    first, *others = (each for each in columns if isinstance(each, Texts))
    lengths = first.lengths + sum(len(each) for each in columns if isinstance(each, bytes))
    for each in others:
        lengths += each.lengths
    return lengths


def _write_joined(columns: Sequence[Texts | bytes], pool: Bytes, cursors: Ints) -> None:
    for each in columns:
        texts = each if isinstance(each, Texts) else _one_text(each)
        _append(texts.pool, texts.starts, texts.ends, pool, cursors)


@lru_cache(256)
def _one_text(text: bytes) -> Texts:
    return Texts.of([text])


def line_batches(stream: IO[bytes]) -> Iterator[Texts]:
    """All the lines of a file that we wrote, with their ends."""
    stream.seek(0)
    while lines := stream.read(_BATCH_BYTES) + stream.readline():
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + 1
        yield Texts.cut(lines, np.diff(ends, prepend=0))


def stack(*columns: Texts) -> Texts:
    """The rows of all, one column after another. Their pools are copied whole."""
    shifts = offsets_of(np.array([len(each.pool) for each in columns]))
    starts = np.concatenate([each.starts + shift for each, shift in zip(columns, shifts, strict=False)])
    lengths = np.concatenate([each.lengths for each in columns])
    return Texts(np.concatenate([each.pool for each in columns]), starts, starts + lengths)


@inline
def byte_at(text: Bytes, at: int) -> Any:
    """An unsigned index spares the check for a negative one."""
    return text[np.uint64(at)]


@inline
def last_word(text: Bytes, at: int, length: int) -> int:
    """The last eight bytes of a text as one integer, or all of them if it has fewer."""
    if length >= WORD:
        return int(vectors.load_word(text, at + length - WORD))
    if at + WORD <= len(text):
        return int(vectors.load_word(text, at) & (1 << 8 * length) - 1)
    word = 0
    for i in range(length):
        word |= signed(byte_at(text, at + i)) << 8 * i
    return word


@inline
def same_bytes(text: Bytes, at: int, other: Bytes, other_at: int, length: int) -> bool:
    if last_word(text, at, length) != last_word(other, other_at, length):
        return False
    for i in range(0, length - WORD, WORD):
        if vectors.load_word(text, at + i) != vectors.load_word(other, other_at + i):
            return False
    return True


@inline
def find_bytes(text: Bytes, at: int, end: int, word: Bytes) -> int:
    """Where `word` first lies before `end`, or -1. It is compared only where two of its bytes fit."""
    middle, stop = len(word) // 2, end - len(word) + 1
    while at < stop:
        fitting = (1 << min(stop - at, _LANES)) - 1
        if at + middle + _LANES <= len(text):
            fitting &= vectors.equal_bits(vectors.load(text, at, _LANES), word[0])
            fitting &= vectors.equal_bits(vectors.load(text, at + middle, _LANES), word[middle])
        while fitting:
            place, fitting = at + vectors.lowest_bit(fitting), fitting & fitting - 1
            if same_bytes(text, place, word, 0, len(word)):
                return int(place)
        at += _LANES
    return -1


@inline
def without_spaces(text: Bytes, start: int, end: int) -> tuple[int, int]:
    while start < end and byte_at(text, start) <= _SPACE:
        start += 1
    while start < end and byte_at(text, end - 1) <= _SPACE:
        end -= 1
    return start, end


@inline
def number_at(text: Bytes, start: int, end: int) -> int:
    """-1 for anything but plain digits."""
    value, sound = 0, 0 < end - start <= _MAX_DIGITS
    for at in range(start, end if sound else 0):
        digit = byte_at(text, at) - _ZERO
        value, sound = 10 * value + digit, sound & (digit >= 0) & (digit <= 9)
    return value if sound else -1


def contains(text: bytes, word: bytes) -> bool:
    """As `word in text`, but several times quicker on a long text, and without the GIL."""
    return _first_place(np.frombuffer(text, np.uint8), np.frombuffer(word, np.uint8)) >= 0


@kernel
def _first_place(text: Bytes, word: Bytes) -> int:
    return find_bytes(text, 0, len(text), word)


@kernel
def count_byte(text: Bytes, byte: int) -> int:
    count, whole = 0, len(text) - len(text) % 64
    for at in range(0, whole, 64):
        count += vectors.count_bits(vectors.equal_bits(vectors.load(text, at, 64), byte))
    for at in range(whole, len(text)):
        count += text[at] == byte
    return count


@kernel
def _trim(pool: Bytes, starts: Ints, ends: Ints) -> None:
    for row in range(len(starts)):
        starts[row], ends[row] = without_spaces(pool, starts[row], ends[row])


@kernel
def _cut_at(pool: Bytes, starts: Ints, ends: Ints, separator: int) -> None:
    for row in range(len(starts)):
        at = starts[row]
        while at < ends[row] and byte_at(pool, at) != separator:
            at += 1
        ends[row] = at


@kernel
def _split(
    pool: Bytes, starts: Ints, ends: Ints, separator: int, firsts: Ints, lasts: Ints, owners: Ints
) -> int:
    count = 0
    for row in range(len(starts)):
        first, end = starts[row], ends[row]
        for at in range(first, end + 1):
            if at == end or byte_at(pool, at) == separator:
                firsts[count], lasts[count], owners[count] = first, at, row
                first, count = at + 1, count + 1
    return count


@kernel
def _read_numbers(pool: Bytes, starts: Ints, ends: Ints, values: Ints) -> None:
    for row in range(len(starts)):
        values[row] = number_at(pool, starts[row], ends[row])


@inline
def copy_bytes(text: Bytes, at: int, out: Bytes, to: int, length: int) -> None:
    """With vectors that overlap, so that nothing beyond the text is touched."""
    if length >= _LANES:
        for i in range(0, length - _LANES, _LANES):
            vectors.store(out, to + i, vectors.load(text, at + i, _LANES))
        vectors.store(out, to + length - _LANES, vectors.load(text, at + length - _LANES, _LANES))
    elif length >= _FEW_LANES:
        for i in range(_LANES // _FEW_LANES):
            shift = min(i * _FEW_LANES, length - _FEW_LANES)
            vectors.store(out, to + shift, vectors.load(text, at + shift, _FEW_LANES))
    elif length:
        for i in range(_FEW_LANES - 1):
            shift = min(i, length - 1)
            out[np.uint64(to + shift)] = byte_at(text, at + shift)


@kernel
def _append(pool: Bytes, starts: Ints, ends: Ints, out: Bytes, cursors: Ints) -> None:
    """A single text goes into every row."""
    for row in range(len(cursors)):
        own = min(row, len(starts) - 1)
        start, length = starts[own], ends[own] - starts[own]
        copy_bytes(pool, start, out, cursors[row], length)
        cursors[row] += length
