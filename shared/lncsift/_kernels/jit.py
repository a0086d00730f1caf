"""How kernels are compiled: cached on disk, and free of the GIL so that threads use every core."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from lncsift._kernels.cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])

signed = cast(Callable[[Any], int], np.int64)
"""Widens an integer in a kernel. numba would turn a mix of signed and unsigned ones into a float."""


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = KernelCache(function)
    return cast(_Function, compiled)


def inline(function: _Function) -> _Function:
    """Compile a helper that only kernels call."""
    return cast(
        _Function, numba.njit(forceinline=True, no_cpython_wrapper=True, error_model="numpy")(function)
    )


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
