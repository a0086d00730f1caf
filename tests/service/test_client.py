"""Uploads in parts, and downloads that resume and verify."""

import hashlib
from dataclasses import asdict

import httpx
import pytest

import lncsift
from lncsift.client import Client, Options, ServiceError
from lncsift.errors import UsageError
from lncsift.jobs import uploads
from lncsift.service.logs import redact
from scripts.servers import free_port
from tests.service.support import succeeded
from tests.support import EXAMPLE


@pytest.fixture
def finished(bench):
    alice, _ = bench.user()
    job = alice.submit(EXAMPLE, options=Options(features=True, write=("fasta",)))
    bench.work()
    return alice, job


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_large_file_goes_up_in_parts(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "PART_BYTES", 5 << 20)
    bench.change(chunk_bytes=None)
    path = tmp_path / "large.fa"
    path.write_bytes(EXAMPLE.read_bytes() * 240)
    alice, _ = bench.user()
    sent, requests = [], []
    alice._connection.http.event_hooks["request"].append(requests.append)

    job = alice.submit(alice.upload(path, lambda done, total: sent.append(done)))
    bench.work()

    assert [request.method for request in requests].count("PUT") == 3
    assert max(sent) == path.stat().st_size
    assert (
        succeeded(alice, job, tmp_path).provenance["input"]["sha256"]
        == hashlib.sha256(path.read_bytes()).hexdigest()
    )


def test_predictions_are_those_of_the_library(finished):
    alice, job = finished
    for remote, local in zip(alice.predictions(job.id), lncsift.predict(EXAMPLE, features=True), strict=True):
        assert asdict(remote) == pytest.approx(asdict(local), abs=1e-4) and remote.gc


def test_a_download_resumes_and_mends_a_wrong_beginning(finished, tmp_path):
    alice, job = finished
    alice.download(job.id, tmp_path / "whole")
    whole, staging = contents(tmp_path / "whole"), tmp_path / "cut" / ".lncsift-staging" / job.id
    staging.mkdir(parents=True)
    (staging / "predictions.tsv").write_bytes(whole["predictions.tsv"][:1000])
    (staging / "coding.fa").write_bytes(b"wrong")
    requests = []
    alice._connection.http.event_hooks["request"].append(
        lambda it: requests.append((it.url.path.rpartition("/")[2], it.headers.get("Range")))
    )

    alice.download(job.id, tmp_path / "cut")

    assert contents(tmp_path / "cut") == whole
    assert [wanted for name, wanted in requests if name == "predictions.tsv"] == ["bytes=1000-"]
    assert [wanted for name, wanted in requests if name == "coding.fa"] == ["bytes=5-", None]
    requests.clear()
    alice.download(job.id, tmp_path / "cut")
    assert [name for name, _ in requests] == [job.id, "results"]


def test_a_result_that_was_altered_in_storage_is_not_delivered(bench, finished, tmp_path):
    alice, job = finished
    key, storage = f"alice/{job.id}/attempt-1/predictions.tsv", bench.service.storage
    storage.put(key, storage.get(key).replace(b"lncRNA", b"coding"))
    with pytest.raises(ServiceError, match=r"predictions\.tsv .* SHA-256"):
        alice.download(job.id, tmp_path / "out")
    assert not list((tmp_path / "out").glob("[!.]*"))


def test_another_jobs_results_are_replaced_only_by_force_and_inputs_never(embedded_bench, tmp_path):
    alice, _ = embedded_bench.user()
    first, second = alice.submit(EXAMPLE, options=Options(write=("fasta",))), alice.submit(EXAMPLE)
    embedded_bench.work()
    folder = tmp_path / "out"
    alice.download(first.id, folder)
    before = contents(folder)
    with pytest.raises(UsageError, match="--force"):
        alice.download(second.id, folder)
    with pytest.raises(UsageError, match="is an input"):
        alice.download(second.id, folder, force=True, keep=[folder / "coding.fa"])
    assert contents(folder) == before

    assert sorted(alice.download(second.id, folder, force=True)) == sorted(folder.iterdir())


def test_the_key_never_goes_to_storage(real_bench):
    alice, _ = real_bench.user()
    sent = []
    alice._connection.http.event_hooks["request"].append(sent.append)
    job = alice.submit(EXAMPLE)
    real_bench.work()
    next(alice.predictions(job.id))

    direct = [request for request in sent if request.url.port != httpx.URL(real_bench.url).port]
    assert [request.method for request in direct] == ["PUT", "GET"]
    assert not any("authorization" in request.headers for request in direct)
    assert all("X-Amz-Signature" in str(it.url) and "X-Amz" not in redact(str(it.url)) for it in direct)


def test_a_service_that_was_never_there_is_not_waited_for():
    with (
        Client(f"http://127.0.0.1:{free_port()}", "key") as client,
        pytest.raises(ServiceError, match="cannot reach"),
    ):
        client.models()
