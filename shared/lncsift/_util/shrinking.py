"""Quick compression for what waits in memory or in storage."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["restore", "shrink", "zstd"]


def shrink(data: bytes) -> bytes:
    return zstd.compress(data, level=1)


def restore(data: bytes) -> bytes:
    return zstd.decompress(data)
