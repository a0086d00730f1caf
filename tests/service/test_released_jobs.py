"""The jobs that a release stored open whole, and its unfinished ones finish with today's results."""

import hashlib
import tarfile
import zipfile

import pytest

from lncsift.client import Client, Options
from lncsift.service import keys
from lncsift.service.settings import Settings
from tests.annotations import annotation, stringtie, toy_genome
from tests.service.rigs import open_bench
from tests.service.support import succeeded
from tests.support import EXAMPLE, RELEASED, assert_same_table, lncsift


@pytest.fixture(params=["embedded", "real"])
def restored(request, tmp_path, monkeypatch):
    with tarfile.open(RELEASED / "services.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("LNCSIFT_HOME", str(tmp_path / "home"))
    if request.param == "real":
        servers, storage = request.getfixturevalue("servers"), tmp_path / "backup" / "storage"
        lines = (tmp_path / "backup" / "dump.sql").read_text().splitlines(keepends=True)
        servers.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        servers.sql("".join(line for line in lines if not line.startswith("\\")))
        for path in filter(lambda path: path.is_file(), storage.rglob("*")):
            servers.s3_client.upload_file(str(path), "lncsift", f"restored/{path.relative_to(storage)}")
        for variable, value in (
            servers.environment | {"LNCSIFT_STORAGE_URL": "s3://lncsift/restored"}
        ).items():
            monkeypatch.setenv(variable, value)
    with open_bench(Settings(), tmp_path) as bench:
        yield bench


def test_every_job_opens_and_the_unfinished_ones_finish(restored, tmp_path):
    client = Client(restored.url, keys.rotate_key(restored.service.database, "lab"), patience=0)
    jobs = {job.name: job for job in client.jobs()}
    assert {name: job.state for name, job in jobs.items()} == {
        "finished": "succeeded",
        "failed": "failed",
        "cancelled": "cancelled",
        "half-done": "running",
        "half-done annotation": "running",
    }
    finished, spliced = jobs["finished"], jobs["half-done annotation"]
    assert (finished.tag, finished.options) == ("run1", Options("both", write=("fasta",)))
    assert (finished.input.name, finished.input.bytes) == (EXAMPLE.name, EXAMPLE.stat().st_size)
    assert (spliced.input.name, spliced.genome.name) == ("toy.gtf", "genome.fa")
    assert jobs["failed"].error.code == "bad_input" and "SAM" in jobs["failed"].error.message
    assert len(client.download(finished.id, tmp_path / "finished")) == 11
    assert len(list(client.predictions(finished.id))) == finished.counts.records == 48

    client.retry(jobs["cancelled"].id)
    restored.work()

    # The jobs pinned that release's model, which only their storage may still hold.
    pinned = tmp_path / "pinned"
    digest = jobs["half-done"].model.digest
    with zipfile.ZipFile(tmp_path / "home" / "storage" / "_models" / f"{digest}.zip") as archive:
        archive.extractall(pinned)
    genome, genes = toy_genome(20)
    (tmp_path / "genome.fa").write_text(genome)
    (tmp_path / "toy.gtf").write_text(annotation(stringtie, genes))
    for name, arguments in {
        "half-done": [EXAMPLE, "--model", pinned],
        "cancelled": [EXAMPLE, "--model", RELEASED / "models" / "hdeep"],
        "half-done annotation": ["toy.gtf", "--genome", "genome.fa", "--features", "--model", pinned],
    }.items():
        outcome = succeeded(client, jobs[name], tmp_path)
        assert_same_table(outcome.table, lncsift("predict", *arguments, cwd=tmp_path).stdout)
        assert outcome.provenance["model"]["digest"] == jobs[name].model.digest
    assert outcome.provenance["genome"]["sha256"] == hashlib.sha256(genome.encode()).hexdigest()
