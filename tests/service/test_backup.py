"""The backup and restore that the manual gives, with jobs at every stage."""

import shutil
import subprocess

import pytest

from lncsift.client import Client
from lncsift.service.settings import Settings
from tests.annotations import stringtie, toy_genome
from tests.service.rigs import open_bench, predicted
from tests.service.support import assert_same_calls, succeeded, write_transcripts
from tests.support import EXAMPLE


def copy_home(bench, folder, request):
    bench.service.database.engine.dispose()
    subprocess.run(["cp", "-r", bench.service.settings.home, folder / "restored"], check=True)
    shutil.rmtree(bench.service.settings.home / "storage")
    return {"home": folder / "restored"}


def dump_and_copy(bench, folder, request):
    servers, settings = request.getfixturevalue("servers"), bench.service.settings
    dump = subprocess.run(["pg_dump", settings.database_url], capture_output=True, check=True).stdout
    storage, restored = bench.service.storage, f"{settings.storage_url}-restored"
    for key in storage.keys(""):
        if not key.startswith("_scratch/"):
            target = f"{restored.removeprefix('s3://lncsift/')}/{key}"
            servers.s3_client.put_object(Bucket="lncsift", Key=target, Body=storage.get(key))
        storage.delete([key])
    servers.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    restore = ["psql", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", settings.database_url]
    subprocess.run(restore, input=dump, capture_output=True, check=True)
    return {"storage_url": restored}


def test_every_job_can_be_finished_after_a_restore(bench, tmp_path, request):
    many, genome, gtf = write_transcripts(tmp_path / "many.fa", 5), tmp_path / "g.fa", tmp_path / "a.gtf"
    text, genes = toy_genome()
    genome.write_text(text)
    gtf.write_text("".join(map(stringtie, genes)))
    alice, http = bench.user()
    finished = alice.submit(EXAMPLE)
    bench.work()
    half_done = alice.submit(many)
    for _ in range(3):
        bench.step()
    assert alice.job(half_done.id).counts.chunks_done
    queued, cancelled = alice.submit(gtf, genome=genome), alice.cancel(alice.submit(EXAMPLE).id)

    embedded = bench.service.settings.embedded
    moved = (copy_home if embedded else dump_and_copy)(bench, tmp_path, request)

    with open_bench(Settings(**bench.service.settings.model_dump() | moved), tmp_path) as restored:
        alice = Client(restored.url, http.headers["Authorization"].removeprefix("Bearer "), patience=0)
        alice.retry(cancelled.id)
        restored.work()
        inputs = [(finished, EXAMPLE), (cancelled, EXAMPLE), (half_done, many), (queued, gtf, genome)]
        for job, *files in inputs:
            assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(*files))


@pytest.mark.parametrize("cause", ["has 5,000 bytes", "does not exist"])
def test_an_upload_that_was_not_restored_whole_fails_its_job_until_it_is(bench, tmp_path, cause):
    alice, _ = bench.user()
    job, storage = alice.submit(EXAMPLE), bench.service.storage
    (key,) = storage.keys("_uploads/")
    storage.delete([key])
    if "bytes" in cause:
        storage.put(key, EXAMPLE.read_bytes()[:5000])
    bench.work()
    error = alice.job(job.id).error
    assert error.code == "source_changed" and cause in error.message

    storage.put(key, EXAMPLE.read_bytes())
    alice.retry(job.id)
    bench.work()

    assert_same_calls(succeeded(alice, job, tmp_path).table, predicted(EXAMPLE))
