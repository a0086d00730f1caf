"""Run CPC2 and CPAT, found on PATH, as their users do. CPAT also needs `Rscript`."""

import csv
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.inputs import count_nucleotides, write_fasta
from benchmarks.measure import measure
from lncsift._util.arrays import Floats
from lncsift._util.files import atomic_write
from lncsift.features.tails import without_tails
from lncsift.models.model import Model
from lncsift.sequences.batch import Batch

CPAT_VERSION = "3.0.5"
CPAT_HEXAMERS, CPAT_MODEL = "Human_Hexamer.tsv", "Human_logitModel.RData"
CPAT_CUTOFF = 1 - 0.364
"""The `p_lncrna` from which the human model calls lncRNA, by its authors' cut-off."""


def cpc2_command(fasta: Path, folder: Path) -> list[str | Path]:
    return ["cpc2", "-i", fasta.resolve(), "-o", folder.resolve() / "cpc2"]


def cpc2_rate(fasta: Path, folder: Path) -> float:
    """Nucleotides a second, whole process."""
    return count_nucleotides(fasta) / measure(cpc2_command(fasta, folder)).seconds


def lncsift_p_lncrna(model: Model, transcripts: Batch) -> Floats:
    """On the strand given, as the peers read it."""
    return model.calibrated(model.logits(without_tails(transcripts)))


def cpc2_p_lncrna(transcripts: Sequence[str]) -> Floats:
    """One minus CPC2's coding probability. Its cut-off is 0.5."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        measure(cpc2_command(write_fasta(folder / "input.fa", transcripts), folder))
        return _p_lncrna(folder / "cpc2.txt", "#ID", "coding_probability", len(transcripts))


@dataclass(frozen=True)
class Cpat:
    folder: Path

    def command(self, fasta: Path, folder: Path) -> list[str | Path]:
        model = ["-x", str(self.folder / CPAT_HEXAMERS), "-d", str(self.folder / CPAT_MODEL)]
        out = folder.resolve() / "cpat"
        return ["cpat", *model, "-g", fasta.resolve(), "-o", out, "--log-file", out.with_suffix(".log")]

    def p_lncrna(self, transcripts: Sequence[str]) -> Floats:
        """One minus CPAT's coding probability, and 1 where it finds no ORF."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            measure(self.command(write_fasta(folder / "input.fa", transcripts), folder))
            return _p_lncrna(folder / "cpat.ORF_prob.best.tsv", "seq_ID", "Coding_prob", len(transcripts))


def published_cpat(folder: Path) -> Cpat:
    """CPAT with its published human model, which only its source package carries. Fetched once per folder."""
    if not (folder / CPAT_MODEL).exists():
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", "cpat"]
        subprocess.run([*download, "--dest", str(folder), f"cpat=={CPAT_VERSION}"], check=True)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as package:
            for name in (CPAT_HEXAMERS, CPAT_MODEL):
                member = package.extractfile(f"{package.getnames()[0]}/models/{name}")
                assert member, f"{name} is no file"
                with atomic_write(folder / name) as stream:
                    stream.write(member.read())
    return Cpat(folder.resolve())


def _p_lncrna(table: Path, id_column: str, coding_column: str, count: int) -> Floats:
    p_lncrna = np.ones(count, np.float32)
    with table.open() as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            p_lncrna[int(row[id_column][1:])] = 1 - float(row[coding_column])
    return p_lncrna
