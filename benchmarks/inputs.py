"""The files that benchmarks run on, made from the corpus with a fixed seed."""

import random
import shutil
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from Bio.bgzf import BgzfWriter

from lncsift._util.files import atomic_write
from lncsift.sequences.fasta import read_fasta

BENCHMARK_SETS = ("human", "human-refseq", "mouse")
CLASSES = ("coding", "lncrna")


def sequences(*paths: Path) -> list[str]:
    return [
        records.sequences.sequence(row)
        for path in paths
        for records in read_fasta(path)
        for row in range(len(records))
    ]


def reversed_strand(transcript: str) -> str:
    return transcript.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def write_fasta(path: Path, transcripts: Iterable[str]) -> Path:
    """Write 60-column lines under the ids `t0`, `t1` and so on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as stream:
        for number, transcript in enumerate(transcripts):
            lines = (transcript[start : start + 60] for start in range(0, len(transcript), 60))
            stream.write("\n".join([f">t{number}", *lines, ""]).encode())
    return path


def shuffled_forever(corpus: Path) -> Iterator[str]:
    pool = sequences(*(corpus / name / f"test.{kind}.fa.xz" for name in BENCHMARK_SETS for kind in CLASSES))
    for seed in count():
        yield from random.Random(seed).sample(pool, len(pool))


def up_to(transcripts: Iterable[str], nucleotides: int) -> Iterator[str]:
    for transcript in transcripts:
        if nucleotides <= 0:
            return
        nucleotides -= len(transcript)
        yield transcript


def benchmark_input(corpus: Path, nucleotides: int, folder: Path) -> Path:
    """Human and mouse test transcripts, shuffled and repeated under new ids. Made once for each size."""
    path = folder / f"transcripts-{nucleotides}.fa"
    return path if path.exists() else write_fasta(path, up_to(shuffled_forever(corpus), nucleotides))


def bgzipped(path: Path, folder: Path) -> Path:
    packed = folder / f"{path.name}.bgz"
    if not packed.exists():
        partial = packed.with_suffix(".partial")
        with path.open("rb") as text, BgzfWriter(partial, "wb", compresslevel=1) as stream:
            shutil.copyfileobj(text, stream)
        partial.rename(packed)
    return packed


def count_nucleotides(path: Path) -> int:
    return sum(int(records.lengths.sum()) for records in read_fasta(path))
