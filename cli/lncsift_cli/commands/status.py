"""`lncsift status`: show one job."""

from lncsift.options import FURTHER_INPUTS
from lncsift_cli import remote


def status(job_id: remote.JobArgument, as_json: remote.JsonOption = False) -> None:
    """Show a job's state and progress."""
    with remote.open_client() as client:
        job = client.job(job_id)
    if as_json:
        print(job.model_dump_json(indent=2))
        return
    times = {state: time.astimezone().isoformat(" ", "seconds") for state, time in job.times if time}
    lines: dict[str, str | None] = {
        "job": job.id,
        "state": f"succeeded, {remote.outcome(job)}" if job.state == "succeeded" else remote.outcome(job),
        "input": f"{job.input.url or job.input.name} ({job.input.bytes:,} bytes)",
        **{f"{role}": given.url or given.name for role in FURTHER_INPUTS if (given := getattr(job, role))},
        "options": job.options.as_arguments(),
        "model": f"{job.model.name} ({job.model.digest[:12]})",
        "tag": job.tag,
        "chunks": f"{job.counts.chunks_done:,} of {job.counts.chunks:,} done",
        **times,
    }
    for name, value in lines.items():
        if value:
            print(f"{name:<10} {value}")
