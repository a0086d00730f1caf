"""Locks on open files, which end when the file is closed or its process dies."""

import errno
import sys
import time
from typing import IO

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)

if sys.platform == "win32":
    import msvcrt

    def try_lock(stream: IO[bytes]) -> bool:
        try:
            msvcrt.locking(stream.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

else:
    import fcntl

    def try_lock(stream: IO[bytes]) -> bool:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:  # Many a cluster's file system has no locks, and must still take results.
            if error.errno not in _NO_LOCKS:
                raise
        return True


def wait_for_lock(stream: IO[bytes]) -> None:
    while not try_lock(stream):
        time.sleep(0.05)
