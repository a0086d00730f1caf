"""The files by which client commands find the embedded service: its address, and its key."""

import os
from pathlib import Path

from lncsift._util.files import atomic_write

ADDRESS = "url"
KEY = "key"
STATE = "state"
LOCK = f"{STATE}/lock"
"""Held by the service while it runs."""


def read_note(home: Path, name: str) -> str | None:
    try:
        return (home / name).read_text().strip()
    except FileNotFoundError:
        return None


def write_note(home: Path, name: str, text: str) -> None:
    previous = os.umask(0o077)
    try:
        with atomic_write(home / name) as stream:
            stream.write(f"{text}\n".encode())
    finally:
        os.umask(previous)
