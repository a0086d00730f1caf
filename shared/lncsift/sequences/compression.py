"""Decompress to the last byte, or raise.

The standard library's readers of xz, bzip2 and zstd take whatever they cannot decode after one good stream
for the end of the file, and say nothing.
"""

import bz2
import io
import lzma
import re
from collections.abc import Callable
from functools import partial
from typing import IO, Protocol

from lncsift._util.shrinking import zstd

# A frame, or a skippable frame such as pzstd writes first.
_ZSTD_START = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_ANY_START = re.compile(rb"\x1f\x8b\x08|\xfd7zXZ\0|BZh\d1AY&SY|\x28\xb5\x2f\xfd")
_BLOCK = 1 << 16


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def needs_input(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Streams(io.RawIOBase):
    """Compressed streams one after another, with nothing between or after them but `padding`."""

    def __init__(self, stored: IO[bytes], start: Callable[[], _Decompressor], padding: bytes = b"") -> None:
        self._stored, self._start, self._padding = stored, start, padding
        self._decompressor: _Decompressor | None = start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while self._decompressor:
            data = b""
            if self._decompressor.eof:
                data = self._skip_padding(self._decompressor.unused_data)
                self._decompressor = self._start() if data else None
            elif self._decompressor.needs_input and not (data := self._stored.read(_BLOCK)):
                raise EOFError("it ends within a stream")
            if self._decompressor and (plain := self._decompressor.decompress(data, len(buffer))):
                buffer[: len(plain)] = plain
                return len(plain)
        return 0

    def _skip_padding(self, data: bytes) -> bytes:
        while not (rest := data.lstrip(self._padding)) and (data := self._stored.read(_BLOCK)):
            pass
        return rest


def decompressed(stored: io.BufferedReader) -> IO[bytes]:
    """The format is told from the first bytes. Data that is not compressed passes as it is."""
    head = stored.peek(6)
    if head.startswith(b"\x1f\x8b"):
        from xopen import xopen

        return xopen(stored, "rb", threads=0, format="gz")
    if head.startswith(b"\xfd7zXZ\0"):
        streams = _Streams(stored, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ), padding=b"\0")
    elif head.startswith(b"BZh"):
        streams = _Streams(stored, bz2.BZ2Decompressor)
    elif _ZSTD_START.match(head):
        window = zstd.DecompressionParameter.window_log_max  # As wide as `zstd --long` can make it.
        streams = _Streams(stored, partial(zstd.ZstdDecompressor, options={window: window.bounds()[1]}))
    else:
        return stored
    return io.BufferedReader(streams)


def holds_compressed(plain: bytes) -> bool:
    """Whether a compressed file starts within what should be text. Text has no NUL, which is quick to see."""
    return b"\0" in plain and bool(_ANY_START.search(plain))
