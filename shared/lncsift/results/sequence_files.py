"""FASTA outputs: every record in the file of its label, and the ORFs and proteins of the coding calls.

Each sequence goes on one line, whatever the input's wrapping was, which every FASTA reader and indexer takes.
"""

import codecs
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from lncsift._util.arrays import Bytes, Ints
from lncsift.calling.classified import Classified
from lncsift.calling.labels import Label
from lncsift.features.orfs import ORF_TYPES
from lncsift.results.names import FASTA_FILES
from lncsift.sequences.batch import N
from lncsift.sequences.chunks import COMMENT_LINE, SPACES
from lncsift.sequences.genetic_codes import GENETIC_CODES, amino_acids

_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_LETTERS = bytes.maketrans(bytes(range(N + 1)), b"ACGTN")


@cache
def _residues() -> Bytes:
    """By genetic code and three base codes. An unknown third base does not matter in codons such as GCN."""
    tables = np.full((max(GENETIC_CODES) + 1, N + 1, N + 1, N + 1), ord("X"), np.uint8)
    for code in GENETIC_CODES:
        tables[code, :N, :N, :N] = np.frombuffer(amino_acids(code).encode(), np.uint8).reshape(N, N, N)
    fourfold = (tables[..., :N] == tables[..., :1]).all(axis=-1)
    tables[fourfold, N] = tables[fourfold, 0]
    return tables


def fasta_texts(classified: Classified) -> dict[str, bytes]:
    chunk = classified.chunk
    if chunk.overflow or chunk.overlong_length:
        return {FASTA_FILES[Label.INVALID]: chunk.text if chunk.overflow else b""}
    return {
        name: b"".join(fasta_records(classified, np.flatnonzero(classified.calls.labels == label)))
        for label, name in enumerate(FASTA_FILES)
    }


def fasta_records(classified: Classified, rows: Ints) -> Iterator[bytes]:
    text = classified.records.text.data
    for start, header_end, end in classified.records.layout[["header_start", "header_end", "end"]][
        rows
    ].tolist():
        body = text[header_end:end].tobytes()
        if b";" in body or b"#" in body:
            body = COMMENT_LINE.sub(b"", body)
        letters = body.translate(None, SPACES).replace(codecs.BOM_UTF8, b"").replace(_NO_BREAK_SPACE, b"")
        yield b">%b\n%b\n" % (_header(classified, text[start:header_end].tobytes()), letters)


def first_word(classified: Classified, name: bytes) -> bytes:
    """An id from an annotation or from Python may hold spaces, but other tools take a header's first word."""
    if (classified.transcripts is None and not classified.chunk.whole_ids) or b" " not in name:
        return name
    return name.replace(b"%", b"%25").replace(b" ", b"%20")


def _header(classified: Classified, header: bytes) -> bytes:
    word = first_word(classified, header)
    return header if word == header else b"%b %b" % (word, header)


def peptides_text(classified: Classified) -> bytes:
    rows = np.flatnonzero(classified.translated)
    orfs = classified.orfs(rows)
    genetic_codes = np.repeat(classified.calls.genetic_codes[rows], orfs.lengths // 3)
    residues = _residues()[genetic_codes, *orfs.codes.reshape(-1, 3).T].tobytes()
    return _orf_records(classified, rows, residues, orfs.offsets // 3)


def cds_text(classified: Classified) -> bytes:
    rows = np.flatnonzero(classified.translated)
    orfs = classified.orfs(rows)
    return _orf_records(classified, rows, orfs.codes.tobytes().translate(_LETTERS), orfs.offsets)


def _orf_records(classified: Classified, rows: Ints, letters: bytes, offsets: Ints) -> bytes:
    """Each header ends as TransDecoder's do."""
    records, calls = classified.records, classified.calls
    names, headers = records.ids.take(rows).tolist(), records.headers.take(rows).tolist()
    orfs = (
        each[rows].tolist() for each in (calls.orf_types, calls.orf_starts, calls.orf_ends, calls.reverse)
    )
    return b"".join(
        b">%b type:%b %b:%d-%d(%b)\n%b\n"
        % (
            *(_header(classified, header), ORF_TYPES[kind].encode(), first_word(classified, name)),
            *(first, last, b"-" if reverse else b"+", letters[start:end].removesuffix(b"*")),
        )
        for (start, end), name, header, kind, first, last, reverse in zip(
            pairwise(offsets.tolist()), names, headers, *orfs, strict=True
        )
    )
