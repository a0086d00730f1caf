"""The share of each transcript's exon bases that lie in repeats."""

import re

import numpy as np

from lncsift._util.arrays import Doubles, Ints, offsets_of
from lncsift.annotation.lines import Lines, whole_numbers
from lncsift.annotation.transcripts import Transcripts
from lncsift.catalogue.evidence.naming import examples, mostly
from lncsift.catalogue.evidence.tabular import refuse_line, text_blocks, without_comments, words
from lncsift.columns.intervals import MAX_COORDINATE, gaps_before, places
from lncsift.columns.names import Names
from lncsift.errors import InputError
from lncsift.sequences.source import Source

MIN_SHARE = 0.5
"""From here on, a transcript has the flag."""

_HEADINGS = re.compile(
    rb"(?im)^[ \t]*(SW|score|bit|track|browser|chrom|There were no repetitive)\b[ \t]+\D.*"
)
_SEQUENCES = re.compile(rb"(?m)^(##FASTA|>)")
# How each format's lines start, and its columns for the contig, the start and the end.
_OUT, _GFF, _BED = (4, 5, 6), (0, 3, 4), (0, 1, 2)
_FORMATS = {
    _OUT: rb"\s*\d+\s+(\d*\.\d+\s+){3}\S+\s+\d+\s+\d+\s+\(",
    _GFF: rb"([^\t]+\t){3}\d+\t\d+\t[^\t]*\t[-+.?C]\t[.012](\t|$)",
    _BED: rb"\s*\S+\s+\d+\s+\d+(\s|$)",
}
# Not exons, which is what UCSC and TEtranscripts call repeats in GTF.
_OF_GENES = (b"CDS", b"mRNA", b"transcript")
_WHOLE_CONTIGS = (b"region", b"chromosome", b"contig", b"supercontig", b"scaffold")
_EXPECTED = "--repeats takes RepeatMasker's .out, GFF or BED"


def listed_shares(source: Source, transcripts: Transcripts) -> Doubles:
    contigs = Names()
    ours = contigs.add(transcripts.contigs)
    known = len(contigs)
    numbers, starts, ends = _read_repeats(source, contigs)
    if len(numbers) and not mostly(numbers < known) and not mostly(np.isin(ours, numbers)):
        theirs = contigs.texts().take(slice(known, None))
        raise InputError(
            f"{source.name}: its repeats lie on other contigs than the transcripts. "
            f"It has {examples(theirs)}, and the inputs have {examples(contigs.texts(np.unique(ours)))}"
        )
    order = np.argsort(lows := places(numbers, starts))
    lows, highs = lows[order], places(numbers, ends)[order]
    # Each repeat is cut down to what no earlier one covers.
    lows = lows - np.minimum(gaps_before(lows, highs), 0)
    lows, highs = np.append(0, lows[lows <= highs]), np.append(-1, highs[lows <= highs])
    passed = offsets_of(highs - lows + 1)

    def covered_to(coordinates: Ints) -> Ints:
        wanted = places(ours[transcripts.exon_owners], coordinates)
        last = np.searchsorted(lows, wanted, "right") - 1
        return np.asarray(passed[last + 1] - np.maximum(highs[last] - wanted, 0))

    covered = covered_to(transcripts.exon_ends) - covered_to(np.maximum(transcripts.exon_starts - 1, 0))
    return transcripts.total(covered) / np.maximum(transcripts.lengths, 1)


def _read_repeats(source: Source, contigs: Names) -> Ints:
    """Rows of contig numbers, starts and ends. Both ends are inside, and the first base is 1."""
    parts, columns, ended = [np.zeros((3, 0), np.int64)], None, False
    for block, number in text_blocks(source):
        if ended:
            continue
        if columns in (None, _GFF) and (sequences := _SEQUENCES.search(block)):
            block, ended = block[: sequences.start()], True
            if not columns and not block.strip():
                raise InputError(
                    f"{source.name} is FASTA. Give a soft-masked genome as --genome. {_EXPECTED}"
                )
        lines = without_comments(Lines.of(block := _without_headings(block), number))
        if not len(lines):
            continue
        columns = columns or _format(source.name, lines)
        lines = lines if columns == _GFF else without_comments(words(block, number))
        if (short := lines.widths <= columns[-1]).any():
            refuse_line(source.name, lines, short, "too few columns")
        lines = _repeat_features(source.name, lines) if columns == _GFF else lines
        starts, ends = (whole_numbers(lines.cells(at)) for at in columns[1:])
        if (faulty := (starts < 0) | (ends < starts) | (ends > MAX_COORDINATE)).any():
            refuse_line(source.name, lines, faulty, "no start and end of a repeat")
        parts.append(np.stack([contigs.add(lines.cells(columns[0])), starts + (columns == _BED), ends]))
    return np.concatenate(parts, axis=1)


def _without_headings(block: bytes) -> bytes:
    """Files that were joined have them anywhere."""
    return _HEADINGS.sub(b"", block.replace(b'"', b""))


def _format(name: str, lines: Lines) -> tuple[int, int, int]:
    for columns, pattern in _FORMATS.items():
        if re.match(pattern, lines.rest()[0]):
            return columns
    refuse_line(name, lines, np.ones(1, np.bool_), _EXPECTED)


def _repeat_features(name: str, lines: Lines) -> Lines:
    kinds = Names.of([*_OF_GENES, *_WHOLE_CONTIGS])
    found = kinds.find(lines.cells(2))
    if (of_genes := (found > 0) & (found <= len(_OF_GENES))).any():
        refuse_line(name, lines, of_genes, "this file annotates genes, and not repeats")
    return lines.take(found == 0)
