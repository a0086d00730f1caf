"""Small inputs modelled on public bug reports, through the command, against `cases/expected.tsv`."""

import re
from urllib.parse import unquote

import pytest

from tests.annotations import read_records
from tests.support import ROOT, lncsift, table_rows

CASES = ROOT / "tests" / "cases"
EXPECTED = {
    case["input"]: case for case in table_rows((CASES / "expected.tsv").read_text()) if case["result"]
}
# What the remarks ask for beyond ids and lengths.
CELLS = {
    "cds-outside-exons.gtf": ("note", ["CDS or UTR lines outside its exons added"]),
    "exons-overlap-one-base.gff3": ("note", ["overlapping exons merged", ""]),
    "tama-gene-in-bed-name.bed": ("gene_id", ["G1", "G1"]),
    "biomart-unavailable-note.fa": ("note", ["no sequence: the record says that it is unavailable", "", ""]),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    genome, results = EXPECTED[name]["genome"], EXPECTED[name]["result"].split()
    arguments = ("predict", name, *(["--genome", genome] if genome else []))
    if results[0].startswith("refused:"):
        message = lncsift(*arguments, status=1, cwd=CASES).stderr.replace(name, "").replace(genome, "")
        assert results[0].removeprefix("refused:") in message
        return
    allowed = dict(result.split("=") for result in results if "=" in result)
    status = int(set(allowed.values()) == {"invalid"})
    rows = table_rows(lncsift(*arguments, status=status, cwd=CASES).stdout)
    assert [row["id"] for row in rows] == list(allowed)
    for row in rows:
        assert re.fullmatch(allowed[row["id"]], "invalid" if row["label"] == "invalid" else row["length"])
    if name in CELLS:
        assert [row[CELLS[name][0]] for row in rows] == CELLS[name][1]


def test_ids_with_spaces_are_one_word_in_fasta(tmp_path):
    write = ("--outdir", tmp_path, "--write", "fasta,peptides")
    lncsift("predict", "id-with-spaces-in-fasta.gtf", "--genome", "genome.fa", *write, cwd=CASES)
    ids = [row["id"] for row in table_rows((tmp_path / "predictions.tsv").read_text())]
    headers = sorted(header for path in tmp_path.glob("*.fa") for header, _ in read_records(path))
    assert [unquote(header.split()[0]) for header in headers] == ids == ["lnc RNA 1", "lnc RNA 2"]
    assert [header for header, _ in read_records(tmp_path / "peptides.faa")] == [
        "lnc%20RNA%201 lnc RNA 1 type:complete lnc%20RNA%201:61-840(+)"
    ]
