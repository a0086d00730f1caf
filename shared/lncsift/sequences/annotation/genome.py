"""Random access to a genome that arrives as a stream.

pyfaidx needs a seekable file with even lines and an index. So the contigs that the annotation names are
copied once into temporary files. These have no name on disk, and vanish even if the process is killed.
"""

import codecs
import string
import tempfile
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO, Any

from pyfaidx import Faidx

from lncsift._util.progress import Progress
from lncsift.errors import InputError
from lncsift.sequences.annotation.lines import shown
from lncsift.sequences.annotation.transcripts import Transcript
from lncsift.sequences.chunks import CHUNK_BYTES, COMMENT_LINE, LINE_END, MAX_HEADER_BYTES, SPACES
from lncsift.sequences.source import Source

EXAMPLE_NAMES = 3

# A gap in a genome still takes up a position.
_GAPS_AS_N = bytes.maketrans(b"-.", b"NN")
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBDHVacgturykmbdhv", b"TGCAAYRMKVHDBtgcaayrmkvhdb")


@dataclass(frozen=True)
class Genome:
    first_names: list[bytes]
    """The file's first few sequences, wanted or not."""
    contigs: dict[bytes, str]
    """The wanted contigs that it holds, each with its name in `index`."""
    index: Any

    def length(self, contig: bytes) -> int:
        return int(self.index.index[self.contigs[contig]].rlen)

    def splice(self, transcript: Transcript) -> bytes:
        """The transcript's sequence from its 5' end. One without a strand is read along the contig."""
        contig = self.contigs[transcript.contig]
        exons: list[str] = [self.index.fetch(contig, exon.start, exon.end) for exon in transcript.exons]
        sequence = "".join(exons).encode()
        return sequence.translate(_COMPLEMENT)[::-1] if transcript.strand == b"-" else sequence


@contextmanager
def open_genome(
    source: Source, head: bytes, wanted: Container[bytes] | None, progress: Progress
) -> Iterator[Genome]:
    """Read `source` to its end. `head` is what has been read of it already, from its first header on.

    The contigs in `wanted` are kept, or all of them if that is `None`.
    """
    with tempfile.TemporaryFile() as bases, tempfile.TemporaryFile() as fai:
        first_names, lengths = _copy_contigs(source, head, wanted, bases, progress)
        bases.flush()
        offset = 0
        for number, length in enumerate(lengths.values()):
            fai.write(b"%d\t%d\t%d\t%d\t%d\n" % (number, length, offset, length, length))
            offset += length
        fai.seek(0)
        paths = (f"/dev/fd/{file.fileno()}" for file in (bases, fai))
        with closing(Faidx(*paths, as_raw=True, strict_bounds=True, build_index=False)) as index:
            yield Genome(first_names, {name: str(number) for number, name in enumerate(lengths)}, index)


def sequence_name(header: bytes) -> bytes:
    return next(iter(header[1:].split(maxsplit=1)), b"")


def _copy_contigs(
    source: Source, head: bytes, wanted: Container[bytes] | None, bases: IO[bytes], progress: Progress
) -> tuple[list[bytes], dict[bytes, int]]:
    first_names: list[bytes] = []
    lengths: dict[bytes, int] = {}
    name = b""
    for header, text in _pieces(source, head, progress):
        if header:
            name = sequence_name(header)
            if name in lengths:
                raise InputError(f"{source.name}: two sequences are named {shown(name)}")
            if wanted is None or name in wanted:
                lengths[name] = 0
            if len(first_names) < EXAMPLE_NAMES:
                first_names.append(name)
        elif name in lengths:
            letters = text.translate(_GAPS_AS_N, SPACES)
            if letters and not letters.isalpha():
                stray = letters.translate(None, string.ascii_letters.encode())[:1]
                raise InputError(
                    f"{source.name}: {shown(name)} holds {shown(stray)}, which is not a nucleotide"
                )
            lengths[name] += bases.write(letters)
    return first_names, lengths


def _pieces(source: Source, text: bytes, progress: Progress) -> Iterator[tuple[bytes, bytes]]:
    """Yield `(header line, b"")` and `(b"", some sequence lines)`, however long a contig or its lines are."""
    more = b"\n"
    while more:
        more = source.read(CHUNK_BYTES)
        progress(source.name, source.size, None)
        # What may go on in the next block waits for it: the last line, unless that is a long one of bases.
        cut = len(text)
        if more:
            line_start = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
            if cut - line_start <= MAX_HEADER_BYTES:
                cut = line_start
            elif (mark := text.find(b">", line_start)) >= 0:
                cut = mark
            if len(text) - cut > MAX_HEADER_BYTES:
                raise InputError(f"{source.name}: a header is over {MAX_HEADER_BYTES:,} bytes long")
        yield from _split(text[:cut])
        text = text[cut:] + more


def _split(text: bytes) -> Iterator[tuple[bytes, bytes]]:
    # `in` and `find` run many times faster than a pattern, and most blocks hold nothing but bases.
    if not text.isascii():
        text = text.replace(codecs.BOM_UTF8, b"")  # Left by `cat` of files that each start with one.
    if b";" in text or b"#" in text:
        text = COMMENT_LINE.sub(b"", text)
    start = 0
    while (mark := text.find(b">", start)) >= 0:
        yield b"", text[start:mark]
        line_end = LINE_END.search(text, mark)
        start = line_end.start() if line_end else len(text)
        yield text[mark:start], b""
    yield b"", text[start:]
