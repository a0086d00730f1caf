"""`lncsift submit`: send inputs to a service, one job each."""

import secrets
import time
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lncsift.errors import InputError, UsageError
from lncsift.options import DEFAULT_MODEL, Options, Role
from lncsift.results.samples import subfolder
from lncsift_cli import arguments, remote
from lncsift_cli.declared import with_declared
from lncsift_cli.progress import progress_bar

if TYPE_CHECKING:
    from lncsift.client import Client, Job


@with_declared
def submit(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Files, s3:// objects, or s3:// prefixes that end in /. - is stdin."
        ),
    ],
    *,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for the jobs, and exit with 1 if one fails.")
    ] = False,
    outdir: Annotated[Path | None, typer.Option(help="Wait, then download the results here.")] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="One of the service's models.")] = DEFAULT_MODEL,
    further: dict[Role, str],
    options: Options,
    tag: Annotated[
        str | None, typer.Option(help="A label for `jobs` and `fetch`. Several inputs always get one.")
    ] = None,
    name: arguments.NameOption = None,
    force: arguments.ForceOption = False,
) -> None:
    """Send transcripts to a service. Prints the id of each job."""
    files = [Path(given) for given in (*inputs, *further.values()) if not _in_s3(given)]
    for path in files:
        if str(path) != "-" and (path.is_dir() or not path.exists()):
            raise InputError(f"{path}: {'Is a directory' if path.is_dir() else 'No such file or directory'}")

    with remote.open_client(remote.PATIENT_SECONDS) as client:
        if model not in (offered := [each.name for each in client.models()]):
            raise UsageError(f"this service has no model {model!r}. Choose {', '.join(offered)}")
        sources = [source for given in inputs for source in _expand(client, given, further.values())]
        names = [
            "".join(c if c.isprintable() else "_" for c in each)
            for each in arguments.name_samples(sources, name)
        ]
        several = len(sources) > 1 or sources != inputs
        folders = {each: outdir / subfolder(each) if outdir and several else outdir for each in names}
        if outdir:
            from lncsift.results.names import output_names
            from lncsift.results.publishing import result_folder

            for folder in filter(None, folders.values()):
                result_folder(folder, output_names(options, further), files, force=force).check()
        if several and not tag:
            tag = f"batch-{time.strftime('%Y%m%d')}-{secrets.token_hex(3)}"
            remote.say(f"Tag: {tag}")

        addresses: dict[str, Any] = {role: _address(client, given) for role, given in further.items()}
        create = partial(client.submit, model=model, options=options, tag=tag, **addresses)
        waiting = wait or outdir is not None
        started = (
            _start(client, source, partial(create, name=each), waiting)
            for source, each in zip(sources, names, strict=True)
        )
        jobs = [job for job in started if job]
        complete = len(jobs) == len(sources)
        if waiting and jobs:
            ended = [(job, folders[job.name]) for job in remote.wait_for(client, jobs)]
            complete &= remote.collect(client, ended, force=force, keep=files)
    if not complete:
        raise typer.Exit(1)


def _in_s3(given: str) -> bool:
    return given.startswith("s3://")


def _expand(client: "Client", given: str, further: Collection[str]) -> list[str]:
    if not (_in_s3(given) and given.endswith("/")):
        return [given]
    if found := [url for url in client.objects(given) if url not in further]:
        return found
    raise InputError(f"{given}: there is no object under this prefix")


def _address(client: "Client", given: str) -> str:
    if _in_s3(given):
        return given
    with progress_bar() as show:
        return client.upload(given, partial(show, f"Uploading {Path(given).name}"))


def _start(client: "Client", source: str, create: Callable[[str], "Job"], waiting: bool) -> "Job | None":
    """One refused sample does not stop the others. A caller who is waiting anyway also waits for room."""
    from lncsift.client import ServiceError

    address = None
    while True:
        try:
            address = address or _address(client, source)
            job = create(address)
        except ServiceError as error:
            if error.code == "too_many_jobs" and waiting:
                remote.say(f"Waiting to submit {source}: {error}")
                time.sleep(error.retry_after)
                continue
            if error.status not in (403, 413, 422):
                raise
            remote.say(f"Error: {error}")
            return None
        print(job.id, flush=True)
        return job
