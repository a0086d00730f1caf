"""Postgres as facilities have it: behind a pooler, turned read-only by a failover, and in other encodings."""

import os
import shutil
from contextlib import contextmanager

import httpx
import psycopg
import pytest
from sqlalchemy import make_url

from lncsift.errors import Outage, UsageError
from lncsift.jobs import leases, manager
from lncsift.service.connections import Service
from lncsift.service.queues import QUEUES
from lncsift.service.settings import Settings
from scripts.servers import Process, free_port
from tests.service.rigs import open_bench, predicted
from tests.service.support import succeeded
from tests.support import EXAMPLE


@pytest.fixture
def new_database(servers):
    def create(encoding="UTF8"):
        servers.sql(f"CREATE DATABASE other ENCODING '{encoding}' TEMPLATE template0")
        return make_url(servers.environment["LNCSIFT_DATABASE_URL"]).set(database="other")

    yield create
    servers.sql("DROP DATABASE other WITH (FORCE)")


def settings(servers, url, folder):
    return Settings(
        database_url=url.render_as_string(hide_password=False),
        broker_url=servers.environment["LNCSIFT_BROKER_URL"],
        storage_url=str(folder / "storage"),
        chunk_bytes=4096,
    )


def runs_a_job(bench, folder, name):
    alice, _ = bench.user()
    shutil.copy(EXAMPLE, path := folder / f"{name}.fa")
    job = alice.submit(path, name=name, tag=name)
    bench.work()
    assert succeeded(alice, job, folder).table == predicted(EXAMPLE)
    assert [(each.name, each.input.name) for each in alice.jobs(tag=name)] == [(name, path.name)]


@contextmanager
def pgbouncer(url, folder):
    """In transaction mode with one server connection, which all clients therefore share."""
    if not shutil.which("pgbouncer"):
        pytest.skip("needs pgbouncer: apt-get install pgbouncer")
    pooled = url.set(port=free_port())
    lines = [
        "[databases]",
        f"other = host=127.0.0.1 port={url.port} user={url.username} password={url.password}",
        "[pgbouncer]",
        *("listen_addr = 127.0.0.1", f"listen_port = {pooled.port}", "unix_socket_dir =", "auth_type = any"),
        *("pool_mode = transaction", "default_pool_size = 1"),
    ]
    (folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
    process = Process(
        ["pgbouncer", *(["--user", "nobody"] if os.geteuid() == 0 else []), str(folder / "pgbouncer.ini")],
        folder / "pgbouncer.log",
        ready=lambda: psycopg.connect(pooled.render_as_string(hide_password=False)).close() is None,
    )
    try:
        process.start().wait_ready()
        yield pooled
    finally:
        process.kill()


def test_behind_pgbouncer(servers, new_database, tmp_path):
    with pgbouncer(new_database(), tmp_path) as url:
        # The second finds whatever the first left in the session that they share.
        with open_bench(settings(servers, url, tmp_path), tmp_path) as bench:
            runs_a_job(bench, tmp_path, "liver")
        other = Service(settings(servers, url, tmp_path))
        for _ in range(10):
            other.database.check()
        other.database.engine.dispose()


def test_a_sql_ascii_database_keeps_any_name(servers, new_database, tmp_path):
    with open_bench(settings(servers, new_database("SQL_ASCII"), tmp_path), tmp_path) as bench:
        runs_a_job(bench, tmp_path, "Müller 肝")


def test_a_database_that_could_not_keep_them_is_refused(servers, new_database, tmp_path):
    with pytest.raises(UsageError, match=r"LATIN1.*UTF8"):
        Service(settings(servers, new_database("LATIN1"), tmp_path)).migrate()


def test_a_server_that_turns_read_only_is_an_outage(servers, new_database, tmp_path):
    with open_bench(settings(servers, new_database(), tmp_path), tmp_path) as bench:
        alice, http = bench.user()
        job = alice.submit(EXAMPLE)
        bench.change(lease_seconds=0)
        lease = manager.claim(bench.service, QUEUES, "worker")
        bench.change(lease_seconds=30)
        servers.sql("ALTER DATABASE other SET default_transaction_read_only = on")
        servers.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = 'other'")

        assert http.post(f"/v1/jobs/{job.id}/cancel").status_code == 503
        assert httpx.get(f"{bench.url}/readyz").json()["detail"] == "the database is unavailable"
        assert alice.job(job.id).state == "queued"
        with pytest.raises(Outage, match="read-only"):
            manager.renew(bench.service, lease)
        with pytest.raises(Outage):  # A worker that could not renew is not taken for dead.
            leases.overdue_leases(bench.service)

        # Only new connections see this, as only they would find a new primary.
        servers.sql("ALTER DATABASE other RESET default_transaction_read_only")
        manager.release(bench.service, lease)
        bench.work()
        assert alice.job(job.id).state == "succeeded"
