"""Routes that hand results out."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request
from fastapi.responses import StreamingResponse

from lncsift.jobs import queries
from lncsift.protocol import ResultFile, Results
from lncsift.service.connections import Service
from lncsift.service.errors import Conflict, NotFound
from lncsift.service.tables import Json
from lncsift.storage.errors import ObjectGone
from lncsift.storage.interface import Reader
from lncsift_api.access import AccessOf, Caller, CallerOrLink, ServiceOf
from lncsift_api.links import links

router = APIRouter(prefix="/v1/jobs/{job_id}/results", tags=["results"])

_BLOCK = 1 << 20
_RANGE = re.compile(r"bytes=([0-9]{1,18})-")
_HEADERS = {
    # The report quotes its input, so it gets an origin of its own, away from the page that holds the key.
    "Content-Security-Policy": "sandbox allow-scripts allow-popups allow-modals",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-store",
    "Accept-Ranges": "bytes",
}


@router.get("")
def list_results(job_id: str, request: Request, access: AccessOf, key: Caller) -> Results:
    """The files of a job that has succeeded."""
    storage, seconds = access.service.storage, access.service.settings.link_seconds
    prefix, outputs = _results(access.service, key.owner, job_id)
    files = []
    for name, output in outputs.items():
        direct = storage.download_url(prefix + name, seconds)
        files.append(
            ResultFile(**output, **links(request, access, key, f"/v1/jobs/{job_id}/results/{name}", direct))
        )
    return Results(files=files, location=storage.location(prefix))


@router.get("/{name}", response_class=StreamingResponse, responses={206: {"description": "The rest of it."}})
def get_result(
    job_id: str,
    name: str,
    service: ServiceOf,
    key: CallerOrLink,
    wanted: Annotated[str, Header(alias="Range", description="`bytes=N-` resumes a download.")] = "",
) -> StreamingResponse:
    """One file, through the API."""
    prefix, outputs = _results(service, key.owner, job_id)
    if name not in outputs:
        raise NotFound(f"job {job_id} has no result named {name!r}")
    size, start = outputs[name]["bytes"], int(match[1]) if (match := _RANGE.fullmatch(wanted)) else 0
    if start and start >= size:
        raise HTTPException(416, f"{name} has {size:,} bytes", {"Content-Range": f"bytes */{size}"})
    try:
        reader = service.storage.open(prefix + name, start=start)
    except ObjectGone:
        raise NotFound(f"{name} is no longer in the service's storage") from None
    page = name.endswith(".html")
    headers = _HEADERS | {
        "Content-Length": str(size - start),
        "Content-Disposition": f'{"inline" if page else "attachment"}; filename="{name}"',
    }
    if start:
        headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
    media_type = "text/html" if page else "application/octet-stream"
    return StreamingResponse(_blocks(reader), 206 if start else 200, headers, media_type)


def _results(service: Service, owner: str, job_id: str) -> tuple[str, dict[str, Json]]:
    job = queries.find_job(service, owner, job_id)
    if not (job.results_prefix and job.outputs):
        cause = f": {job.error['message']}" if job.error else ""
        raise Conflict(f"job {job.id} has no results. Its state is {job.state}{cause}")
    return job.results_prefix, {output["name"]: output for output in job.outputs}


def _blocks(reader: Reader) -> Iterator[bytes]:
    with closing(reader):
        while block := reader.read(_BLOCK):
            yield block
