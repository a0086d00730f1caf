"""The service on real Postgres, Redis and S3, with two workers, against `predict` and CPC2.

    python -m benchmarks.service --corpus DIR

Exits with 1 if a target is missed. At full size it needs about 20 GB of disk.
"""

import argparse
import csv
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

import httpx

from benchmarks import service_costs
from benchmarks.inputs import benchmark_input, shuffled_forever, write_fasta
from benchmarks.measure import measure
from benchmarks.peers import cpc2_rate
from lncsift.client import Client, Job
from scripts.cluster import LNCSIFT, Cluster
from scripts.servers import Servers

WORKERS = 2
NUCLEOTIDES = 400_000_000
CPC2_SAMPLE = 20_000_000
TABLE_JOBS = 100_000


class Report:
    def __init__(self) -> None:
        self.missed = False

    def figure(self, name: str, value: str) -> None:
        print(f"  {name:<50} {value}", flush=True)

    def target(self, name: str, value: str, met: bool, wanted: str) -> None:
        self.missed |= not met
        self.figure(name, f"{value:<34} {'met' if met else 'MISSED'}: {wanted}")


def run_job(client: Client, source: str | Path) -> tuple[Job, float]:
    """The job, and the seconds from the start of its submission to its success."""
    start = time.time()
    job = client.wait(client.submit(source).id)
    if not job.times.succeeded:
        raise SystemExit(f"job {job.id} is {job.state}: {job.error}")
    return job, job.times.succeeded.timestamp() - start


def same_calls(first: Path, second: Path) -> bool:
    with first.open() as one, second.open() as other:
        tables = (csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE) for lines in (one, other))
        return all(
            a
            and b
            and (a["id"], a["label"]) == (b["id"], b["label"])
            and abs(float(a["p_lncrna"] or -1) - float(b["p_lncrna"] or -1)) <= 1e-4
            for a, b in zip_longest(*tables)
        )


def large_jobs(
    cluster: Cluster, client: Client, arguments: argparse.Namespace, small: Path, report: Report
) -> service_costs.JobCosts:
    folder, size = cluster.servers.folder, round(NUCLEOTIDES * arguments.scale)
    sample, standard, tenfold = (
        benchmark_input(arguments.corpus, each, arguments.work)
        for each in (min(CPC2_SAMPLE, size), size, 10 * size)
    )
    print(f"A job of {size / 1e6:,.0f} Mnt, by s3:// address")
    peer = cpc2_rate(sample, folder)
    local = measure([*LNCSIFT, "predict", standard, "--outdir", folder / "local", "--force"], repeats=3)
    url = cluster.servers.put_input(standard, "standard.fa")
    job, seconds = sorted((run_job(client, url) for _ in range(3)), key=lambda run: run[1])[1]
    client.download(job.id, folder / "remote")
    same = same_calls(folder / "local" / "predictions.tsv", folder / "remote" / "predictions.tsv")
    report.figure("CPC2", f"{peer / 1e6:.2f} Mnt/s")
    report.figure(
        "lncsift predict --outdir, median of 3",
        f"{local.seconds:.2f} s, {size / local.seconds / 1e6:.0f} Mnt/s",
    )
    report.figure("service, median of 3", f"{seconds:.2f} s, {size / seconds / 1e6:.0f} Mnt/s")
    report.figure("service against predict", f"{local.seconds / seconds:.0%} of its rate")
    report.target(
        "service against CPC2", f"{size / seconds / peer:.1f} times", size / seconds >= 8 * peer, "8 times"
    )
    report.target("same calls as predict", str(same), same, "within 1e-4")

    print(f"A job of {size / 1e5:,.0f} Mnt")
    url = cluster.servers.put_input(tenfold, "tenfold.fa")
    before = service_costs.cpu_seconds(cluster)
    job, longer = run_job(client, url)
    costs = service_costs.job_costs(cluster, job, before)
    report.target(
        "time", f"{longer:.1f} s, {longer / seconds:.1f} times as long", longer <= 12 * seconds, "12 times"
    )
    for name, megabytes in service_costs.peak_megabytes(cluster).items():
        report.target(f"largest process: {name}", f"{megabytes:.0f} MB", megabytes < 700, "700 MB")

    behind = client.submit(url)
    time.sleep(longer / 10)
    seconds = run_job(client, small)[1]
    overtook = not client.job(behind.id).finished
    report.target(
        "100 transcripts submitted behind it", f"{seconds:.2f} s", overtook and seconds < 5, "first, in 5 s"
    )
    client.delete(behind.id)
    return costs


def small_jobs(cluster: Cluster, key: str, small: Path, report: Report) -> None:
    def session(jobs: int) -> list[float]:
        with cluster.client(key) as client:
            return [run_job(client, small)[1] for _ in range(jobs)]

    print("Jobs of 100 transcripts, upload included")
    alone = session(10)
    report.target(
        "one at a time",
        f"median {statistics.median(alone):.2f} s, most {max(alone):.2f} s",
        max(alone) < 2,
        "2 s",
    )
    start = time.perf_counter()
    with ThreadPoolExecutor(20) as pool:
        done = sum(map(len, pool.map(session, [10] * 20)))
    report.target(
        "200 from 20 clients", f"{done} succeeded in {time.perf_counter() - start:.1f} s", done == 200, "all"
    )


def polling(cluster: Cluster, key: str, job: Job, report: Report) -> None:
    def median_ms(request: Callable[[], httpx.Response]) -> float:
        return (
            statistics.median(request().raise_for_status().elapsed.total_seconds() for _ in range(200)) * 1e3
        )

    def latencies() -> dict[str, float]:
        paths = {"status": f"/v1/jobs/{job.id}", "list": "/v1/jobs", "metrics": "/metrics"}
        with httpx.Client(
            base_url=cluster.url, headers={"Authorization": f"Bearer {key}"}, trust_env=False
        ) as http:
            return {name: median_ms(partial(http.get, path)) for name, path in paths.items()}

    print(f"Median latency, before and after {TABLE_JOBS:,} more jobs of the same owner")
    sql = cluster.servers.sql
    while sql("SELECT 1 FROM jobs WHERE sweep_at IS NOT NULL LIMIT 1"):
        time.sleep(0.2)
    before = latencies()
    sql(
        """INSERT INTO jobs SELECT copy.* FROM jobs, generate_series(1, %s) n, jsonb_populate_record(jobs,
               jsonb_build_object('id', left(md5(n::text), 24), 'idempotency_key', n,
                                  'created_at', created_at - n)
           ) copy WHERE jobs.id = %s""",
        TABLE_JOBS,
        job.id,
    )
    sql("VACUUM ANALYZE jobs, inputs")
    sql("CHECKPOINT")
    for name, after in latencies().items():
        report.target(
            name, f"{before[name]:.1f} ms, then {after:.1f} ms", after <= 1.5 * before[name], "1.5 times"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path(__file__).parent / "work", help="keeps the inputs")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the two large jobs, for a trial")
    parser.add_argument("--s3", choices=("minio", "weed"))
    arguments, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as folder, Servers(Path(folder), arguments.s3) as servers:
        print(f"S3 server: {servers.s3_program}. Workers: {WORKERS}, of one process each")
        small = write_fasta(servers.folder / "small.fa", islice(shuffled_forever(arguments.corpus), 100))
        with Cluster(servers) as cluster:
            for _ in range(WORKERS):
                cluster.add_worker()
            key = cluster.command("keys", "create", "benchmark", "--allow-s3", "s3://inputs")
            cluster.wait_ready()
            with cluster.client(key) as client:
                first = run_job(client, small)[0]
                costs = large_jobs(cluster, client, arguments, small, report)
                small_jobs(cluster, key, small, report)
                polling(cluster, key, first, report)
                for worker in cluster.workers:
                    worker.stop()
                client.submit(small)
                service_costs.print_limits(costs, service_costs.database_costs(cluster))
    raise SystemExit(report.missed)


if __name__ == "__main__":
    main()
