"""Counts over the whole service, for metrics. Their cost does not grow with the number of past jobs."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from lncsift.jobs.scheduling import queue_of
from lncsift.jobs.tables import CounterRow, JobRow, TaskRow, TaskState
from lncsift.protocol import ACTIVE
from lncsift.service.connections import Service


@dataclass(frozen=True)
class Statistics:
    tasks: Counter[tuple[str, str]]
    """By queue and state."""
    active_jobs: int
    totals: dict[str, int]


def read_statistics(service: Service) -> Statistics:
    live = select(TaskRow.stage, TaskRow.state, func.count()).where(
        TaskRow.state.in_([TaskState.PENDING, TaskState.LEASED])
    )
    sums = [
        func.sum(column).label(column.name)
        for column in CounterRow.__table__.columns
        if not column.primary_key
    ]
    with service.database.session() as session:
        tasks: Counter[tuple[str, str]] = Counter()
        for stage, state, count in session.execute(live.group_by(TaskRow.stage, TaskRow.state)):
            tasks[queue_of(stage), state] += count
        return Statistics(
            tasks,
            session.scalar(select(func.count()).where(JobRow.state.in_(ACTIVE))) or 0,
            {name: int(total) for name, total in session.execute(select(*sums)).mappings().one().items()},
        )
