"""Two ways to set the service up: inside the test's process, or as real processes that can be broken."""

import gzip
import io
import re
import sys
import threading
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from sqlalchemy import event

from lncsift.client import Client
from lncsift.models.model import load_model
from lncsift.options import Options
from lncsift.pipeline.local import LocalRun
from lncsift.sequences import ranges
from lncsift.service import keys
from lncsift.service.connections import Service
from lncsift.service.queues import QUEUES
from lncsift_api.app import create_server, listen
from lncsift_worker.runner import Runner
from scripts.cluster import Cluster
from tests.service.support import S3Proxy, eventually, succeeded, write_transcripts

LEASE_SECONDS = 3
CHUNK_BYTES = 32_768
# Requests for the input of a `Rig`.
CHUNK_3 = rf"GET .*transcripts\.fa bytes={3 * CHUNK_BYTES}-"
# The plan makes this one twice: to judge the file by its start, and then to hash it.
WHOLE = rf"GET .*transcripts\.fa bytes=0-(?!{CHUNK_BYTES + ranges._MARGIN - 1}$)"


def predicted(path, genome=None, model="fused", **options):
    table = io.BytesIO()
    inputs = {"input": path, "genome": genome} if genome else {"input": path}
    LocalRun(load_model(model), Options(**options), threads=1).write_table(inputs, table)
    return table.getvalue().decode()


@dataclass
class Bench:
    """An API in a thread. No task runs until the test says so, which makes every order of events exact."""

    service: Service
    url: str
    runner: Runner
    stray_writes: list[str]

    def user(self, owner="alice", s3_prefixes=(), **limits):
        """A typed client and a plain one, with a new key."""
        secret = keys.create_key(self.service.database, owner, keys.Limits(**limits), s3_prefixes)
        http = httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {secret}"}, trust_env=False)
        return Client(self.url, secret, patience=0), http

    def work(self):
        assert not self.runner.drain(120)

    def step(self):
        """Run one task."""
        assert self.runner.drain(1e-4)

    def change(self, **settings):
        self.service.settings = self.service.settings.model_copy(update=settings)


def watch_writes(engine):
    """A list that gains each change to a job or a task that lncsift makes outside the manager."""
    stray = []

    @event.listens_for(engine, "before_cursor_execute")
    def check(connection, cursor, statement, *_):
        if re.match(r"(INSERT INTO|UPDATE|DELETE FROM) (jobs|tasks|inputs)\b", statement):
            modules = (
                frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe())
            )
            ours = {name for name in modules if name.startswith("lncsift")} - {"lncsift.service.database"}
            if ours and "lncsift.jobs.manager" not in ours:
                stray.append(statement)

    return stray


@contextmanager
def open_bench(settings, folder):
    service = Service(settings)
    service.database.migrate()
    stray_writes = watch_writes(service.database.engine)
    listener, url = listen("127.0.0.1", 0)
    server = create_server(service)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield Bench(service, url, Runner(service, QUEUES, None, "cpu", folder, lambda: False), stray_writes)
        assert not stray_writes
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
        service.database.engine.dispose()


class Rig:
    """Two workers, each with a reconciler, that reach S3 through a proxy. One input, and its right table."""

    def __init__(self, cluster: Cluster, proxy: S3Proxy, folder: Path):
        self.cluster, self.servers, self.proxy, self.folder = cluster, cluster.servers, proxy, folder
        cluster.add_worker()
        cluster.add_worker()
        self.key = cluster.command("keys", "create", "lab", "--allow-s3", "s3://inputs")
        self.client = cluster.client(self.key)
        self.path = write_transcripts(folder / "transcripts.fa", copies=8)
        self.source = self.servers.put_input(self.path, "transcripts.fa")
        (folder / "zipped").write_bytes(gzip.compress(self.path.read_bytes()))
        self.zipped = self.servers.put_input(folder / "zipped", "transcripts.fa.gz")
        cluster.wait_ready()
        self.undisturbed = succeeded(self.client, self.submit(), folder)
        assert len(self.undisturbed.attempts) >= 10

    def submit(self, streamed=False):
        return self.client.submit(self.zipped if streamed else self.source)

    def mend(self):
        self.proxy.reset()
        processes = (
            self.servers.postgres,
            self.servers.redis,
            self.servers.s3,
            self.cluster.api,
            *self.cluster.workers,
        )
        stopped = [process.start() for process in processes if not process.running]
        for process in stopped:
            process.wait_ready()

    def finish(self, job, redone=0):
        """The job must end as if nothing had happened, with at most `redone` chunks begun twice."""
        outcome = succeeded(self.client, job, self.folder)
        assert outcome.table == self.undisturbed.table
        assert self.client.job(job.id).counts.records == outcome.table.count("\n") - 1
        assert sum(attempts > 1 for attempts in outcome.attempts) <= redone
        return outcome

    def tasks(self, job, stage, state):
        """The epoch of each such task, by position."""
        query = "SELECT position, epoch FROM tasks WHERE job_id = %s AND stage = %s AND state = %s"
        return dict(self.servers.sql(query, job.id, stage, state))

    def holder(self, job, stage, position=0):
        """The id of the process that holds this task's lease, and its worker."""
        query = (
            "SELECT worker FROM tasks WHERE job_id = %s AND stage = %s AND position = %s AND state = 'leased'"
        )
        pid = int(self.servers.sql(query, job.id, stage, position)[0][0].rpartition(":")[2])
        return pid, next(worker for worker in self.cluster.workers if f'"pid": {pid},' in worker.output())

    def all_done_but(self, job, chunks):
        """Wait until the plan and all but so many chunks are done, and return the epochs of those."""
        eventually(
            lambda: self.client.job(job.id).counts.chunks_done == len(self.undisturbed.attempts) - chunks
        )
        return self.tasks(job, "classify", "done")
