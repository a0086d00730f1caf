"""FASTA outputs: every record in the file of its label, and the proteins of the coding calls.

Each sequence goes on one line, whatever the input's wrapping was, which every FASTA reader and indexer takes.
"""

import codecs

import numpy as np

from lncsift.calling.classified import Classified
from lncsift.calling.labels import Label
from lncsift.features.codons import AMINO_ACIDS
from lncsift.results.names import FASTA_FILES
from lncsift.sequences.batch import N
from lncsift.sequences.chunks import COMMENT_LINE, SPACES, Chunk

_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()

# The amino acid of each three base codes. An unknown third base does not matter in codons such as GCN.
_RESIDUES = np.full((N + 1, N + 1, N + 1), ord("X"), np.uint8)
_RESIDUES[:N, :N, :N] = np.frombuffer(AMINO_ACIDS.encode(), np.uint8).reshape(N, N, N)
_FOURFOLD = (_RESIDUES[:, :, :N] == _RESIDUES[:, :, :1]).all(axis=2)
_RESIDUES[_FOURFOLD, N] = _RESIDUES[_FOURFOLD, 0]


def fasta_texts(chunk: Chunk, classified: Classified) -> dict[str, bytes]:
    if chunk.overflow or chunk.overlong_length:
        return {FASTA_FILES[Label.INVALID]: chunk.text if chunk.overflow else b""}
    texts = [bytearray() for _ in FASTA_FILES]
    text = classified.records.text.tobytes()
    places = classified.records.layout[["header_start", "header_end", "end"]].tolist()
    for label, (start, header_end, end) in zip(classified.calls.labels.tolist(), places, strict=True):
        body = text[header_end:end]
        if b";" in body or b"#" in body:
            body = COMMENT_LINE.sub(b"", body)
        letters = body.translate(None, SPACES).replace(codecs.BOM_UTF8, b"").replace(_NO_BREAK_SPACE, b"")
        texts[label] += b">%b\n%b\n" % (_header(text[start:header_end], classified), letters)
    return dict(zip(FASTA_FILES, map(bytes, texts), strict=True))


def _header(header: bytes, classified: Classified) -> bytes:
    """An annotation's id may hold spaces, but other tools take a header's first word for the id."""
    if classified.transcripts is None or b" " not in header:
        return header
    return b"%b %b" % (header.replace(b"%", b"%25").replace(b" ", b"%20"), header)


def peptides_text(classified: Classified) -> bytes:
    rows = np.flatnonzero(classified.translated)
    orfs = classified.orfs(rows)
    residues = _RESIDUES[tuple(orfs.codes.reshape(-1, 3).T)].tobytes()
    bounds = (orfs.offsets // 3).tolist()
    return b"".join(
        b">%b\n%b\n"
        % (_header(classified.records.header(row), classified), residues[start:end].removesuffix(b"*"))
        for row, start, end in zip(rows.tolist(), bounds, bounds[1:], strict=False)
    )
