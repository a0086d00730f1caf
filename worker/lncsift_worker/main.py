"""The worker's main process: a Celery consumer, its pool, and a reconciler if it serves the CPU queue."""

import json
import logging
import multiprocessing
import os
import shutil
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass

from celery import Celery
from celery.worker import state
from kombu import Queue
from kombu.transport import sqlalchemy as embedded_transport

from lncsift._util.parallel import default_threads
from lncsift.errors import LncsiftError, UsageError
from lncsift.jobs.tables import CLASSIFY, CPU
from lncsift.options import Device, RuntimeName
from lncsift.service.connections import Service
from lncsift.service.wakeups import make_celery
from lncsift_worker import pool, scratch
from lncsift_worker.reconciler import Reconciler

_EMBEDDED_POLL_SECONDS = 0.1
_STOP_SECONDS = 15
# For a process so stuck that not even its heartbeat thread can end it.
_HARD_LIMIT_SECONDS = 12 * 3600

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkerChoices:
    queues: tuple[str, ...]
    runtime: RuntimeName | None
    device: Device
    concurrency: int
    log_level: str


def choose_worker(
    queues: tuple[str, ...],
    runtime: RuntimeName | None,
    device: Device,
    concurrency: int | None,
    log_level: str,
) -> WorkerChoices:
    """Fails now, not in a loop of pool processes, if the runtime or the device is not there."""
    if device == "gpu" and (concurrency or 1) > 1:
        raise UsageError("a GPU takes one process. Start a worker for each, with CUDA_VISIBLE_DEVICES set")
    if CLASSIFY in queues and (runtime == "tensorflow" or device == "gpu"):
        # In a process of its own, which then frees the GPU and TensorFlow's memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as trial:
            trial.submit(_try_device, runtime, device).result()
    return WorkerChoices(
        queues, runtime, device, concurrency or (1 if device == "gpu" else default_threads()), log_level
    )


def run_worker(service: Service, choices: WorkerChoices, on_ready: Callable[[], None] = lambda: None) -> None:
    """Work until SIGTERM or Ctrl-C, upon which tasks in hand are finished or released."""
    folder = scratch.claim_folder()
    stop_file, stop = folder / "stop", threading.Event()

    def request_stop(*_: object) -> None:
        state.should_stop = 0  # type: ignore[assignment]  # The exit status.
        stop.set()
        stop_file.touch()

    app = _configure(service, choices, str(stop_file))
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, request_stop)
    if CPU in choices.queues:
        Reconciler(service).start(stop)
    # Ctrl-C reaches the whole group. Pool processes inherit this thread's mask, and so cannot be caught by it
    # while they start. Here it arrives through the other thread.
    threading.Thread(target=_enforce_stop, args=(stop,), name="stop", daemon=True).start()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        app.WorkController(queues=choices.queues, ready_callback=lambda _: on_ready()).start()
    finally:
        shutil.rmtree(folder)
        scratch.remove_abandoned()
    if not stop.is_set():
        raise LncsiftError("the worker stopped on an error. See the log above")
    _log.info("worker stopped")


def _enforce_stop(stop: threading.Event) -> None:
    """Celery's shutdown can wait for ever on a silent broker. By now every lease has been released."""
    stop.wait()
    time.sleep(_STOP_SECONDS)
    _log.warning("the pool did not stop in time, and is ended with this process")
    os._exit(0)


def _configure(service: Service, choices: WorkerChoices, stop_file: str) -> Celery:
    os.environ[pool.CHOICES_VARIABLE] = json.dumps({**asdict(choices), "stop_file": stop_file})
    app = make_celery(service.broker_url)
    app.conf.update(
        include=[pool.__name__],
        task_queues=[Queue(name, routing_key=name) for name in choices.queues],
        worker_concurrency=choices.concurrency,
        # A process forked after TensorFlow has started hangs, and loading a model outlasts the default 4 s.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=300,
        # Together, these keep a busy worker from holding a wake-up that an idle one could use.
        worker_prefetch_multiplier=1,
        task_acks_late=True,
        task_time_limit=_HARD_LIMIT_SECONDS,
        worker_enable_remote_control=False,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    if service.settings.embedded:
        # This transport acknowledges only between polls, and there is no other worker to be fair to.
        app.conf.worker_prefetch_multiplier = 0
        # Waiting for a free process would keep this thread from seeing Ctrl-C.
        app.conf.worker_pool_putlocks = False
        app.conf.worker_pool = "lncsift_worker.embedded_pool:TaskPool"
        embedded_transport.Transport.polling_interval = _EMBEDDED_POLL_SECONDS
    app.set_current()
    return app


def _try_device(runtime: RuntimeName | None, device: Device) -> None:
    from lncsift.models.keras_backend import start_tensorflow
    from lncsift.models.runtimes import choose_runtime

    choose_runtime(runtime, device)
    start_tensorflow(device)
