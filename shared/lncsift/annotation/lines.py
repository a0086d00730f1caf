"""An annotation's text, a block at a time, sorted into lines of GTF or GFF3, lines of BED12, and the rest.

Plain lines are told and cut into columns all at once. Only the others meet Python, one by one.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lncsift._kernels import vectors
from lncsift._kernels.jit import inline, kernel
from lncsift._util.arrays import Bools, Bytes, Ints
from lncsift.annotation import damaged_lines
from lncsift.annotation.attributes import SPARE_BYTES
from lncsift.annotation.damaged_lines import BED_COLUMNS, GFF_COLUMNS
from lncsift.columns.texts import Texts, byte_at
from lncsift.errors import InputError
from lncsift.sequences.preamble import binary_format, other_format
from lncsift.sequences.source import Source

BLOCK_BYTES = 8 << 20
MAX_LINE_BYTES = 1 << 20
# So many lines of other text may stand in a file of any size, or before its first feature.
FEW_STRAYS, MANY_STRAYS = 10, 10_000

_TAB, _LF, _SPACE, _QUOTE, _HASH, _MARK, _ZERO, _NINE = b'\t\n "#>09'
_IS_STRAND = np.zeros(256, np.bool_)
_IS_STRAND[list(b"+-.?" + damaged_lines.BAD_STRAND)] = True
_NO_ROOM = np.zeros(0, np.int64)
_NOT_DATA = re.compile(rb'"?#|(track|browser)(\s|$)|[\s,;"]*$')
_REGION = re.compile(rb'"?##sequence-region\s+(\S+)\s+(\d{1,15})\s+(\d{1,15})\b')
_MERGE_WITH_GUIDE = re.compile(rb'"?#.*stringtie(?=.* --merge\b).* -G')
_CONVERT = "not GTF, GFF3 or BED12. Convert it with"
_OTHER_FORMATS = (
    (rb"([^\t]*\t){2,3}[+-]\t(\d+\t){5}[\d,]+\t[\d,]+", f"is UCSC's genePred, {_CONVERT} `genePredToGtf`"),
    (rb"psLayout|(\d+\t){8,9}[+-]{1,2}\t", f"is PSL, {_CONVERT} `pslToBed`"),
    (rb"[^\t]+\t(\d+\t){3}[+-]\t[^\t]+\t\d+\t", f"is PAF, {_CONVERT} `paftools.js splice2bed`"),
    (rb"[^\t]+\t\d+\t[^\t]+\t\d+\t\d+\t(\*|\d+[MSH=])", f"is SAM, {_CONVERT} `bedtools bamtobed -bed12`"),
    (rb"[^\t]+\t\d+\t[^\t]+\t[ACGTN]+\t", "is VCF, which holds variants and no transcripts"),
    (
        rb"\S+\s+\d+\s+\d+(\s|$)",
        f"is BED, but BED needs all {BED_COLUMNS} columns to say where the exons are",
    ),
)


def shown(text: bytes) -> str:
    """Users' text, fit for a message."""
    return repr(text[:60].decode(errors="replace")) + ("..." if len(text) > 60 else "")


@dataclass(frozen=True)
class Lines:
    """Some lines of `text`. Column `k` of line `i` lies between `marks[firsts[i] + k]` and the next mark."""

    text: Bytes
    marks: Ints
    firsts: Ints
    widths: Ints
    """How many columns each has."""
    numbers: Ints
    """Each one's number in the file."""

    @classmethod
    def of(cls, block: bytes, first_number: int = 0) -> Self:
        """`block` ends with a line end."""
        text = np.frombuffer(bytearray().join((b"\n", block, bytes(SPARE_BYTES))), np.uint8)
        marks = np.empty(_find_marks(text, len(block) + 1, _NO_ROOM, _NO_ROOM), np.int64)
        ends = np.empty_like(marks)
        ends = ends[: _find_marks(text, len(block) + 1, marks, ends)]
        return cls(text, marks, ends[:-1], np.diff(ends), first_number + np.arange(len(ends) - 1))

    def __len__(self) -> int:
        return len(self.firsts)

    def take(self, rows: NDArray[Any]) -> "Lines":
        if rows.dtype.kind == "b" and rows.all():
            return self
        return Lines(self.text, self.marks, self.firsts[rows], self.widths[rows], self.numbers[rows])

    def cells(self, column: int) -> Texts:
        at = self.firsts + column
        return Texts(self.text, self.marks[at] + 1, self.marks[at + 1])

    def rest(self, column: int = 0) -> Texts:
        """From a column to the end of the line. Empty if the line has no such column."""
        ends = self.marks[self.firsts + self.widths]
        return Texts(self.text, np.minimum(self.marks[self.firsts + column] + 1, ends), ends)

    def initials(self, column: int) -> Bytes:
        return self.text[1:].take(self.marks.take(self.firsts + column, mode="clip"), mode="clip")


@kernel
def _find_marks(text: Bytes, size: int, marks: Ints, ends: Ints) -> int:
    """Lists the tabs and line ends, and which of them are line ends. With no room, only counts the marks."""
    count = lines = 0
    for at in range(0, size, SPARE_BYTES):
        block = vectors.load(text, at, SPARE_BYTES)
        line_ends = vectors.equal_bits(block, _LF)
        found = vectors.equal_bits(block, _TAB) | line_ends
        if not len(marks):
            count += vectors.count_bits(found)
            continue
        while found:
            lane = vectors.lowest_bit(found)
            marks[count], ends[lines] = at + lane, count
            count, lines, found = count + 1, lines + (line_ends >> lane & 1), found & found - 1
    return lines if len(marks) else count


def whole_numbers(cells: Texts) -> Ints:
    """-1 for anything that is not exactly a whole number."""
    values = cells.numbers()
    odd = np.flatnonzero(values < 0)
    if len(odd):
        values[odd] = [damaged_lines.whole_number(text) for text in cells.take(odd).tolist()]
    return values


@dataclass
class Skipped:
    """Lines of one kind that were passed over."""

    count: int = 0
    first_number: int = 0
    first_text: bytes = b""

    def add(self, count: int, number: int, text: bytes) -> None:
        if not self.count or number < self.first_number:
            self.first_number, self.first_text = number, text
        self.count += count

    def warning(self, several: str, one: str) -> str:
        first = f"line {self.first_number}: {shown(self.first_text)}"
        if self.count == 1:
            return f"skipped 1 line {one}. It is {first}"
        return f"skipped {self.count:,} lines {several}. The first is {first}"


class LineReader:
    def __init__(self, source: Source, *, spans: bool = False) -> None:
        self.source, self._takes_spans = source, spans
        self.features = 0
        self.strays = Skipped()
        self.regions: list[tuple[bytes, int, int]] = []
        """What the `##sequence-region` lines say."""
        self.merged_with_reference = False
        self._next_number = 1
        self._has_fasta = False
        self._cause = ""

    def __iter__(self) -> Iterator[tuple[Lines, Lines]]:
        """Lines of GTF or GFF3, and lines of BED12. Reads the source to its end."""
        clean = damaged_lines.Cleaner()
        for block in self._blocks():
            # A run of zeros is a hole where data was lost. One alone is a slip.
            if b"\0" in block and (b"\0\0" in block or 20 * block.count(b"\0") > len(block)):
                number = self._next_number + block.count(b"\n", 0, block.index(b"\0"))
                raise self._refusal(f"line {number} {binary_format(block, 'GTF, GFF3 or BED12')}")
            lines = Lines.of(clean(block), self._next_number)
            self._next_number += len(lines)
            long = lines.take(lines.rest().lengths > MAX_LINE_BYTES)
            gff, bed = _formats(lines, plain=False)
            if not (known := gff | bed).all():
                first = int(lines.numbers[known][0]) if known.any() else self._next_number
                if mended := self._mend(lines.take(~known), first):
                    lines = _with_lines(lines.take(known), mended)
                    gff, bed = _formats(lines, plain=True)
            if len(long) and not (self._has_fasta and (long.widths == 1).all()):
                raise self._too_long(long.rest()[int(long.widths.argmax())])
            self.features += int(np.count_nonzero(gff | bed))
            if not self.features and self.strays.count > MANY_STRAYS:
                break
            yield lines.take(gff), lines.take(bed)
        if not self.features or self.strays.count > max(self.features, FEW_STRAYS):
            raise self._not_an_annotation()

    def _blocks(self) -> Iterator[bytes]:
        """Whole lines, each with an LF."""
        # Other text is slow to sort, so less is read at a time until a feature shows.
        little = min(BLOCK_BYTES, MAX_LINE_BYTES)
        text = self.source.read(max(little, len(codecs.BOM_UTF16)))
        if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise self._refusal("the file is UTF-16. Save it as UTF-8 or ASCII")
        rest = b""
        while text:
            more = self.source.read(BLOCK_BYTES if self.features else little)
            # A final CR waits for the next block, which may start with its LF.
            cut = text.rfind(b"\n") + 1
            cut = max(cut, text.rfind(b"\r", cut, -1) + 1) if more else len(text)
            block, rest = (
                (b"".join((rest, memoryview(text)[:cut])), text[cut:]) if cut else (b"", rest + text)
            )
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if block:
                yield block if block.endswith(b"\n") else block + b"\n"
            if len(rest) > MAX_LINE_BYTES + 1:
                if b"\0\0" in rest:
                    yield rest
                if not self._has_fasta or b"\t" in rest:
                    raise self._too_long(rest)
                rest = rest[-1:]  # A contig's bases on one line.
            text = more

    def _mend(self, lines: Lines, first_feature: int) -> list[tuple[int, bytes]]:
        """Take note of the lines that are no plain features, and return those that can be made so."""
        whole = lines.rest().trimmed()
        # Both of these come by the million: Ensembl's `###`, and the bases after `##FASTA`.
        wanted = whole.filled & ((whole.initials != _HASH) | (whole.lengths > len(b"###")))
        is_word = (lines.widths == 1) & ~whole.holds(b" ")
        if self._has_fasta:
            wanted &= ~is_word & (whole.initials != _MARK)
        mended: list[tuple[int, bytes]] = []
        rows = np.flatnonzero(wanted)
        texts = lines.rest().take(rows).tolist()
        for number, word, raw in zip(
            lines.numbers[rows].tolist(), is_word[rows].tolist(), texts, strict=True
        ):
            line = raw.strip()
            if line.startswith((b">", b'">', b"##FASTA")):
                if line[:1] == b">" and not (
                    self._has_fasta or self.features or mended or first_feature < number
                ):
                    raise self._refusal(_instead_of_annotation(line))
                self._has_fasta = True
            elif region := _REGION.match(line):
                self.regions.append((region[1], int(region[2]), int(region[3])))
            elif _NOT_DATA.match(line) or (word and self._has_fasta):
                self.merged_with_reference |= bool(_MERGE_WITH_GUIDE.match(line[:2000]))
            elif plain := damaged_lines.repaired(line):
                mended += [(number, each) for each in plain]
            elif self._takes_spans and (span := damaged_lines.short_bed(line)):
                mended.append((number, span))
            else:
                self.strays.add(1, number, line)
                if not self._cause and self.strays.count <= FEW_STRAYS and (cause := _format_of(line)):
                    self._cause = f"line {number} {cause}"
        return mended

    def _not_an_annotation(self) -> InputError:
        if self._cause or not self.strays.count:
            return self._refusal(self._cause or "the file is empty, or holds only comments")
        total = self.strays.count + self.features
        return self._refusal(
            f"{self.strays.count:,} of {total:,} lines are not GTF, GFF3 or BED12. "
            f"The first is line {self.strays.first_number}: {shown(self.strays.first_text)}"
        )

    def _too_long(self, line: bytes) -> InputError:
        return self._refusal(f"the line that starts {shown(line)} is over {MAX_LINE_BYTES:,} bytes long")

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.source.name}: {cause}")


def _formats(lines: Lines, *, plain: bool) -> tuple[Bools, Bools]:
    """Which lines are GTF or GFF3, and which BED12. `plain` says that none needs repair."""
    gff, bed = np.empty((2, len(lines)), np.bool_)
    _tell_formats(lines.text, lines.marks, lines.firsts, lines.widths, plain, gff, bed)
    return gff, bed


@inline
def _initial(text: Bytes, marks: Ints, column: int) -> Any:
    return byte_at(text, marks[column] + 1)


@inline
def _have_digits(text: Bytes, marks: Ints, column: int) -> bool:
    """Whether this column and the next start with one."""
    one, other = _initial(text, marks, column), _initial(text, marks, column + 1)
    return bool((min(one, other) >= _ZERO) & (max(one, other) <= _NINE))


@inline
def _has_strand(text: Bytes, marks: Ints, column: int) -> bool:
    return bool(_IS_STRAND[_initial(text, marks, column)] & (marks[column + 1] - marks[column] == 2))


@kernel
def _tell_formats(
    text: Bytes, marks: Ints, firsts: Ints, widths: Ints, plain: bool, gff: Bools, bed: Bools
) -> None:
    for row in range(len(firsts)):
        first, width = firsts[row], widths[row]
        is_bed = width >= BED_COLUMNS and _has_strand(text, marks, first + 5)
        is_gff = width >= GFF_COLUMNS - 1 and _has_strand(text, marks, first + 6)
        is_gff = is_gff and _have_digits(text, marks, first + 3)
        if is_gff or not plain:
            is_bed = is_bed and _have_digits(text, marks, first + 1)
        if not plain:
            start = _initial(text, marks, first)
            usual = (start != _HASH) & (start != _QUOTE) & (start > _SPACE) & (start != _MARK)
            is_bed = is_bed and usual and width != 2 * BED_COLUMNS - 1
            is_bed = is_bed and _initial(text, marks, first + 3) != _QUOTE != _initial(
                text, marks, first + 10
            )
            is_gff = is_gff and usual and width != 2 * GFF_COLUMNS - 1
            is_gff = is_gff and _initial(text, marks, first + 2) != _QUOTE != _initial(text, marks, first + 8)
        gff[row], bed[row] = is_gff and not is_bed, is_bed


def _with_lines(lines: Lines, more: list[tuple[int, bytes]]) -> Lines:
    numbers = np.concatenate([lines.numbers, [number for number, _ in more]])
    order = np.argsort(numbers, kind="stable")
    texts = lines.rest().tolist() + [text for _, text in more]
    both = Lines.of(b"\n".join([*(texts[row] for row in order.tolist()), b""]))
    return Lines(both.text, both.marks, both.firsts, both.widths, numbers[order])


def _instead_of_annotation(header: bytes) -> str:
    if header.startswith(b">Feature "):
        return "this is an NCBI feature table, not GTF, GFF3 or BED12. Download the GFF3 instead"
    return "this is FASTA, not GTF, GFF3 or BED12. It is classified alone, with no genome or reference"


def _format_of(line: bytes) -> str:
    start = line[:2000]
    if name := other_format(start):
        return f"is {name}, not GTF, GFF3 or BED12" + ". It needs no genome" * (name == "FASTQ")
    return next((verdict for pattern, verdict in _OTHER_FORMATS if re.match(pattern, start)), "")
