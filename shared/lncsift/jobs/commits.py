"""Record each stage's work. Bytes are stored first, and count only once a fenced commit points to them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import delete, select

from lncsift.jobs import lifecycle
from lncsift.jobs.errors import DamagedChunk
from lncsift.jobs.leases import Lease, fenced
from lncsift.jobs.scheduling import enqueue, find_task
from lncsift.jobs.tables import CLASSIFY, CPU, TaskRow, TaskState
from lncsift.options import Device, RuntimeName
from lncsift.results.provenance import FileDigest
from lncsift.service.connections import Service
from lncsift.storage.layout import scratch_prefix


@dataclass(frozen=True)
class ChunkOutcome:
    key: str
    sha256: str
    runtime: RuntimeName
    device: Device
    seconds: float
    software: dict[str, str]


def stored_chunks(service: Service, lease: Lease) -> dict[int, str | None]:
    """The digests, by position, of the sound chunks that earlier attempts at the plan left."""
    query = select(TaskRow.position, TaskRow.chunk_sha256).where(
        TaskRow.job_id == lease.job.id, TaskRow.stage == "classify", TaskRow.state != TaskState.DAMAGED
    )
    with service.database.session() as session:
        return dict(session.execute(query).all())


def add_chunk(service: Service, lease: Lease, position: int, key: str, sha256: str, bytes_read: int) -> None:
    """Workers may classify it at once, while the plan goes on."""
    with fenced(service, lease) as (session, job, _):
        if (known := find_task(session, job, "classify", position)) and known.chunk_key == key:
            return  # Already committed, by a call whose answer was lost.
        chunk = enqueue(session, job, "classify", position)
        chunk.chunk_key, chunk.chunk_sha256, job.bytes_read = key, sha256, bytes_read
        if position < job.chunks:
            lifecycle.recount(session, job)
        else:
            job.chunks += 1
    service.wakeups.send(CLASSIFY)


def finish_plan(
    service: Service, lease: Lease, chunks: int, source: FileDigest, genome: FileDigest | None
) -> None:
    with fenced(service, lease) as (session, job, task):
        task.state, task.expires_at = TaskState.DONE, None
        if job.chunks > chunks:  # An earlier attempt, by another release, cut the input more finely.
            session.execute(
                delete(TaskRow).filter_by(job_id=job.id, stage="classify").where(TaskRow.position >= chunks)
            )
            lifecycle.recount(session, job)
        job.digests = {"input": asdict(source), "genome": asdict(genome) if genome else None}
        ready = lifecycle.assemble_if_ready(session, job)
    if ready:
        service.wakeups.send(CPU)


def finish_chunk(
    service: Service, lease: Lease, outcome: ChunkOutcome, records: int, nucleotides: int
) -> None:
    with fenced(service, lease) as (session, job, task):
        task.state, task.expires_at, task.records, task.outcome = (
            TaskState.DONE,
            None,
            records,
            asdict(outcome),
        )
        job.chunks_done += 1
        job.records += records
        ready = lifecycle.assemble_if_ready(session, job)
        lifecycle.count(session, job, chunks=1, records=records, nucleotides=nucleotides)
    if ready:
        service.wakeups.send(CPU)


def finished_chunks(service: Service, lease: Lease) -> list[tuple[TaskRow, ChunkOutcome]]:
    query = select(TaskRow).filter_by(job_id=lease.job.id, stage="classify", state=TaskState.DONE)
    with service.database.session() as session:
        tasks = session.scalars(query.order_by(TaskRow.position))
        return [(task, ChunkOutcome(**task.outcome)) for task in tasks if task.outcome]


def fail_damaged(service: Service, lease: Lease, error: DamagedChunk) -> None:
    """Whatever else is missing is marked too, as after a restore, so that one retry rebuilds it all."""
    chunks = TaskRow.job_id == lease.job.id, TaskRow.stage == "classify"
    with service.database.session() as session:
        needed = {
            task.position: task.outcome["key"]
            if task.outcome and task.state == TaskState.DONE
            else task.chunk_key
            for task in session.scalars(select(TaskRow).where(*chunks))
        }
    stored = set(service.storage.keys(scratch_prefix(lease.job.id)))
    damaged = {error.index, *(position for position, key in needed.items() if key not in stored)}
    with fenced(service, lease) as (session, job, _):
        for task in session.scalars(select(TaskRow).where(*chunks)):
            if task.position in damaged:
                task.state, task.expires_at = TaskState.DAMAGED, None
        job.digests = None
        lifecycle.recount(session, job)
        lifecycle.fail(service, session, job, "damaged_chunk", str(error))


def finish_job(
    service: Service, lease: Lease, prefix: str, outputs: Sequence[FileDigest], labels: dict[str, int]
) -> None:
    with fenced(service, lease) as (session, job, task):
        task.state, task.expires_at = TaskState.DONE, None
        job.results_prefix, job.outputs, job.labels = prefix, [asdict(output) for output in outputs], labels
        lifecycle.end(service, session, job, "succeeded")
