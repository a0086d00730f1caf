"""The database's tables. A test holds the migrations against them. Times are seconds since 1970."""

from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, CheckConstraint, Double, ForeignKey, Index, Integer, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from lncsift.protocol import JobState, Stage

SCHEMA_REVISION = "0001"
COUNTER_SHARDS = 16
CPU, CLASSIFY = QUEUES = ("cpu", "classify")

Document = dict[str, Any]


class TaskState(StrEnum):
    PENDING = "pending"
    LEASED = "leased"
    DONE = "done"
    HELD = "held"
    """Its job failed or was cancelled first. A retry makes it pending again."""
    DAMAGED = "damaged"
    """Its stored chunk or result is unusable. A retry cuts the chunk from the input again."""


class Base(DeclarativeBase):
    metadata = MetaData(naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"})
    type_annotation_map: ClassVar = {
        str: Text,
        int: BigInteger,
        float: Double,
        JobState: Text,
        Stage: Text,
        Document: JSON(none_as_null=True),
        list[Document]: JSON(none_as_null=True),
        list[str]: JSON,
    }


class KeyRow(Base):
    """A bearer key. Its name is the owner of all that is made with it, and is never given out again."""

    __tablename__ = "keys"

    owner: Mapped[str] = mapped_column(primary_key=True)
    secret_sha256: Mapped[str] = mapped_column(index=True, unique=True)
    s3_prefixes: Mapped[list[str]]
    max_active_jobs: Mapped[int]
    max_upload_bytes: Mapped[int]
    requests_per_minute: Mapped[int]
    created_at: Mapped[float]
    revoked_at: Mapped[float | None]


class ModelRow(Base):
    __tablename__ = "models"

    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]
    architecture: Mapped[str]
    description: Mapped[str]


class UploadRow(Base):
    __tablename__ = "uploads"
    __table_args__ = (Index(None, "owner", "version"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str] = mapped_column(ForeignKey("keys.owner"))
    name: Mapped[str]
    bytes: Mapped[int]
    part_bytes: Mapped[int]
    storage_token: Mapped[str]
    version: Mapped[str | None]
    """Set once the parts have been joined."""
    expires_at: Mapped[float] = mapped_column(index=True)
    expired: Mapped[bool] = mapped_column(default=False)


class JobRow(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        CheckConstraint("(state = 'succeeded') = (outputs IS NOT NULL)", name="outputs_mean_success"),
        CheckConstraint("(state IN ('queued', 'running')) = (ended_at IS NULL)", name="ended_when_final"),
        Index(None, "owner", "idempotency_key", unique=True),
        Index(None, "owner", "created_at", "id"),
        Index(None, "owner", "tag", "created_at", "id"),
        Index(None, "state", "owner", "created_at", "id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str] = mapped_column(ForeignKey("keys.owner"))
    state: Mapped[JobState]
    name: Mapped[str]
    tag: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    request_sha256: Mapped[str]

    input: Mapped[Document]
    genome: Mapped[Document | None]
    input_upload: Mapped[str | None] = mapped_column(index=True)
    genome_upload: Mapped[str | None] = mapped_column(index=True)
    model_name: Mapped[str]
    model_digest: Mapped[str]
    options: Mapped[Document]
    chunk_bytes: Mapped[int]

    bytes_read: Mapped[int] = mapped_column(default=0)
    digests: Mapped[Document | None]
    """Of the input and the genome. Set once the plan is complete, and only then is `chunks` final."""
    chunks: Mapped[int] = mapped_column(default=0)
    chunks_done: Mapped[int] = mapped_column(default=0)
    records: Mapped[int] = mapped_column(default=0)

    labels: Mapped[Document | None]
    outputs: Mapped[list[Document] | None]
    results_prefix: Mapped[str | None]
    error: Mapped[Document | None]

    created_at: Mapped[float]
    started_at: Mapped[float | None]
    ended_at: Mapped[float | None] = mapped_column(index=True)
    sweep_at: Mapped[float | None] = mapped_column(index=True)
    """When to remove what the job no longer needs from storage."""
    deleted: Mapped[bool] = mapped_column(default=False)


class TaskRow(Base):
    """A job's plan, one of its chunks, or its assembly."""

    __tablename__ = "tasks"
    __table_args__ = (
        CheckConstraint("(state = 'leased') = (expires_at IS NOT NULL)", name="leases_expire"),
        Index(None, "job_id", "stage", "position", unique=True),
        Index(None, "state", "turn", "id"),
        Index(None, "state", "queue", "turn", "id"),
        {"sqlite_autoincrement": True},  # A reused id would make a stale lease look current.
    )

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    stage: Mapped[Stage]
    position: Mapped[int]
    queue: Mapped[str]
    quick: Mapped[bool]
    state: Mapped[str]
    turn: Mapped[int]
    not_before: Mapped[float] = mapped_column(default=0)

    epoch: Mapped[int] = mapped_column(default=0)
    """Grows with each claim, and never falls. Only the holder of the current one may commit."""
    failures: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    expires_at: Mapped[float | None]

    chunk_key: Mapped[str | None]
    chunk_sha256: Mapped[str | None]
    records: Mapped[int] = mapped_column(default=0)
    outcome: Mapped[Document | None]


class CounterRow(Base):
    """Totals that outlive the jobs. They are spread over several rows, so that jobs do not queue for one."""

    __tablename__ = "counters"

    shard: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    chunks: Mapped[int]
    records: Mapped[int]
    nucleotides: Mapped[int]
    lease_expiries: Mapped[int]
    task_failures: Mapped[int]
    succeeded: Mapped[int]
    failed: Mapped[int]
    cancelled: Mapped[int]
