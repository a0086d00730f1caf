"""A worker's hold on a task, and what it may read under it. A lease is good while the task has its epoch."""

from dataclasses import dataclass

from sqlalchemy import select

from lncsift.jobs.tables import JobRow, TaskRow, TaskState, chunks_of
from lncsift.options import Device, RuntimeName
from lncsift.service.connections import Service
from lncsift.storage.layout import scratch_prefix


@dataclass(frozen=True)
class Lease:
    """The task and its job, as they were when it was claimed."""

    task: TaskRow
    job: JobRow

    @property
    def log_fields(self) -> dict[str, object]:
        chunk = {"chunk": self.task.position} if self.task.stage == "classify" else {}
        return {"job": self.job.id, "stage": self.task.stage, **chunk, "epoch": self.task.epoch}


@dataclass(frozen=True)
class StoredOutput:
    """Where a chunk's output lies, and what made it."""

    key: str
    sha256: str
    runtime: RuntimeName
    device: Device
    seconds: float
    software: dict[str, str]


def overdue_leases(service: Service) -> list[Lease]:
    overdue = TaskRow.state == TaskState.LEASED, TaskRow.expires_at < service.database.now
    with service.database.session() as session:
        found = [Lease(*row) for row in session.execute(select(TaskRow, JobRow).join(JobRow).where(*overdue))]
    if found:  # A read-only server answers this, although no worker can renew.
        service.database.check()
    return found


def stored_chunks(service: Service, lease: Lease) -> dict[int, str | None]:
    """The digests, by position, of the sound chunks that earlier attempts at the plan left."""
    sound = chunks_of(lease.job), TaskRow.state != TaskState.DAMAGED
    with service.database.session() as session:
        return dict(session.execute(select(TaskRow.position, TaskRow.chunk_sha256).where(*sound)).all())


def finished_chunks(service: Service, lease: Lease) -> list[tuple[TaskRow, StoredOutput]]:
    query = select(TaskRow).where(chunks_of(lease.job), TaskRow.state == TaskState.DONE)
    with service.database.session() as session:
        tasks = session.scalars(query.order_by(TaskRow.position))
        return [(task, StoredOutput(**task.output)) for task in tasks if task.output]


def missing_chunks(service: Service, lease: Lease) -> set[int]:
    """The positions at which storage lacks what the job needs next: the chunk or, once done, its output."""
    with service.database.session() as session:
        needed = {
            task.position: task.output["key"]
            if task.output and task.state == TaskState.DONE
            else task.chunk_key
            for task in session.scalars(select(TaskRow).where(chunks_of(lease.job)))
        }
    stored = set(service.storage.keys(scratch_prefix(lease.job.id)))
    return {position for position, key in needed.items() if key and key not in stored}
