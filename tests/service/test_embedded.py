"""`lncsift serve` with no settings, and the commands that talk to it."""

import json
import os
import re
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from lncsift.client import Client
from scripts.cluster import embedded_service
from scripts.servers import free_port
from tests.service.rigs import LEASE_SECONDS, predicted
from tests.service.support import (
    PATIENCE,
    assert_same_calls,
    eventually,
    pool_processes,
    succeeded,
    write_transcripts,
)
from tests.support import EXAMPLE, ROOT, lncsift


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("embedded")


@pytest.fixture(scope="module")
def process(home):
    settings = {"LNCSIFT_CHUNK_BYTES": "16384", "LNCSIFT_LEASE_SECONDS": str(LEASE_SECONDS)}
    settings["LNCSIFT_LOG_LEVEL"] = "INFO"
    serve = embedded_service(home, "--port", str(free_port()), "--concurrency", "2", **settings)
    yield serve
    serve.kill()


@pytest.fixture
def serve(process, home, monkeypatch):
    monkeypatch.setenv("LNCSIFT_HOME", str(home))
    return process if process.running else process.start().wait_ready()


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return write_transcripts(tmp_path_factory.mktemp("input") / "many.fa", copies=20)


def test_the_commands_find_the_service_and_follow_a_job_to_its_deletion(serve, home, tmp_path):
    job_id = lncsift("submit", "-", "--outdir", tmp_path, stdin=EXAMPLE.read_bytes()).stdout.strip()
    assert_same_calls((tmp_path / "predictions.tsv").read_text(), predicted(EXAMPLE))

    assert "succeeded, 48 records" in lncsift("status", job_id).stdout
    assert lncsift("jobs").stdout.splitlines()[1].split()[:3] == [job_id, "succeeded", "48"]
    assert "already succeeded" in lncsift("cancel", job_id, status=1).stderr
    refused = lncsift("submit", EXAMPLE, "--outdir", tmp_path, status=2)
    assert "--force" in refused.stderr and not refused.stdout

    lncsift("delete", job_id)
    assert "no job" in lncsift("status", job_id, status=1).stderr
    eventually(
        lambda: (
            not [path for top in ("local", "_uploads", "_scratch") for path in home.glob(f"storage/{top}/*")]
        )
    )


def test_submit_loads_no_numba(serve, tmp_path):
    done = lncsift("submit", EXAMPLE, "--outdir", tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "httpx" in imported and not imported & {"numba", "numpy"}


def test_serve_loads_no_celery_in_any_process(tmp_path):
    serve = embedded_service(tmp_path, "--port", "0", "--concurrency", "1", PYTHONPROFILEIMPORTTIME="1")
    try:
        serve.start().wait_ready()
        lncsift("submit", EXAMPLE, "--wait", env={"LNCSIFT_HOME": str(tmp_path)})
    finally:
        serve.kill()
    imported = {line.rpartition("|")[2].strip() for line in serve.output().splitlines()}
    assert {"fastapi", "onnxruntime"} <= imported and not imported & {"billiard", "celery", "kombu"}


def test_several_files_share_a_tag_and_a_bad_one_fails_alone(serve, tmp_path):
    (tmp_path / "reads.fq").write_text("@read\nACGT\n+\nII\n")
    (tmp_path / "empty.fa").touch()

    done = lncsift(
        "submit",
        tmp_path / "reads.fq",
        tmp_path / "empty.fa",
        EXAMPLE,
        "--outdir",
        tmp_path / "out",
        status=1,
    )

    assert "FASTQ" in done.stderr and "empty.fa" in done.stderr
    assert [path.name for path in (tmp_path / "out").glob("*/")] == ["transcripts"]
    tag = done.stderr.splitlines()[0].removeprefix("Tag: ")
    listed = json.loads(lncsift("jobs", "--tag", tag, "--json").stdout)
    assert [job["id"] for job in listed] == done.stdout.split()[::-1]
    assert "FASTQ" in lncsift("retry", listed[-1]["id"], "--wait", status=1).stderr


def test_the_key_is_private_and_a_second_service_is_refused(serve, home):
    key = (home / "key").read_text().strip()
    assert stat.S_IMODE((home / "key").stat().st_mode) == 0o600
    assert {stat.S_IMODE((home / name).stat().st_mode) for name in ("state", "storage")} == {0o700}
    assert not any(key.encode() in path.read_bytes() for path in [serve.log, *(home / "state").iterdir()])
    assert "already running" in lncsift("serve", "--port", "0", status=1).stderr
    other = lncsift("jobs", env={"LNCSIFT_URL": "http://127.0.0.1:1"}, status=2)
    assert "set LNCSIFT_API_KEY" in other.stderr


@contextmanager
def held_in_assembly(client, home, path):
    """Swap an output for a pipe, on which the assembly blocks."""
    job = client.submit(path)
    output = eventually(lambda: next(home.glob(f"storage/_scratch/{job.id}/*.output"), None))
    aside = output.rename(home / "aside")
    os.mkfifo(output)
    eventually(lambda: client.job(job.id).stage == "assemble")
    try:
        yield job
    finally:
        pipe = os.open(output, os.O_RDWR)  # Lets go of a reader that still waits on it.
        aside.replace(output)
        os.close(pipe)


def test_serve_killed_in_each_stage_resumes_when_started_again(serve, home, many, tmp_path):
    with Client() as client:
        expected = succeeded(client, client.submit(many), tmp_path)
        with held_in_assembly(client, home, many) as assembling:
            planning = client.submit(many)
            eventually(lambda: client.job(planning.id).counts.chunks)
            orphans = pool_processes(serve)
            serve.popen.kill()
            eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in orphans))
        serve.start().wait_ready()
        eventually(lambda: client.job(planning.id).counts.chunks_done)
        serve.kill()
        serve.start().wait_ready()

        outcomes = [succeeded(client, job, tmp_path) for job in (assembling, planning)]

    assert [outcome.table for outcome in outcomes] == [expected.table] * 2
    assert set(outcomes[0].attempts) == {1}
    assert sum(attempts > 1 for attempts in outcomes[1].attempts) <= 4


def test_killed_pool_processes_cost_one_task_each(serve, many, tmp_path):
    with Client() as client:
        expected = succeeded(client, client.submit(many), tmp_path)
        job = client.submit(many)
        eventually(lambda: client.job(job.id).counts.chunks_done)
        for process in pool_processes(serve):
            process.kill()

        outcome = succeeded(client, job, tmp_path)

    assert outcome.table == expected.table
    assert sum(attempts > 1 for attempts in outcome.attempts) <= 2


def test_a_frozen_pool_process_loses_its_task_and_changes_nothing(serve, home, many, tmp_path):
    with (
        Client() as client,
        closing(sqlite3.connect(home / "state" / "jobs.sqlite", timeout=PATIENCE)) as database,
    ):
        with held_in_assembly(client, home, many) as job:
            query = "SELECT worker FROM tasks WHERE job_id = ? AND stage = 'assemble' AND state = 'leased'"
            (worker,) = eventually(lambda: database.execute(query, [job.id]).fetchone())
            frozen = psutil.Process(int(worker.rpartition(":")[2]))
            database.execute("BEGIN IMMEDIATE")  # So that it cannot freeze with SQLite's one write lock.
            frozen.suspend()
            eventually(lambda: frozen.status() == psutil.STATUS_STOPPED)
            database.rollback()
        try:
            outcome = succeeded(client, job, tmp_path)
        finally:
            frozen.resume()

        eventually(lambda: "lease lost" in serve.output())
        assert "/attempt-2" in client.results(job.id).location
        assert succeeded(client, job, tmp_path / "again") == outcome
    assert_same_calls(outcome.table, predicted(many))


def test_ctrl_c_stops_it_cleanly_in_mid_job(serve, many, tmp_path):
    # Replacements must stop as well as the first processes do.
    eventually(lambda: serve.output().count("process ready") >= 2)
    ready = serve.output().count("process ready")
    for idle in pool_processes(serve):
        idle.kill()
    eventually(lambda: serve.output().count("process ready") >= ready + 2)
    with Client() as client:
        succeeded(client, client.submit(EXAMPLE), tmp_path / "first")
        earlier, job = serve.output(), client.submit(many)
        serve.signal_group(signal.SIGINT)
        assert serve.popen.wait(PATIENCE) == 0
        assert not re.search("Traceback|SIGKILL|did not stop in time", serve.output().removeprefix(earlier))
        assert "lncsift serve" in lncsift("jobs", status=1).stderr

        serve.start().wait_ready()

        assert_same_calls(succeeded(client, job, tmp_path).table, predicted(many))


@pytest.mark.parametrize(
    ("command", "settings", "message"),
    [
        ("worker", {}, "run `lncsift serve`"),
        ("serve", {"LNCSIFT_STORAGE_URL": "s3://bucket"}, "set LNCSIFT_DATABASE_URL and LNCSIFT_BROKER_URL"),
        ("migrate", {"LNCSIFT_LEASE_SECONDS": "soon"}, "LNCSIFT_LEASE_SECONDS"),
    ],
)
def test_wrong_settings_are_named(command, settings, message):
    assert message in lncsift(command, env=settings, status=2).stderr


def test_the_demo_shows_calls_and_where_the_files_are(tmp_path):
    command = [sys.executable, "-m", "scripts.demo", "--outdir", tmp_path]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "lncRNA" in shown and "coding" in shown and str(tmp_path) in shown
    assert (tmp_path / "report.html").exists()
