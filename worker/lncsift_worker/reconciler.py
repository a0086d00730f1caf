"""Make the world agree with the database: expire leases, top up wake-ups, and sweep. Any number may run."""

import logging
import threading
import time
from collections.abc import Callable

from lncsift.errors import Outage
from lncsift.jobs import cleanup, leases, manager, scheduling
from lncsift.service.connections import Service
from lncsift.service.queues import QUEUES

TICK_SECONDS = 1
# One wake-up keeps a process busy until the work runs out, so this many a tick soon reach a large fleet.
_MAX_WAKEUPS = 200
# Tasks that stay put may be ones that every worker has declined, and should keep none of them busy.
_WAKEUPS_WHEN_STILL = 10

_log = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._in_touch_since: float | None = None
        self._waiting: dict[str, list[int]] = {}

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
                manager.expire(self.service, lease)
        self._in_touch_since = since

    def top_up(self) -> None:
        if not (wakeups := self.service.wakeups):
            return
        for queue in QUEUES:
            tasks = scheduling.waiting_tasks(self.service, queue, _MAX_WAKEUPS)
            wanted = min(len(tasks), _WAKEUPS_WHEN_STILL) if tasks == self._waiting.get(queue) else len(tasks)
            self._waiting[queue] = tasks
            if wanted:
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
