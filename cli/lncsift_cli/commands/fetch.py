"""`lncsift fetch`: download results."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lncsift.errors import LncsiftError, UsageError
from lncsift_cli import arguments, remote

if TYPE_CHECKING:
    from lncsift.client import Job


def fetch(
    outdir: Annotated[Path, typer.Option(help="Where to put them. With a tag, each job gets a subfolder.")],
    job_id: Annotated[str | None, typer.Argument(metavar="JOB", help="A job's id.")] = None,
    tag: Annotated[str | None, typer.Option(help="Fetch every job with this tag.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="First wait for jobs that have not ended.")] = False,
    force: arguments.ForceOption = False,
) -> None:
    """Download and verify the results of a job, or of a tag. Run it again to resume."""
    if (job_id is None) == (tag is None):
        raise UsageError("give either a job's id or --tag")
    with remote.open_client(remote.PATIENT_SECONDS) as client:
        jobs = [client.job(job_id)] if job_id is not None else list(client.jobs(tag=tag))[::-1]
        if not jobs:
            raise LncsiftError(f"no job has the tag {tag!r}")
        if wait:
            jobs = remote.wait_for(client, jobs)
        folders = [outdir / name for name in _subfolders(jobs)] if tag else [outdir]
        if not remote.collect(client, list(zip(jobs, folders, strict=True)), force=force):
            raise typer.Exit(1)


def _subfolders(jobs: Sequence["Job"]) -> list[str]:
    """A job's name is any text. The oldest job with a name keeps it plain, so a later fetch agrees."""
    names, seen = [], Counter[str]()
    for job in jobs:
        name = re.sub(r"[/\\]", "_", job.name).strip(". ").encode()[:200].decode(errors="ignore") or job.id
        seen[name.casefold()] += 1
        names.append(name if seen[name.casefold()] == 1 else f"{name}-{job.id}")
    return names
