"""Celery's pool for embedded mode, with locks that a killed process cannot take with it.

With this broker, pool processes share one pipe, and an idle one waits on it holding a semaphore. If that one
is killed, no other ever gets a task. The kernel frees a file's lock when its holder dies.
"""

import fcntl
import os
from pathlib import Path
from typing import Any

from billiard.pool import Pool
from celery.concurrency import prefork

from lncsift_worker.pool import stop_file


class _FileLock:
    def __init__(self, path: Path) -> None:
        self.path, self._descriptor = path, os.open(path, os.O_CREAT | os.O_RDWR, 0o600)

    def __reduce__(self) -> tuple[Any, ...]:
        """Each process opens the file for itself, because a shared descriptor would share the lock."""
        return _FileLock, (self.path,)

    def acquire(self) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)


class _Pool(Pool):
    def _setup_queues(self: Any) -> None:
        Pool._setup_queues(self)  # type: ignore[attr-defined]
        self._inqueue._rlock = _FileLock(stop_file().with_name("tasks.lock"))
        self._outqueue._wlock = _FileLock(stop_file().with_name("results.lock"))


class TaskPool(prefork.TaskPool):
    BlockingPool = _Pool
