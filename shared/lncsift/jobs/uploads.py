"""Files that clients send in parts. The first job to name an upload joins its parts and closes it."""

import re
import secrets
import time
from typing import BinaryIO

from sqlalchemy import func, select, update

from lncsift.jobs.errors import Conflict, NotFound, ObjectGone, TooLarge, TooManyJobs
from lncsift.jobs.tables import KeyRow, UploadRow
from lncsift.protocol import UploadRequest
from lncsift.service.connections import Service
from lncsift.service.settings import DAY
from lncsift.storage.layout import upload_key

PART_BYTES = 16 << 20
MAX_PARTS = 1000
ID = re.compile(r"[0-9a-f]{24}")


def new_id() -> str:
    return secrets.token_hex(12)


def begin_upload(service: Service, key: KeyRow, request: UploadRequest) -> UploadRow:
    limit = min(key.max_upload_bytes, service.settings.max_input_bytes)
    if request.bytes > limit:
        raise TooLarge(f"{request.name} has {request.bytes:,} bytes, and this key may upload {limit:,}")
    with service.database.session() as session:
        unused = session.scalar(
            select(func.count()).select_from(UploadRow).filter_by(owner=key.owner, version=None)
        )
    # Room for an input and a genome for every job, and for some that were given up.
    if (unused or 0) >= 2 * key.max_active_jobs + 20:
        raise TooManyJobs(
            f"this key has {unused:,} uploads that no job has used. Use them, or let them expire"
        )
    upload_id = new_id()
    upload = UploadRow(
        id=upload_id,
        owner=key.owner,
        name=request.name,
        bytes=request.bytes,
        part_bytes=max(PART_BYTES, -(-request.bytes // MAX_PARTS)),
        storage_token=service.storage.begin_upload(upload_key(upload_id), request.bytes),
        version=None,
        expires_at=expiry(service),
    )
    with service.database.transaction() as session:
        session.add(upload)
    return upload


def expiry(service: Service) -> float:
    return time.time() + service.settings.upload_days * DAY


def find_upload(service: Service, owner: str, upload_id: str) -> UploadRow:
    if ID.fullmatch(upload_id):
        with service.database.session() as session:
            if upload := session.scalar(
                select(UploadRow).filter_by(id=upload_id, owner=owner, expired=False)
            ):
                return upload
    raise NotFound(f"there is no upload {upload_id!r}. It may have expired")


def part_sizes(upload: UploadRow) -> list[int]:
    starts = range(0, upload.bytes, upload.part_bytes)
    return [min(upload.part_bytes, upload.bytes - start) for start in starts] or [0]


def part_size(upload: UploadRow, number: int) -> int:
    """The size that this part must have, if the upload still takes it."""
    sizes = part_sizes(upload)
    if not 1 <= number <= len(sizes):
        raise NotFound(f"this upload has parts 1 to {len(sizes)}")
    if upload.version:
        raise Conflict("a job has used this upload, so it can no longer change")
    return sizes[number - 1]


def store_part(service: Service, upload: UploadRow, number: int, data: BinaryIO) -> None:
    offset = (number - 1) * upload.part_bytes
    try:
        service.storage.put_part(upload_key(upload.id), upload.storage_token, number, offset, data)
    except ObjectGone:
        raise Conflict("this upload is no longer open") from None


def finish_upload(service: Service, upload: UploadRow) -> str:
    """Returns the version of the whole object."""
    if upload.version:
        return upload.version
    version = service.storage.finish_upload(upload_key(upload.id), upload.storage_token, part_sizes(upload))
    if version is None:
        raise Conflict(f"the upload of {upload.name} is incomplete: a part is missing or has the wrong size")
    with service.database.session() as session:
        session.execute(update(UploadRow).filter_by(id=upload.id).values(version=version))
    return version
