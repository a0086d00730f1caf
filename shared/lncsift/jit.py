"""How kernels are compiled: cached on disk, and free of the GIL so that threads use every core.

numba renews a cached kernel only when the kernel's own file changes. After editing an `inline` helper that
another file uses, delete the `__pycache__` folders.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: _Function) -> _Function:
    """Compile a helper that only kernels call."""
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy")(function))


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
