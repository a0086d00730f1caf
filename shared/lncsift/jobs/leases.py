"""Claim, renew and give up tasks. A lease is good only while the task still has its epoch."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from lncsift.jobs import lifecycle
from lncsift.jobs.errors import LeaseLost
from lncsift.jobs.tables import JobRow, TaskRow, TaskState
from lncsift.service.connections import Service

MAX_FAILURES = 3

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lease:
    """The task and its job, as they were when it was claimed."""

    task: TaskRow
    job: JobRow

    @property
    def label(self) -> str:
        return (
            f"chunk {self.task.position}" if self.task.stage == "classify" else f"the {self.task.stage} stage"
        )

    @property
    def log_fields(self) -> dict[str, object]:
        chunk = {"chunk": self.task.position} if self.task.stage == "classify" else {}
        return {"job": self.job.id, "stage": self.task.stage, **chunk, "epoch": self.task.epoch}


def claim(
    service: Service, queues: Collection[str], worker: str, *, during: Lease | None = None
) -> Lease | None:
    """Take the next task in line or, in a pause `during` a long one, the next of another, small job."""
    database = service.database
    candidate = (
        select(TaskRow.id)
        .where(*_claimable(service), TaskRow.queue.in_(queues))
        .order_by(TaskRow.turn, TaskRow.id)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    if during:  # None that may have killed a process before.
        candidate = candidate.filter_by(quick=True, failures=0).where(TaskRow.job_id != during.job.id)
    claimed = (
        update(TaskRow)
        .where(TaskRow.id == candidate.scalar_subquery())
        .values(
            state=TaskState.LEASED,
            epoch=TaskRow.epoch + 1,
            worker=worker,
            expires_at=database.now + service.settings.lease_seconds,
        )
        .returning(TaskRow)
    )
    with database.session() as session:
        task = session.scalars(claimed, execution_options={"synchronize_session": False}).one_or_none()
        if task is None:
            return None
        job = session.get(JobRow, task.job_id)
    if job and job.state == "queued":
        lifecycle.start(service, job.id)
    return Lease(task, job) if job else None


def renew(service: Service, lease: Lease) -> bool:
    return _change(service, lease, expires_at=service.database.now + service.settings.lease_seconds)


def release(service: Service, lease: Lease, pause: float = 0) -> None:
    """Hand the task back at no cost to the job, after a shutdown or an outage."""
    _change(service, lease, state=TaskState.PENDING, expires_at=None, not_before=service.database.now + pause)


def release_all(service: Service) -> None:
    """For a service that knows that none of its workers is alive."""
    with service.database.session() as session:
        session.execute(
            update(TaskRow).filter_by(state=TaskState.LEASED).values(state=TaskState.PENDING, expires_at=None)
        )


@contextmanager
def fenced(service: Service, lease: Lease) -> Iterator[tuple[Session, JobRow, TaskRow]]:
    """A transaction with the job and the task locked, which only the lease's current holder can enter."""
    with service.database.transaction() as session:
        job = lifecycle.lock_job(session, lease.job.id)
        task = session.scalar(select(TaskRow).where(*_held(lease)).with_for_update())
        if job is None or task is None:
            raise LeaseLost
        yield session, job, task


def fail_job(service: Service, lease: Lease, code: str, message: str) -> None:
    """For a fault that another attempt would only meet again."""
    with fenced(service, lease) as (session, job, _):
        lifecycle.fail(service, session, job, code, message)


def fail_attempt(service: Service, lease: Lease, code: str, cause: str) -> None:
    with fenced(service, lease) as (session, job, task):
        _count_failure(service, session, job, task, code, cause)
        lifecycle.count(session, job, task_failures=1)


def overdue_leases(service: Service) -> list[Lease]:
    overdue = TaskRow.state == TaskState.LEASED, TaskRow.expires_at < service.database.now
    with service.database.session() as session:
        return [Lease(*row) for row in session.execute(select(TaskRow, JobRow).join(JobRow).where(*overdue))]


def expire(service: Service, lease: Lease) -> None:
    """Safe to run in several processes at once: only the first to lock the task finds the lease."""
    with suppress(LeaseLost), fenced(service, lease) as (session, job, task):
        if task.expires_at == lease.task.expires_at:  # Or else it was renewed just in time.
            _log.warning("lease expired", extra={**lease.log_fields, "worker": task.worker})
            cause = "its worker died or stopped answering, perhaps for lack of memory"
            _count_failure(service, session, job, task, "worker_lost", cause)
            lifecycle.count(session, job, lease_expiries=1)


def count_claimable(service: Service, queue: str, at_most: int) -> int:
    tasks = select(TaskRow.id).where(*_claimable(service), TaskRow.queue == queue).limit(at_most)
    with service.database.session() as session:
        return session.scalar(select(func.count()).select_from(tasks.subquery())) or 0


def _count_failure(
    service: Service, session: Session, job: JobRow, task: TaskRow, code: str, cause: str
) -> None:
    task.state, task.expires_at, task.failures = TaskState.PENDING, None, task.failures + 1
    if task.failures >= MAX_FAILURES:
        lifecycle.fail(
            service, session, job, code, f"{Lease(task, job).label} failed {task.failures} times: {cause}"
        )


def _claimable(service: Service) -> tuple[ColumnElement[bool], ...]:
    return TaskRow.state == TaskState.PENDING, TaskRow.not_before <= service.database.now


def _held(lease: Lease) -> tuple[ColumnElement[bool], ...]:
    return TaskRow.id == lease.task.id, TaskRow.epoch == lease.task.epoch, TaskRow.state == TaskState.LEASED


def _change(service: Service, lease: Lease, **values: object) -> bool:
    with service.database.session() as session:
        changed = update(TaskRow).where(*_held(lease)).values(values).returning(TaskRow.id)
        return bool(session.scalars(changed).all())
