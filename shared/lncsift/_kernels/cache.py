"""Compiled kernels on disk. Whatever is wrong with the cache, the worst that follows is to compile again.

numba's own cache cannot promise that. It raises on a full disk, loads machine code unchecked, and numbers its
files through an index, so two machines that compile at once can each be left pointing at the other's code.
Here an entry is one file, which starts with a digest of its code and of all that the code was made from.
"""

import hashlib
import logging
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import lncsift
from lncsift._util.files import atomic_write

_PACKAGE = Path(lncsift.__file__).parent
# All of it, since a kernel holds the helpers and constants of other files too.
_SOURCE = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_PACKAGE.rglob("[!.]*.py")))).digest()
_SEAL_BYTES = hashlib.sha256().digest_size


def file_name(kernel: str, made_for: str) -> str:
    """The source is in the seal and not in the name, so that an upgrade replaces what it outdates."""
    return f"{kernel}-{hashlib.sha256(f'{made_for} {_PACKAGE}'.encode()).hexdigest()[:32]}.kernel"


def load(name: str) -> bytes | None:
    for folder in _folders(create=False):
        with suppress(OSError):
            entry = (folder / name).read_bytes()
            seal, code = entry[:_SEAL_BYTES], entry[_SEAL_BYTES:]
            if seal == _seal(name, code):
                return code
    return None


def save(name: str, code: bytes) -> None:
    for folder in _folders(create=True):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / name) as stream:
                stream.write(_seal(name, code) + code)
            return
    _say_not_saved()


def _seal(name: str, code: bytes) -> bytes:
    return hashlib.sha256(_SOURCE + name.encode() + code).digest()


def _folders(*, create: bool) -> Iterator[Path]:
    """Where entries may lie, best first. The last serves containers in which nothing else is writable."""
    if named := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(named, "lncsift")
    else:
        yield _PACKAGE / "__pycache__"
        from platformdirs import user_cache_path

        with suppress(RuntimeError):  # This user has no home.
            if (folder := user_cache_path("lncsift")).is_absolute():
                yield folder
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"lncsift-kernels-{os.getuid()}")
        if create:
            folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        # The cache holds code, so a folder that someone else could have filled will not do.
        if found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o077:
            yield folder


@cache
def _say_not_saved() -> None:
    logging.getLogger("lncsift").warning(
        "The compiled code cannot be saved, so the next run compiles too. "
        "Set NUMBA_CACHE_DIR to a folder that has room."
    )
