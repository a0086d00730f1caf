"""The Snakemake example, run by Snakemake."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.annotations import annotation, stringtie, toy_genome
from tests.support import EXAMPLE, ROOT, table_rows


def test_the_rule_classifies_fasta_and_annotations(tmp_path):
    if not (snakemake := shutil.which("snakemake")):
        pytest.skip("needs Snakemake: pipx install snakemake")
    genome, genes = toy_genome(10)
    (tmp_path / "my genome.fa").write_text(genome)
    (tmp_path / "toy.gtf").write_text(annotation(stringtie, genes))
    samples = {
        "fasta": {"transcripts": str(EXAMPLE)},
        "gtf": {"transcripts": "toy.gtf", "genome": "my genome.fa"},
    }
    (tmp_path / "config.yaml").write_text(json.dumps({"samples": samples}))
    subprocess.run(
        [snakemake, "--cores", "1", "--directory", tmp_path, "-s", ROOT / "examples/snakemake/Snakefile"],
        env={**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )
    assert len(table_rows((tmp_path / "results/fasta/predictions.tsv").read_text())) == 48
    assert len(table_rows((tmp_path / "results/gtf/genes.tsv").read_text())) == len(genes)
