"""The form in which chunks and their results travel between workers: a line of JSON, then raw bytes."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

Blob: TypeAlias = bytes | memoryview
"""A view spares the copy of an array's bytes."""


def pack(fields: Mapping[str, Any], blobs: Mapping[str, Blob]) -> bytes:
    head = json.dumps({"fields": fields, "sizes": {name: len(blob) for name, blob in blobs.items()}})
    return b"".join([head.encode(), b"\n", *blobs.values()])


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    position = data.index(b"\n") + 1
    head = json.loads(data[:position])
    blobs = {}
    for name, size in head["sizes"].items():
        blobs[name] = data[position : position + size]
        position += size
    return head["fields"], blobs
