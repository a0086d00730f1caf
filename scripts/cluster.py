"""Run lncsift's own processes: an API and workers on real servers, or the embedded service."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import httpx

from lncsift.client import Client
from lncsift.service import home
from scripts.servers import Process, Servers, inherited_environment

LNCSIFT = [sys.executable, "-m", "lncsift_cli"]


class Cluster:
    """An API, and the workers that are added to it. `settings` are further environment variables."""

    def __init__(
        self, servers: Servers, settings: Mapping[str, str] | None = None, port: int | None = None
    ) -> None:
        self.servers = servers
        self.environment = {**servers.environment, **(settings or {})}
        port = port or servers.ports["api"]
        self.url = f"http://127.0.0.1:{port}"
        self.api = Process(
            [*LNCSIFT, "api", "--port", str(port)],
            servers.folder / "api.log",
            self.environment,
            ready=lambda: "listening on" in self.api.output() and _answers(f"{self.url}/readyz"),
        )
        self.workers: list[Process] = []

    def __enter__(self) -> Self:
        self.command("migrate")
        self.api.start()
        return self

    def __exit__(self, *_: object) -> None:
        processes = [process for process in (*self.workers, self.api) if process.running]
        for process in processes:
            process.popen.terminate()
        for process in processes:
            process.stop()

    def add_worker(self, *arguments: str) -> Process:
        worker = Process(
            [*LNCSIFT, "worker", "--concurrency", "1", *arguments],
            self.servers.folder / f"worker-{len(self.workers)}.log",
            self.environment,
            ready=lambda: "process ready" in worker.output(),
        )
        self.workers.append(worker)
        return worker.start()

    def wait_ready(self) -> None:
        for process in (self.api, *self.workers):
            process.wait_ready()

    def command(self, *arguments: str) -> str:
        """Run an operator's command, and return what it prints."""
        environment = inherited_environment() | self.environment
        done = subprocess.run([*LNCSIFT, *arguments], env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.strip()

    def client(self, key: str) -> Client:
        return Client(self.url, key)

    def metrics(self) -> dict[str, float]:
        lines = httpx.get(f"{self.url}/metrics", trust_env=False).raise_for_status().text.splitlines()
        return {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}


def embedded_service(folder: Path, *arguments: str, **settings: str) -> Process:
    """`lncsift serve` with `folder` as its home, not yet started."""
    folder.mkdir(parents=True, exist_ok=True)
    serve = Process(
        [*LNCSIFT, "serve", *arguments],
        folder / "serve.log",
        {"LNCSIFT_HOME": str(folder), **settings},
        ready=lambda: (
            "is ready" in serve.output() and _answers(f"{home.read_note(folder, home.ADDRESS)}/readyz")
        ),
    )
    return serve


def _answers(url: str) -> bool:
    return httpx.get(url, trust_env=False).is_success
