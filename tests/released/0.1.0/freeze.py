"""How this folder was made. It runs in a checkout of release 0.1.0, commit 4e1bda8, and on no later one.

python freeze.py FOLDER
"""

import os
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from lncsift.jobs.settings import Settings
from lncsift.runs import LocalRun

import lncsift
from lncsift.jobs import cleanup, registry
from lncsift.models.bundle import find_bundle
from lncsift.models.model import load_model
from lncsift.options import Options
from scripts.servers import SERVICE_BUCKET, Servers
from tests.annotations import annotation, stringtie, toy_genome
from tests.labelled import write_pair
from tests.service.rigs import open_bench
from tests.support import EXAMPLE

TINY = {
    "fused": {"members": 1, "width": 8, "epochs": 2},
    "mdeep": {"k": 2, "maxlen": 300, "ofh_epochs": 2, "kmer_epochs": 1, "cnn_epochs": 1, "fusion_epochs": 3},
    "hdeep": {"p": 2, "maxlen": 300, "lstm_epochs": 1, "cnn_epochs": 2},
}
EVERYTHING = Options(features=True, write=("fasta", "peptides", "annotation", "parquet"))


def freeze_models(out):
    pair = write_pair(Path(), "train", 150)
    for architecture, settings in TINY.items():
        lncsift.train(*pair, architecture, arch=architecture, settings=settings)
        shutil.copytree(architecture, out / "models" / architecture)
        with (out / "models" / f"{architecture}.tsv").open("wb") as table:
            LocalRun(load_model(f"./{architecture}"), Options("forward")).write_table(EXAMPLE, table)


def store_jobs(bench):
    user, _ = bench.user("lab")
    registry.register_model(bench.service, find_bundle("./hdeep"), "ours")
    user.submit(EXAMPLE, name="finished", tag="run1", options=Options("both", write=("fasta",)))
    user.submit("reads.sam", name="failed", tag="run1")
    bench.work()
    cleanup.sweep(bench.service)
    cancelled = user.submit(EXAMPLE, name="cancelled", model="ours")
    bench.step()
    bench.step()
    user.cancel(cancelled.id)
    jobs = (
        user.submit(EXAMPLE, name="half-done", idempotency_key="once"),
        user.submit("toy.gtf", genome="genome.fa", name="half-done annotation", options=EVERYTHING),
    )
    while not all(user.job(job.id).counts.chunks_done for job in jobs):
        bench.step()
    assert all(0 < (now := user.job(job.id).counts).chunks_done < now.chunks for job in jobs)


def without_owner(member):
    member.uname = member.gname = ""
    return member


def freeze_services(out):
    with open_bench(Settings(home=Path("home").absolute(), chunk_bytes=4096), Path()) as bench:
        store_jobs(bench)
    with tempfile.TemporaryDirectory() as folder, Servers(Path(folder)) as servers:
        os.environ.update(servers.environment)
        with open_bench(Settings(chunk_bytes=4096), Path()) as bench:
            store_jobs(bench)
        Path("backup").mkdir()
        dump = ["pg_dump", "--no-owner", "--inserts", "--file", "backup/dump.sql"]
        subprocess.run([*dump, servers.environment["LNCSIFT_DATABASE_URL"]], check=True)
        for each in servers.s3_client.list_objects_v2(Bucket=SERVICE_BUCKET)["Contents"]:
            path = Path("backup/storage", each["Key"].removeprefix("service/"))
            path.parent.mkdir(parents=True, exist_ok=True)
            servers.s3_client.download_file(SERVICE_BUCKET, each["Key"], str(path))
    with tarfile.open(out / "services.tar.xz", "w:xz") as archive:
        for name in ("home", "backup"):
            archive.add(name, filter=without_owner)


def main():
    out = Path(sys.argv[1]).absolute()
    socket.gethostname = lambda: "host"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        genome, genes = toy_genome(20)
        Path("genome.fa").write_text(genome)
        Path("toy.gtf").write_text(annotation(stringtie, genes))
        Path("reads.sam").write_text("@HD\tVN:1.6\n")
        LocalRun(load_model(), EVERYTHING, Path("genome.fa")).write_folder("toy.gtf", out / "results")
        freeze_models(out)
        freeze_services(out)


if __name__ == "__main__":
    main()
