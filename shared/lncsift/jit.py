"""How kernels are compiled: cached on disk, and free of the GIL so that threads use every core."""

import hashlib
import logging
import os
import stat
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numba.core.runtime import rtsys

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The files whose helpers and constants are compiled into other files' kernels.
_SHARED_SOURCES = (
    *("jit.py", "vectors.py", "sequences/batch.py"),
    *(f"features/{name}.py" for name in ("codons", "frames", "stretches", "track")),
)

signed = cast(Callable[[Any], int], np.int64)
"""Widens an integer in a kernel. numba would turn a mix of signed and unsigned ones into a float."""


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled._cache = _KernelCache(function)
    except RuntimeError:  # Neither the install nor the home folder is writable, as in many containers.
        numba.config.CACHE_DIR = _private_temporary_folder()
        compiled._cache = _KernelCache(function)
    return cast(_Function, compiled)


def inline(function: _Function) -> _Function:
    """Compile a helper that only kernels call."""
    return cast(
        _Function, numba.njit(forceinline=True, no_cpython_wrapper=True, error_model="numpy")(function)
    )


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """What `cache=True` installs, with two changes. They are why numba's version has an upper bound."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the kernel's own file, and would keep a stale helper after an upgrade in place.
        self._cache_file._source_stamp = (self._cache_file._source_stamp, _shared_digest())

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler and SciPy, which is half of a short run's time.
        rtsys.initialize(target_context)
        return self._load_overload(signature, target_context)


@cache
def _shared_digest() -> str:
    return hashlib.sha256(
        b"".join((Path(__file__).parent / name).read_bytes() for name in _SHARED_SOURCES)
    ).hexdigest()


def _private_temporary_folder() -> str:
    folder = Path(tempfile.gettempdir()) / f"lncsift-kernels-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    # The cache holds code, so a folder that someone else could have filled will not do.
    if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
        return str(folder)
    return tempfile.mkdtemp(prefix="lncsift-kernels-")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run. Loading from the cache raises no such event."""

    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            logging.getLogger("lncsift").info("Compiling for this machine. Later runs start at once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
