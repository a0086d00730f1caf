"""Run CPC2 and CPAT, found on PATH, as their users do. CPAT also needs `Rscript`.

CPAT's package carries no model, so one is trained here with CPAT's own tools.
"""

import csv
import random
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.inputs import count_nucleotides, sequences, write_fasta
from benchmarks.measure import measure
from lncsift.arrays import Floats
from lncsift.features.hexamers import longest_orfs
from lncsift.sequences.batch import Batch

CPAT_TRAINING_PER_CLASS = 5000


def cpc2_command(fasta: Path, folder: Path) -> list[str | Path]:
    return ["cpc2", "-i", fasta.resolve(), "-o", folder.resolve() / "cpc2"]


def cpc2_rate(fasta: Path, folder: Path) -> float:
    """Nucleotides a second, whole process."""
    return count_nucleotides(fasta) / measure(cpc2_command(fasta, folder)).seconds


def cpc2_p_lncrna(transcripts: Sequence[str]) -> Floats:
    """One minus CPC2's coding probability. Its cut-off is 0.5."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        measure(cpc2_command(write_fasta(folder / "input.fa", transcripts), folder))
        return _p_lncrna(folder / "cpc2.txt", "#ID", "coding_probability", len(transcripts))


@dataclass(frozen=True)
class Cpat:
    folder: Path

    @property
    def cutoff(self) -> float:
        """The `p_lncrna` from which a transcript is called lncRNA."""
        return float((self.folder / "cutoff").read_text())

    def command(self, fasta: Path, folder: Path) -> list[str | Path]:
        model = ["-x", str(self.folder / "hexamers.tsv"), "-d", str(self.folder / "model.logit.RData")]
        out = folder.resolve() / "cpat"
        return ["cpat", *model, "-g", fasta.resolve(), "-o", out, "--log-file", out.with_suffix(".log")]

    def p_lncrna(self, transcripts: Sequence[str]) -> Floats:
        """One minus CPAT's coding probability, and 1 where it finds no ORF."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            measure(self.command(write_fasta(folder / "input.fa", transcripts), folder))
            return _p_lncrna(folder / "cpat.ORF_prob.best.tsv", "seq_ID", "Coding_prob", len(transcripts))


def train_cpat(labelled_set: Path, folder: Path) -> Cpat:
    """Fit CPAT on a set's `train` files, and choose its cut-off on `valid`. Done once per folder."""
    cpat = Cpat(folder.resolve())
    if (folder / "cutoff").exists():
        return cpat
    coding, lncrna = (_sample(labelled_set / f"train.{kind}.fa.xz") for kind in ("coding", "lncrna"))
    bounds = zip(coding, *longest_orfs(Batch.from_strings(coding)), strict=True)
    write_fasta(folder / "cds.fa", (transcript[start:end] for transcript, start, end in bounds if end))
    write_fasta(folder / "coding.fa", coding)
    write_fasta(folder / "lncrna.fa", lncrna)
    with (folder / "hexamers.tsv").open("w") as table:
        subprocess.run(
            ["make_hexamer_tab", "-c", "cds.fa", "-n", "lncrna.fa"], cwd=folder, stdout=table, check=True
        )
    measure(
        ["make_logitModel", "-x", "hexamers.tsv", "-c", "coding.fa", "-n", "lncrna.fa", "-o", "model"],
        cwd=folder,
    )
    on_coding, on_lncrna = (
        cpat.p_lncrna(sequences(labelled_set / f"valid.{kind}.fa.xz")) for kind in ("coding", "lncrna")
    )
    cutoff = max(
        np.arange(1, 100) / 100, key=lambda cut: np.mean(on_coding < cut) + np.mean(on_lncrna >= cut)
    )
    (folder / "cutoff").write_text(str(cutoff))
    return cpat


def _sample(path: Path) -> list[str]:
    transcripts = sequences(path)
    return random.Random(0).sample(transcripts, min(len(transcripts), CPAT_TRAINING_PER_CLASS))


def _p_lncrna(table: Path, id_column: str, coding_column: str, count: int) -> Floats:
    p_lncrna = np.ones(count, np.float32)
    with table.open() as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            p_lncrna[int(row[id_column][1:])] = 1 - float(row[coding_column])
    return p_lncrna
