"""`lncsift cancel`: stop a job, or those of a tag."""

from lncsift_cli import remote


def cancel(job_id: remote.JobArgument = None, tag: remote.TagOption = None) -> None:
    """Stop a job, or every unfinished job of a tag. `retry` can resume them."""
    remote.require_job_or_tag(job_id, tag)
    with remote.open_client(tag=tag) as client:
        if job_id is not None:
            remote.say(f"Job {client.cancel(job_id).id} is cancelled")
            return
        jobs = remote.tagged(client, tag)
        # Newest first, or the workers that each one frees would start on the next.
        unfinished = [job for job in reversed(jobs) if not job.finished]
        remote.steer(unfinished, client.cancel, "cancelled", of=len(jobs), moot=("conflict", "not_found"))
