"""`lncsift cancel`: stop a job."""

from lncsift_cli import remote


def cancel(job_id: remote.JobArgument) -> None:
    """Stop a job. `retry` can resume it."""
    with remote.open_client() as client:
        remote.say(f"Job {client.cancel(job_id).id} is cancelled")
