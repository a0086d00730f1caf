"""What one pool process does when woken: claim tasks until none is left, and judge how each one ended.

Bad data fails the job at once. An outage or a shutdown costs it nothing. Anything else counts as one of the
task's few failures.
"""

import errno
import logging
import os
import socket
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from lncsift.errors import InputError, ModelError, UsageError
from lncsift.jobs import cleanup, commits, leases
from lncsift.jobs.errors import DamagedChunk, LeaseLost, Outage
from lncsift.jobs.leases import Lease
from lncsift.jobs.tables import CLASSIFY
from lncsift.models.bundle import find_bundle
from lncsift.models.model import Model, load_model
from lncsift.options import DEFAULT_MODEL, Device, RuntimeName
from lncsift.service.connections import Service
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
        self.model: Callable[[str], Model] = lru_cache(_LOADED_MODELS)(
            lambda digest: load_model(fetch_bundle(service, digest, folder), runtime, device)
        )

    def warm_up(self) -> None:
        if CLASSIFY in self.queues:
            warm_up(self.model(find_bundle(DEFAULT_MODEL).digest))

    def drain(self, seconds: float, *, during: Lease | None = None) -> bool:
        """Run tasks for about this long. Returns whether time ran out before the work did."""
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline:
                if self.stopping():
                    return False
                lease = leases.claim(self.service, self.queues, self.name, during=during)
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
                    leases.release(self.service, lease)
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
            if lease.task.stage == "plan":
                plan(attempt)
            elif lease.task.stage == "classify":
                classify(attempt, self.model(lease.job.model_digest))
            else:
                assemble(attempt)
        except (LeaseLost, Stopping):
            raise
        except Outage as error:
            _log.warning("task put back: %s", error, extra=lease.log_fields)
            attempt.record(leases.release, _OUTAGE_PAUSE_SECONDS)
            time.sleep(_OUTAGE_PAUSE_SECONDS)  # The next task would most likely fare no better.
        except (InputError, UsageError) as error:
            attempt.record(leases.fail_job, "bad_input", str(error))
        except SourceChanged as error:
            attempt.record(leases.fail_job, "source_changed", str(error))
        except ModelError as error:
            attempt.record(leases.fail_job, "bad_model", str(error))
        except DamagedChunk as error:
            attempt.record(commits.fail_damaged, error)
        except Exception as error:
            _log.exception("task failed", extra=lease.log_fields)
            attempt.record(leases.fail_attempt, *_explain(error))


def _explain(error: Exception) -> tuple[str, str]:
    """A code and a cause for the job's owner. An unforeseen error's text is for the operator's log alone."""
    if isinstance(error, OSError) and error.errno in _NO_SPACE:
        return "disk_full", f"a disk is full ({error.strerror}). Retry once the operator has made room"
    return "internal", f"{type(error).__name__}. The worker's log has the details"
