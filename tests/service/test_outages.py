"""Servers and the API go away in the middle of a job, which must finish by itself."""

import subprocess
import time

import httpx
import pytest

from scripts.servers import inherited_environment
from tests.service.rigs import CHUNK_3, LEASE_SECONDS, WHOLE
from tests.service.support import PATIENCE, eventually
from tests.support import LNCSIFT


@pytest.fixture(autouse=True)
def no_failure_is_counted(rig):
    before = rig.cluster.metrics()
    yield
    for name in ("lncsift_lease_expiries_total", "lncsift_task_failures_total"):
        assert rig.cluster.metrics()[name] == before[name]


def not_ready(rig):
    answer = httpx.get(f"{rig.cluster.url}/readyz", timeout=PATIENCE)
    assert answer.status_code == 503
    assert httpx.get(f"{rig.cluster.url}/healthz").status_code == 200
    return answer.json()["detail"]


def test_redis_wiped_of_a_jobs_only_wakeup(rig):
    traps = [rig.proxy.hold(r"PUT .*\.output") for _ in range(2)]
    first = rig.submit()
    for trap in traps:
        trap.wait()
    second, redis = rig.submit(), rig.servers.redis_client()
    eventually(lambda: redis.llen("cpu"))
    redis.flushall()
    eventually(lambda: redis.llen("cpu"))  # Both workers are held, so only a reconciler can have sent it.
    rig.proxy.reset()

    rig.finish(first)
    rig.finish(second)


def test_redis_down_at_submission(rig):
    rig.servers.redis.kill()
    job = rig.submit()
    assert not_ready(rig) == "the broker is unavailable"
    assert rig.client.job(job.id).state == "queued"

    rig.servers.redis.start()

    rig.finish(job)


def test_postgres_away_for_longer_than_a_lease(rig):
    trap, job = rig.proxy.hold(CHUNK_3), rig.submit()
    trap.wait()
    rig.all_done_but(job, 1)
    rig.servers.postgres.stop()
    trap.released.set()
    assert "database" in not_ready(rig)
    time.sleep(LEASE_SECONDS + 1)

    rig.servers.postgres.start()

    rig.finish(job)


def test_s3_away_for_a_while(rig):
    trap, job = rig.proxy.hold(CHUNK_3), rig.submit()
    trap.wait()
    rig.all_done_but(job, 1)
    rig.servers.s3.stop()
    trap.released.set()
    assert "storage" in not_ready(rig)
    # More attempts than a chunk may fail.
    eventually(lambda: rig.tasks(job, "classify", "pending").get(3, 0) > 3)

    rig.servers.s3.start()

    rig.finish(job, redone=1)


@pytest.mark.parametrize("read", [WHOLE, CHUNK_3, r"GET .*\.gz$", r"GET .*3\.1\.chunk", r"GET .*\.output"])
def test_a_read_cut_midway_resumes(rig, read):
    trap = rig.proxy.cut(read, after=1500)

    rig.finish(rig.submit(streamed="gz" in read or "chunk" in read))

    assert trap.sprung.is_set()


def test_submit_wait_outlasts_an_api_restart(rig, tmp_path):
    trap = rig.proxy.hold(CHUNK_3)
    environment = inherited_environment() | {"LNCSIFT_URL": rig.cluster.url, "LNCSIFT_API_KEY": rig.key}
    command = [*LNCSIFT, "submit", rig.source, "--outdir", tmp_path]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as submit:
        trap.wait()
        assert submit.stdout.readline()
        rig.cluster.api.kill()
        trap.released.set()
        rig.cluster.api.start()
        assert submit.wait(PATIENCE) == 0

    assert (tmp_path / "predictions.tsv").read_text() == rig.undisturbed.table


def test_no_log_holds_a_secret_after_all_that(rig):
    secrets = (rig.key, rig.servers.environment["AWS_SECRET_ACCESS_KEY"], "X-Amz-Signature", "token=")
    for process in (rig.cluster.api, *rig.cluster.workers):
        log = process.log.read_text()
        assert log and not any(secret in log for secret in secrets)
