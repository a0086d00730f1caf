"""What one pool process does when woken: claim tasks until none is left, and judge how each one ended.

Bad data fails the job at once. An outage or a shutdown costs it nothing. Anything else counts as one of the
task's few failures. A job that needs a later release is left to a worker of that release.
"""

import errno
import logging
import os
import socket
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path

from lncsift.errors import InputError, ModelError, Outage, UsageError
from lncsift.jobs import cleanup, manager, queries
from lncsift.jobs.errors import DamagedChunk, LeaseLost
from lncsift.jobs.leases import Lease
from lncsift.jobs.tables import CHUNK_FORMAT, JobRow
from lncsift.models.bundle import Bundle, find_bundle
from lncsift.models.model import Model, load_model
from lncsift.options import DEFAULT_MODEL, ROLES, Device, Options, RuntimeName
from lncsift.service.connections import Service
from lncsift.service.errors import NewerModel
from lncsift.service.queues import CLASSIFY
from lncsift.service.registry import fetch_bundle
from lncsift_worker.assemble import assemble
from lncsift_worker.attempt import Attempt, Stopping
from lncsift_worker.classify import classify, warm_up
from lncsift_worker.plan import SourceChanged, plan

_LOADED_MODELS = 4
_OUTAGE_PAUSE_SECONDS = 1
_QUICK_SHARE_SECONDS = 0.5
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self,
        service: Service,
        queues: Collection[str],
        runtime: RuntimeName | None,
        device: Device,
        folder: Path,
        stopping: Callable[[], bool],
    ) -> None:
        self.service, self.queues, self.stopping = service, queues, stopping
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self._declined: set[str] = set()
        self._known_model: Callable[[str], Bundle] = cache(
            lambda digest: fetch_bundle(service, digest, folder)
        )
        self.model: Callable[[str], Model] = lru_cache(_LOADED_MODELS)(
            lambda digest: load_model(fetch_bundle(service, digest, folder), runtime, device)
        )

    def warm_up(self) -> None:
        bundle = self._known_model(find_bundle(DEFAULT_MODEL).digest)
        if CLASSIFY in self.queues:
            warm_up(self.model(bundle.digest))

    def drain(self, seconds: float, *, during: Lease | None = None) -> bool:
        """Run tasks for about this long. Returns whether time ran out before the work did."""
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline:
                if self.stopping():
                    return False
                lease = manager.claim(
                    self.service, self.queues, self.name, declined=self._declined, during=during
                )
                if lease is None:
                    return False
                # A task that has failed before shares its process with none, so no other can fail it again.
                self._run(lease, shared=not during and not lease.task.failures)
        except Outage as error:
            _log.warning("waiting: %s", error)
            return False
        return True

    def _run(self, lease: Lease, *, shared: bool) -> None:
        start = time.perf_counter()
        on_pause = partial(self.drain, _QUICK_SHARE_SECONDS, during=lease) if shared else None
        _log.info("task started", extra=lease.log_fields)
        with Attempt(self.service, lease, self.stopping, on_pause) as attempt:
            try:
                self._work(attempt)
            except LeaseLost:
                _log.info("lease lost", extra=lease.log_fields)
                cleanup.sweep_again(self.service, lease.job)
            except (Stopping, SystemExit) as error:  # The latter is SIGTERM sent to this very process.
                with suppress(Outage):
                    manager.release(self.service, lease)
                    _log.info("task released", extra=lease.log_fields)
                if isinstance(error, SystemExit):
                    raise
            else:
                _log.info(
                    "task ended", extra={**lease.log_fields, "seconds": round(time.perf_counter() - start, 3)}
                )

    def _work(self, attempt: Attempt) -> None:
        lease = attempt.lease
        try:
            if obstacle := self._obstacle(lease.job):
                _log.warning("job left to a later release: %s", obstacle, extra=lease.log_fields)
                self._declined = queries.still_active(self.service, self._declined) | {lease.job.id}
                attempt.record(manager.release)
            elif lease.job.chunk_format < CHUNK_FORMAT:
                _log.info("job of an earlier release restarted", extra=lease.log_fields)
                attempt.record(manager.restart)
            else:
                attempt.record(manager.start)
                self._do_stage(attempt)
        except (LeaseLost, Stopping):
            raise
        except Outage as error:
            _log.warning("task put back: %s", error, extra=lease.log_fields)
            attempt.record(manager.release, _OUTAGE_PAUSE_SECONDS)
            time.sleep(_OUTAGE_PAUSE_SECONDS)  # The next task would most likely fare no better.
        except (InputError, UsageError) as error:
            attempt.record(manager.fail_job, "bad_input", str(error))
        except SourceChanged as error:
            attempt.record(manager.fail_job, "source_changed", str(error))
        except ModelError as error:
            attempt.record(manager.fail_job, "bad_model", str(error))
        except DamagedChunk as error:
            _log.warning("%s", error, extra=lease.log_fields)
            attempt.record(manager.rebuild, error)
        except Exception as error:
            _log.exception("task failed", extra=lease.log_fields)
            attempt.record(manager.fail_attempt, *_explain(error))

    def _obstacle(self, job: JobRow) -> str | None:
        """Why this release cannot do the job. Every stage asks, so that such a job is not even planned."""
        if unknown := sorted(job.inputs.keys() - set(ROLES)):
            return f"there is no input {unknown[0]!r}"
        try:
            Options.from_json(job.options)
            self._known_model(job.model_digest)
        except (UsageError, NewerModel) as error:
            return str(error)
        return None

    def _do_stage(self, attempt: Attempt) -> None:
        match attempt.lease.task.stage:
            case "plan":
                plan(attempt)
            case "classify":
                classify(attempt, self.model(attempt.job.model_digest))
            case "assemble":
                assemble(attempt)


def _explain(error: Exception) -> tuple[str, str]:
    """A code and a cause for the job's owner. An unforeseen error's text is for the operator's log alone."""
    if isinstance(error, OSError) and error.errno in _NO_SPACE:
        return "disk_full", f"a disk is full ({error.strerror}). Retry once the operator has made room"
    return "internal", f"{type(error).__name__}. The worker's log has the details"
