"""Each key's daily totals. They start with the jobs that still exist, whose nucleotides nobody recorded."""

from collections import Counter, defaultdict
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TOTALS = ("succeeded", "failed", "cancelled", "nucleotides", "result_bytes")


def upgrade() -> None:
    usage = op.create_table(
        "usage",
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("shard", sa.BigInteger, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in TOTALS),
    )
    jobs = sa.table("jobs", *map(sa.column, ("owner", "state", "ended_at")), sa.column("outputs", sa.JSON))
    days = defaultdict(Counter)
    for owner, state, ended_at, outputs in op.get_bind().execute(
        sa.select(jobs).where(jobs.c.ended_at.is_not(None))
    ):
        totals = days[datetime.fromtimestamp(ended_at, UTC).date(), owner]
        totals.update({state: 1, "result_bytes": sum(output["bytes"] for output in outputs or [])})
    op.bulk_insert(
        usage,
        [
            {"day": day, "owner": owner, "shard": 0, **{name: totals[name] for name in TOTALS}}
            for (day, owner), totals in days.items()
        ],
    )
