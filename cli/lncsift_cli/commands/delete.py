"""`lncsift delete`: remove a job from the service, or those of a tag."""

import sys
from typing import Annotated

import typer

from lncsift.errors import UsageError
from lncsift_cli import remote


def delete(
    job_id: remote.JobArgument = None,
    tag: remote.TagOption = None,
    confirm: Annotated[
        int | None, typer.Option(metavar="N", help="With --tag, how many jobs it has. A terminal asks.")
    ] = None,
) -> None:
    """Remove a job, or every job of a tag, with results and uploads, for good."""
    remote.require_job_or_tag(job_id, tag)
    with remote.open_client(tag=tag) as client:
        if job_id is not None:
            client.delete(job_id)
            remote.say(f"Job {job_id} is deleted")
            return
        jobs = remote.tagged(client, tag)
        names = ", ".join(job.name for job in jobs[:5]) + (" and more" if jobs[5:] else "")
        remote.say(f"The tag {tag!r} has {remote.states(jobs)} ({names}).")
        # A number, unlike a yes, is wrong for most tags but the one that was meant.
        if confirm is None and sys.stdin.isatty():
            confirm = typer.prompt(
                "To delete them and their results for good, type how many", type=int, err=True
            )
        if confirm != len(jobs):
            raise UsageError(f"nothing was deleted. To delete them all for good, give --confirm {len(jobs)}")
        remote.steer(jobs, client.delete, "deleted", of=len(jobs), moot=("not_found",))
