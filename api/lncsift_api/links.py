"""The addresses that the API hands out. They stand in for a key, so none may lead from TLS to plain HTTP."""

import re
from typing import Any

from fastapi import Request

from lncsift.service.tables import KeyRow
from lncsift_api.access import Access

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_FORWARDED_PROTO = re.compile(r'(?i)\bproto="?(\w+)')


def links(request: Request, access: Access, key: KeyRow, path: str, direct: str | None) -> dict[str, Any]:
    """The two fields of a `Link`."""
    api_url = access.link(key, path)
    base = (access.service.settings.public_url or _origin(request)).rstrip("/")
    if direct and (direct.startswith("https:") or base.startswith("http:")):
        return {"url": direct, "api_url": api_url}
    return {"url": base + api_url, "api_url": api_url}


def _origin(request: Request) -> str:
    """Anyone's forwarding headers are believed, since they shape only the answer that their sender gets."""

    def forwarded(name: str) -> str:
        return request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()

    host = forwarded("host") or request.url.netloc
    standard = _FORWARDED_PROTO.search(request.headers.get("forwarded", ""))
    if scheme := forwarded("proto") or (standard and standard[1]):
        plain = scheme.lower() == "http"
    else:  # A request that was sent to another port came through a proxy, which is taken to do TLS.
        plain = bool(_LOOPBACK.fullmatch(host)) or host.endswith(f":{request.scope['server'][1]}")
    return f"{'http' if plain else 'https'}://{host}"
