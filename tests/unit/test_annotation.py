"""Annotations and genomes, as tools write them and people save them, against the sequences they hold."""

import csv
import gzip
import hashlib
import io
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lncsift.errors import InputError, UsageError
from lncsift.options import Options
from lncsift.sequences import inputs
from lncsift.sequences.annotation import genome as genome_module
from lncsift.sequences.annotation.transcripts import parse_spliced
from lncsift.sequences.chunks import CHUNK_BYTES, MAX_NUCLEOTIDES, Chunk
from lncsift.sequences.fasta import Defect
from lncsift.sequences.source import Source
from tests.annotations import DIALECTS, annotation, bed12, ensembl_gff3, gencode_gtf, stringtie, toy_genome

GENOME, GENES = toy_genome(10)
EXPECTED = [(gene.transcript, gene.sequence) for gene in GENES]
GTF = annotation(stringtie, GENES)
SMALL = ">c\nAAAACCCCGGGGTTTTACGT\n"


def source(text, name):
    return Source(io.BytesIO(text.encode() if isinstance(text, str) else text), name)


def read_chunks(annotation, options, genome=None, *more):
    return inputs.read_chunks(
        {"input": annotation, "genome": genome} if genome else {"input": annotation}, options, *more
    )


def read(text, genome=GENOME, chunk_bytes=CHUNK_BYTES):
    """Each transcript with its sequence, after the trip that a chunk makes between workers."""
    options, found = Options(write=("annotation",)), []
    for chunk in read_chunks(source(text, "in.gtf"), options, source(genome, "genome.fa"), chunk_bytes):
        records, transcripts = parse_spliced(Chunk.from_bytes(chunk.to_bytes()))
        assert [records.id(row) for row in range(len(records))] == [each.id for each in transcripts]
        found += [(each, records.sequences.sequence(row)) for row, each in enumerate(transcripts)]
    return found


def sequences(*arguments):
    return [(each.id.decode(errors="replace"), sequence) for each, sequence in read(*arguments)]


def lines(*rows):
    """Feature lines from `contig kind start end strand attributes`."""
    parts = (row.split(" ", 5) for row in rows)
    return "".join(
        f"{c}\t.\t{kind}\t{a}\t{b}\t.\t{strand}\t.\t{rest}\n" for c, kind, a, b, strand, rest in parts
    )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_the_transcripts_and_their_genes(dialect):
    text = annotation(dialect, GENES)
    assert sequences(text) == EXPECTED
    genes = [gene.transcript if dialect is bed12 else gene.id for gene in GENES]
    assert [each.gene_id.decode() for each, _ in read(text)] == genes


@pytest.mark.parametrize("dialect", DIALECTS)
def test_lines_may_come_in_any_order(dialect):
    shuffled = annotation(dialect, GENES).splitlines(keepends=True)
    random.Random(1).shuffle(shuffled)
    assert sorted(sequences("".join(shuffled))) == sorted(EXPECTED)


@pytest.mark.parametrize("chunk_bytes", [1, 3000])
def test_chunk_size_changes_nothing(chunk_bytes):
    assert read(GTF, GENOME, chunk_bytes) == read(GTF)


def from_spreadsheet(text):
    saved = io.StringIO()
    csv.writer(saved, delimiter="\t").writerows(line.split("\t") for line in text.splitlines())
    return saved.getvalue()


def from_r(text):
    rows = (line.replace('"', '\\"').split("\t") for line in text.splitlines())
    return "".join("\t".join(cell if cell.isdigit() else f'"{cell}"' for cell in row) + "\n" for row in rows)


EITHER_FILE = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "comments": lambda text: "# made by > a tool\n" + text.replace("\n", "\n#a > b\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
}
ANNOTATION_ONLY = {
    "track lines": lambda text: 'browser position chr1:1-9\ntrack name="a b" itemRgb=On\n' + text,
    "spaces for tabs": lambda text: text.replace("\t", "   "),
    "capitals": lambda text: text.replace("\texon\t", "\tExon\t"),
    "spreadsheet": from_spreadsheet,
    "R": from_r,
    "sequences at the end": lambda text: f"{text}##FASTA\n{GENOME}",
}
GENOME_ONLY = {
    "unwrapped": lambda text: text.replace("\n", "").replace("toy", "\n"),
    "uneven lines": lambda text: text.replace("AAT", "AA\nT"),
    "rna": lambda text: text.replace("T", "U"),
    "joined files": lambda text: text.replace("\n>", "\ufeff>"),
    "other contigs": lambda text: f">first\nACGT\n>\n\n{text}>last\n12",
}


@pytest.mark.parametrize("dialect", [gencode_gtf, ensembl_gff3, bed12])
@pytest.mark.parametrize("change", [*EITHER_FILE, *ANNOTATION_ONLY])
def test_an_annotation_as_people_save_it(change, dialect):
    assert sequences((EITHER_FILE | ANNOTATION_ONLY)[change](annotation(dialect, GENES))) == EXPECTED


@pytest.mark.parametrize("block_bytes", [7, CHUNK_BYTES])
@pytest.mark.parametrize("change", [*EITHER_FILE, *GENOME_ONLY])
def test_a_genome_as_people_save_it(change, block_bytes, monkeypatch):
    monkeypatch.setattr(genome_module, "CHUNK_BYTES", block_bytes)
    monkeypatch.setattr(genome_module, "MAX_HEADER_BYTES", 100)
    monkeypatch.setattr("lncsift.sequences.annotation.splicing.MAX_PREAMBLE_BYTES", 40)
    assert sequences(GTF, (EITHER_FILE | GENOME_ONLY)[change](GENOME)) == EXPECTED


def test_both_files_are_hashed_to_their_ends():
    padding = ">unused\n" + "ACGT" * CHUNK_BYTES
    texts = f"{GTF}##FASTA\n{padding}", GENOME + padding
    sources = [source(text, "file") for text in texts]
    list(read_chunks(sources[0], Options(), sources[1]))
    assert [each.sha256 for each in sources] == [hashlib.sha256(text.encode()).hexdigest() for text in texts]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["c exon 1 4 + Parent=a,b", "c exon 9 12 + Parent=b"], [("a", "AAAA"), ("b", "AAAAGGGG")]),
        (["c exon 1 4 + Parent=a%2Cb%09c"], [("a,b%09c", "AAAA")]),
        (['c exon 17 20 + transcript_id "a b>é";'], [("a b>é", "ACGT")]),
        (["c exon 1 4 + transcript_id a # transcript_id b"] * 2, [("a", "AAAA")]),
        (["c transcript 1 6 - transcript_id a", "c exon 1 6 . transcript_id a"], [("a", "GGTTTT")]),
        (["c exon 1 6 ? transcript_id a"], [("a", "AAAACC")]),
        (
            ["c CDS 3 8 + Parent=a", "c 5UTR 1 2 + Parent=a", "c start_codon 3 5 + Parent=a"],
            [("a", "AAAACCCC")],
        ),
        (["c exon 1 4 + Parent=a", "c tRNA 5 8 + ID=b"], [("a", "AAAA"), ("b", "CCCC")]),
        (
            [
                f'c CDS {at} {at + 3} + gene_id "g{at}"; transcript_id "unknown_transcript_1";'
                for at in (1, 5)
            ],
            [("g1", "AAAA"), ("g5", "CCCC")],
        ),
    ],
)
def test_unusual_structures(rows, expected):
    assert sequences(lines(*rows), SMALL) == expected


def test_coordinates_as_r_and_pandas_write_them():
    genome = ">c\n" + "A" * 99_999 + "CGTA"
    assert sequences(lines("c exon 1e+05 100002.0 + Parent=a"), genome) == [("a", "CGT")]


def test_a_file_cut_short_shows_in_a_note():
    *whole, last = read(GTF[: GTF.rindex("chr2")])
    assert "some may be missing" in last[0].note
    assert not any(each.note for each, _ in whole)


def test_one_id_on_countless_lines_is_refused():
    rows = (f"c exon 1 4 + Parent=a;Note={number:01000}" for number in range(9000))
    with pytest.raises(InputError, match="the id 'a' take over 8,388,608 bytes"):
        read(lines(*rows), SMALL)


def test_a_repeated_id_keeps_every_row():
    copies = [replace(gene, transcript="same") for gene in GENES]
    assert sequences(annotation(bed12, copies)) == [("same", gene.sequence) for gene in GENES]
    on_two_contigs = [copies[0], copies[-1]]
    assert sequences(annotation(stringtie, on_two_contigs)) == [("same", g.sequence) for g in on_two_contigs]


@pytest.mark.parametrize(
    ("rows", "defect"),
    [
        (["c exon 17 21 + Parent=x"], Defect.PAST_CONTIG_END),
        (["patch exon 1 4 + Parent=x"], Defect.UNKNOWN_CONTIG),
        (["c exon 1 4 + Parent=x", "c exon 9 12 - Parent=x"], Defect.MIXED_STRANDS),
        (["c exon 1 4 + Parent=x", "c exon 4 8 + Parent=x"], Defect.OVERLAPPING_EXONS),
        (["c mRNA 1 4 + ID=x", "c mRNA 9 12 + ID=x"], Defect.SHARED_ID),
        ([f"c exon {at} {at + 3} + gene_id g{at}; transcript_id x" for at in (1, 9)], Defect.SHARED_ID),
        ([f"long exon 1 {MAX_NUCLEOTIDES + 1} + Parent=x"], Defect.EXONS_TOO_LONG),
    ],
)
def test_a_transcript_that_cannot_be_spliced_spares_the_others(rows, defect):
    genome = SMALL + ">long\n" + "A" * (MAX_NUCLEOTIDES + 1)
    found = read(lines(*rows, "c exon 5 8 + Parent=fine"), genome)
    assert [(each.defect, sequence) for each, sequence in found] == [(defect, ""), (Defect.NONE, "CCCC")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("##gff-version 3\n", "empty"),
        (GTF.encode("utf-16"), "UTF-16"),
        (b"PK\x03\x04\0\0", "line 1 is binary"),
        (GENOME, "FASTA, which needs no --genome"),
        ("My assembly\n" + GTF, "line 1: 'My assembly' has 2 of the 9"),
        ("x" * (3 << 20), "over 1,048,576 bytes"),
        ("#\r\n\r\n" + lines("c exon 1.23457e+07 9 + Parent=a"), "line 3: the start is '1.23457e"),
        (lines("c exon 0 4 + Parent=a"), "from 0 to 4"),
        (lines("c exon 9 4 - Parent=a"), "from 9 to 4"),
        (lines("c exon 1 4 -1 Parent=a"), "strand is '-1'"),
        (lines('c exon 1 4 + gene_id "g"; transcript_id "cut sho'), "names no transcript"),
        (lines("c exon 1 4 + ID=exon1"), "names no transcript"),
        (lines("c transcript 1 20 + transcript_id a"), "no exon lines"),
        ("c\t0\t20\ta\t0\t+\n", "BED needs all 12 columns"),
        ("c\t0\t20\ta\t0\t+\t0\t0\t0\t2\t4\t0,16\n", "blockCount is 2"),
        ("c\t4\t20\ta\t0\t+\t0\t0\t0\t2\t4,4\t4,16\n", "do not run from chromStart"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_bad_annotation_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=f"in.gtf: .*{message}"):
        read(text, SMALL)


@pytest.mark.parametrize(
    ("genome", "message"),
    [
        (GENOME.replace(">chr", ">"), "10 of 10 .* names 'chr1', 'chr2'; genome.fa has '1', '2'"),
        ("".join(f">{name}|gene|\n{bases}\n" for name, bases in EXPECTED), "'chr1'.*Those are transcripts"),
        (GTF, "--genome must be the genome's FASTA"),
        (GENOME * 2, "two sequences are named 'chr1'"),
        (GENOME.replace("\n", "\n1 ", 1), "'chr1' holds '1'"),
        (gzip.compress(GENOME.encode())[:-20], "truncated"),
    ],
    ids=range(6),
)
def test_a_wrong_genome_is_refused_before_the_first_chunk(genome, message):
    with pytest.raises(InputError, match=message):
        next(read_chunks(source(GTF, "in.gtf"), Options(), source(genome, "genome.fa"), 1))


@pytest.mark.parametrize(
    ("first", "message"),
    [
        ("1", "names 'chr1', 'chr2'; genome.fa has '1'"),
        ("NC_000001.11", "names 'chr1', 'chr2'; genome.fa has 'NC_000001.11'"),
        (GENES[0].transcript, "are transcripts"),
    ],
)
def test_a_plain_mismatch_does_not_wait_for_the_end_of_a_large_annotation(first, message):
    large = source(GTF * 2000, "in.gtf")
    with pytest.raises(InputError, match=message):
        next(read_chunks(large, Options(), source(f">{first}\nACGT\n", "genome.fa")))
    assert large.size < len(GTF) * 1000


def test_a_genome_of_two_species_may_hold_both_1_and_chr1(monkeypatch):
    monkeypatch.setattr("lncsift.sequences.annotation.splicing.GLANCE_FEATURES", 5)
    found = sequences(GTF + lines("1 exon 1 4 + Parent=a"), f">1\nACGT\n{GENOME}")
    assert found == [*EXPECTED, ("a", "ACGT")]


def test_a_shared_scaffold_does_not_hide_a_mismatch_of_names():
    with pytest.raises(InputError, match="10 of 11"):
        read(GTF + lines("c exon 1 4 + Parent=a"), GENOME.replace(">chr", ">") + SMALL)


def test_annotation_files_cannot_be_asked_of_fasta():
    with pytest.raises(UsageError, match="--genome"):
        next(read_chunks(source(SMALL, "in.fa"), Options(write=("annotation",))))


SCRAPS = st.sampled_from([bytes([byte]) for byte in b'\t\n\r "#;=,%>-.09\0\xff'] + [b"", b"%0A", b"9" * 30])
EDITS = st.lists(st.tuples(st.integers(0, 1 << 20), st.integers(0, 12), SCRAPS), min_size=1, max_size=4)


def damaged(text, edits):
    data = bytearray(text.encode())
    for place, size, scrap in edits:
        place %= len(data)
        data[place : place + size] = scrap
    return bytes(data)


@settings(max_examples=400)
@given(st.sampled_from(DIALECTS), EDITS)
def test_damage_to_one_transcript_gives_an_error_or_leaves_the_others_right(dialect, edits):
    text = dialect(GENES[2]).encode() + damaged(dialect(GENES[3]), edits) + b"\n" + dialect(GENES[9]).encode()
    try:
        found = read(text)
    except InputError as error:
        assert str(error).startswith("in.gtf: ")
        return
    assert (found[0][1], found[-1][1]) == (GENES[2].sequence, GENES[9].sequence)
    assert all(each.defect or len(sequence) == each.length for each, sequence in found)


@settings(max_examples=200)
@given(EDITS)
def test_a_damaged_genome_gives_an_error_or_the_bases_that_it_holds(edits):
    body = damaged("AAAACCCC\nGGGGTTTT\n" * 4, edits)
    kept = b"".join(line for line in body.splitlines() if not line.startswith((b";", b"#")))
    bases = kept.partition(b">")[0].translate(bytes.maketrans(b"-.", b"NN"), b" \t")
    try:
        [(transcript, sequence)] = read(lines("c exon 3 30 + Parent=a"), b">c\n" + body)
    except InputError:
        assert not bases.isalpha()
        return
    assert sequence == (bases[2:30].decode() if len(bases) >= 30 else "")
    assert bool(transcript.defect) == (len(bases) < 30)
