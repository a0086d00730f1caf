"""States, leases, fairness and clean-up, one exact step at a time."""

import gzip
import json
import queue
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Engine, event, func, select, update

from lncsift.client import ServiceError
from lncsift.jobs import cleanup, leases, manager
from lncsift.jobs.errors import LeaseLost
from lncsift.jobs.statistics import read_statistics
from lncsift.jobs.tables import COUNTER_SHARDS, CounterRow, JobRow, UploadRow
from lncsift.models.bundle import find_bundle
from lncsift.service import registry
from lncsift.service.database import SCHEMA_REVISION, migrations_folder
from lncsift.service.queues import QUEUES
from lncsift.service.settings import Settings
from lncsift.service.tables import Base
from lncsift.storage import layout
from lncsift_worker import attempt, sources
from tests.annotations import stringtie, toy_genome
from tests.service.rigs import CHUNK_BYTES, open_bench, predicted
from tests.service.support import PATIENCE, assert_same_calls, succeeded, write_transcripts
from tests.support import EXAMPLE, lncsift, table_rows

pytestmark = pytest.mark.usefixtures("no_pauses")


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return write_transcripts(tmp_path_factory.mktemp("input") / "many.fa", copies=5)


@pytest.fixture(scope="module")
def zipped(many):
    """Which is streamed, and so has stored chunks."""
    path = many.with_suffix(".fa.gz")
    path.write_bytes(gzip.compress(many.read_bytes()))
    return path


def all_keys(bench, *tops):
    return [key for top in tops for key in bench.service.storage.keys(f"{top}/")]


def test_the_migrations_build_exactly_the_tables(bench):
    assert ScriptDirectory(str(migrations_folder())).get_current_head() == SCHEMA_REVISION
    with bench.service.database.session() as session:
        differences = compare_metadata(MigrationContext.configure(session.connection()), Base.metadata)
        columns = {"input", "genome", "input_upload", "genome_upload"}
        for_old_processes = columns | {"jobs_by_input_upload", "jobs_by_genome_upload"}
        expected = set() if bench.service.database.sqlite else for_old_processes
        assert {difference[-1].name for difference in differences} == expected
        assert session.scalar(select(func.count()).select_from(CounterRow)) == COUNTER_SHARDS


def test_racing_workers_claim_each_task_once_and_racing_reconcilers_expire_it_once(bench, many):
    alice, _ = bench.user()
    job = alice.submit(many)
    bench.step()
    bench.change(lease_seconds=-1)
    with ThreadPoolExecutor(8) as pool:
        claimed = list(filter(None, pool.map(lambda _: manager.claim(bench.service, QUEUES, "w"), range(30))))
        bench.change(lease_seconds=30)
        assert sorted(lease.task.position for lease in claimed) == list(
            range(alice.job(job.id).counts.chunks)
        )
        overdue = leases.overdue_leases(bench.service)
        assert manager.renew(bench.service, claimed[0])
        list(pool.map(lambda lease: manager.expire(bench.service, lease), sorted(overdue * 2, key=id)))

    assert read_statistics(bench.service).totals["lease_expiries"] == len(claimed) - 1
    assert not manager.renew(bench.service, claimed[1])
    with pytest.raises(LeaseLost):
        manager.finish_chunk(bench.service, claimed[1], None, 1, 1)


def test_a_cancelled_job_takes_no_commit_from_before_even_after_a_retry(bench, many, tmp_path):
    alice, _ = bench.user()
    job = alice.submit(many)
    for _ in range(3):
        bench.step()
    stale = manager.claim(bench.service, QUEUES, "w")
    assert alice.cancel(job.id).counts.chunks_done == 2
    assert manager.claim(bench.service, QUEUES, "w") is None

    alice.retry(job.id)
    with pytest.raises(LeaseLost):
        manager.finish_chunk(bench.service, stale, None, 1, 1)
    bench.work()

    outcome = succeeded(alice, job, tmp_path)
    assert_same_calls(outcome.table, predicted(many))
    assert outcome.attempts[:4] == [1, 1, 2, 1]


@pytest.mark.parametrize("suffix", [".chunk", ".output"])
def test_a_corrupted_stored_chunk_is_rebuilt_alone(bench, many, zipped, tmp_path, suffix):
    alice, _ = bench.user()
    job, storage = alice.submit(zipped if suffix == ".chunk" else many), bench.service.storage
    for _ in range(1 if suffix == ".chunk" else 3):
        bench.step()
    key = [key for key in all_keys(bench, "_scratch") if key.endswith(suffix)][1]
    storage.put(key, storage.get(key)[:-20] + b"A" * 20)
    bench.work()

    outcome = succeeded(alice, job, tmp_path)
    assert_same_calls(outcome.table, predicted(many))
    assert outcome.attempts == [1, 2] + [1] * (alice.job(job.id).counts.chunks - 2)


def test_one_more_plan_mends_a_job_that_lost_all_its_chunks(bench, many, zipped, tmp_path):
    alice, _ = bench.user()
    job = alice.submit(zipped)
    for _ in range(3):
        bench.step()
    bench.service.storage.delete(all_keys(bench, "_scratch"))
    bench.work()

    assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(many))
    assert {key.split(".")[1] for key in all_keys(bench, "_scratch") if key.endswith(".chunk")} == {"2"}


@pytest.mark.parametrize("pattern", [r"/1\.\d+\.chunk", r"\.output"])
def test_damage_that_keeps_happening_fails_the_job_until_a_retry(
    bench, many, zipped, tmp_path, monkeypatch, pattern
):
    alice, _ = bench.user()
    job, put = alice.submit(zipped if "chunk" in pattern else many), bench.service.storage.put
    with monkeypatch.context() as patch:
        patch.setattr(
            bench.service.storage,
            "put",
            lambda key, data: put(key, data[: -1 if re.search(pattern, key) else None]),
        )
        bench.work()
    error = alice.job(job.id).error
    assert error.code == "damaged_chunk" and re.match(r"chunk \d failed 3 times", error.message)

    alice.retry(job.id)
    bench.work()

    assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(many))


def test_a_change_to_a_job_from_outside_the_manager_is_noticed(embedded_bench):
    """Every bench fails its test on such a change. This shows that it can."""
    embedded_bench.user()[0].submit(EXAMPLE)
    stray = {"__name__": "lncsift.jobs.cleanup", "service": embedded_bench.service, "JobRow": JobRow}
    exec("with service.database.transaction() as it: it.query(JobRow).one().state = 'running'", stray)

    assert embedded_bench.stray_writes.pop().startswith("UPDATE jobs")


def test_sqlite_gets_no_statement_that_version_3_34_lacks(tmp_path, many):
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        with open_bench(Settings(home=tmp_path / "home", chunk_bytes=CHUNK_BYTES), tmp_path) as bench:
            alice, _ = bench.user()
            job = alice.submit(many)
            bench.step()
            assert manager.renew(bench.service, manager.claim(bench.service, QUEUES, "w"))
            alice.retry(alice.cancel(job.id).id)
            bench.work()
            succeeded(alice, job, tmp_path)
            alice.delete(job.id)
            cleanup.sweep(bench.service)
    finally:
        event.remove(Engine, "before_cursor_execute", note)

    assert any(statement.startswith("DELETE FROM uploads") for statement in statements)
    assert not [
        each for each in statements if re.search(r"RETURNING|DROP COLUMN|->|(RIGHT|FULL) .*JOIN", each)
    ]


def test_a_folder_short_of_space_refuses_uploads_and_fails_jobs_until_there_is_room(
    embedded_bench, tmp_path, monkeypatch
):
    alice, http = embedded_bench.user()
    job = alice.submit(EXAMPLE)
    with monkeypatch.context() as patch:
        patch.setattr("lncsift.storage.folder.RESERVED_BYTES", shutil.disk_usage(tmp_path).total)
        assert http.post("/v1/uploads", json={"name": "a.fa", "bytes": 1}).status_code == 507
        embedded_bench.work()
    assert alice.job(job.id).error.code == "disk_full"

    alice.retry(job.id)
    embedded_bench.work()

    assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(EXAMPLE))


@pytest.mark.parametrize("cause", ["has changed", "does not exist"])
def test_a_source_that_changes_before_the_plan_fails_until_it_is_put_back(
    real_bench, servers, many, tmp_path, cause
):
    alice, _ = real_bench.user(s3_prefixes=["s3://inputs"])
    job = alice.submit(servers.put_input(EXAMPLE, "moving.fa"))
    if cause == "has changed":
        servers.put_input(many, "moving.fa")
    else:
        servers.s3_client.delete_object(Bucket="inputs", Key="moving.fa")
    real_bench.work()
    error = alice.job(job.id).error
    assert (
        error.code == "source_changed" and cause in error.message and "s3://inputs/moving.fa" in error.message
    )

    servers.put_input(EXAMPLE, "moving.fa")
    alice.retry(job.id)
    real_bench.work()

    assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(EXAMPLE))


def test_a_plan_that_cuts_differently_the_second_time_still_gives_each_record_once(
    bench, many, zipped, tmp_path
):
    alice, _ = bench.user()
    job = alice.submit(zipped)
    for _ in range(3):
        bench.step()
    alice.cancel(job.id)
    with bench.service.database.session() as session:  # As if a release with other chunks took over mid-plan.
        session.execute(update(JobRow).values(digests=None, chunk_bytes=100_000))
    alice.retry(job.id)
    bench.work()

    assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(many))
    assert alice.job(job.id).counts.records == 5 * 48


def test_a_process_whose_task_makes_no_headway_ends_itself(embedded_bench, monkeypatch):
    statuses = queue.Queue()
    monkeypatch.setattr(attempt.os, "_exit", statuses.put)
    embedded_bench.user()[0].submit(EXAMPLE)
    embedded_bench.change(stall_seconds=0.01, lease_seconds=0.2)
    lease = manager.claim(embedded_bench.service, QUEUES, "w")

    with attempt.Attempt(embedded_bench.service, lease, lambda: False, None):
        assert statuses.get(timeout=PATIENCE) == 1


def test_a_genome_is_read_once_however_many_chunks(embedded_bench, tmp_path, monkeypatch):
    text, genes = toy_genome()
    (tmp_path / "genome.fa").write_text(text)
    (tmp_path / "a.gtf").write_text("".join(map(stringtie, genes)))
    opened, open_input = [], sources.open_input
    monkeypatch.setattr(
        sources, "open_input", lambda service, it, *at: opened.append(it.name) or open_input(service, it, *at)
    )
    embedded_bench.change(chunk_bytes=4096)
    alice, _ = embedded_bench.user()
    job = alice.submit(tmp_path / "a.gtf", genome=tmp_path / "genome.fa")
    embedded_bench.work()

    outcome = succeeded(alice, job, tmp_path)
    assert opened == ["a.gtf", "genome.fa"] and len(outcome.attempts) > 5
    assert_same_calls(outcome.table, predicted(tmp_path / "a.gtf", tmp_path / "genome.fa"))


def test_a_small_job_overtakes_another_owners_many_large_ones(bench, many):
    (alice, _), (bob, _) = bench.user("alice"), bench.user("bob")
    upload = alice.upload(many)
    for _ in range(6):
        alice.submit(upload)
    for _ in range(8):
        bench.step()
    small = bob.submit(EXAMPLE)
    steps = 0
    while not bob.job(small.id).finished:
        bench.step()
        steps += 1

    assert steps <= 12  # Four of its own, and about as many of the other's.
    assert read_statistics(bench.service).tasks["classify", "pending"] > 12


def test_a_small_job_runs_in_the_pauses_of_a_long_plan_on_the_only_process(embedded_bench, many, monkeypatch):
    monkeypatch.setattr(attempt, "_PAUSE_EVERY_SECONDS", 0)
    monkeypatch.setattr("lncsift.jobs.scheduling.QUICK_BYTES", EXAMPLE.stat().st_size)
    alice, _ = embedded_bench.user()
    large, small = alice.submit(many), alice.submit(EXAMPLE)

    embedded_bench.step()

    assert (alice.job(small.id).state, alice.job(large.id).counts.chunks_done) == ("succeeded", 0)


def test_results_stay_until_deleted_and_scratch_and_uploads_do_not(bench, tmp_path):
    alice, http = bench.user()
    shared = alice.upload(EXAMPLE)
    first, second = alice.submit(shared), alice.submit(shared)
    bench.work()
    cleanup.sweep(bench.service)
    assert not all_keys(bench, "_scratch")

    alice.delete(first.id)
    cleanup.sweep(bench.service)
    assert all_keys(bench, "_uploads") and all(second.id in key for key in all_keys(bench, "alice"))
    succeeded(alice, second, tmp_path)

    bench.change(retention_days=1e-9)
    cleanup.sweep(bench.service)
    assert http.get(f"/v1/jobs/{second.id}").status_code == 404
    assert not all_keys(bench, "alice", "_uploads")


def test_an_upload_is_kept_while_a_job_may_read_it_and_an_abandoned_one_is_not(bench, many, tmp_path):
    alice, http = bench.user()
    abandoned, job = alice.upload(EXAMPLE), alice.submit(many)
    for _ in range(2):
        bench.step()
    alice.cancel(job.id)

    def sweep_later(**job_values):
        with bench.service.database.session() as session:
            session.execute(update(UploadRow).values(expires_at=0))
            if job_values:
                session.execute(update(JobRow).values(job_values))
        cleanup.sweep(bench.service)

    sweep_later()
    assert http.get(f"/v1/uploads/{abandoned}").status_code == 404
    assert len(all_keys(bench, "_uploads")) == 1 and all_keys(bench, "_scratch")

    sweep_later(sweep_at=0)
    assert not all_keys(bench, "_uploads", "_scratch")
    with pytest.raises(ServiceError, match="upload has expired"):
        alice.retry(job.id)


def test_a_retry_after_the_chunks_were_swept_starts_over(bench, many, tmp_path):
    bench.change(resume_days=0)
    alice, _ = bench.user()
    job = alice.submit(many)
    for _ in range(3):
        bench.step()
    alice.cancel(job.id)
    cleanup.sweep(bench.service)
    assert not all_keys(bench, "_scratch")

    alice.retry(job.id)
    bench.work()

    assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(many))


def test_a_job_keeps_the_registered_model_that_it_pinned(bench, tmp_path):
    def variant(intercept):
        folder = shutil.copytree(find_bundle("fused").folder, tmp_path / f"model{intercept}")
        manifest = json.loads((folder / "model.json").read_text())
        manifest["calibration"] |= {"slope": 0, "intercept": intercept}
        (folder / "model.json").write_text(json.dumps(manifest))
        return folder

    digest = lncsift("register", variant(9), "--name", "ours").stdout.strip()
    shutil.rmtree(tmp_path / "model9")
    alice, _ = bench.user()
    first = alice.submit(EXAMPLE, model="ours")
    registry.register_model(bench.service, find_bundle(variant(-9)), "ours", replace=True)
    second = alice.submit(EXAMPLE, model="ours")
    stored = bench.service.storage.get(layout.model_key(digest))
    bench.service.storage.put(layout.model_key(second.model.digest), stored)
    bench.work()

    outcome = succeeded(alice, first, tmp_path)
    assert outcome.provenance["model"] == {"name": "ours", "digest": digest}
    assert {row["label"] for row in table_rows(outcome.table)} == {"lncRNA"}
    assert "has been altered" in alice.job(second.id).error.message
