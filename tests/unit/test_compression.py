"""Compressed input is read whole, or refused."""

import bz2
import gzip
import io
import lzma
import random
import struct

import pytest

from lncsift.errors import InputError
from lncsift.sequences import compression
from lncsift.sequences.source import Source
from tests.support import EXAMPLE, lncsift

FIRST, SECOND = b">a\nACGTTGCA\n" * 40, b">b\nGGATCCTA\n" * 40
FORMATS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: compression.zstd.compress(
        data, options={compression.zstd.CompressionParameter.checksum_flag: True}
    ),
}


@pytest.fixture(params=FORMATS)
def compress(request):
    return FORMATS[request.param]


@pytest.fixture(params=[1, 7, 1 << 16], autouse=True)
def block(request, monkeypatch):
    """So that streams and padding end both at the edge of a block and inside one."""
    monkeypatch.setattr(compression, "_BLOCK", request.param)


def read(stored, size=100):
    source = Source(io.BytesIO(stored), "input")
    plain = b"".join(iter(lambda: source.read(size), b""))
    assert source.size == len(stored)
    return plain


def pzstd(*pieces):
    """Each frame follows a skippable one that holds its size."""
    frames = map(FORMATS["zstd"], pieces)
    return b"".join(struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame for frame in frames)


def test_joined_files_are_read_whole(compress):
    long = bytes(random.Random(0).choices(b"ACGT", k=20_000))
    pieces = [b"", FIRST, b"", long, SECOND]
    assert read(b"".join(map(compress, pieces))) == b"".join(pieces)


@pytest.mark.parametrize("padding", [4, 512, 70_000])
def test_xz_streams_may_be_padded(padding):
    stored = b"".join(lzma.compress(piece) + bytes(padding) for piece in (FIRST, SECOND))
    assert read(stored) == FIRST + SECOND


def test_pzstd_is_read():
    assert read(pzstd(FIRST, SECOND)) == FIRST + SECOND


def test_no_damaged_byte_of_a_later_stream_changes_what_is_read(compress):
    first, second = compress(FIRST), compress(SECOND)
    refused = 0
    for at in range(len(second)):
        damaged = bytearray(second)
        damaged[at] ^= 0x55
        try:
            assert read(first + damaged) == FIRST + SECOND  # Such as gzip's time stamp.
        except InputError:
            refused += 1
    assert refused > 0.75 * len(second)


def test_a_later_stream_that_is_cut_anywhere_is_refused(compress):
    first, second = compress(FIRST), compress(SECOND)
    for length in range(1, len(second)):
        with pytest.raises(InputError, match=r"truncated|damaged"):
            read(first + second[:length])


def test_other_data_after_a_stream_is_refused(compress):
    other_formats = [other(SECOND) for other in FORMATS.values() if other is not compress]
    for appended in (SECOND, b">", bytes(8) + SECOND, *other_formats):
        with pytest.raises(InputError, match=r"truncated|damaged"):
            read(compress(FIRST) + appended)


def test_a_compressed_file_after_a_plain_one_is_refused(compress):
    with pytest.raises(InputError, match="a compressed file lies inside"):
        read(FIRST + compress(SECOND), 1 << 20)


@pytest.mark.parametrize("name", ["bzip2", "zstd"])
def test_zeros_are_damage_where_the_format_has_no_padding(name):
    with pytest.raises(InputError, match="damaged"):
        read(FORMATS[name](FIRST) + bytes(64))


@pytest.mark.parametrize("block", [None])
def test_the_command_gives_every_row_or_fails(tmp_path, block):
    stream, path = lzma.compress(EXAMPLE.read_bytes()), tmp_path / "joined.fa.xz"
    path.write_bytes(stream + bytes(4) + stream)
    assert len(lncsift("predict", path).stdout.splitlines()) == 1 + 2 * 48
    path.write_bytes(stream + EXAMPLE.read_bytes())
    assert "damaged" in lncsift("predict", path, status=1).stderr
