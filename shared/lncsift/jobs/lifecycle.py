"""Every change of a job's state. Each runs in one transaction, which locks the job before any of its tasks.

queued -> running -> succeeded
queued, running -> failed, cancelled -> (retry) queued
"""

import hashlib
import logging
import time
import zlib
from dataclasses import asdict

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from lncsift.jobs import uploads
from lncsift.jobs.errors import Conflict, NotFound, TooManyJobs
from lncsift.jobs.inputs import pin_input, require_allowed
from lncsift.jobs.queries import owned_job
from lncsift.jobs.scheduling import enqueue, head_of_line
from lncsift.jobs.tables import COUNTER_SHARDS, CounterRow, JobRow, KeyRow, TaskRow, TaskState, UploadRow
from lncsift.options import ROLES
from lncsift.protocol import ACTIVE, JobRequest, JobState
from lncsift.service.connections import Service
from lncsift.service.registry import pin_model
from lncsift.service.settings import DAY

# Large enough that the database and S3 cost little beside the work, and small enough to take seconds at most.
FAST_CHUNK_BYTES = 16 << 20
SLOW_CHUNK_BYTES = 1 << 20

_log = logging.getLogger(__name__)


def submit(service: Service, key: KeyRow, request: JobRequest, idempotency_key: str | None) -> JobRow:
    request_sha256 = hashlib.sha256(request.model_dump_json(exclude_defaults=True).encode()).hexdigest()
    with service.database.session() as session:
        if earlier := _earlier_job(session, key, idempotency_key, request_sha256):
            return earlier
    request.options.check_inputs([role for role in ROLES if getattr(request, role)])
    model = pin_model(service, request.model)
    source = pin_input(service, key, request.input)
    genome = pin_input(service, key, request.genome) if request.genome else None
    chunk_bytes = FAST_CHUNK_BYTES if model.architecture == "fused" else SLOW_CHUNK_BYTES
    job = JobRow(
        id=uploads.new_id(),
        owner=key.owner,
        state="queued",
        name=request.name or source.name,
        tag=request.tag,
        idempotency_key=idempotency_key,
        request_sha256=request_sha256,
        input=asdict(source),
        genome=asdict(genome) if genome else None,
        input_upload=source.upload,
        genome_upload=genome.upload if genome else None,
        model_name=model.name,
        model_digest=model.digest,
        options=request.options.changed(),
        chunk_bytes=service.settings.chunk_bytes or chunk_bytes,
        created_at=time.time(),
    )
    with service.database.transaction() as session:
        _lock_owner(session, key)
        if earlier := _earlier_job(session, key, idempotency_key, request_sha256):
            return earlier
        _admit(service, session, key, job)
        session.add(job)
        enqueue(session, job, "plan")
    _log.info("job queued", extra={"job": job.id, "owner": job.owner})
    return job


def cancel(service: Service, owner: str, job_id: str) -> JobRow:
    with service.database.transaction() as session:
        job = owned_job(session, owner, job_id, lock=True)
        if job.state in ACTIVE:
            end(service, session, job, "cancelled")
        elif job.state != "cancelled":
            raise Conflict(f"job {job.id} has already {job.state}")
        return job


def retry(service: Service, key: KeyRow, job_id: str) -> JobRow:
    """Resume with the chunks that are not done. The input and the model stay as they were pinned."""
    with service.database.transaction() as session:
        _lock_owner(session, key)
        job = owned_job(session, key.owner, job_id, lock=True)
        if job.state not in ("failed", "cancelled"):
            raise Conflict(f"only a failed or cancelled job can be retried, and job {job.id} is {job.state}")
        for pinned in (job.input, job.genome):
            if pinned and pinned["url"]:  # The key may have lost the prefix since.
                require_allowed(service, key, pinned["url"])
        _admit(service, session, key, job)
        job.state, job.error, job.ended_at, job.sweep_at = "queued", None, None, None
        held = TaskRow.job_id == job.id, TaskRow.stage == "classify", TaskRow.state == TaskState.HELD
        first = session.scalar(select(func.min(TaskRow.position)).where(*held)) or 0
        turn = TaskRow.position + (head_of_line(session) + 1 - first)
        session.execute(update(TaskRow).where(*held).values(state=TaskState.PENDING, failures=0, turn=turn))
        if job.digests is None:
            enqueue(session, job, "plan")
        assemble_if_ready(session, job)
    _log.info("job retried", extra={"job": job.id, "owner": job.owner})
    return job


def delete(service: Service, owner: str, job_id: str) -> None:
    """Hide the job at once. The sweeper then removes its objects, and its row last."""
    with service.database.transaction() as session:
        job = owned_job(session, owner, job_id, lock=True)
        if job.state in ACTIVE:
            end(service, session, job, "cancelled")
        job.deleted, job.idempotency_key, job.sweep_at = True, None, time.time()


def lock_job(session: Session, job_id: str) -> JobRow | None:
    return session.get(JobRow, job_id, with_for_update={"key_share": True})


def start(service: Service, job_id: str) -> None:
    with service.database.session() as session:
        session.execute(
            update(JobRow)
            .filter_by(id=job_id, state="queued")
            .values(state="running", started_at=func.coalesce(JobRow.started_at, time.time()))
        )


def assemble_if_ready(session: Session, job: JobRow) -> bool:
    ready = job.digests is not None and job.chunks_done == job.chunks
    if ready:
        enqueue(session, job, "assemble")
    return ready


def fail(service: Service, session: Session, job: JobRow, code: str, message: str) -> None:
    # The message may quote bytes of the input, which need not be valid text.
    job.error = {"code": code, "message": message.encode(errors="replace").decode()}
    end(service, session, job, "failed")
    if code == "bad_input":  # No retry gets further, so there is nothing to keep chunks for.
        job.sweep_at = job.ended_at


def end(service: Service, session: Session, job: JobRow, state: JobState) -> None:
    """Put a locked job in a final state. That voids its leases, so no worker can commit afterwards."""
    job.state, job.ended_at = state, time.time()
    job.sweep_at = job.ended_at + (0 if state == "succeeded" else service.settings.resume_days * DAY)
    session.execute(
        update(TaskRow)
        .where(TaskRow.job_id == job.id, TaskRow.state.in_([TaskState.PENDING, TaskState.LEASED]))
        .values(state=TaskState.HELD, expires_at=None)
    )
    count(session, job, **{state: 1})
    cause = {"code": job.error["code"]} if job.error else {}
    _log.info("job %s", state, extra={"job": job.id, "owner": job.owner, **cause})


def recount(session: Session, job: JobRow) -> None:
    """Set the job's counts from its chunks, after some were replaced or removed."""
    done = TaskRow.state == TaskState.DONE
    totals = select(func.count(), func.count().filter(done), func.sum(TaskRow.records).filter(done))
    job.chunks, job.chunks_done, records = session.execute(
        totals.where(TaskRow.job_id == job.id, TaskRow.stage == "classify")
    ).one()
    job.records = int(records or 0)


def count(session: Session, job: JobRow, **amounts: int) -> None:
    """Add to the metrics. Call it after any change to tasks, so that locks are always taken in one order."""
    totals = {name: getattr(CounterRow, name) + amount for name, amount in amounts.items()}
    shard = zlib.crc32(job.id.encode()) % COUNTER_SHARDS
    session.execute(update(CounterRow).filter_by(shard=shard).values(totals))


def _lock_owner(session: Session, key: KeyRow) -> None:
    """One owner's submissions take turns, which makes their limit and their idempotency keys exact."""
    session.get(KeyRow, key.owner, with_for_update={"key_share": True})


def _earlier_job(session: Session, key: KeyRow, idempotency_key: str | None, request: str) -> JobRow | None:
    if idempotency_key is None:
        return None
    job = session.scalar(select(JobRow).filter_by(owner=key.owner, idempotency_key=idempotency_key))
    if job and job.request_sha256 != request:
        raise Conflict(f"this Idempotency-Key was used for a different request, which made job {job.id}")
    return job


def _admit(service: Service, session: Session, key: KeyRow, job: JobRow) -> None:
    active = session.scalar(select(func.count()).where(JobRow.state.in_(ACTIVE), JobRow.owner == key.owner))
    if (active or 0) >= key.max_active_jobs:
        raise TooManyJobs(f"this key is at its limit of {key.max_active_jobs:,} active jobs")
    for upload_id in filter(None, (job.input_upload, job.genome_upload)):
        kept = (
            update(UploadRow)
            .filter_by(id=upload_id, expired=False)
            .values(expires_at=uploads.expiry(service))
        )
        if not session.scalar(kept.returning(UploadRow.id)):
            raise NotFound("the job's upload has expired. Submit the file again")
