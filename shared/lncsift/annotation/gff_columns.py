"""The nine columns of GTF and GFF3, cut in one pass while each line is in the processor's cache."""

from typing import NamedTuple

import numpy as np

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Bytes, Ints
from lncsift.annotation.damaged_lines import GFF_COLUMNS
from lncsift.annotation.lines import Lines, whole_numbers
from lncsift.columns.texts import Texts, byte_at, number_at, without_spaces

_CONTIG, _SOURCE, _TYPE, _START, _END, _SCORE, _STRAND, _PHASE, _NINTH = range(GFF_COLUMNS)
_TEXTS = (_CONTIG, _SOURCE, _TYPE, _SCORE)
_SPACE = ord(" ")


class GffColumns(NamedTuple):
    """Texts come without the spaces around them."""

    contigs: Texts
    sources: Texts
    types: Texts
    scores: Texts
    attributes: Texts
    """Columns after the ninth count as more of it."""
    starts: Ints
    """-1 for anything that is not exactly a whole number."""
    ends: Ints
    strands: Bytes
    phases: Bytes


def gff_columns(lines: Lines) -> GffColumns:
    """This changes the text of lines with more than nine columns."""
    firsts, lasts = np.empty((2, len(_TEXTS) + 1, len(lines)), np.int64)
    places, letters = np.empty((2, len(lines)), np.int64), np.empty((2, len(lines)), np.uint8)
    _cut(lines.text, lines.marks, lines.firsts, lines.widths, firsts, lasts, places, letters)
    for column, values in zip((_START, _END), places, strict=True):
        if len(odd := np.flatnonzero(values < 0)):
            values[odd] = whole_numbers(lines.take(odd).cells(column))
    contigs, sources, types, scores, ninth = (
        Texts(lines.text, *each) for each in zip(firsts, lasts, strict=True)
    )
    return GffColumns(contigs, sources, types, scores, ninth, *places, *letters)


@kernel
def _cut(
    text: Bytes,
    marks: Ints,
    lines: Ints,
    widths: Ints,
    firsts: Ints,
    lasts: Ints,
    places: Ints,
    letters: Bytes,
) -> None:
    for row in range(len(lines)):
        own = marks[lines[row] : lines[row] + widths[row] + 1]
        for at, column in enumerate(_TEXTS):
            firsts[at, row], lasts[at, row] = without_spaces(text, own[column] + 1, own[column + 1])
        for at in range(2):
            places[at, row] = number_at(text, own[_START + at] + 1, own[_END + at])
            letters[at, row] = byte_at(text, own[_STRAND + at] + 1)
        for column in range(GFF_COLUMNS, widths[row]):
            text[own[column]] = _SPACE
        firsts[-1, row], lasts[-1, row] = without_spaces(text, min(own[_NINTH] + 1, own[-1]), own[-1])
