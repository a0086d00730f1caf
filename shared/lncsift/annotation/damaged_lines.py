"""What R, pandas, grep, spreadsheets and terminals do to an annotation's lines, undone in plain Python."""

import codecs
import csv
import re
from collections.abc import Iterator

from lncsift.columns.texts import contains

GFF_COLUMNS = 9
BED_COLUMNS = 12
BAD_STRAND = b"!"

# pandas writes 80.0, and R writes 1e+05. A spreadsheet's 1.23E+07 and awk's 1.23457e+07 have lost digits.
_EXACT_FLOAT = re.compile(rb"\d{1,15}\.0+|\d(\.\d\d?)?e\+0[5-9]")
_GROUPED = re.compile(rb"\d{1,3}(,\d{3}){1,4}")
_STRANDS = {
    **dict.fromkeys((b"+", b"1", b"+1"), b"+"),
    **dict.fromkeys((b"-", b"-1", "\N{MINUS SIGN}".encode(), "\N{EN DASH}".encode()), b"-"),
    **dict.fromkeys((b".", b"?", b"*", b"", b"NA", b"<NA>", b"nan", b"NaN", b"None"), b"."),
}
_SIGNS = (b"+", b"-", b".", b"?")
_SCORE = re.compile(rb"[-+.\deE]*|<?NA>?|NaN|nan|None")
_FILE_NAME = rb"[^\t\n:]*\.(?:gtf|gff[23]?|bed(?:12)?|txt|tsv)(?:\.gz)?"
# grep puts `:` after the file's name and the line's number, or `-` on the lines around a match.
_GREP_FILE = re.compile(rb"^%b[:-]" % _FILE_NAME, re.MULTILINE | re.IGNORECASE)
_GREP_NUMBER = re.compile(rb"^(\d+)[:-](?!\d+-\d+\s)", re.MULTILINE)
_COLOUR = re.compile(rb"\x1b\[[\d;]*[mK]")
# pandas escapes the quotes in a column even when it is told to put none around it.
_UNQUOTED_NINTH = re.compile(rb'\t[^"\t\n][^\t\n]*+$', re.MULTILINE)
_JOINED_VERSION = re.compile(rb"(?<=[^\n])##gff-version[^\n]*")
_NAMED_EXON = re.compile(rb'(\S+)\s+(?:\S+\s+)?exon\s+[-\d].*?(\btranscript_id +"[^"\t]+"|\bParent=[^;\s"]+)')


class Cleaner:
    """Removes what is on every line of a file, a block of whole lines at a time."""

    def __init__(self) -> None:
        self._prefixes: list[re.Pattern[bytes]] | None = None
        self._has_escaped_quotes = False

    def __call__(self, block: bytes) -> bytes:
        if not block.isascii():
            block = block.replace(codecs.BOM_UTF8, b"").replace("\N{NO-BREAK SPACE}\t".encode(), b"\t")
        block = block.replace(b"\0", b"")
        if b"\x1b" in block:
            block = _COLOUR.sub(b"", block)
        if self._prefixes is None:
            self._prefixes = _grep_prefixes(block)
            self._has_escaped_quotes = bool(re.search(rb'_id (\\"|"")[^\s;"]', block[:100_000]))
        if self._has_escaped_quotes:
            block = _UNQUOTED_NINTH.sub(lambda match: _with_plain_quotes(match[0]), block)
        for prefix in self._prefixes:
            block = prefix.sub(b"", block)
        if contains(block, b"##gff-version"):  # After `cat` of a file that lacks its last line end.
            block = _JOINED_VERSION.sub(b"", block)
        return block


def _grep_prefixes(block: bytes) -> list[re.Pattern[bytes]]:
    lines = [line for line in block.split(b"\n", 50)[:50] if line.strip(b"-")]
    found = []
    if all(map(_GREP_FILE.match, lines)) and any(re.match(_FILE_NAME + b":", line) for line in lines):
        found.append(_GREP_FILE)
        lines = [_GREP_FILE.sub(b"", line) for line in lines]
    # A contig's name may start with a number too, but it is not another one on every line.
    numbers = [match[0] for line in lines if (match := _GREP_NUMBER.match(line))]
    rising = len(numbers) == len(lines) > 1 and (found or len(set(numbers)) == len(numbers))
    if rising and any(number.endswith(b":") for number in numbers):
        found.append(_GREP_NUMBER)
    return found


def whole_number(text: bytes) -> int:
    """-1 for anything that is not exactly a whole number."""
    digits = text.strip()
    if digits.isdigit():
        return int(digits) if len(digits) <= 15 else -1
    if _EXACT_FLOAT.fullmatch(digits):
        return int(float(digits))
    return int(digits.replace(b",", b"")) if _GROUPED.fullmatch(digits) else -1


def repaired(line: bytes) -> list[bytes]:
    """The plain lines of GTF, GFF3 or BED12 that `line` stands for: none if it is other text."""
    if both := _joined_lines(line):
        return [plain for each in both for plain in repaired(each)]
    for sure in (True, False):
        for columns in _splittings(line):
            # R's row names, pandas' index and UCSC's bin come before the first column.
            for skipped in (0, 1):
                if plain := _as_gff(columns[skipped:], sure) or _as_bed(columns[skipped:], sure):
                    return [b"\t".join(plain)]
    # Were it merely skipped, its transcript would be spliced without this exon.
    if broken := _NAMED_EXON.match(line[:2000]):
        return [b"%b\t.\texon\t0\t0\t.\t.\t.\t%b" % broken.groups()]
    return []


def short_bed(line: bytes) -> bytes:
    """The BED12 of one block that a line of BED with 3 to 11 columns stands for, or nothing."""
    for columns in _splittings(line):
        if not 3 <= len(columns) < BED_COLUMNS:
            continue
        contig, start, end, name, _, sign = [*columns, b"", b"", b""][:6]
        first, last = whole_number(start), whole_number(end)
        if contig and first >= 0 and last >= 0 and (strand := _STRANDS.get(sign)):
            name = b"%b:%d-%d" % (contig, first + 1, last) if name in (b"", b".") else name
            blocks = b"0\t0\t0\t1\t%d\t0" % max(last - first, 0)
            return b"%b\t%d\t%d\t%b\t0\t%b\t%b" % (contig, first, last, name, strand, blocks)
    return b""


def _joined_lines(line: bytes) -> list[bytes]:
    """`cat` of a file that lacks its last line end runs two lines together."""
    columns = line.split(b"\t")
    if len(columns) == 2 * GFF_COLUMNS - 1 and columns[11].isdigit() and columns[12].isdigit():
        last, pattern = GFF_COLUMNS - 1, rb'(.*[;"] ?)([^;"=\s]+)'
    elif len(columns) == 2 * BED_COLUMNS - 1 and columns[12].isdigit() and columns[16] in _SIGNS:
        last, pattern = BED_COLUMNS - 1, rb"(.*,\d*?|0)([A-Za-z].*)"
    else:
        return []
    shared = columns[last]
    if shared.endswith(columns[0]):
        end, contig = shared.removesuffix(columns[0]), columns[0]
    elif match := re.fullmatch(pattern, shared[-2000:]):
        end, contig = shared[: -len(match[2])], match[2]
    else:
        return []
    return [b"\t".join([*columns[:last], end]), b"\t".join([contig, *columns[last + 1 :]])]


def _splittings(line: bytes) -> Iterator[list[bytes]]:
    if b"\t" in line:
        yield [_unquoted(column.strip()) for column in line.split(b"\t")]
    # BED allows spaces, text copied from a terminal has lost its tabs, and R's default is a space.
    words = line.split()
    if not line.lstrip().startswith(b'"'):
        yield words
    for separator in ",; ":
        if line.count(separator.encode()) >= GFF_COLUMNS - 1 and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line.decode("latin-1").replace('\\"', '""')], delimiter=separator))
            yield [cell.encode("latin-1").replace(b"\t", b" ").strip() for cell in cells]


def _unquoted(column: bytes) -> bytes:
    if len(column) > 1 and column.startswith(b'"') and column.endswith(b'"'):
        return _with_plain_quotes(column[1:-1])
    return column


def _with_plain_quotes(text: bytes) -> bytes:
    return text.replace(b'\\"', b'"') if b'\\"' in text else text.replace(b'""', b'"')


def _as_gff(columns: list[bytes], sure: bool) -> list[bytes]:
    """Unless `sure`, a fault in the start, the end or the strand is passed on, to cost one transcript."""
    if len(columns) < GFF_COLUMNS - 1 or not columns[0] or not re.search(rb"[A-Za-z]", columns[2]):
        return []
    if columns[6] not in _SIGNS and not _SCORE.fullmatch(columns[5]):  # SAM has its CIGAR there.
        return []
    start, end, strand = whole_number(columns[3]), whole_number(columns[4]), _STRANDS.get(columns[6])
    signs = (start >= 0) + (end >= 0) + (columns[6] in _SIGNS)
    linked = len(columns) >= GFF_COLUMNS and re.search(rb'=|_id |"', columns[8])
    if not (start >= 0 and end >= 0 and strand if sure else signs and linked):
        return []
    place = b"%d" % max(start, 0), b"%d" % max(end, 0)
    attributes = _unquoted(b" ".join(columns[8:]).strip())
    return [*columns[:3], *place, columns[5], strand or BAD_STRAND, columns[7], attributes]


def _as_bed(columns: list[bytes], sure: bool) -> list[bytes]:
    if len(columns) < BED_COLUMNS or not columns[0]:
        return []
    start, end, count = (whole_number(columns[at]) for at in (1, 2, 9))
    strand = _STRANDS.get(columns[5])
    signs = (start >= 0) + (end >= 0) + bool(strand)
    if count < 0 or signs < (3 if sure else 2) or not columns[10][:1].isdigit():
        return []
    # A header row, PSL and PAF have as many numbers, but no lists of this length.
    if columns[5] not in _SIGNS and columns[10].rstrip(b",").count(b",") + 1 != count:
        return []
    return [*columns[:5], strand or BAD_STRAND, *columns[6:BED_COLUMNS]]
