"""`lncsift retry`: resume a job."""

from typing import Annotated

import typer

from lncsift_cli import remote


def retry(
    job_id: remote.JobArgument,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for the job, and exit with 1 if it fails.")
    ] = False,
) -> None:
    """Resume a failed or cancelled job, keeping the chunks that are done."""
    with remote.open_client(remote.PATIENT_SECONDS if wait else remote.QUICK_SECONDS) as client:
        job = client.retry(job_id)
        remote.say(f"Job {job.id} is queued again")
        if wait and not remote.collect(client, [(remote.wait_for(client, [job])[0], None)], force=False):
            raise typer.Exit(1)
