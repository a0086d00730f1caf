"""Run Postgres, Redis, an S3 server, the API and workers on this machine, without Docker, until Ctrl-C."""

import argparse
import shlex
import signal
from contextlib import suppress
from pathlib import Path

from scripts.cluster import Cluster
from scripts.servers import INPUT_BUCKET, Servers, write_private


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--folder", type=Path, default=Path(".stack"), help="data and logs, kept between runs"
    )
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--port", type=int, help="the API's. By default, a free one that is then kept")
    parser.add_argument("--s3", choices=("minio", "weed"), help="for a new folder")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        Servers(arguments.folder, arguments.s3) as servers,
        Cluster(servers, port=arguments.port) as cluster,
    ):
        for _ in range(arguments.workers):
            cluster.add_worker()
        key_file, settings_file = servers.folder / "key", servers.folder / "env"
        if not key_file.exists():
            write_private(
                key_file, cluster.command("keys", "create", "local", "--allow-s3", f"s3://{INPUT_BUCKET}/")
            )
        settings = cluster.environment | {
            "LNCSIFT_URL": cluster.url,
            "LNCSIFT_API_KEY": key_file.read_text().strip(),
        }
        write_private(
            settings_file,
            "\n".join(f"export {name}={shlex.quote(value)}" for name, value in settings.items()),
        )
        cluster.wait_ready()
        print(
            f"The stack is up at {cluster.url}, with its logs in {servers.folder}. In another terminal:\n"
            f"  source {shlex.quote(str(settings_file))}\n"
            "  lncsift submit examples/transcripts.fa --outdir job\n"
            "Press Ctrl-C to stop it.",
            flush=True,
        )
        signal.pause()


if __name__ == "__main__":
    main()
