"""Time each kind of run through the command, Python and `lncsift serve`, on plants, fungi and a mollusc.

python -m benchmarks.interfaces DATA SCRATCH

Needs DIAMOND. The inputs take 2 GB, and are kept in SCRATCH for the next run.
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Self

from benchmarks.annotation import Command
from benchmarks.catalogue import CONTIGS, copied_study
from benchmarks.commands import LNCSIFT, PLANTS_AND_FUNGI, assembly, into, serving
from benchmarks.inputs import sequences, up_to
from benchmarks.measure import measure, typical
from benchmarks.noisy_reads import fastq_text, with_errors
from lncsift._util.files import atomic_write

SAMPLES = 24
NUCLEOTIDES = 100_000_000


@dataclass(frozen=True)
class Run:
    inputs: list[Path]
    options: dict[str, str | Path] = field(default_factory=dict)
    is_study: bool = False

    def adding(self, **options: str | Path) -> Self:
        return replace(self, options=self.options | options)

    def commands(self, out: Path) -> list[Command]:
        """Through the command, Python and the service."""
        flags = [each for name, value in self.options.items() for each in (f"--{name}", value)]
        given = [*self.inputs, *flags, *into(out)]
        paths = [str(each) for each in self.inputs]
        keywords = {name: str(value) for name, value in (self.options | {"outdir": out}).items()}
        call = f"make_catalogue({paths!r}" if self.is_study else f"predict({paths[0]!r}"
        return [
            [*LNCSIFT, "catalogue" if self.is_study else "predict", *given],
            [sys.executable, "-c", f"import lncsift; lncsift.{call}, force=True, **{keywords!r})"],
            [*LNCSIFT, "submit", *given, *["--catalogue"] * self.is_study],
        ]


def study_of(genome: Path, reference: Path, samples: list[Path]) -> Run:
    return Run(samples, {"genome": genome, "reference": reference}, is_study=True)


def small(data: Path) -> dict[str, Run]:
    plant, real = data / "studies/plant", data / "studies/real/arabidopsis"
    study = study_of(plant / "genome.fa.xz", plant / "reference.gtf.gz", sorted(plant.glob("samples/*")))
    shallow = study_of(real / "genome.fa.gz", real / "reference.gff.gz", sorted(real.glob("samples/*")))
    abalone = Run([data / "assemblies/abalone.denovo.fa.gz"])
    return {
        "Abalone contigs": abalone,
        "Their ORFs": abalone.adding(write="orfs"),
        "Raw Nanopore reads": Run([data / "hard/nanopore-raw.coding.fq.xz"]),
        "Yeast, with no genome": Run([data / "studies/real/pombe/Trinity.fasta.gz"], is_study=True),
        "18 real samples, and a design": shallow.adding(design=real / "design.tsv"),
        "6 simulated samples": study,
        "The same, with proteins": study.adding(proteins=plant / "relative.faa.xz"),
    }


def large(data: Path, scratch: Path) -> dict[str, Run]:
    contigs = Run([assembly(data / "corpus", "coding", NUCLEOTIDES, scratch)])
    genome, reference, samples = copied_study(data / "studies/plant", scratch, SAMPLES)
    study, size = study_of(genome, reference, samples), f"{NUCLEOTIDES // 10**6} Mnt"
    made = {
        "reads.fq": _reads(data / "corpus"),
        "repeats.bed": _repeats(genome.stat().st_size // CONTIGS * 9 // 10),
        "counts.tsv": _counts(reference),
    }
    for name, blocks in made.items():
        if not (scratch / name).exists():
            with atomic_write(scratch / name) as stream:
                stream.writelines(blocks)
    return {
        f"{size} of contigs": contigs,
        "Their ORFs": contigs.adding(write="orfs"),
        "Their catalogue, with no genome": replace(contigs, is_study=True),
        f"{size} of reads with 5% errors": Run([scratch / "reads.fq"]),
        f"{SAMPLES} samples on {CONTIGS} contigs": study,
        "The same, with repeats": study.adding(repeats=scratch / "repeats.bed"),
        "The same, with counts": study.adding(expression=scratch / "counts.tsv"),
        "The same, with proteins": study.adding(proteins=data / "studies/plant/relative.faa.xz"),
    }


def _reads(corpus: Path) -> Iterator[bytes]:
    transcripts = sequences(*(path for name in PLANTS_AND_FUNGI for path in corpus.glob(f"{name}/test.*.xz")))
    yield fastq_text(up_to(cycle(with_errors(transcripts, 0.05)), NUCLEOTIDES), 0.05)


def _repeats(length: int) -> Iterator[bytes]:
    draws = random.Random(0)
    for contig in range(CONTIGS):
        for start in sorted(draws.sample(range(length), length // 500)):
            yield b"c%d\t%d\t%d\tLTR\n" % (contig, start, start + draws.randrange(20, 300))


def _counts(reference: Path) -> Iterator[bytes]:
    draws, lines = random.Random(0), reference.read_bytes().splitlines()
    yield b"\t".join([b"gene", *(b"s%d" % number for number in range(SAMPLES))]) + b"\n"
    for gene in dict.fromkeys(line.split(b'"')[1] for line in lines):
        yield b"\t".join([gene, *(b"%d" % draws.randrange(500) for _ in range(SAMPLES))]) + b"\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="the runs whose names hold this text")
    given = parser.parse_args()
    given.scratch.mkdir(parents=True, exist_ok=True)
    runs = [*small(given.data).items(), *large(given.data, given.scratch).items()]
    with tempfile.TemporaryDirectory(dir=given.scratch) as folder, serving(Path(folder, "home")):
        print("| Seconds | Command (MB) | Python (MB) | Service |\n|---|---|---|---|")
        for name, run in runs:
            if given.only in name:
                commands = run.commands(Path(folder, "out"))
                turns = [[measure(command) for command in commands] for _ in range(given.rounds)]
                *local, served = map(typical, zip(*turns, strict=True))
                cells = " | ".join(f"{cost.seconds:.1f} ({cost.megabytes:.0f})" for cost in local)
                print(f"| {name} | {cells} | {served.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
