"""A chunk in storage: its subchunks, each of a size that the library takes at once, or their outputs."""

import hashlib
import sys
from collections.abc import Iterable, Iterator, Sequence

from lncsift._util import packing
from lncsift.jobs.errors import DamagedChunk
from lncsift.jobs.tables import CHUNK_FORMAT, JobRow
from lncsift.results.chunk_output import ChunkOutput
from lncsift.sequences.chunks import CHUNK_BYTES
from lncsift.storage.errors import ObjectGone
from lncsift.storage.interface import Storage

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A worker can stop only between subchunks.
_MIN_SUBCHUNKS = 4


def subchunk_bytes(job: JobRow) -> int:
    return min(CHUNK_BYTES, job.chunk_bytes // _MIN_SUBCHUNKS)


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


def shrunk(output: ChunkOutput) -> bytes:
    """Outputs wait in memory and then in storage, and a table of tiny records is far larger than they are."""
    return zstd.compress(output.to_bytes(), level=1)


def restored(member: bytes) -> ChunkOutput:
    return ChunkOutput.from_bytes(zstd.decompress(member))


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
