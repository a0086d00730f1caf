"""Numbers for the distinct values of a column of text."""

import secrets
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Bytes, Ints, with_room
from lncsift.columns.texts import WORD, Texts, copy_bytes, last_word, same_bytes

_LOW_HALF = (1 << 32) - 1
_MIXER = 0x2545F4914F6CDD1D
_HASHED_AT_ONCE = 128
_FIRST_ROOM = 64
# In place of a hash, for a text that is empty or the same as the one before.
_EMPTY, _REPEATED = 0, 2
# No file can be made to collide in every run. The numbers that names get do not depend on it.
_SEED = secrets.randbits(62)


class _Table(NamedTuple):
    slots: Ints
    """Open addressing. A slot holds the high half of a name's hash above its number."""
    pool: Bytes
    offsets: Ints
    scopes: Ints
    size: Ints
    """One number: how many names it holds."""


class Names:
    """Numbers each distinct text in order of arrival. The empty text is 0.

    The same text in two scopes, such as an id on two contigs, gets two numbers.
    """

    def __init__(self) -> None:
        slots, offsets, scopes = np.zeros((3, _FIRST_ROOM), np.int64)
        pool = np.zeros(WORD * _FIRST_ROOM, np.uint8)
        self._table = _Table(slots, pool, offsets, scopes, np.ones(1, np.int64))

    @classmethod
    def of(cls, texts: Texts | Iterable[bytes]) -> Self:
        names = cls()
        names.add(texts if isinstance(texts, Texts) else Texts.of(texts))
        return names

    def __len__(self) -> int:
        return int(self._table.size[0])

    def texts(self, numbers: NDArray[Any] | None = None) -> Texts:
        offsets = self._table.offsets[: len(self) + 1]
        every = Texts(self._table.pool[: offsets[-1]], offsets[:-1], offsets[1:])
        return every if numbers is None else every.take(numbers)

    def add(self, texts: Texts, scopes: NDArray[Any] | int = 0) -> NDArray[np.int32]:
        return self._look_up(texts, scopes, adding=True)

    def find(self, texts: Texts, scopes: NDArray[Any] | int = 0) -> NDArray[np.int32]:
        """0 for a text that was never added."""
        return self._look_up(texts, scopes, adding=False)

    def _look_up(self, texts: Texts, scopes: NDArray[Any] | int, *, adding: bool) -> NDArray[np.int32]:
        if not texts.filled.any():
            return np.zeros(len(texts), np.int32)
        numbers, hashes = np.empty(len(texts), np.int32), np.empty(_HASHED_AT_ONCE, np.int64)
        given, done = (texts.pool, texts.starts, texts.ends, np.array(scopes, np.int64, ndmin=1)), 0
        while (done := _number(*given, done, self._table, _SEED, adding, hashes, numbers)) < len(texts):
            self._make_room(len(texts[done]))
        return numbers

    def _make_room(self, length: int) -> None:
        slots, pool, offsets, scopes, size = self._table
        if 2 * len(self) >= len(slots):
            slots = np.zeros(4 * len(slots), np.int64)
            _move_slots(self._table.slots, slots)
            offsets, scopes = (with_room(each, len(slots) // 2 + 1) for each in (offsets, scopes))
        self._table = _Table(slots, with_room(pool, offsets[len(self)] + length), offsets, scopes, size)


def alphabetical_ranks(texts: Texts) -> Ints:
    """Numbers that sort as the texts' bytes do. Equal texts get the same one."""
    names = Names()
    numbers, distinct = names.add(texts), names.texts().tolist()
    return np.argsort(sorted(range(len(distinct)), key=distinct.__getitem__)).take(numbers)


def without_repeats(texts: Texts, taken: Texts | None = None) -> Texts:
    """A text that came before, or is `taken`, gains the first of `_2`, `_3` and so on that is free."""
    names = Names()
    if taken is not None:
        names.add(taken)
    first_new, numbers = len(names), names.add(texts)
    repeated = np.ones(len(texts), np.bool_)
    repeated[np.unique(numbers, return_index=True)[1]] = False
    repeated = (repeated | (numbers < first_new)) & texts.filled
    if not repeated.any():
        return texts
    used, counts, listed = set(names.texts().tolist()), dict[bytes, int](), texts.tolist()
    for row in np.flatnonzero(repeated).tolist():
        stem = listed[row]
        while listed[row] in used:
            counts[stem] = counts.get(stem, 1) + 1
            listed[row] = b"%b_%d" % (stem, counts[stem])
        used.add(listed[row])
    return Texts.of(listed)


@inline
def _hash(text: Bytes, start: int, length: int, scope: int, seed: int) -> int:
    hashed = vectors.folded_product(seed ^ scope, _MIXER) + length
    for at in range(start, start + length - WORD, WORD):
        hashed = vectors.folded_product(hashed ^ vectors.load_word(text, at), _MIXER)
    hashed = vectors.folded_product(hashed ^ last_word(text, start, length), _MIXER)
    return int(vectors.folded_product(hashed, _MIXER) | 1)


@inline
def _home(hashed: int, slots: Ints) -> int:
    return hashed >> 32 & len(slots) - 1


@inline
def _slot_of(text: Bytes, start: int, length: int, scope: int, hashed: int, table: _Table) -> int:
    """The one that holds this name, or else the empty one that would."""
    slots, offsets, slot = table.slots, table.offsets, _home(hashed, table.slots)
    while slots[slot]:
        number = slots[slot] & _LOW_HALF
        alike = slots[slot] >> 32 == hashed >> 32 and offsets[number + 1] - offsets[number] == length
        if (
            alike
            and table.scopes[number] == scope
            and same_bytes(table.pool, offsets[number], text, start, length)
        ):
            break
        slot = slot + 1 & len(slots) - 1
    return slot


@kernel
def _number(
    text: Bytes,
    starts: Ints,
    ends: Ints,
    scopes: Ints,
    done: int,
    table: _Table,
    seed: int,
    adding: bool,
    hashes: Ints,
    numbers: NDArray[np.int32],
) -> int:
    """Returns the first row for which the table has no room, or else how many there are."""
    slots, offsets, step = table.slots, table.offsets, int(len(scopes) > 1)
    earlier, earlier_length, earlier_scope = 0, 0, 0
    for first in range(done, len(starts), len(hashes)):
        rows = range(first, min(first + len(hashes), len(starts)))
        # Several are hashed before any is looked up, so that their slots reach the cache together.
        for row in rows:
            start, length, scope = starts[row], ends[row] - starts[row], scopes[row * step]
            alike = (length == earlier_length) & (scope == earlier_scope)
            if not length:
                hashes[row - first] = _EMPTY
            elif alike and same_bytes(text, start, text, earlier, length):
                hashes[row - first] = _REPEATED
            else:
                hashes[row - first] = _hash(text, start, length, scope, seed)
                vectors.prefetch(slots, _home(hashes[row - first], slots))
            earlier, earlier_length, earlier_scope = start, length, scope
        for row in rows:
            hashed = hashes[row - first]
            if (hashed == _EMPTY) | (hashed == _REPEATED):
                numbers[row] = 0 if hashed == _EMPTY else numbers[row - 1]
                continue
            start, length, scope = starts[row], ends[row] - starts[row], scopes[row * step]
            slot, count = _slot_of(text, start, length, scope, hashed, table), table.size[0]
            if adding and not slots[slot]:
                if 2 * count >= len(slots) or offsets[count] + length > len(table.pool):
                    return row
                copy_bytes(text, start, table.pool, offsets[count], length)
                slots[slot], offsets[count + 1] = hashed & ~_LOW_HALF | count, offsets[count] + length
                table.scopes[count], table.size[0] = scope, count + 1
            numbers[row] = slots[slot] & _LOW_HALF
    return len(starts)


@kernel
def _move_slots(old: Ints, new: Ints) -> None:
    for held in old:
        if held:
            slot = _home(held, new)
            while new[slot]:
                slot = slot + 1 & len(new) - 1
            new[slot] = held
