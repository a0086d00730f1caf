"""Celery messages that tell workers to look in the database. They carry nothing else."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery import Celery

from lncsift.errors import Outage
from lncsift.service.queues import CPU

WAKE = "lncsift.wake"

_QUIET_SECONDS = 1
_log = logging.getLogger(__name__)


def make_celery(broker_url: str) -> Celery:
    app = Celery("lncsift", broker=broker_url, set_as_current=False)
    app.conf.update(task_ignore_result=True, task_publish_retry=False, task_default_queue=CPU)
    app.conf.broker_transport_options = {"socket_connect_timeout": 2, "socket_timeout": 5}
    if broker_url.startswith("rediss"):
        # Given no TLS options, kombu checks no certificate. Options in the address take the place of these.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": "required"}
    return app


class Wakeups:
    def __init__(self, broker_url: str) -> None:
        self._app = make_celery(broker_url)
        self._lock = threading.Lock()
        self._connection: Any = None
        self._away_until = 0.0

    def send(self, queue: str, count: int = 1) -> None:
        """Call this after the commit. If the broker is away, the reconciler makes up for it later."""
        try:
            with self._connected() as connection:
                for _ in range(count):
                    self._app.send_task(WAKE, queue=queue, connection=connection, ignore_result=True)
        except Outage as error:
            _log.debug("wake-up not sent: %s", error)

    def waiting(self, queue: str) -> int:
        with self._connected() as connection:
            return int(connection.default_channel.queue_declare(queue).message_count)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        with self._lock:
            # Without this pause, every request would wait in turn for a broker that does not answer.
            if time.monotonic() < self._away_until:
                raise Outage("broker", "no connection")
            try:
                if self._connection is None:
                    self._connection = self._app.connection_for_write()
                    self._connection.ensure_connection(max_retries=0)
                yield self._connection
            except Exception as error:  # Redis and kombu each have error types of their own.
                with suppress(Exception):
                    self._connection.collect()
                self._connection, self._away_until = None, time.monotonic() + _QUIET_SECONDS
                raise Outage("broker", error) from error
