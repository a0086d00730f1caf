"""The database, storage and broker that the settings name, or embedded mode's SQLite and folder."""

import fcntl
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL, exc, make_url

from lncsift.errors import LncsiftError, Outage, UsageError
from lncsift.service import home
from lncsift.service.database import Database
from lncsift.service.settings import Settings, read_settings
from lncsift.storage.folder import FolderStorage
from lncsift.storage.interface import Storage

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

    from lncsift.service.wakeups import Wakeups


class Service:
    """Nothing connects before it is used, so a process can start while a server is away."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        servers = {name: getattr(settings, name) for name in ("database_url", "broker_url", "storage_url")}
        if any(servers.values()) and (unset := [name for name, url in servers.items() if not url]):
            names = " and ".join(f"LNCSIFT_{name.upper()}" for name in unset)
            raise UsageError(f"set {names} as well, or name no server at all for embedded mode")
        state = settings.home / home.STATE
        if settings.embedded:
            state.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.storage_url = settings.storage_url or str(settings.home / "storage")
        if "://" in self.storage_url.removeprefix("s3://"):
            raise UsageError("LNCSIFT_STORAGE_URL must be s3://BUCKET/PREFIX or a folder")
        url = (
            _database_url(settings.database_url) if settings.database_url else _sqlite(state / "jobs.sqlite")
        )
        self.database = Database(url, settings.lease_seconds)

    @cached_property
    def s3(self) -> "S3Client":
        from lncsift.storage.s3 import connect

        return connect()

    @cached_property
    def storage(self) -> Storage:
        if not self.storage_url.startswith("s3://"):
            return FolderStorage(Path(self.storage_url).absolute())
        from lncsift.storage.bucket import S3Storage

        return S3Storage(self.s3, self.storage_url, self.settings.s3_public_url)

    @cached_property
    def wakeups(self) -> "Wakeups | None":
        """None in embedded mode, whose processes poll the database."""
        if self.settings.broker_url is None:
            return None
        from lncsift.service.wakeups import Wakeups

        return Wakeups(self.settings.broker_url)

    def wake(self, queue: str, count: int = 1) -> None:
        """Call this after the commit that made a task pending."""
        if self.wakeups:
            self.wakeups.send(queue, count)

    def migrate(self) -> None:
        if not self.settings.embedded:
            self.database.migrate()
        elif not self.database.is_current():
            with (self.settings.home / home.LOCK).open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise LncsiftError(
                        f"an earlier release is serving {self.settings.home}. Stop it before the upgrade"
                    ) from None
                self.database.migrate()


def open_service(*, patient: bool = False) -> Service:
    """The service of the environment's settings, with its schema checked unless `patient` and it is away."""
    service = Service(read_settings())
    if service.settings.embedded:
        service.migrate()
    try:
        service.database.require_current()
    except Outage:
        if not patient:
            raise
    return service


def open_servers() -> Service:
    """For a process that is one of several, which embedded mode cannot be."""
    if read_settings().embedded:
        raise UsageError(
            "set LNCSIFT_DATABASE_URL, LNCSIFT_BROKER_URL and LNCSIFT_STORAGE_URL, or run `lncsift serve`"
        )
    return open_service(patient=True)


def _sqlite(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def _database_url(setting: str) -> URL:
    try:
        url = make_url(setting)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise UsageError("LNCSIFT_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE")
    return url
