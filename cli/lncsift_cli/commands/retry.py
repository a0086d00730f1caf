"""`lncsift retry`: resume a job, or those of a tag."""

from typing import Annotated

import typer

from lncsift_cli import remote
from lncsift_cli.tally import conclude


def retry(
    job_id: remote.JobArgument = None,
    tag: remote.TagOption = None,
    wait: Annotated[bool, typer.Option("--wait", help="Then wait, and exit with 1 if a job fails.")] = False,
) -> None:
    """Resume a failed or cancelled job, or all those of a tag, keeping the chunks that are done."""
    remote.require_job_or_tag(job_id, tag)
    with remote.open_client(remote.PATIENT_SECONDS if wait else remote.QUICK_SECONDS, tag) as client:
        if job_id is not None:
            job = client.retry(job_id)
            remote.say(f"Job {job.id} is queued again")
            if wait and not remote.collect(client, [(remote.wait_for(client, [job])[0], None)])[0].succeeded:
                raise typer.Exit(1)
            return
        jobs = remote.tagged(client, tag)
        stopped = [job for job in jobs if job.state in ("failed", "cancelled")]
        try:
            remote.steer(stopped, client.retry, "queued again", of=len(jobs), moot=("conflict",))
        except typer.Exit:
            if not wait:  # Otherwise the tally names those too.
                raise
        if wait:
            ended = remote.wait_for(client, remote.tagged(client, tag))
            conclude(remote.collect(client, [(job, None) for job in ended]))
