"""Let the C library reuse one chunk's memory for the next."""

import ctypes
import mmap
import platform
from contextlib import suppress
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_freed_memory(*, pooled: bool = False) -> None:
    """glibc hands each large array back to the kernel, and faulting it in again takes a fifth of a run.

    This changes the whole process, so the command and the workers call it, and the library does not.
    If `pooled`, all threads draw on the same memory, so what one task's threads freed serves the next task.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        if pooled:
            libc.mallopt(_M_ARENA_MAX, 1)


def lazy_zeros(size: int) -> mmap.mmap:
    """They take memory only once they are written. NumPy's zeros may be cleared at once."""
    zeros = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # Only some Linux systems have large pages, which fill sooner.
        zeros.madvise(mmap.MADV_HUGEPAGE)
    return zeros


def return_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@cache
def expect_large_arrays() -> None:
    """The library's way to the same end, which overrules no setting of its host's.

    Unless told otherwise, glibc reuses blocks up to the size of the largest that it has seen freed,
    to 32 MiB. This one's pages are never touched.
    """
    bytes(31 << 20)
