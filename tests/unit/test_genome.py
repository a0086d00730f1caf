"""Genomes: however they are saved, in place or copied, and refused when they do not fit the annotation."""

import errno
import gzip
import hashlib
import io
import os
import re
import tempfile
from pathlib import Path

import pytest
from pyfaidx import Faidx

from lncsift.annotation import genome as genome_module
from lncsift.annotation import indexing
from lncsift.errors import InputError
from lncsift.options import Options
from lncsift.pipeline.inputs import FurtherInputs
from lncsift.sequences.chunks import CHUNK_BYTES
from lncsift.sequences.source import Source, open_source
from tests.annotations import (
    ANY_TEXT,
    annotation,
    lines,
    read,
    read_chunks,
    sequences,
    source,
    stringtie,
    toy_genome,
)

GENOME, GENES = toy_genome(10)
EXPECTED = [(gene.transcript, gene.sequence) for gene in GENES]
GTF = annotation(stringtie, GENES)

SAVED = {
    **ANY_TEXT,
    "as it is": str,
    "unwrapped": lambda text: text.replace("\n", "").replace("toy", "\n"),
    "uneven lines": lambda text: text.replace("AAT", "AA\nT"),
    "one long line": lambda text: re.sub(r"(\w{60}\n\w{60})\n", r"\1", text, count=1),
    "rna": lambda text: text.replace("T", "U"),
    "joined files": lambda text: text.replace("\n>", "\ufeff>"),
    "other contigs": lambda text: f">first\nACGT\n>\n\n{text}>last\n12",
}


@pytest.fixture
def from_file(tmp_path):
    def spliced(genome=None, text=GTF):
        if genome is not None:
            (tmp_path / "genome.fa").write_bytes(genome.encode() if isinstance(genome, str) else genome)
        with open_source(tmp_path / "genome.fa") as opened:
            return sequences(text, opened), opened.size

    return spliced


@pytest.mark.parametrize("block_bytes", [7, CHUNK_BYTES])
@pytest.mark.parametrize("change", SAVED)
def test_a_genome_as_people_save_it(change, block_bytes, monkeypatch, from_file):
    monkeypatch.setattr(indexing, "CHUNK_BYTES", block_bytes)
    monkeypatch.setattr(indexing, "MAX_HEADER_BYTES", 100)
    monkeypatch.setattr(genome_module, "MAX_PREAMBLE_BYTES", 40)
    assert sequences(GTF, SAVED[change](GENOME)) == from_file(SAVED[change](GENOME))[0] == EXPECTED


@pytest.mark.parametrize("change", ["as it is", "crlf", "unwrapped", "no final newline", "other contigs"])
def test_a_plain_genome_is_not_copied(change, from_file, tmp_path, monkeypatch):
    sizes, write = [], genome_module.write
    monkeypatch.setattr(
        genome_module, "write", lambda file, data, held: (sizes.append(len(data)), write(file, data, held))
    )
    assert from_file(SAVED[change](GENOME))[0] == EXPECTED
    assert 0 < sum(sizes) < len(GENOME) / 20
    assert [path.name for path in tmp_path.iterdir()] == ["genome.fa"]


LARGE = GENOME + ">unused\n" + ("ACGT" * 15 + "\n") * 100_000


def test_an_index_spares_reading_the_genome(from_file, tmp_path):
    assert from_file(LARGE) == (EXPECTED, len(LARGE))
    Faidx(tmp_path / "genome.fa").close()
    found, size = from_file()
    assert found == EXPECTED and size < len(LARGE) / 2


def rewrapped(text):
    records = (record.split("\n", 1) for record in text.split(">")[1:])
    return "".join(
        f">{name}\n" + re.sub("(.{1,70})", "\\1\n", body.replace("\n", "")) for name, body in records
    )


@pytest.mark.parametrize(
    "earlier",
    [
        rewrapped(LARGE),
        LARGE.replace(" toy", ""),
        LARGE.replace("chr1", "chr3"),
        LARGE[:-61],
        ">chr0\nAC\n" + LARGE,
    ],
    ids=range(5),
)
def test_the_index_of_another_file_is_not_trusted(earlier, from_file, tmp_path):
    path = tmp_path / "genome.fa"
    path.write_text(earlier)
    Faidx(path).close()
    path.write_text(LARGE)
    os.utime(path, (0, 0))
    assert from_file() == (EXPECTED, len(LARGE))


@pytest.mark.parametrize("indexed", [True, False])
def test_both_files_are_hashed_to_their_ends(indexed, tmp_path):
    (tmp_path / "genome.fa").write_text(LARGE)
    if indexed:
        Faidx(tmp_path / "genome.fa").close()
    texts = f"{GTF}##FASTA\n{LARGE}", LARGE
    with open_source(tmp_path / "genome.fa", hashed=True) as in_place:
        for genome in (source(LARGE), in_place):
            sources = source(texts[0]), genome
            list(read_chunks(sources[0], Options(), genome))
            assert [each.sha256 for each in sources] == [
                hashlib.sha256(text.encode()).hexdigest() for text in texts
            ]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("change", ["as it is", "crlf", "uneven lines"])
def test_a_genome_gives_its_bases_while_it_is_hashed(change, threads, tmp_path):
    text = SAVED[change](LARGE).encode()
    (tmp_path / "genome.fa").write_bytes(text)
    with (
        open_source(tmp_path / "genome.fa", hashed=True) as genome,
        FurtherInputs({"genome": genome}, shared=True, threads=threads) as shared,
    ):
        assert sequences(GTF, shared) == EXPECTED
        assert genome.sha256 == hashlib.sha256(text).hexdigest()


def test_a_hashed_genome_is_not_read_by_an_index_that_only_seems_to_fit(tmp_path):
    (path := tmp_path / "genome.fa").write_text(LARGE)
    Faidx(path).close()
    path.write_text(re.sub(r"\n\w", "\n*", LARGE, count=1))
    os.utime(path, (0, 0))
    with open_source(path, hashed=True) as genome, pytest.raises(InputError, match="not a nucleotide"):
        sequences(GTF, genome)


def test_a_genome_that_could_not_be_hashed_fails_every_annotation(tmp_path):
    class Lost(io.FileIO):
        def read(self, size):
            if self.tell() > len(LARGE) / 2:
                raise OSError(errno.EIO, "the link is lost")
            return super().read(size)

    (path := tmp_path / "genome.fa").write_text(LARGE)
    with Lost(path) as stream:
        genome = Source(stream, "genome.fa")
        genome.path = path
        with FurtherInputs({"genome": genome}, shared=True, threads=2) as shared:
            for _ in range(2):
                with pytest.raises(OSError, match="link is lost"):
                    sequences(GTF, shared)


def test_an_opened_stream_serves_several_annotations():
    with FurtherInputs({"genome": source(GENOME)}, shared=True) as genome:
        assert sequences(stringtie(GENES[0]), genome) == EXPECTED[:1]
        with pytest.raises(InputError, match="not in the genome"):
            read(lines("other exon 1 4 + Parent=a"), genome)
        assert sequences(GTF, genome) == EXPECTED


def test_a_stream_that_failed_fails_every_annotation():
    with FurtherInputs({"genome": source(gzip.compress(LARGE.encode())[:-20])}, shared=True) as genome:
        for _ in range(2):
            with pytest.raises(InputError, match="truncated"):
                read(GTF, genome)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("write", [(), ("annotation",)])
def test_a_full_temporary_folder_is_named(write, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda buffering: Path("/dev/full").open("wb", buffering))  # noqa: SIM115
    with pytest.raises(OSError, match=r"cannot hold .* TMPDIR") as raised:
        next(read_chunks(source(GTF), Options(write=write), source(GENOME)))
    assert raised.value.errno == errno.ENOSPC


@pytest.mark.parametrize(
    ("genome", "message"),
    [
        (GENOME.replace(">chr", ">"), "10 of 10 .* names 'chr1', 'chr2'; genome.fa has '1', '2'"),
        ("".join(f">{name}|gene|\n{bases}\n" for name, bases in EXPECTED), "'chr1'.*Those are transcripts"),
        (GTF, "--genome must be the genome's FASTA file, and genome.fa is an annotation"),
        (b"\x43\x27\x41\x1a\0\0\0\0", "2bit"),
        (GENOME * 2, "two sequences are named 'chr1'"),
        (GENOME.replace("\n", "\n1 ", 1), "'chr1' holds '1'"),
        (">" + "x" * (2 << 20), "header .* is over 1,048,576 bytes"),
        (gzip.compress(GENOME.encode())[:-20], "truncated"),
    ],
    ids=range(8),
)
def test_a_wrong_genome_is_refused_before_the_first_chunk(genome, message):
    with pytest.raises(InputError, match=message):
        next(read_chunks(source(GTF), Options(), source(genome, "genome.fa"), 1))


def test_a_swapped_annotation_and_genome_are_named():
    with pytest.raises(InputError, match=r"genome\.fa and in\.gtf are swapped"):
        next(read_chunks(source(GENOME, "genome.fa"), Options(), source(GTF)))


def test_a_shared_scaffold_does_not_hide_a_mismatch_of_names():
    with pytest.raises(InputError, match="10 of 11"):
        read(GTF + lines("c exon 1 4 + Parent=a"), GENOME.replace(">chr", ">") + ">c\nACGT")
