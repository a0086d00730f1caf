"""Bearer keys. A secret is 256 random bits, so one fast hash keeps it as safe as a slow one would."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from lncsift.errors import UsageError
from lncsift.service.database import Database
from lncsift.service.errors import Conflict, NotFound, Unauthorized
from lncsift.service.tables import KeyRow
from lncsift.storage.errors import ObjectGone
from lncsift.storage.interface import Storage
from lncsift.storage.layout import LINK_SECRET

OWNER = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")
_PREFIX = re.compile(r"s3://[a-z0-9][a-z0-9._-]+/([^*]+/)?")


@dataclass(frozen=True)
class Limits:
    max_active_jobs: int = 1000
    max_upload_bytes: int = 20 << 30
    requests_per_minute: int = 6000


def create_key(database: Database, owner: str, limits: Limits, s3_prefixes: Sequence[str] = ()) -> str:
    """Returns the secret, which is stored nowhere."""
    if not OWNER.fullmatch(owner):
        raise UsageError(
            "a key's name takes up to 63 lower-case letters, digits, - and _, and starts with no sign"
        )
    with database.transaction() as session:
        if session.get(KeyRow, owner):
            raise Conflict(
                f"there is already a key named {owner}. `lncsift keys rotate` gives it a new secret"
            )
        key = KeyRow(owner=owner, s3_prefixes=_folders(s3_prefixes), created_at=time.time(), **asdict(limits))
        session.add(key)
        return _new_secret(key)


def rotate_key(database: Database, owner: str) -> str:
    """Replace the secret, even of a revoked key. The owner's jobs stay theirs."""
    with database.transaction() as session:
        key = _named(session, owner)
        key.revoked_at = None
        return _new_secret(key)


def update_key(database: Database, owner: str, s3_prefixes: Sequence[str] | None, **limits: int) -> None:
    with database.transaction() as session:
        key = _named(session, owner)
        if s3_prefixes is not None:
            key.s3_prefixes = _folders(s3_prefixes)
        for name, value in limits.items():
            setattr(key, name, value)


def revoke_key(database: Database, owner: str) -> None:
    with database.transaction() as session:
        _named(session, owner).revoked_at = time.time()


def list_keys(database: Database) -> Sequence[KeyRow]:
    with database.session() as session:
        return session.scalars(select(KeyRow).order_by(KeyRow.owner)).all()


def find_key(database: Database, owner: str) -> KeyRow | None:
    with database.session() as session:
        return session.get(KeyRow, owner)


def authenticate(database: Database, secret: str) -> KeyRow:
    with database.session() as session:
        key = session.scalar(select(KeyRow).filter_by(secret_sha256=_hash(secret), revoked_at=None))
    if key is None:
        raise Unauthorized("the API key is unknown or revoked")
    return key


def link_secret(storage: Storage) -> bytes:
    """Signs the API's links. It lies in storage, because whoever can read it there has no need of a link."""
    try:
        return storage.get(LINK_SECRET)
    except ObjectGone:
        storage.put(LINK_SECRET, secrets.token_bytes(32))
        return storage.get(LINK_SECRET)


def _named(session: Session, owner: str) -> KeyRow:
    if key := session.get(KeyRow, owner):
        return key
    raise NotFound(f"there is no key named {owner}")


def _new_secret(key: KeyRow) -> str:
    secret = f"lncsift_{secrets.token_urlsafe(32)}"
    key.secret_sha256 = _hash(secret)
    return secret


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _folders(prefixes: Sequence[str]) -> list[str]:
    """End each in a slash, so that `s3://data/lab` does not open `s3://data/lab2`."""
    folders = [prefix.rstrip("/") + "/" for prefix in prefixes]
    for folder in folders:
        if not _PREFIX.fullmatch(folder):
            raise UsageError(f"{folder} is not of the form s3://BUCKET/FOLDER/, without wildcards")
    return folders
