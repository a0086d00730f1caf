"""The example study, with samples and references as other programs write them."""

import io
import re
import time
from collections import defaultdict
from functools import partial

import pytest

import lncsift as library
from lncsift.pipeline.locate import locate
from tests.acceptance.test_study import GENOME, REFERENCE, SAMPLES, gtf_lines, kept, make, rows_of, text_of
from tests.support import lncsift, table_rows


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def run(tmp_path):
    return partial(make, tmp_path / "out", threads=1, force=True)


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    make(folder := tmp_path_factory.mktemp("usual"), SAMPLES[:2], threads=1)
    return folder


def methods(folder):
    return " ".join(text_of(folder / "report.html").split("<blockquote>")[1].split())


def as_bed(path):
    """As gffread writes it: thick from end to end where there is no CDS."""
    exons, thick, strands = defaultdict(list), defaultdict(list), {}
    for _, _, kind, start, end, _, strand, _, tags in gtf_lines(path):
        strands[name := tags["transcript_id"]] = strand
        if kind in ("exon", "CDS", "stop_codon"):
            (exons if kind == "exon" else thick)[name].append((int(start) - 1, int(end)))
    for name, spans in exons.items():
        spans.sort()
        coding, first = sorted(thick[name]) or spans, spans[0][0]
        sizes, offsets = zip(*((str(end - start), str(start - first)) for start, end in spans), strict=True)
        cells = (
            "Chr1",
            first,
            spans[-1][1],
            name,
            0,
            strands[name],
            coding[0][0],
            coding[-1][1],
            0,
            len(spans),
        )
        yield "\t".join([*map(str, cells), ",".join(sizes), ",".join(offsets)]) + "\n"


def test_a_spliced_transcript_without_a_strand_is_merged_with_its_stranded_twin(usual, run, file, tmp_path):
    spliced = {tags["transcript_id"] for *_, tags in gtf_lines(SAMPLES[0]) if tags.get("exon_number") == "2"}
    lines = [
        re.sub(r"\t[+-]\t", "\t.\t", line) if spliced & set(line.split('"')) else line
        for line in text_of(SAMPLES[0]).splitlines(keepends=True)
    ]
    run([file("s1.gtf", "".join(lines)), SAMPLES[1]])
    assert text_of(tmp_path / "out" / "catalogue.tsv") == text_of(usual / "catalogue.tsv")


def test_a_sample_of_invalid_transcripts_is_named(run, file):
    beyond = 'Chr1\t.\texon\t{0}000000\t{0}000500\t.\t+\t.\tgene_id "x{0}"; transcript_id "x{0}";\n'.format
    with pytest.raises(library.InputError, match=r"sample other is refused.* 1 of 1 .*past the end"):
        run([SAMPLES[0], file("other.gtf", beyond(1))])
    summary = run([SAMPLES[0], file("half.gtf", text_of(SAMPLES[1]) + "".join(map(beyond, range(1, 90))))])
    assert any(
        re.match(r"Sample half: .*89 of \d+ transcripts are invalid", each) for each in summary["skipped"]
    )


class Late(io.BytesIO):
    """A file that ends only when a small sample has long been classified."""

    name = "late.gtf"

    def read(self, size=-1):
        if not (data := super().read(size)):
            time.sleep(0.2)
        return data


def test_a_late_reference_gives_one_sample_the_same_results_and_its_warning_once(tmp_path):
    text = (text_of(REFERENCE) + "Exported on Monday\n").encode()
    for threads in (1, 2):
        summary = make(tmp_path / str(threads), SAMPLES[:1], Late(text), threads=threads)
        assert ["Monday" in each for each in summary["skipped"]] == [True]
    for name in ("catalogue.tsv", "merged.gtf", "predictions.tsv", "summary.json"):
        assert text_of(tmp_path / "1" / name) == text_of(tmp_path / "2" / name)


def test_a_late_reference_of_another_assembly_is_refused_and_leaves_nothing(tmp_path):
    shifted = re.sub(r"(?<=\t)\d{3,}(?=\t)", lambda match: str(int(match[0]) + 7), text_of(REFERENCE))
    with pytest.raises(library.InputError, match=r"late\.gtf"):
        make(tmp_path / "out", SAMPLES[:1], Late(shifted.encode()), threads=2)
    assert list(tmp_path.rglob("*.*")) == []


@pytest.mark.parametrize("threads", [1, 2])
def test_a_refused_reference_fails_every_sample_for_the_same_cause(threads, tmp_path):
    given = "--genome", GENOME, "--reference", SAMPLES[2], "--threads", threads
    done = lncsift("predict", *SAMPLES[:2], *given, "--outdir", tmp_path, status=1)
    assert done.stderr.count("neither biotypes nor CDS") == 2


def test_a_known_single_exon_without_a_strand_keeps_the_samples(usual, run, file, tmp_path):
    run(SAMPLES[:2], file("r.gtf", re.sub(r'\t[+-](\t.*"lncRNA")', r"\t.\1", text_of(REFERENCE))))
    before, after = (
        [(row["start"], row["strand"]) for row in kept(each)] for each in (usual, tmp_path / "out")
    )
    assert before == after


@pytest.mark.parametrize("missing", ["NA", ""])
def test_a_missing_name_or_biotype_is_filled_in(usual, run, file, tmp_path, missing):
    text = re.sub(
        r'(gene_name|gene_biotype) "(AT1G05\w+|protein_coding)"', rf'\1 "{missing}"', text_of(REFERENCE)
    )
    run(SAMPLES[:2], file("r.gtf", text))
    assert gtf_lines(tmp_path / "out" / "merged.gtf") == gtf_lines(usual / "merged.gtf")


def test_a_gene_has_one_name_though_only_some_of_its_transcripts_give_it(run, file, tmp_path):
    text = re.sub(r'(\.2"; )gene_name "\w+"; ', r"\1", text_of(REFERENCE)).replace(
        'gene_name "', 'gene_name "N'
    )
    run(SAMPLES[:1], file("r.gtf", text))
    named = {(tags["gene_id"], tags["gene_name"]) for *_, tags in gtf_lines(tmp_path / "out" / "merged.gtf")}
    assert len(named) == len(dict(named))


def test_a_bed_reference_gives_the_genes_and_kinds_of_the_gtf(usual, run, file, tmp_path):
    def coding_genes(folder):
        genes = defaultdict(set)
        for row in rows_of(folder / "tx2gene.tsv"):
            if row["gene_biotype"] == "protein_coding":
                genes[row["gene_id"]].add(row["transcript_id"])
        return sorted(map(sorted, genes.values()))

    bed = file("r.bed", "".join(as_bed(REFERENCE)))
    run(SAMPLES[:2], bed)
    assert coding_genes(tmp_path / "out") == coding_genes(usual)
    genes = {row["transcript_id"]: row["gene_id"] for row in rows_of(usual / "tx2gene.tsv")}
    partners = table_rows(b"".join(locate(bed, bed)).decode())
    partners = [row for row in partners if row["lncRNA_transcript"].startswith("NM_")]
    assert partners
    assert all(genes[row["lncRNA_transcript"]] != genes[row["partnerRNA_transcript"]] for row in partners)


def test_a_crowd_of_genes_gives_a_transcript_a_thousand_partners_with_the_best_first(file):
    line = 'c\t.\texon\t{0}\t{1}\t.\t{2}\t.\tgene_id "g{0}"; transcript_id "t{0}"; gene_type "TEC";\n'.format
    crowd = "".join(line(start, start + 1999, "-") for start in range(1, 1100))
    rows = table_rows(b"".join(locate(file("a.gtf", line(1099, 4000, "+")), file("r.gtf", crowd))).decode())
    assert len(rows) == 1000 and (rows[0]["isBest"], rows[0]["partnerRNA_gene"]) == ("1", "g1099")


def test_a_sample_that_holds_the_whole_reference_is_pointed_out(usual, run, file):
    summary = run([SAMPLES[0], file("extended.gtf", text_of(REFERENCE))])
    assert any(each.startswith("extended holds nearly every") for each in summary["catalogue"]["advice"])
    assert "nearly every" not in text_of(usual / "summary.json")


def test_a_filter_that_cannot_work_is_pointed_out_and_is_not_in_the_methods(run, tmp_path):
    summary = run(SAMPLES[:1], drop=["protein_hit", "one_sample", "repeat"], keep="not_lncrna")
    assert [each.split()[1] for each in summary["catalogue"]["advice"]] == ["protein_hit", "one_sample"]
    assert "one sample only" not in methods(tmp_path / "out")
    assert "Transcripts were discarded, in this order" in methods(tmp_path / "out")


def counts_of(folder, columns, name="gene_id"):
    """A row for each kept gene, and for each of the reference's."""
    lengths = {row["merged_gene_id"]: row["length"] for row in kept(folder)}
    genes = {row[name]: row["gene_id"] for row in rows_of(folder / "tx2gene.tsv")}
    rows = ([key, lengths.get(gene, "1000"), "10", "20"] for key, gene in genes.items())
    return "".join(
        "\t".join(row[at] for at in columns) + "\n" for row in [["gene", "length", "s1", "s2"], *rows]
    )


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    make(folder := tmp_path_factory.mktemp("six"), threads=1)
    return folder


def test_counts_under_another_catalogues_ids_are_refused(six, run, file):
    with pytest.raises(library.InputError, match=r"another catalogue.*bases there"):
        run(SAMPLES[:4], expression=file("counts.tsv", counts_of(six, (0, 1, 2, 3))))
    with pytest.raises(library.InputError, match=r"another catalogue.*has no 'SIFTG0000999'"):
        run(expression=file("counts.tsv", counts_of(six, (0, 2, 3)) + "SIFTG0000999\t1\t2\n"))


def test_a_matrix_from_before_samples_were_removed_is_doubted(six, run, file):
    matrix = file("counts.tsv", counts_of(six, (0, 2, 3)))
    advice = [run(each, expression=matrix)["catalogue"]["advice"] for each in (SAMPLES, SAMPLES[:4])]
    assert ["another catalogue" in " ".join(each) for each in advice] == [False, True]


def test_counts_by_gene_name_are_those_by_gene_id(usual, run, file, tmp_path):
    tables = []
    for name in ("gene_id", "gene_name"):
        run(SAMPLES[:2], expression=file("counts.tsv", counts_of(usual, (0, 2, 3), name)))
        tables.append(text_of(tmp_path / "out" / "expression.tsv"))
    assert tables[0] == tables[1]


def test_every_merged_line_has_the_tags_by_which_gencode_or_refseq_is_counted(run, file, tmp_path):
    text = text_of(REFERENCE).replace("gene_name", "gene").replace("gene_biotype", "gene_type")
    run(SAMPLES[:1], file("r.gtf", text))
    lines = [tags for *_, tags in gtf_lines(tmp_path / "out" / "merged.gtf")]
    assert all(
        (tags["gene"], tags["gene_type"]) == (tags["gene_name"], tags["gene_biotype"]) for tags in lines
    )
