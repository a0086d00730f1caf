"""The command, with what Windows lacks taken away. `python without_posix.py ARGUMENTS...`"""

import fcntl
import os
import sys
import types

# These choose by the platform as they load, and the real Windows has what they would then ask for.
import httpx  # noqa: F401
import typer  # noqa: F401

import lncsift.service.settings  # noqa: F401


def locking(handle, mode, size):
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise PermissionError from None


class WindowsSys:
    platform = "win32"

    def __getattr__(self, name):
        return getattr(sys, name)


for name in ("pread", "pwrite", "getuid", "geteuid", "fork", "killpg", "sched_getaffinity", "O_NOFOLLOW"):
    vars(os).pop(name, None)
sys.modules.update(dict.fromkeys(("fcntl", "pwd", "grp", "resource", "termios", "numba", "numpy")))
sys.modules["msvcrt"] = types.SimpleNamespace(locking=locking, LK_NBLCK=2)
real, sys.platform = sys.platform, "win32"
from lncsift._util import scratch  # noqa: E402
from lncsift.results import samples  # noqa: E402
from lncsift_cli.main import main  # noqa: E402

sys.platform = real
scratch.sys = samples.sys = WindowsSys()
del sys.modules["msvcrt"]
main()
