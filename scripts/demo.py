"""Start the embedded service, submit the example transcripts, show the calls, and stop."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from rich.console import Console
from rich.table import Table

from scripts.cluster import LNCSIFT, embedded_service
from scripts.servers import inherited_environment

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "transcripts.fa"
SHOWN_ROWS = 12
SHOWN_COLUMNS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outdir", type=Path, default=Path(".demo"))
    results = parser.parse_args().outdir
    console = Console(highlight=False, markup=False, soft_wrap=True)
    with tempfile.TemporaryDirectory() as home:
        console.print("$ lncsift serve &", style="bold")
        serve = embedded_service(Path(home), "--port", "0", "--concurrency", "1").start()
        try:
            serve.wait_ready()
            console.print(f"$ lncsift submit examples/transcripts.fa --outdir {results}", style="bold")
            console.print("The first run after an install compiles for this machine, which takes a moment.")
            command = [*LNCSIFT, "submit", str(EXAMPLE), "--outdir", str(results), "--force"]
            if subprocess.run(command, env=inherited_environment() | {"LNCSIFT_HOME": home}).returncode:
                raise SystemExit(f"The job failed. The service's log:\n{serve.output()}")
        finally:
            serve.stop()
    header, *rows = (
        line.split("\t")[:SHOWN_COLUMNS] for line in (results / "predictions.tsv").read_text().splitlines()
    )
    table = Table(*header, box=None, padding=(0, 1, 0, 0))
    for row in rows[:: len(rows) // SHOWN_ROWS]:
        table.add_row(*row)
    console.print(f"\n{table.row_count} of the {len(rows)} calls:")
    console.print(table)
    console.print(f"\nThe files are in {results.resolve()}:")
    for path in sorted(results.iterdir()):
        console.print(f"  {path.name}")


if __name__ == "__main__":
    main()
