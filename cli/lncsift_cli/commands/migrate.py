"""`lncsift migrate`: create or upgrade the service's tables."""

import sys


def migrate() -> None:
    """Create or upgrade the service's tables. Safe to run again, and from several places at once."""
    from lncsift.jobs.keys import link_secret
    from lncsift.jobs.service import Service
    from lncsift.jobs.settings import read_settings

    service = Service(read_settings())
    service.database.migrate()
    service.storage.check()
    link_secret(service.storage)  # Made here, so that several API processes do not race to make it.
    print("The database and storage are ready", file=sys.stderr)
