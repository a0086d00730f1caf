"""The first tables. Revisions are numbered in order, because processes compare theirs with the database's."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

COUNTERS = (
    "chunks",
    "records",
    "nucleotides",
    "lease_expiries",
    "task_failures",
    "succeeded",
    "failed",
    "cancelled",
)
INDEXES = {
    "uploads": ["owner version", "expires_at"],
    "jobs": [
        "owner created_at id",
        "owner tag created_at id",
        "state owner created_at id",
        "input_upload",
        "genome_upload",
        "ended_at",
        "sweep_at",
    ],
    "tasks": ["state turn id", "state queue turn id"],
}
UNIQUE_INDEXES = {
    "keys": ["secret_sha256"],
    "jobs": ["owner idempotency_key"],
    "tasks": ["job_id stage position"],
}


def required(kind: type, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def optional(kind: type, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind) for name in names]


def upgrade() -> None:
    op.create_table(
        "keys",
        sa.Column("owner", sa.Text, primary_key=True),
        *required(sa.Text, "secret_sha256"),
        *required(sa.JSON, "s3_prefixes"),
        *required(sa.BigInteger, "max_active_jobs", "max_upload_bytes", "requests_per_minute"),
        *required(sa.Double, "created_at"),
        *optional(sa.Double, "revoked_at"),
    )
    op.create_table(
        "models",
        sa.Column("name", sa.Text, primary_key=True),
        *required(sa.Text, "digest", "architecture", "description"),
    )
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, sa.ForeignKey("keys.owner"), nullable=False),
        *required(sa.Text, "name", "storage_token"),
        *optional(sa.Text, "version"),
        *required(sa.BigInteger, "bytes", "part_bytes"),
        *required(sa.Double, "expires_at"),
        *required(sa.Boolean, "expired"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, sa.ForeignKey("keys.owner"), nullable=False),
        *required(sa.Text, "state", "name", "request_sha256", "model_name", "model_digest"),
        *optional(sa.Text, "tag", "idempotency_key", "input_upload", "genome_upload", "results_prefix"),
        *required(sa.JSON, "input", "options"),
        *optional(sa.JSON, "genome", "digests", "labels", "outputs", "error"),
        *required(sa.BigInteger, "chunk_bytes", "bytes_read", "chunks", "chunks_done", "records"),
        *required(sa.Double, "created_at"),
        *optional(sa.Double, "started_at", "ended_at", "sweep_at"),
        *required(sa.Boolean, "deleted"),
        sa.CheckConstraint("(state = 'succeeded') = (outputs IS NOT NULL)", name="outputs_mean_success"),
        sa.CheckConstraint("(state IN ('queued', 'running')) = (ended_at IS NULL)", name="ended_when_final"),
    )
    op.create_table(
        "tasks",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
        *required(sa.Text, "stage", "queue", "state"),
        *optional(sa.Text, "worker", "chunk_key", "chunk_sha256"),
        *required(sa.BigInteger, "position", "turn", "epoch", "failures", "records"),
        *required(sa.Boolean, "quick"),
        *required(sa.Double, "not_before"),
        *optional(sa.Double, "expires_at"),
        *optional(sa.JSON, "outcome"),
        sa.CheckConstraint("(state = 'leased') = (expires_at IS NOT NULL)", name="leases_expire"),
        sqlite_autoincrement=True,
    )
    counters = op.create_table(
        "counters",
        sa.Column("shard", sa.BigInteger, primary_key=True, autoincrement=False),
        *required(sa.BigInteger, *COUNTERS),
    )
    op.bulk_insert(counters, [{"shard": shard, **dict.fromkeys(COUNTERS, 0)} for shard in range(16)])
    for indexes, unique in ((INDEXES, False), (UNIQUE_INDEXES, True)):
        for table, column_lists in indexes.items():
            for columns in map(str.split, column_lists):
                op.create_index(f"{table}_by_{'_'.join(columns)}", table, columns, unique=unique)
