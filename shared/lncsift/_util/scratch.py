"""Hidden folders in which files are made before they take their places. One process holds each at a time."""

import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from lncsift._util.locks import try_lock, wait_for_lock

PREFIX = ".lncsift-"
LOCK = "lock"
# Locks may not reach across the nodes of a cluster, so a folder of another name must also be this old.
ABANDONED_SECONDS = 86_400


@contextmanager
def holding(parent: Path, name: str) -> Iterator[Path]:
    """Yield the hidden folder `name`, with whatever a killed holder left in it. It goes if left empty."""
    folder = parent / f"{PREFIX}{name}"
    created = [each for each in (parent, *parent.parents) if not each.exists()]
    with _lock(folder) as lock:
        try:
            _remove_abandoned(parent)
            yield folder
        finally:
            if sys.platform == "win32":  # It removes no open file, so one that another run waits for stays.
                lock.close()
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                for each in (folder, *created):
                    each.rmdir()


def _lock(folder: Path) -> IO[bytes]:
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            stream = (folder / LOCK).open("ab")
        except FileNotFoundError:  # Its last holder has just removed it.
            continue
        if not try_lock(stream):
            logging.getLogger(__name__).info(f"Waiting for another run that writes to {folder.parent}")
            wait_for_lock(stream)
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(stream.fileno()), (folder / LOCK).stat()):
                return stream
        stream.close()


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{PREFIX}*/"):
        with suppress(OSError):
            changed = max(path.lstat().st_mtime for path in (folder, *folder.rglob("*")))
            if not folder.is_symlink() and time.time() - changed > ABANDONED_SECONDS:
                with (folder / LOCK).open("ab") as stream:
                    if try_lock(stream):
                        shutil.rmtree(folder)
