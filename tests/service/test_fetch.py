"""Fetches that meet in one folder, and samples that share a name."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

import lncsift as library
from lncsift.client import Options
from lncsift.errors import UsageError
from tests.annotations import annotation, stringtie, toy_genome
from tests.service.support import write_transcripts
from tests.support import EXAMPLE, lncsift


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def job_in(folder):
    return json.loads((folder / "provenance.json").read_text())["job_id"]


def fetch_at_once(client, jobs, folder):
    """Each waits in mid-download for the other to get as far, if it can."""
    meeting = threading.Barrier(2)

    def fetch(job):
        first = iter([True])

        def progress(done, total):
            if next(first, False):
                with suppress(threading.BrokenBarrierError):
                    meeting.wait(1)

        return client.download(job.id, folder, progress=progress)

    with ThreadPoolExecutor(2) as pool:
        return [future.exception() for future in [pool.submit(fetch, job) for job in jobs]]


def test_two_fetches_into_one_folder_take_turns(embedded_bench, tmp_path):
    alice, _ = embedded_bench.user()
    many = write_transcripts(tmp_path / "many.fa", copies=5)
    jobs = [alice.submit(path, options=Options(write=("fasta",))) for path in (many, EXAMPLE)]
    embedded_bench.work()
    for job in jobs:
        alice.download(job.id, tmp_path / job.id)

    assert fetch_at_once(alice, jobs[:1] * 2, tmp_path / "same") == [None, None]
    assert contents(tmp_path / "same") == contents(tmp_path / jobs[0].id)

    errors = fetch_at_once(alice, jobs, tmp_path / "different")
    assert {type(error) for error in errors} == {UsageError, type(None)}
    assert contents(tmp_path / "different") == contents(tmp_path / jobs[errors.index(None)].id)


@pytest.mark.parametrize("fetched_before", [True, False])
def test_deleting_a_job_gives_no_namesake_its_folder(embedded_bench, tmp_path, fetched_before):
    alice, http = embedded_bench.user()
    env = {"LNCSIFT_URL": embedded_bench.url, "LNCSIFT_API_KEY": http.headers["Authorization"].split()[1]}
    older, newer = (alice.submit(EXAMPLE, name="liver", tag="run") for _ in range(2))
    embedded_bench.work()
    out = tmp_path / "out"
    if fetched_before:
        lncsift("fetch", "--tag", "run", "--outdir", out, env=env)
    else:
        alice.download(older.id, out / "liver")
    alice.delete(older.id)

    for force in ([], ["--force"]):
        lncsift("fetch", "--tag", "run", "--outdir", out, *force, env=env)

    assert {path.name: job_in(path) for path in out.glob("*/")} == {
        "liver": older.id,
        f"liver-{newer.id}": newer.id,
    }
    for path in out.glob("*/"):
        assert list(json.loads((path / "lncsift_mqc.json").read_text())["data"]) == [path.name]


def test_ids_that_the_table_quotes_come_back_as_given(embedded_bench, tmp_path):
    genome, genes = toy_genome(4)
    names = [("-1", "=g"), ("t1", "+g"), ("@t", "g"), ("t2", "g")]
    genes = [replace(gene, transcript=name, id=of) for gene, (name, of) in zip(genes, names, strict=True)]
    (tmp_path / "genome.fa").write_text(genome)
    (tmp_path / "in.gtf").write_text(annotation(stringtie, genes))
    alice, _ = embedded_bench.user()
    job = alice.submit(tmp_path / "in.gtf", genome=tmp_path / "genome.fa")
    embedded_bench.work()

    local = library.predict(tmp_path / "in.gtf", genome=tmp_path / "genome.fa")
    assert [(call.id, call.gene_id, call.note) for call in alice.predictions(job.id)] == [
        (*pair, call.note) for pair, call in zip(names, local, strict=True)
    ]
