"""What a page of a million-row job costs on real servers: `python -m benchmarks.paging`."""

import statistics
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from scripts.cluster import Cluster
from scripts.servers import Servers

ROWS = 1_000_000
_LENGTH = 210
_REPEATS = 5
_EXAMPLE = Path(__file__).parent.parent / "examples" / "transcripts.fa"


def write_input(path: Path) -> Path:
    bases = "".join(line for line in _EXAMPLE.read_text().splitlines() if line[0] != ">")
    with path.open("w") as fasta:
        for row in range(ROWS):
            start = row % (len(bases) - _LENGTH)
            fasta.write(f">TRINITY_DN{row}_c0_g1_i1\n{bases[start : start + _LENGTH]}\n")
    return path


def report(http: httpx.Client, api: psutil.Process) -> None:
    last = f"DN{ROWS - 1}_"
    late = http.get("predictions", params={"search": "DN9999", "page_size": 20}).json()["next_page_token"]
    requests = {
        "the whole table, for comparison": ("results/predictions.tsv", {}),
        "the first page": ("predictions", {"page_size": 20}),
        "a page near the end": ("predictions", {"page_size": 20, "page_token": late}),
        "the last id": ("predictions", {"search": last}),
        "a label that no row has": ("predictions", {"label": "invalid"}),
        "a search that only other columns match": ("predictions", {"search": "e", "label": "invalid"}),
    }
    print(f"API at rest: {api.memory_info().rss / 1e6:.0f} MB")
    for title, (route, query) in requests.items():
        seconds, cpu = [], sum(api.cpu_times()[:2])
        for _ in range(_REPEATS):
            start = time.perf_counter()
            answer = http.get(route, params=query).raise_for_status()
            seconds.append(time.perf_counter() - start)
        cpu = (sum(api.cpu_times()[:2]) - cpu) / _REPEATS
        print(
            f"{title}: {statistics.median(seconds):.3f} s, {cpu:.3f} s of the API's CPU, "
            f"{len(answer.content):,} bytes, API at {api.memory_info().rss / 1e6:.0f} MB"
        )


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Servers(Path(folder)) as servers,
        Cluster(servers) as cluster,
    ):
        cluster.add_worker()
        key = cluster.command("keys", "create", "benchmark")
        cluster.wait_ready()
        client = cluster.client(key)
        job = client.wait(client.submit(write_input(Path(folder, "million.fa"))).id)
        http = httpx.Client(
            base_url=f"{cluster.url}/v1/jobs/{job.id}/",
            headers={"Authorization": f"Bearer {key}"},
            trust_env=False,
            timeout=60,
        )
        report(http, psutil.Process(cluster.api.popen.pid))


if __name__ == "__main__":
    main()
