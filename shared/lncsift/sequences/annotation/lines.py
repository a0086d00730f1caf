"""The data lines of an annotation, split into columns, and the feature that each format makes of them."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from lncsift.errors import InputError
from lncsift.sequences.chunks import CHUNK_BYTES
from lncsift.sequences.source import Source

MAX_LINE_BYTES = 1 << 20

# What a feature is to the transcript that its key names.
EXON, EXON_PART, TRANSCRIPT, PROTEIN, OTHER = range(5)

_NOT_DATA = re.compile(rb'"?#|(track|browser)(\s|$)')
# pandas writes 80.0, and R writes 1e+05. A spreadsheet's 1.23E+07 and awk's 1.23457e+07 have lost digits.
_EXACT_FLOAT = re.compile(rb"\d{1,15}\.0|\d(\.\d\d?)?e\+0[5-9]")
_STRANDS = {b"+": b"+", b"-": b"-", b".": b".", b"?": b"."}


class Feature(NamedTuple):
    """Features of one transcript share a contig and a key. Coordinates are 1-based and inclusive."""

    contig: bytes
    key: bytes
    role: int
    start: int
    end: int
    strand: bytes
    name: bytes
    gene: bytes = b""
    parent: bytes = b""
    source: bytes = b"."
    score: bytes = b"."
    attributes: bytes = b""


class BadLine(Exception):
    """Says what is wrong with a line. The reader adds which line it was."""


def shown(text: bytes) -> str:
    """Users' text, fit for a message."""
    return repr(text[:60].decode(errors="replace")) + ("..." if len(text) > 60 else "")


def whole_number(text: bytes, column: str) -> int:
    digits = text.strip()
    if digits.isdigit() and len(digits) <= 15:
        return int(digits)
    if _EXACT_FLOAT.fullmatch(digits):
        return int(float(digits))
    raise BadLine(f"{column} is {shown(text)}, where a whole number in plain digits is needed")


def strand_of(text: bytes) -> bytes:
    if strand := _STRANDS.get(text.strip()):
        return strand
    raise BadLine(f"the strand is {shown(text)}, not +, - or .")


def data_lines(source: Source) -> Iterator[tuple[int, list[bytes]]]:
    """Each feature line's number and columns. Reads `source` to its end."""
    found = False
    for number, raw in enumerate(_lines(source), start=1):
        line = raw.removeprefix(codecs.BOM_UTF8).strip()
        if number == 1 and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{source.name}: the file is UTF-16. Save it as UTF-8 or ASCII")
        if b"\0" in line:
            raise InputError(
                f"{source.name}: line {number} is binary data, not GTF, GFF3 or BED12. "
                "Unpack a zip or tar archive first"
            )
        if line.startswith(b">") and not found:
            raise InputError(
                f"{source.name}: this is FASTA, which needs no --genome. That is for GTF, GFF3 or BED12"
            )
        if line == b"##FASTA":  # GFF3 may end with its sequences.
            while source.read(CHUNK_BYTES):
                pass
            return
        if line and not _NOT_DATA.match(line):
            found = True
            yield number, _columns(line)


def _lines(source: Source) -> Iterator[bytes]:
    rest = b""
    while block := source.read(MAX_LINE_BYTES):
        # The last line waits for the next block, which may hold the rest of it or the LF of its CRLF.
        *lines, rest = (rest + block).splitlines(keepends=True)
        yield from lines
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(
                f"{source.name}: the line that starts {shown(rest)} is over {MAX_LINE_BYTES:,} bytes long"
            )
    yield rest


def _columns(line: bytes) -> list[bytes]:
    columns = line.split(b"\t")
    if len(columns) == 1:  # BED allows spaces, and text copied from a terminal has lost its tabs.
        columns = line.split()
    if b'\t"' in line:  # Spreadsheets and R put text in quotes.
        columns = [_unquoted(column) for column in columns]
    return columns


def _unquoted(column: bytes) -> bytes:
    if len(column) > 1 and column.startswith(b'"') and column.endswith(b'"'):
        inner = column[1:-1]
        return inner.replace(b'\\"', b'"') if b'\\"' in inner else inner.replace(b'""', b'"')
    return column
