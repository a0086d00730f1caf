"""Storage under a prefix of an S3 bucket."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, BinaryIO

from boto3.s3.transfer import TransferConfig

from lncsift.errors import Outage
from lncsift.storage import s3
from lncsift.storage.errors import AccessDenied, ObjectGone

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_BLOCK = 32 << 20
_TRANSFER = TransferConfig(multipart_threshold=_BLOCK, multipart_chunksize=16 << 20, max_concurrency=4)


class S3Storage:
    def __init__(self, client: "S3Client", url: str, public_endpoint: str | None = None) -> None:
        self._client = client
        self._signer = s3.connect(public_endpoint) if public_endpoint else client
        self._bucket, self._prefix = s3.split_url(url.rstrip("/") + "/")

    def location(self, key: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{key}"

    def check(self) -> None:
        try:
            with s3.translated_errors():
                self._client.list_objects_v2(
                    Bucket=self._bucket, Prefix=f"{self._prefix}_service/", MaxKeys=1
                )
        except (ObjectGone, AccessDenied) as error:
            raise Outage("storage", f"bucket {self._bucket}: {error}") from error

    def put(self, key: str, data: bytes) -> None:
        with s3.translated_errors():
            self._client.put_object(**self._object(key), Body=data)

    def put_file(self, key: str, path: Path, progress: Callable[[], None]) -> None:
        with s3.translated_errors(), path.open("rb") as stream:
            self._client.upload_fileobj(
                stream, **self._object(key), Callback=lambda _: progress(), Config=_TRANSFER
            )

    def get(self, key: str) -> bytes:
        with closing(self.open(key)) as reader:
            return b"".join(iter(lambda: reader.read(_BLOCK), b""))

    def size(self, key: str) -> int:
        with s3.translated_errors():
            return self._client.head_object(**self._object(key))["ContentLength"]

    def open(self, key: str, *, start: int = 0) -> s3.ObjectReader:
        return s3.ObjectReader(self._client, self._bucket, self._prefix + key, None, start)

    def keys(self, prefix: str) -> list[str]:
        listed = s3.list_objects(self._client, self._bucket, self._prefix + prefix)
        return [key.removeprefix(self._prefix) for key, _ in listed]

    def delete(self, keys: Sequence[str]) -> None:
        # One by one: servers disagree on the checksum that the bulk request must carry.
        for key in keys:
            with suppress(ObjectGone), s3.translated_errors():
                self._client.delete_object(**self._object(key))

    def download_url(self, key: str, seconds: int) -> str:
        disposition = f'attachment; filename="{PurePosixPath(key).name}"'
        return self._sign("get_object", key, seconds, ResponseContentDisposition=disposition)

    def begin_upload(self, key: str, size: int) -> str:
        with s3.translated_errors():
            return self._client.create_multipart_upload(**self._object(key))["UploadId"]

    def part_url(self, key: str, token: str, number: int, size: int, seconds: int) -> str:
        # The length is signed, so that the address cannot be used to pass the upload limit.
        return self._sign("upload_part", key, seconds, UploadId=token, PartNumber=number, ContentLength=size)

    def put_part(self, key: str, token: str, number: int, offset: int, data: BinaryIO) -> None:
        with s3.translated_errors():
            self._client.upload_part(**self._object(key), UploadId=token, PartNumber=number, Body=data)

    def finish_upload(self, key: str, token: str, sizes: Sequence[int]) -> str | None:
        with suppress(ObjectGone), s3.translated_errors():
            pages = self._client.get_paginator("list_parts").paginate(**self._object(key), UploadId=token)
            parts = [part for page in pages for part in page.get("Parts", [])]
            parts = list({part["PartNumber"]: part for part in parts}.values())
            if [(part["PartNumber"], part["Size"]) for part in parts] == list(enumerate(sizes, 1)):
                self._client.complete_multipart_upload(
                    **self._object(key),
                    UploadId=token,
                    MultipartUpload={
                        "Parts": [{"PartNumber": part["PartNumber"], "ETag": part["ETag"]} for part in parts]
                    },
                )
        with suppress(ObjectGone), s3.translated_errors():
            return self._client.head_object(**self._object(key))["ETag"]
        return None

    def discard_upload(self, key: str, token: str) -> None:
        with suppress(ObjectGone), s3.translated_errors():
            self._client.abort_multipart_upload(**self._object(key), UploadId=token)
        self.delete([key])

    def _object(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _sign(self, method: str, key: str, seconds: int, **parameters: object) -> str:
        with s3.translated_errors():
            return self._signer.generate_presigned_url(method, self._object(key) | parameters, seconds)
