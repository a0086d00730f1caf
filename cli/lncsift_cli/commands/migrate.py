"""`lncsift migrate`: create or upgrade the service's tables."""

import sys
from typing import Annotated

import typer


def migrate(
    create_bucket: Annotated[
        bool, typer.Option("--create-bucket", help="Also make the S3 bucket if it is missing.")
    ] = False,
) -> None:
    """Create or upgrade the service's tables. Safe to run again, and from several places at once."""
    from lncsift.service.connections import Service
    from lncsift.service.keys import link_secret
    from lncsift.service.settings import read_settings

    service = Service(read_settings())
    service.migrate()
    if create_bucket and service.storage_url.startswith("s3://"):
        from lncsift.storage.bucket_setup import ensure_bucket

        ensure_bucket(service.s3, service.storage_url)
    service.storage.check()
    link_secret(service.storage)  # Made here, so that several API processes do not race to make it.
    print("The database and storage are ready", file=sys.stderr)
