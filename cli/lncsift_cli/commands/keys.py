"""`lncsift keys`: manage a service's API keys, straight in its database."""

import json
import sys
from datetime import UTC, date, datetime
from typing import Annotated

import typer

from lncsift.errors import UsageError
from lncsift_cli.remote import JsonOption

keys = typer.Typer(no_args_is_help=True, help="Manage a service's API keys, and see what each has used.")

_MOST = 1 << 60
_DAY = ["%Y-%m-%d"]
Name = Annotated[
    str, typer.Argument(metavar="NAME", help="The owner, such as a group. It begins their result keys.")
]
Prefixes = Annotated[
    list[str] | None,
    typer.Option("--allow-s3", metavar="PREFIX", help="An s3:// prefix that it may read. Repeatable."),
]
ActiveJobs = Annotated[int | None, typer.Option(min=1, max=_MOST, help="Jobs queued or running at once.")]
UploadBytes = Annotated[int | None, typer.Option(min=0, max=_MOST, help="The size of one upload.")]
Rate = Annotated[int | None, typer.Option(min=1, max=_MOST, help="Requests to each API process.")]


@keys.command()
def create(
    name: Name,
    allow_s3: Prefixes = None,
    max_active_jobs: ActiveJobs = None,
    max_upload_bytes: UploadBytes = None,
    requests_per_minute: Rate = None,
) -> None:
    """Make a key, and print it. It cannot be shown again."""
    from lncsift.service.connections import open_service
    from lncsift.service.keys import Limits, create_key

    limits = Limits(**_given(max_active_jobs, max_upload_bytes, requests_per_minute))
    print(create_key(open_service().database, name, limits, allow_s3 or []))


@keys.command("list")
def list_(as_json: JsonOption = False) -> None:
    """List the keys and their limits."""
    from lncsift.service.connections import open_service
    from lncsift.service.keys import list_keys

    described = [
        {
            "name": key.owner,
            "state": "revoked" if key.revoked_at else "active",
            "created": f"{datetime.fromtimestamp(key.created_at, UTC):%Y-%m-%d}",
            **_given(key.max_active_jobs, key.max_upload_bytes, key.requests_per_minute),
            "s3_prefixes": key.s3_prefixes,
        }
        for key in list_keys(open_service().database)
    ]
    if as_json:
        print(json.dumps(described, indent=2))
        return
    for key in described:
        print("{name} ({state}, created {created})".format_map(key))
        print("  {max_active_jobs:,} active jobs, {max_upload_bytes:,} bytes an upload".format_map(key))
        print("  {requests_per_minute:,} requests a minute, s3:// prefixes {s3_prefixes}".format_map(key))


@keys.command()
def usage(
    since: Annotated[datetime | None, typer.Option(formats=_DAY, help="The first day, in UTC.")] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=_DAY, help="The last day, which counts too.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show each key's jobs, nucleotides and result bytes over a period, and what it stores now."""
    from lncsift.jobs.usage import STORED, TOTALS, read_usage
    from lncsift.service.connections import open_service

    first, last = since.date() if since else date.min, until.date() if until else date.max
    if first > last:
        raise UsageError("--since is later than --until")
    used = read_usage(open_service(), first, last)
    if as_json:
        print(json.dumps([{"name": name, **totals} for name, totals in used.items()], indent=2))
        return
    rows = [["KEY", *(name.upper() for name in (*TOTALS, STORED))]]
    rows += [[name, *(f"{total:,}" for total in totals.values())] for name, totals in used.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


@keys.command()
def update(
    name: Name,
    allow_s3: Prefixes = None,
    no_s3: Annotated[bool, typer.Option("--no-s3", help="Take all s3:// prefixes away.")] = False,
    max_active_jobs: ActiveJobs = None,
    max_upload_bytes: UploadBytes = None,
    requests_per_minute: Rate = None,
) -> None:
    """Change a key's limits, or replace its list of s3:// prefixes."""
    from lncsift.service.connections import open_service
    from lncsift.service.keys import update_key

    if no_s3 and allow_s3:
        raise UsageError("give either --allow-s3 or --no-s3, not both")
    limits = _given(max_active_jobs, max_upload_bytes, requests_per_minute)
    update_key(open_service().database, name, [] if no_s3 else allow_s3 or None, **limits)


@keys.command()
def rotate(name: Name) -> None:
    """Print a new key for the same owner. The old one stops working, and the jobs stay."""
    from lncsift.service.connections import open_service
    from lncsift.service.keys import rotate_key

    print(rotate_key(open_service().database, name))


@keys.command()
def revoke(name: Name) -> None:
    """Stop a key from working. Its jobs and results stay."""
    from lncsift.service.connections import open_service
    from lncsift.service.keys import revoke_key

    revoke_key(open_service().database, name)
    print(f"Key {name} is revoked", file=sys.stderr)


def _given(jobs: int | None, upload: int | None, rate: int | None) -> dict[str, int]:
    limits = {"max_active_jobs": jobs, "max_upload_bytes": upload, "requests_per_minute": rate}
    return {name: value for name, value in limits.items() if value is not None}
