"""The Celery task, and the start of each pool process. Only those processes load the science."""

import json
import logging
import os
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from billiard.util import set_pdeathsig  # type: ignore[attr-defined]
from celery import shared_task, signals

from lncsift._util.allocator import keep_freed_memory
from lncsift.service.connections import Service
from lncsift.service.logs import configure_logging
from lncsift.service.settings import read_settings
from lncsift.service.wakeups import TASK
from lncsift_worker import scratch

if TYPE_CHECKING:
    from lncsift_worker.runner import Runner

CHOICES_VARIABLE = "_LNCSIFT_WORKER"
"""How the main process tells the processes that it spawns what kind of worker they belong to."""
# Far below the time after which Redis delivers an unacknowledged message again.
_SHIFT_SECONDS = 300
_PARENT_POLL_SECONDS = 0.2

_log = logging.getLogger(__name__)


def _choices() -> Any:
    return json.loads(os.environ[CHOICES_VARIABLE])


def stop_file() -> Path:
    """Appears in the main process's scratch folder when the worker is asked to stop."""
    return Path(_choices()["stop_file"])


@cache
def _runner() -> "Runner":
    from lncsift_worker.runner import Runner

    choices = _choices()
    folder = scratch.claim_folder()
    tempfile.tempdir = str(folder)
    stopping = stop_file().exists
    return Runner(
        Service(read_settings()), choices["queues"], choices["runtime"], choices["device"], folder, stopping
    )


@shared_task(name=TASK)
def wake() -> None:
    runner = _runner()
    if runner.drain(_SHIFT_SECONDS):
        runner.service.wakeups.send(next(iter(runner.queues)))


@signals.setup_logging.connect
def _set_up_logging(**_: object) -> None:
    configure_logging(_choices()["log_level"])


@signals.worker_process_init.connect
def _start_process(**_: object) -> None:
    _end_with_parent()
    keep_freed_memory()
    _runner().warm_up()
    _log.info("process ready")


def _end_with_parent() -> None:
    """Celery has Linux kill this process when the *thread* that started it ends.

    In embedded mode, a replacement's thread ends as shutdown begins, before any task is released.
    """
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()
    with suppress(OSError):  # Not Linux.
        set_pdeathsig(0)
