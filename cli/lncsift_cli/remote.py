"""What the commands that talk to a service share."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lncsift.errors import LncsiftError
from lncsift.results.names import SUMMARY
from lncsift_cli.progress import progress_bar
from lncsift_cli.remarks import remarks

if TYPE_CHECKING:
    from lncsift.client import Client, Job

JobArgument = Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# A question from the command line deserves a prompt answer. A long wait or transfer is worth more patience.
QUICK_SECONDS, PATIENT_SECONDS = 5, 3600
_PARALLEL_JOBS = 4


def open_client(patience: float = QUICK_SECONDS) -> "Client":
    from lncsift.client import Client

    return Client(patience=patience)


def say(message: str) -> None:
    print(message, file=sys.stderr)


def outcome(job: "Job") -> str:
    """One line on how far a job has got."""
    if job.counts.labels:
        counts = ", ".join(f"{count:,} {label}" for label, count in job.counts.labels.items() if count)
        return f"{job.counts.records:,} records: {counts}"
    if job.error:
        return f"failed: {job.error.message}"
    return f"{job.state} ({job.stage}, {job.progress:.0%})" if job.stage else job.state


def wait_for(client: "Client", jobs: Sequence["Job"]) -> list["Job"]:
    total = sum(job.input.bytes + 1 for job in jobs)
    title = jobs[0].name if len(jobs) == 1 else f"{len(jobs):,} jobs"
    with progress_bar() as show:

        def advance(latest: Sequence["Job"]) -> None:
            done = sum((job.input.bytes + 1) * (1 if job.finished else job.progress) for job in latest)
            show(title, int(done), total)

        try:
            return client.wait_all(jobs, progress=advance)
        except KeyboardInterrupt:
            say("No longer waiting. The work goes on: see `lncsift jobs`, or stop it with `lncsift cancel`.")
            raise


def collect(
    client: "Client", folders: Sequence[tuple["Job", Path | None]], *, force: bool, keep: Sequence[Path] = ()
) -> bool:
    """Report on each job, and download it if it has a folder. One that fails does not stop the others."""
    from lncsift._util.parallel import ordered_map

    def fetch(entry: tuple["Job", Path | None]) -> tuple[bool, str]:
        job, folder = entry
        if job.state != "succeeded":
            return False, f"Error: job {job.id} ({job.name}) {'' if job.error else 'is '}{outcome(job)}"
        if folder is None:
            return True, f"{job.name}: {outcome(job)}"
        try:
            client.download(job.id, folder, force=force, keep=keep, progress=advance)
        except LncsiftError as error:
            if len(folders) == 1:
                raise
            return False, f"Error: job {job.id} ({job.name}): {error}"
        said = remarks(json.loads((folder / SUMMARY).read_bytes()))
        return True, "\n".join([f"{job.name}: {outcome(job)}. Written to {folder}", *said])

    def advance(done: int, total: int) -> None:
        if len(folders) == 1:
            show("Downloading", done, total)

    complete = True
    with progress_bar() as show:
        reports = ordered_map(fetch, folders, min(len(folders), _PARALLEL_JOBS))
        for done, (succeeded, message) in enumerate(reports, 1):
            complete &= succeeded
            say(message)
            show("Downloading", done, len(folders))
    return complete
