"""Time each command, small and large, on species and inputs that nothing was tuned to.

python -m benchmarks.commands DATA SCRATCH

The inputs take 1.5 GB, and are kept in SCRATCH for the next run. A group's commands take turns, and each
is given as a ratio to the group's first.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from xopen import xopen

from benchmarks.annotation import Command, Inputs
from benchmarks.inputs import CLASSES, bgzipped, sequences, up_to
from benchmarks.measure import measure
from lncsift._util.files import atomic_write
from scripts.cluster import embedded_service
from scripts.servers import free_port

LNCSIFT = (sys.executable, "-m", "lncsift_cli")
PLANTS_AND_FUNGI = ("arabidopsis", "wheat", "maize", "pombe")
SAMPLES = 24
Group = dict[str, Command]


def assembly(corpus: Path, kind: str, nucleotides: int, scratch: Path) -> Path:
    """One class of the plant and fungal transcripts, repeated under ids as Trinity gives them."""
    path = scratch / f"{kind}-{nucleotides}.fa"
    if not path.exists():
        pool = sequences(*(corpus / name / f"test.{kind}.fa.xz" for name in PLANTS_AND_FUNGI))
        with atomic_write(path) as stream:
            for number, each in enumerate(up_to(cycle(pool), nucleotides)):
                header = f">TRINITY_{kind}{number // 3}_c0_g1_i{number % 3 + 1} len={len(each)} path=[0:0-9]"
                lines = (each[start : start + 80] for start in range(0, len(each), 80))
                stream.write("\n".join([header, *lines, ""]).encode())
    return path


def joined(parts: list[Path], path: Path) -> Path:
    if not path.exists():
        with atomic_write(path) as stream:
            packed = xopen(stream, "wb", format="gz", threads=0) if path.suffix == ".gz" else stream
            for part in parts:
                with part.open("rb") as text:
                    shutil.copyfileobj(text, packed)
            packed.close()
    return path


def small(data: Path, out: Path) -> Group:
    abalone, pasa, dog = (
        data / "assemblies/abalone.denovo.fa.gz",
        data / "catalogue/pasa",
        data / "catalogue/dog",
    )
    pombe = [part for kind in CLASSES for part in (f"--{kind}", data / f"corpus/pombe/test.{kind}.fa.xz")]
    spliced: Command = ["predict", pasa / "assembly.gtf.gz", "--genome", pasa / "genome.fa.gz"]
    return {
        "`predict`, the abalone assembly": ["predict", abalone],
        "`predict`, human Iso-Seq": ["predict", data / "assemblies/human.isoseq-chr22.fa.gz"],
        "`predict --outdir`, abalone": ["predict", abalone, *into(out / "samples" / "0")],
        "`predict --genome --reference`, PASA's sample": [
            *(*spliced, "--reference", pasa / "reference.gtf.gz", *into(out / "pasa")),
        ],
        "`locate`, 166 dog lncRNAs": [
            "locate",
            dog / "lncrna.gtf.gz",
            "--reference",
            dog / "reference.gtf.gz",
        ],
        "`explain`, an abalone contig": ["explain", abalone, "--id", "Haliotis_kam_contig3"],
        "`evaluate`, fission yeast": ["evaluate", *pombe],
        f"`cohort`, {SAMPLES} samples": ["cohort", out / "samples"],
    }


def large(fasta: Path, classes: list[Path], out: Path) -> Group:
    predict: Command = ["predict", fasta]
    evaluate: Command = ["evaluate", "--coding", classes[0], "--lncrna", classes[1]]
    flags = ("--strand both", "--features", "--format cpc2", "--format cpat")
    return {
        "`predict`": predict,
        "`predict`, gzip": ["predict", joined([fasta], fasta.with_suffix(".fa.gz"))],
        **{f"`predict {each}`": [*predict, *each.split()] for each in flags},
        "`predict --outdir`": [*predict, *into(out / "fasta")],
        **{
            f"`predict --write {each}`": [*predict, *into(out / "fasta"), "--write", each]
            for each in ("fasta,peptides,parquet", "bed,cds")
        },
        "`explain`, the first lncRNA": ["explain", fasta, "--id", "TRINITY_lncrna0_c0_g1_i1"],
        "`evaluate`": evaluate,
        "`evaluate --bootstrap 100`": [*evaluate, "--bootstrap", "100"],
    }


def annotated(inputs: Inputs, copies: int, out: Path) -> Group:
    gtf, reference, genome = inputs.assembly(copies), inputs.annotation(copies), inputs.genome(copies)
    predict: Command = ["predict", gtf, *into(out / "gtf"), "--genome"]
    return {
        "`predict --genome --outdir`": [*predict, genome],
        "the same, a bgzip genome": [*predict, bgzipped(genome, inputs.scratch)],
        "the same, `--write annotation,bed,cds`": [*predict, genome, "--write", "annotation,bed,cds"],
        "the same, `--reference`": [*predict, genome, "--reference", reference],
        "`locate`, a tenth of the transcripts": [
            *("locate", inputs.assembly(copies // 10), "--reference", reference),
        ],
    }


@contextmanager
def serving(home: Path) -> Iterator[None]:
    """The commands find the service through its home."""
    for name in [name for name in os.environ if name.startswith("LNCSIFT_")]:
        del os.environ[name]
    os.environ["LNCSIFT_HOME"] = str(home)
    service = embedded_service(home, "--port", str(free_port())).start()
    try:
        service.wait_ready()
        yield
    finally:
        service.stop()


def served(data: Path, fasta: Path, out: Path) -> Group:
    measure([*LNCSIFT, "submit", fasta, "--write", "fasta", "--tag", "large", "--wait"])
    return {
        "`predict --outdir`": ["predict", fasta, *into(out / "local")],
        "`submit --outdir`": ["submit", fasta, *into(out / "submitted")],
        "`submit --outdir`, abalone": [
            *("submit", data / "assemblies/abalone.denovo.fa.gz", *into(out / "abalone")),
        ],
        "`fetch`, with FASTA files": ["fetch", "--tag", "large", *into(out / "fetched")],
    }


def into(folder: Path) -> Command:
    return ["--force", "--outdir", folder]


def report(title: str, group: Group, rounds: int, out: Path) -> None:
    """Gives each command's median run, which is not the one that compiles its kernels."""
    costs = []
    for _ in range(rounds):
        shutil.rmtree(out / "fetched", ignore_errors=True)  # `fetch` passes over what is there.
        costs.append([measure([*LNCSIFT, *command]) for command in group.values()])
    medians = [sorted(each, key=lambda cost: cost.seconds)[rounds // 2] for each in zip(*costs, strict=True)]
    print(f"\n| {title} | Seconds | Times the first | Processor seconds | MB |\n|---|---|---|---|---|")
    for name, cost in zip(group, medians, strict=True):
        times = f"{cost.seconds:.2f} | {cost.seconds / medians[0].seconds:.2f} | {cost.cpu_seconds:.2f}"
        print(f"| {name} | {times} | {cost.megabytes:.0f} |", flush=True)


def main() -> None:
    sections = ("small", "large", "annotation", "service")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--nucleotides", type=int, default=200_000_000)
    parser.add_argument("--copies", type=int, default=50, help="of the Arabidopsis annotation")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    given = parser.parse_args()
    data, scratch, rounds = given.data, given.scratch, given.rounds
    scratch.mkdir(parents=True, exist_ok=True)
    coding, size = 4 * given.nucleotides // 5, f"{given.nucleotides // 10**6} Mnt"
    sizes = zip(CLASSES, (coding, given.nucleotides - coding), strict=True)
    classes = [assembly(data / "corpus", kind, nucleotides, scratch) for kind, nucleotides in sizes]
    fasta = joined(classes, scratch / f"assembly-{given.nucleotides}.fa")

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        out = Path(folder)
        if "small" in given.only:
            measure([*LNCSIFT, "predict", data / "example/transcripts.fa", "--outdir", out / "sample"])
            for number in range(SAMPLES):
                shutil.copytree(out / "sample", out / "samples" / str(number))
            report("Small inputs", small(data, out), rounds, out)
        if "large" in given.only:
            report(f"{size} of plants and fungi", large(fasta, classes, out), rounds, out)
        if "annotation" in given.only:
            group = annotated(Inputs(data / "annotation", scratch), given.copies, out)
            report(f"{given.copies} copies of the Arabidopsis annotation", group, rounds, out)
        if "service" in given.only:
            with serving(out / "home"):
                report(f"{size}, through `lncsift serve`", served(data, fasta, out), rounds, out)


if __name__ == "__main__":
    main()
