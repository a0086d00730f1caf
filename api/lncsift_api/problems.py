"""Every error leaves the API as an RFC 9457 problem document, unless a browser has followed a link."""

import errno
import html
import logging
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lncsift.errors import Outage, UsageError
from lncsift.protocol import Problem
from lncsift.service.errors import Refusal
from lncsift_api import page

MEDIA_TYPE = "application/problem+json"
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, description in {"4XX": "The request was refused.", "503": "A dependency is away."}.items()
}

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>lncsift</title>
<link rel="icon" href="{root}static/icon.svg">
<link rel="stylesheet" href="{root}static/page.css">
<section id="entry" class="panel">
<h1>This link did not work</h1>
<p>{detail}.</p>
<p><a href="{root}">Go to your jobs</a>, where each press of a button makes a fresh link.</p>
</section>
"""

_log = logging.getLogger(__name__)


def _respond(
    request: Request, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    # The detail may quote the request, which need not be valid text.
    detail = detail.encode(errors="replace").decode()
    if "token" in request.query_params and "text/html" in request.headers.get("accept", ""):
        root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
        text = _PAGE.format(root=root, detail=html.escape(detail[:1].upper() + detail[1:]))
        return HTMLResponse(text, status, {**page.HEADERS, **(headers or {})})
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, code=code)
    return JSONResponse(document.model_dump(), status, headers, MEDIA_TYPE)


def install_handlers(app: FastAPI) -> None:
    for kind in (
        Refusal,
        UsageError,
        Outage,
        OSError,
        ClientDisconnect,
        RequestValidationError,
        HTTPException,
    ):
        app.add_exception_handler(kind, _answer)
    app.add_exception_handler(Exception, _answer_unforeseen)


async def _answer(request: Request, error: Exception) -> Response:
    problem = partial(_respond, request)
    match error:
        case Refusal():
            headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
            if error.retry_after:
                headers["Retry-After"] = str(error.retry_after)
            return problem(error.status, error.code, str(error), headers)
        case UsageError():
            return problem(Refusal.status, Refusal.code, str(error))
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
            return problem(Refusal.status, Refusal.code, "; ".join(faults))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return problem(error.status_code, code, str(error.detail), error.headers)
        case ClientDisconnect():
            return problem(400, "bad_request", "the request's body was cut short")
        case Outage():
            _log.warning("%s", error)
            return problem(503, "unavailable", f"the {error.dependency} is unavailable", {"Retry-After": "1"})
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            _log.error("%s", error)
            return problem(507, "disk_full", "the service has run out of disk space")
    raise error


async def _answer_unforeseen(request: Request, error: Exception) -> Response:
    return _respond(request, 500, "internal", "the service met an error, which its log describes")
