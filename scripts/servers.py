"""Start Postgres, Redis and an S3 server from PATH, on loopback, for tests, benchmarks and `make stack`."""

import json
import os
import pwd
import random
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import boto3
import psycopg
import redis
from botocore.config import Config

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

HOW_TO_INSTALL = "conda install -c conda-forge postgresql redis-server seaweedfs"
SERVICE_BUCKET, INPUT_BUCKET = "lncsift", "inputs"
_WEED_PORTS = [f"{role}.port{kind}" for role in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


def missing_servers() -> list[str]:
    wanted = (("postgres",), ("initdb",), ("redis-server",), ("weed", "minio"))
    return [" or ".join(names) for names in wanted if not any(map(shutil.which, names))]


def free_port() -> int:
    """One below the range that the system hands out, so that it stays free while its server is down."""
    while True:
        port = random.SystemRandom().randrange(20_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@dataclass
class Process:
    """A program in a process group of its own, which can be stopped and started again."""

    command: Sequence[str]
    log: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    ready: Callable[[], object] = lambda: True
    stop_signal: int = signal.SIGTERM
    options: Mapping[str, Any] = field(default_factory=dict)
    popen: "subprocess.Popen[bytes]" = field(init=False)

    @property
    def running(self) -> bool:
        return hasattr(self, "popen") and self.popen.poll() is None

    def start(self) -> Self:
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.popen = subprocess.Popen(
                self.command,
                env={**inherited_environment(), **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.options,
            )
        return self

    def output(self) -> str:
        """What it has written since it was last started."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_ready(self, seconds: float = 180) -> Self:
        deadline = time.monotonic() + seconds
        while self.running and time.monotonic() < deadline:
            with suppress(Exception):  # Each server's client has its own ways to say "not yet".
                if self.ready():
                    return self
            time.sleep(0.1)
        raise RuntimeError(f"{' '.join(self.command)} did not start:\n{self.output()[-3000:]}")

    def signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def kill(self) -> None:
        if self.running:
            self.signal_group(signal.SIGKILL)
            self.popen.wait()

    def stop(self, seconds: float = 30) -> None:
        if self.running:
            self.popen.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(seconds)
        self.kill()


def inherited_environment() -> dict[str, str]:
    """Without the settings of any real service or S3 account."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("LNCSIFT_", "AWS_"))}


class Servers:
    """Their data, ports and password stay in `folder`, so that a second start finds the same service."""

    def __init__(self, folder: Path, s3_program: str | None = None) -> None:
        if missing := missing_servers():
            raise SystemExit(f"Not on PATH: {', '.join(missing)}. To get them: {HOW_TO_INSTALL}")
        self.folder = folder = folder.resolve()
        folder.mkdir(parents=True, exist_ok=True)
        # Postgres refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        self._postgres_user: dict[str, Any] = (
            {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
        )
        folder.chmod(0o711)
        saved = self._saved_choices(s3_program or ("weed" if shutil.which("weed") else "minio"))
        self.s3_program: str = saved["s3_program"]
        self._password: str = saved["password"]
        self.ports: dict[str, int] = saved["ports"]
        self.environment = {
            "LNCSIFT_DATABASE_URL": f"postgresql://lncsift:{self._password}@127.0.0.1:{self.ports['postgres']}/postgres",
            "LNCSIFT_BROKER_URL": f"redis://:{self._password}@127.0.0.1:{self.ports['redis']}/0",
            "LNCSIFT_STORAGE_URL": f"s3://{SERVICE_BUCKET}/service",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": "lncsift",
            "AWS_SECRET_ACCESS_KEY": self._password,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.postgres, self.redis, self.s3 = self._postgres(), self._redis(), self._s3()

    def __enter__(self) -> Self:
        try:
            self.s3.start()
            self.redis.start()
            self._initialise_postgres()
            self.postgres.start()
            for server in (self.postgres, self.redis, self.s3):
                server.wait_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for server in (self.postgres, self.redis, self.s3):
            server.stop()

    @cached_property
    def s3_client(self) -> "S3Client":
        return boto3.Session("lncsift", self._password, region_name="us-east-1").client(
            "s3",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            config=Config(retries={"total_max_attempts": 1}, request_checksum_calculation="when_required"),
        )

    def put_input(self, path: Path, key: str) -> str:
        self.s3_client.upload_file(str(path), INPUT_BUCKET, key)
        return f"s3://{INPUT_BUCKET}/{key}"

    def sql(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.environment["LNCSIFT_DATABASE_URL"], autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def redis_client(self) -> redis.Redis:
        return redis.Redis.from_url(self.environment["LNCSIFT_BROKER_URL"])

    def _saved_choices(self, s3_program: str) -> Any:
        path = self.folder / "servers.json"
        if not path.exists():
            names = ["postgres", "redis", "api", *_WEED_PORTS]
            ports: set[int] = set()
            while len(ports) < len(names):
                ports.add(free_port())
            choices = {"s3_program": s3_program, "password": secrets.token_hex(16)}
            write_private(path, json.dumps(choices | {"ports": dict(zip(names, ports, strict=True))}))
        return json.loads(path.read_text())

    def _initialise_postgres(self) -> None:
        home = self.folder / "postgres"
        if (home / "data" / "PG_VERSION").exists():
            return
        home.mkdir(mode=0o700, exist_ok=True)
        write_private(home / "password", self._password)
        if self._postgres_user:
            for path in (home, home / "password"):
                os.chown(path, self._postgres_user["user"], self._postgres_user["group"])
        command = [
            "initdb",
            "-D",
            str(home / "data"),
            "-U",
            "lncsift",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        command += ["--auth=scram-sha-256", f"--pwfile={home / 'password'}"]
        done = subprocess.run(command, capture_output=True, text=True, cwd="/", **self._postgres_user)
        if done.returncode:
            raise RuntimeError(
                f"initdb failed. Under root it runs as `nobody`, who must reach {home}:\n{done.stderr}"
            )

    def _postgres(self) -> Process:
        command = ["postgres", "-D", str(self.folder / "postgres" / "data"), "-h", "127.0.0.1", "-k", ""]
        return Process(
            [*command, "-p", str(self.ports["postgres"])],
            self.folder / "postgres.log",
            ready=lambda: self.sql("SELECT 1"),
            stop_signal=signal.SIGINT,
            options={"cwd": "/", **self._postgres_user},
        )

    def _redis(self) -> Process:
        lines = ["bind 127.0.0.1", f"port {self.ports['redis']}", f"requirepass {self._password}", 'save ""']
        write_private(self.folder / "redis.conf", "\n".join(lines))
        command = ["redis-server", str(self.folder / "redis.conf")]
        return Process(command, self.folder / "redis.log", ready=lambda: self.redis_client().ping())

    def _s3(self) -> Process:
        data = self.folder / "s3"
        data.mkdir(mode=0o700, exist_ok=True)
        if self.s3_program == "minio":
            command = [
                "minio",
                "server",
                "--quiet",
                "--address",
                f"127.0.0.1:{self.ports['s3.port']}",
                str(data),
            ]
            command += ["--certs-dir", str(self.folder / "certs")]
            environment = {"MINIO_ROOT_USER": "lncsift", "MINIO_ROOT_PASSWORD": self._password}
            environment |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
        else:
            command = ["weed", "server", f"-dir={data}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
            command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-volume.max=100"]
            command += ["-s3.port.iceberg=0", "-volume.preStopSeconds=0"]
            command += [f"-{name}={self.ports[name]}" for name in _WEED_PORTS]
            environment = {
                name: self.environment[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
            }
        return Process(
            command, self.folder / "s3.log", environment, ready=self._make_buckets, options={"cwd": data}
        )

    def _make_buckets(self) -> bool:
        existing = {bucket["Name"] for bucket in self.s3_client.list_buckets()["Buckets"]}
        for bucket in (SERVICE_BUCKET, INPUT_BUCKET):
            if bucket not in existing:
                self.s3_client.create_bucket(Bucket=bucket)
            # SeaweedFS answers before it can store anything.
            self.s3_client.put_object(Bucket=bucket, Key="probe", Body=b"probe" * 1000)
            self.s3_client.delete_object(Bucket=bucket, Key="probe")
        return True


def write_private(path: Path, text: str) -> None:
    path.touch(0o600)
    path.write_text(text + "\n")
