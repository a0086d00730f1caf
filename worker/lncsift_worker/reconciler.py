"""Make the world agree with the database: expire leases, top up wake-ups, and sweep. Any number may run."""

import logging
import threading
import time
from collections.abc import Callable

from lncsift.jobs import cleanup, leases
from lncsift.jobs.errors import Outage
from lncsift.jobs.tables import QUEUES
from lncsift.service.connections import Service

TICK_SECONDS = 1
# One wake-up keeps a process busy until the work runs out, so this many a tick soon reach a large fleet.
_MAX_WAKEUPS = 200
_PURGE_SECONDS = 600

_log = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._in_touch_since: float | None = None
        self._purged_at = time.monotonic()

    def start(self, stop: threading.Event) -> None:
        """Each duty has its own thread, so that one server's absence does not hold up the others."""
        for duty in (self.expire_leases, self.top_up, self.sweep):
            threading.Thread(target=_repeat, args=(duty, stop), name=duty.__name__, daemon=True).start()

    def expire_leases(self) -> None:
        """After a database outage, workers get a whole lease's time to renew before any counts as dead."""
        since, self._in_touch_since = self._in_touch_since, None
        overdue = leases.overdue_leases(self.service)
        since = since or time.monotonic()
        if time.monotonic() - since >= self.service.settings.lease_seconds:
            for lease in overdue:
                leases.expire(self.service, lease)
        self._in_touch_since = since

    def top_up(self) -> None:
        wakeups = self.service.wakeups
        # The embedded broker keeps every message that it has delivered.
        if self.service.settings.embedded and time.monotonic() - self._purged_at > _PURGE_SECONDS:
            self._purged_at = time.monotonic()
            for queue in QUEUES:
                wakeups.purge(queue)
        for queue in QUEUES:
            if wanted := leases.count_claimable(self.service, queue, _MAX_WAKEUPS):
                wakeups.send(queue, wanted - wakeups.waiting(queue))

    def sweep(self) -> None:
        cleanup.sweep(self.service)


def _repeat(duty: Callable[[], None], stop: threading.Event) -> None:
    away = False
    while not stop.wait(TICK_SECONDS):
        try:
            duty()
            away = False
        except Outage as error:
            if not away:
                _log.warning("%s waits: %s", duty.__name__, error)
            away = True
        except Exception:
            _log.exception("%s failed", duty.__name__)
