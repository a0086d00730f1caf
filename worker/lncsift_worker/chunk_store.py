"""A leased chunk in storage: several of the library's chunks, or their parts, packed into one object."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from lncsift._util import packing
from lncsift.jobs.errors import DamagedChunk, ObjectGone
from lncsift.storage.interface import Storage

# Raise it when a chunk or a part changes form. A retry then rebuilds those that the earlier release stored.
FORMAT_VERSION = 2


def batches(pieces: Iterable[bytes], size: int) -> Iterator[list[bytes]]:
    batch, held = [], 0
    for piece in pieces:
        batch.append(piece)
        held += len(piece)
        if held >= 0.9 * size:  # Pieces fall a little short of their own size, and should not count as less.
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def pack(pieces: Sequence[bytes]) -> tuple[bytes, str]:
    """The object, and its SHA-256."""
    data = packing.pack(
        {"format_version": FORMAT_VERSION}, {str(at): piece for at, piece in enumerate(pieces)}
    )
    return data, hashlib.sha256(data).hexdigest()


def fetch(storage: Storage, key: str, sha256: str, position: int) -> list[bytes]:
    try:
        data = storage.get(key)
    except ObjectGone:
        raise DamagedChunk(position) from None
    if hashlib.sha256(data).hexdigest() != sha256:
        raise DamagedChunk(position)
    fields, pieces = packing.unpack(data)
    if fields["format_version"] != FORMAT_VERSION:
        raise DamagedChunk(position)
    return list(pieces.values())
