"""The cost of annotation input, against splicing with gffread and classifying its FASTA.

python -m benchmarks.annotation DATA/annotation SCRATCH
"""

import argparse
import gzip
import sys
from pathlib import Path

from benchmarks.measure import measure

PREDICT = (sys.executable, "-m", "lncsift_cli", "predict")


def write_copies(folder: Path, copies: int, gtf: Path, genome: Path) -> None:
    """The Arabidopsis sample on many contigs. Gene lines are left out, because they stop gffread."""
    lines = gzip.decompress((folder / "arabidopsis.gtf.gz").read_bytes()).splitlines(keepends=True)
    features = b"".join(line for line in lines if b"\tgene\t" not in line)
    header, _, bases = gzip.decompress((folder / "arabidopsis.fa.gz").read_bytes()).partition(b"\n")
    contig = header[1:].split()[0]
    with gtf.open("wb") as annotation, genome.open("wb") as fasta:
        for copy in range(copies):
            annotation.write(features.replace(contig, b"chr%d" % copy).replace(b'_id "', b'_id "%d.' % copy))
            fasta.write(b">chr%d\n%b" % (copy, bases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotation", type=Path, help="the folder with arabidopsis.gtf.gz and its genome")
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--copies", type=int, default=100)
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    gtf, genome, spliced, out = (arguments.scratch / name for name in ("in.gtf", "genome.fa", "tx.fa", "out"))
    write_copies(arguments.annotation, arguments.copies, gtf, genome)
    side_files = ("--outdir", out, "--force", "--write", "fasta,peptides,annotation,parquet")
    commands: dict[str, list[str | Path]] = {
        "gffread -w": ["gffread", gtf, "-g", genome, "-w", spliced],
        "predict, on gffread's FASTA": [*PREDICT, spliced, "--strand", "forward"],
        "predict --genome": [*PREDICT, gtf, "--genome", genome],
        "predict --genome, all side files": [*PREDICT, gtf, "--genome", genome, *side_files],
    }
    for name, command in commands.items():
        cost = measure(command)
        print(f"{name:34}{cost.seconds:6.1f} s{cost.megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
