"""Temporary folders that outlive no process for long, even one that was killed."""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_PREFIX = "lncsift-worker-"


def claim_folder() -> Path:
    """A new folder, locked until this process ends. Those of processes that have ended are removed."""
    remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=".lncsift-"))
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    # Only now does it get a name that other processes look for.
    return folder.rename(folder.with_name(folder.name.replace(".lncsift-", _PREFIX)))


def remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
            finally:
                os.close(handle)
