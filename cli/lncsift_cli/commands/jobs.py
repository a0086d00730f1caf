"""`lncsift jobs`: list this key's jobs."""

import json
from itertools import islice
from typing import Annotated, Literal

import typer

from lncsift_cli import remote


def jobs(
    tag: Annotated[str | None, typer.Option(help="Only jobs with this tag.")] = None,
    state: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        typer.Option(help="Only jobs in this state."),
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="Show at most this many. 0 shows all.")] = 100,
    as_json: remote.JsonOption = False,
) -> None:
    """List your jobs, newest first."""
    with remote.open_client() as client:
        listing = client.jobs(tag=tag, state=state)
        shown = list(islice(listing, limit or None))
        if next(listing, None):
            remote.say(f"Showing the newest {limit:,}. Use --limit 0 for all.")
    if as_json:
        print(json.dumps([job.model_dump(mode="json") for job in shown], indent=2))
        return
    width = max([len("TAG"), *(len(job.tag or "") for job in shown)])
    line = f"{{:<24}}  {{:<9}}  {{:>11}}  {{:<16}}  {{:<{width}}}  {{}}".format
    print(line("JOB", "STATE", "RECORDS", "SUBMITTED", "TAG", "NAME"))
    for job in shown:
        submitted = f"{job.times.queued.astimezone():%Y-%m-%d %H:%M}"
        print(line(job.id, job.state, f"{job.counts.records:,}", submitted, job.tag or "-", job.name))
