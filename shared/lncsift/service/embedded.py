"""Take charge of `LNCSIFT_HOME` for the life of one embedded service."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lncsift.errors import LncsiftError
from lncsift.service import home, keys
from lncsift.service.connections import Service
from lncsift.service.errors import Unauthorized

OWNER = "local"
# The machine is its user's own.
_NO_LIMITS = keys.Limits(max_active_jobs=1_000_000, max_upload_bytes=1 << 50, requests_per_minute=1_000_000)


@contextmanager
def occupy_home(service: Service) -> Iterator[str]:
    """Yield the key. No other embedded service can start in this home meanwhile."""
    folder = service.settings.home
    with (folder / home.LOCK).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            address = home.read_note(folder, home.ADDRESS) or "an address that it has yet to announce"
            raise LncsiftError(f"a service is already running in {folder}, at {address}") from None
        for unused in (folder / home.STATE).glob("broker.sqlite*"):  # Release 0.1.0 kept wake-ups there.
            unused.unlink()
        try:
            yield _local_key(service)
        finally:
            (folder / home.ADDRESS).unlink(missing_ok=True)


def _local_key(service: Service) -> str:
    database, folder = service.database, service.settings.home
    if secret := home.read_note(folder, home.KEY):
        with suppress(Unauthorized):
            keys.authenticate(database, secret)
            return secret
    known = keys.find_key(database, OWNER)
    secret = keys.rotate_key(database, OWNER) if known else keys.create_key(database, OWNER, _NO_LIMITS)
    home.write_note(folder, home.KEY, secret)
    return secret
