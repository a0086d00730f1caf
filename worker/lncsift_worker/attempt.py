"""One attempt at a task: keeps its lease alive, and tells the stage when to give up."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Concatenate, ParamSpec, Self, TypeVar

from lncsift.errors import Outage
from lncsift.jobs import manager
from lncsift.jobs.errors import LeaseLost
from lncsift.jobs.leases import Lease
from lncsift.service.connections import Service

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Also how soon a cancelled task is noticed.
_MAX_HEARTBEAT_SECONDS = 1
_PAUSE_EVERY_SECONDS = 0.5
_OUTAGE_RETRY_SECONDS = 0.5

_log = logging.getLogger(__name__)


class Stopping(Exception):
    """The worker is shutting down."""


class Attempt:
    def __init__(
        self,
        service: Service,
        lease: Lease,
        stopping: Callable[[], bool],
        on_pause: Callable[[], object] | None,
    ) -> None:
        self.service, self.lease, self.job = service, lease, lease.job
        self._stopping, self._on_pause = stopping, on_pause
        self._lost = False
        self._ended = threading.Event()
        self._checked_at = self._paused_at = time.monotonic()

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def check(self) -> None:
        """Stages call this as they make headway, from any thread."""
        self._checked_at = time.monotonic()
        if self._lost:
            raise LeaseLost
        if self._stopping():
            raise Stopping

    def pause(self) -> None:
        """Like `check`, and now and then lets small jobs use this process, lest they wait for a huge one."""
        self.check()
        if self._on_pause and self._checked_at - self._paused_at > _PAUSE_EVERY_SECONDS:
            self._on_pause()
            self._checked_at = self._paused_at = time.monotonic()

    def record(
        self,
        change: Callable[Concatenate[Service, Lease, _Arguments], _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Call on the database, waiting out its absence so that finished work is not thrown away."""
        while True:
            try:
                return change(self.service, self.lease, *arguments, **keywords)
            except Outage as error:
                _log.debug("waiting: %s", error, extra=self.lease.log_fields)
                self.check()
                time.sleep(_OUTAGE_RETRY_SECONDS)

    def _beat(self) -> None:
        settings = self.service.settings
        while not self._ended.wait(min(settings.lease_seconds / 4, _MAX_HEARTBEAT_SECONDS)):
            if time.monotonic() - self._checked_at > settings.stall_seconds:
                _log.error("no headway, so this process ends", extra=self.lease.log_fields)
                os._exit(1)  # A stuck thread cannot be interrupted. The pool starts a fresh process.
            with suppress(Outage):
                if self._stopping():  # The stage may be too deep in a slow call to notice.
                    manager.release(self.service, self.lease)
                    return
                self._lost = self._lost or not manager.renew(self.service, self.lease)
