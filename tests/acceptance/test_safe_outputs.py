"""No slip of the hand, second run or kill may cost the user a file."""

import gzip
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from lncsift import evaluate
from lncsift._util.publishing import Destination
from lncsift.errors import UsageError
from lncsift.results.samples import sample_names
from tests.support import EXAMPLE, LNCSIFT, lncsift, table_rows


@pytest.mark.parametrize("name", ["coding.fa", "summary.json", "provenance.json"])
def test_force_spares_a_file_that_no_run_wrote(tmp_path, name):
    if name == "coding.fa":
        lncsift("predict", EXAMPLE, "--outdir", tmp_path)
    (tmp_path / name).write_text('{"mine": 1}')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    said = lncsift("predict", EXAMPLE, "--outdir", tmp_path, "--write", "fasta", "--force", status=2).stderr

    assert name in said and "--force" not in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_force_replaces_our_plots_and_no_others(tmp_path):
    for _ in range(2):
        evaluate(EXAMPLE, EXAMPLE, plots=tmp_path, force=True)
    (tmp_path / "roc.png").write_text("mine")
    with pytest.raises(UsageError, match=r"roc\.png.* no record"):
        evaluate(EXAMPLE, EXAMPLE, plots=tmp_path, force=True)


def test_o_replaces_only_an_empty_file_or_a_table(tmp_path):
    fasta, table = shutil.copy(EXAMPLE, tmp_path / "a.fa"), tmp_path / "out.tsv.gz"
    assert "--force" in lncsift("predict", "-o", fasta, EXAMPLE, status=2).stderr
    assert fasta.read_bytes() == EXAMPLE.read_bytes()
    table.touch()
    for _ in range(2):
        lncsift("predict", EXAMPLE, "-o", table)
    lncsift("predict", EXAMPLE, "-o", fasta, "--force")
    assert fasta.read_bytes() == gzip.decompress(table.read_bytes())
    assert sorted(tmp_path.iterdir()) == [fasta, table]


@pytest.mark.parametrize(
    "words", ["- -o coding.fa --force < coding.fa", "coding.fa >> coding.fa", "coding.fa -o link --force"]
)
def test_an_input_is_never_written_to(tmp_path, words):
    given = shutil.copy(EXAMPLE, tmp_path / "coding.fa")
    (tmp_path / "link").symlink_to(given)
    done = subprocess.run(
        ["sh", "-c", f'"$@" {words}', "sh", *LNCSIFT, "predict"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 2 and b"is an input of this run" in done.stderr
    assert given.read_bytes() == EXAMPLE.read_bytes()


@pytest.mark.parametrize("output", [["--outdir", "."], ["-o", "table.tsv"]])
def test_the_next_run_clears_up_after_a_killed_one(tmp_path, output):
    with subprocess.Popen([*LNCSIFT, "predict", "-", *output], stdin=subprocess.PIPE, cwd=tmp_path) as killed:
        killed.stdin.write(EXAMPLE.read_bytes())
        killed.stdin.flush()
        while killed.poll() is None and not list(tmp_path.glob(".lncsift-*/[!l]*")):
            time.sleep(0.05)
        killed.kill()
    assert list(tmp_path.glob(".lncsift-*"))
    old, recent = tmp_path / ".lncsift-old", tmp_path / ".lncsift-another-nodes"
    old.mkdir()
    os.utime(old, (0, 0))
    recent.mkdir()

    lncsift("predict", EXAMPLE, *output, cwd=tmp_path)

    assert list(tmp_path.glob(".*")) == [recent]


def test_a_run_stopped_while_its_files_move_can_be_repeated(tmp_path, monkeypatch):
    def publish(force):
        def earlier(folder):
            return ["a", "b", "manifest"] if (folder / "manifest").exists() else []

        with Destination(tmp_path, ["a", "b", "manifest"], earlier, force=force).staging() as staged:
            for name in ("a", "b", "manifest"):
                (staged / name).touch()

    def replace(path, target, replace=Path.replace):
        if path.name == "manifest":
            raise KeyboardInterrupt
        return replace(path, target)

    publish(force=False)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        publish(force=True)
    publish(force=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "manifest"]


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        (["s1/t.fa", "s2/t.fa.gz", "s2/other.fa"], ["s1_t", "s2_t", "other"]),
        (["/a/x/out/t.fa", "/b/x/out/t.fa", "/b/y/out/t.fa"], ["a_x_out_t", "b_x_out_t", "y_out_t"]),
        (["s3://one/t.fa", "s3://two/t.fa", "-"], ["one_t", "two_t", "stdin"]),
        (["/a/t.fa", "/a/t.fa.gz"], ["t.fa", "t.fa.gz"]),
        (["/a/T.fa", "/b/t.fa"], ["a_T", "b_t"]),
    ],
)
def test_sample_names_go_as_far_up_as_it_takes(inputs, names):
    assert sample_names(inputs) == names
    with pytest.raises(UsageError, match="share the name"):
        sample_names([*inputs, inputs[0]])


def test_samples_of_one_file_name_stay_apart_in_reports_and_multiqc(tmp_path):
    inputs = [tmp_path / sample / "trinity" / "transcripts.fa" for sample in ("s1", "s2")]
    for path in inputs:
        path.parent.mkdir(parents=True)
        shutil.copy(EXAMPLE, path)
    lncsift("predict", *inputs, "--outdir", tmp_path / "out")
    lncsift("predict", inputs[0], "--name", "liver", "--outdir", tmp_path / "out" / "liver")
    for name in ("s1_trinity_transcripts", "s2_trinity_transcripts", "liver"):
        assert list(json.loads((tmp_path / "out" / name / "lncsift_mqc.json").read_text())["data"]) == [name]
        assert f"<h1>{name}</h1>" in (tmp_path / "out" / name / "report.html").read_text()


def test_a_table_on_stdout_comes_with_its_counts():
    done = lncsift("predict", "-", stdin=EXAMPLE.read_bytes() + b">a\n>b\n")
    assert len(table_rows(done.stdout)) == 50
    assert "50 records: " in done.stderr and "2 invalid: empty sequence" in done.stderr
