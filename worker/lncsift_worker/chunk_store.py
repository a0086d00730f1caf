"""A chunk in storage: its subchunks, each of a size that the library takes at once, or their outputs."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from lncsift._util import packing
from lncsift.jobs.errors import DamagedChunk
from lncsift.jobs.tables import CHUNK_FORMAT
from lncsift.storage.errors import ObjectGone
from lncsift.storage.interface import Storage


def grouped(subchunks: Iterable[bytes], size: int) -> Iterator[list[bytes]]:
    group, held = [], 0
    for subchunk in subchunks:
        group.append(subchunk)
        held += len(subchunk)
        if held >= 0.9 * size:  # Subchunks fall a little short of their size.
            yield group
            group, held = [], 0
    if group:
        yield group


def pack(members: Sequence[bytes]) -> tuple[bytes, str]:
    """The object, and its SHA-256."""
    data = packing.pack(
        {"format_version": CHUNK_FORMAT}, {str(at): member for at, member in enumerate(members)}
    )
    return data, hashlib.sha256(data).hexdigest()


def fetch(storage: Storage, key: str, sha256: str, position: int) -> list[bytes]:
    try:
        data = storage.get(key)
    except ObjectGone:
        raise DamagedChunk(position) from None
    if hashlib.sha256(data).hexdigest() != sha256:
        raise DamagedChunk(position)
    fields, members = packing.unpack(data)
    if fields["format_version"] != CHUNK_FORMAT:
        raise DamagedChunk(position)
    return list(members.values())
