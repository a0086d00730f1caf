"""A study's catalogue: how right it is on simulated studies, and what it costs beside merging alone.

python -m benchmarks.catalogue truth SCORER SCRATCH GENOME STUDY...
python -m benchmarks.catalogue speed DATA/studies/human SCRATCH [--samples 30 300]

SCORER is the corpus's score_catalogue.py. `speed` needs stringtie, and keeps its inputs in SCRATCH.
"""

import argparse
import gzip
import json
import lzma
import random
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import measure, typical
from lncsift import make_catalogue
from lncsift._util.files import atomic_write

CONTIGS = 20
MOVED_BY = 30


def truth(scorer: Path, scratch: Path, genome: Path, studies: list[Path]) -> None:
    print("| Study | Precision | Recall | F1 |\n|---|---|---|---|")
    for study in studies:
        samples, reference = study.glob("samples/*"), study / "reference.gtf.gz"
        make_catalogue(samples, genome=genome, reference=reference, outdir=scratch / "truth", force=True)
        command = [sys.executable, scorer, study, scratch / "truth" / "catalogue.gtf"]
        score = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        print(f"| {study.name} | {score['precision']} | {score['recall']} | {score['f1']} |")


def copied_study(study: Path, scratch: Path, count: int) -> tuple[Path, Path, list[Path]]:
    """The genome, the reference and `count` samples of a study of one contig, on many."""
    bases, known = (
        lzma.decompress((study / "genome.fa.xz").read_bytes()),
        gzip.decompress((study / "reference.gtf.gz").read_bytes()),
    )
    contig = bases[1 : bases.index(b"\n")].split()[0]
    texts = [gzip.decompress(path.read_bytes()) for path in sorted(study.glob("samples/*"))]
    return (
        _on_many_contigs(scratch / "genome.fa", bases, contig),
        _on_many_contigs(scratch / "reference.gtf", known, contig),
        [
            _on_many_contigs(scratch / f"s{n}.gtf", texts[n % len(texts)], contig, random.Random(n))
            for n in range(count)
        ],
    )


def speed(study: Path, scratch: Path, counts: list[int], repeats: int) -> None:
    genome, reference, samples = copied_study(study, scratch, max(counts))
    ours = [sys.executable, "-m", "lncsift_cli", "catalogue", "--genome", genome, "--reference", reference]
    commands = {
        f"{count} samples": [*ours, "--force", "--outdir", scratch / "out", *samples[:count]]
        for count in counts
    }
    commands["stringtie"] = [
        "stringtie",
        "--merge",
        "-G",
        reference,
        "-o",
        scratch / "m.gtf",
        *samples[: counts[0]],
    ]
    measure(commands[f"{counts[0]} samples"])  # Compiles, and fills the page cache.
    turns = [{name: measure(command) for name, command in commands.items()} for _ in range(repeats)]
    costs = {name: typical([turn[name] for turn in turns]) for name in commands}
    for name, cost in costs.items():
        ratio = cost.seconds / costs["stringtie"].seconds
        print(f"{name}: {ratio:.2f}, {cost}")


def _on_many_contigs(path: Path, text: bytes, contig: bytes, moving: random.Random | None = None) -> Path:
    if not path.exists():
        text = _ends_moved(text, moving) if moving else text
        with atomic_write(path) as stream:
            for copy in range(CONTIGS):
                stream.write(text.replace(contig, b"c%d" % copy).replace(b'_id "', b'_id "c%d.' % copy))
    return path


def _ends_moved(text: bytes, moving: random.Random) -> bytes:
    """Each transcript grows a little at both ends, so that no two samples are alike."""
    lines, moved = [], dict[bytes, bytes]()
    for line in text.splitlines(keepends=True):
        cells = line.split(b"\t")
        if cells[2:3] == [b"transcript"]:
            start, end = (
                int(cells[3]) - moving.randrange(MOVED_BY),
                int(cells[4]) + moving.randrange(MOVED_BY),
            )
            moved = {cells[3]: b"%d" % max(start, 1), cells[4]: b"%d" % end}
        cells[3:5] = [moved.get(each, each) for each in cells[3:5]]
        lines.append(b"\t".join(cells))
    return b"".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    of_truth, of_speed = commands.add_parser("truth"), commands.add_parser("speed")
    for name in ("scorer", "scratch", "genome"):
        of_truth.add_argument(name, type=Path)
    of_truth.add_argument("studies", type=Path, nargs="+")
    for name in ("study", "scratch"):
        of_speed.add_argument(name, type=Path)
    of_speed.add_argument("--samples", dest="counts", type=int, nargs="+", default=[30, 300])
    of_speed.add_argument("--repeats", type=int, default=3)
    given = vars(parser.parse_args())
    given["scratch"].mkdir(parents=True, exist_ok=True)
    (truth if given.pop("command") == "truth" else speed)(**given)


if __name__ == "__main__":
    main()
