"""`lncsift delete`: remove a job from the service."""

from lncsift_cli import remote


def delete(job_id: remote.JobArgument) -> None:
    """Remove a job, its results and its upload from the service, for good."""
    with remote.open_client() as client:
        client.delete(job_id)
    remote.say(f"Job {job_id} is deleted")
