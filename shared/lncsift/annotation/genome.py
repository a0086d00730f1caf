"""Random access to a genome, through pyfaidx.

A plain file with even lines is sliced where it lies. Anything else is copied once into a temporary file.
Nothing is ever written beside the genome.
"""

import os
import threading
from contextlib import ExitStack, closing
from typing import IO, Self

import numpy as np
from pyfaidx import Faidx

from lncsift._util.arrays import Bools, Bytes, Ints, offsets_of
from lncsift._util.parallel import Lane
from lncsift._util.progress import Progress
from lncsift.annotation.indexing import CONTIG, read_index, scan
from lncsift.annotation.lines import shown
from lncsift.annotation.temporary import temporary_file, write
from lncsift.columns.intervals import coordinates_of, gaps_before, places, sets_of
from lncsift.columns.names import Names
from lncsift.columns.texts import Texts
from lncsift.errors import InputError
from lncsift.sequences.chunks import CHUNK_BYTES
from lncsift.sequences.preamble import MAX_PREAMBLE_BYTES, AnnotationNotFasta, skip_preamble
from lncsift.sequences.source import Source

# Reading this many bases that are not wanted costs less than another call to pyfaidx.
_BRIDGED_BASES = 2048


class Genome:
    """A genome that is read when it is first needed, and once only. Close it after use.

    A `shared` one serves any number of annotations, one after another. Otherwise a copy holds only the
    contigs of the first.
    """

    def __init__(self, source: Source, *, shared: bool = True, threads: int = 1) -> None:
        self.source = source
        self.names = Texts.of([])
        """Of every contig, in the file's order."""
        self._shared, self._threads = shared, threads
        self._table = np.zeros(0, CONTIG)
        self._numbers = Names()
        self._rows = self._copies = np.zeros(0, np.int64)
        self._files = ExitStack()
        self._hashing, self._is_closed = self._files.enter_context(Lane(threads)), False
        self._fetching = threading.Lock()
        self._head: bytes | None = None
        self._offset = 0
        self._failure: Exception | None = None
        self._bases: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._files.close()

    def finish(self) -> None:
        """Wait until a source that is hashed has been read to its end."""
        self._hashing.wait()
        if self._failure:
            raise self._failure

    @property
    def lengths(self) -> Ints:
        return self._table["length"]

    def check_start(self) -> bytes:
        """Refuse at once what is not FASTA. Returns what was read."""
        if self._failure:
            raise self._failure
        if self._head is None:
            self._head = self.source.read(MAX_PREAMBLE_BYTES)
        try:
            self._offset = len(self._head) - len(skip_preamble(self._head, self.source.name))
        except AnnotationNotFasta:
            raise AnnotationNotFasta(
                f"--genome must be the genome's FASTA file, and {self.source.name} is an annotation"
            ) from None
        except InputError as error:
            raise InputError(f"--genome must be the genome's FASTA file. {error}") from error
        return self._head

    def find(self, *spellings: Texts, wanted: Bools, progress: Progress) -> Ints:
        """The row in `names` of each wanted contig, by its first spelling that is there, or -1."""
        if not self._bases:
            names = Names()
            for each in spellings:
                names.add(each.take(wanted))
            head = self.check_start()
            try:
                self._read(head, None if self._shared else names, progress)
            except Exception as error:  # A stream that failed midway must not be read on for the next input.
                self._failure = error
                raise
        numbers = np.zeros(len(wanted), np.int32)
        for each in spellings:
            numbers = np.where(numbers > 0, numbers, self._numbers.find(each.only(wanted)))
        rows = np.where(numbers > 0, self._rows[numbers], -1)
        for row in rows[self._copies[numbers] * (numbers > 0) > 1]:
            raise InputError(f"{self.source.name}: two sequences are named {shown(self.names[row])}")
        for row in rows[(rows >= 0) & (self._table["stray"][rows] >= 0)]:
            stray = shown(bytes([self._table["stray"][row]]))
            raise InputError(
                f"{self.source.name}: {shown(self.names[row])} holds {stray}, which is not a nucleotide"
            )
        return rows

    def slices(self, contigs: Ints, starts: Ints, ends: Ints) -> Texts:
        """The bases from each start to its end, both included. Past its end, a contig starts again."""
        lows, highs = places(contigs, starts), places(contigs, ends)
        order = np.argsort(lows)
        opens = gaps_before(lows[order], highs[order]) > _BRIDGED_BASES
        firsts = np.flatnonzero(opens)
        window_lows, window_highs = lows[order[firsts]], np.maximum.reduceat(highs[order], firsts)
        offsets = offsets_of(window_highs - window_lows + 1)
        with self._fetching:  # On macOS, all who open the file by its number share one position in it.
            pool = self._fetch(
                sets_of(window_lows), coordinates_of(window_lows), coordinates_of(window_highs)
            )
        if len(pool) != offsets[-1]:
            raise self.changed()
        shifts = np.empty_like(lows)
        shifts[order] = (offsets[:-1] - window_lows)[np.cumsum(opens) - 1]
        return Texts(np.frombuffer(pool, np.uint8), lows + shifts, highs + shifts + 1)

    def changed(self) -> InputError:
        name = self.source.name
        return InputError(
            f"{name}: it holds other than bases where {name}.fai has them, or it changed while in use"
        )

    def _fetch(self, contigs: Ints, starts: Ints, ends: Ints) -> bytes:
        assert self._bases
        # pyfaidx keeps several objects for each contig, so its index lists only those at hand, by number.
        rows = np.unique(contigs)
        listed = zip(rows.tolist(), self._table[rows].tolist(), strict=True)
        lines = b"".join([b"%d\t%d\t%d\t%d\t%d\n" % (row, *contig[:4]) for row, contig in listed])
        windows = zip(
            map(str, contigs.tolist()),
            starts.tolist(),
            ends.tolist(),
            self.lengths[contigs].tolist(),
            strict=True,
        )
        found = []
        with temporary_file(f"the index of {self.source.name}") as index:
            write(index, lines, f"the index of {self.source.name}")
            index.seek(0)
            # By these paths, pyfaidx neither guesses a compression from the name nor needs one on disk.
            fasta, fai = (f"/dev/fd/{file.fileno()}" for file in (self._bases, index))
            with closing(Faidx(fasta, fai, strict_bounds=True, build_index=False)) as genome:
                try:
                    for name, start, end, length in windows:
                        if start <= length:
                            last = min(end, length)
                            # It reads a line end's worth too much, and the next header may follow at once.
                            found.append(genome.from_file(name, start, last)[: last - start + 1])
                        if end > length:
                            first = max(start - length, 1)
                            found.append(
                                genome.from_file(name, first, end - length)[: end - length - first + 1]
                            )
                except UnicodeDecodeError:
                    raise self.changed() from None
        return "".join(found).encode()

    def _read(self, head: bytes, wanted: Names | None, progress: Progress) -> None:
        source, path, start = self.source, self.source.path, head[self._offset :]
        file: IO[bytes] | None = (
            self._files.enter_context(path.open("rb")) if path and path.is_file() else None
        )
        if path and file and os.pread(file.fileno(), len(head), 0) == head:
            # A digest vouches for the bases, and would not for an index.
            indexed = None if source.hashed else read_index(path, file)
            if source.hashed and self._threads > 1:  # Only the end of the run needs the digest.
                self._hashing.do(self._hash_rest)
                file.seek(self._offset)
                source, start = Source(file, source.name, hashed=False), b""
            self.names, self._table = indexed or scan(source, start, self._offset, progress)
            used = wanted.find(self.names) > 0 if wanted else True
            if (self._table["uneven"] & used).any():
                file.seek(self._offset)
                file = self._copy(Source(file, source.name, hashed=False), b"", wanted, progress)
        else:
            file = self._copy(source, start, wanted, progress)
        numbers = self._numbers.add(self.names)
        self._copies, self._rows = np.bincount(numbers), np.zeros(len(self._numbers), np.int64)
        self._rows[numbers] = np.arange(len(numbers))
        self._bases = file

    def _hash_rest(self) -> None:
        try:
            while not self._is_closed and self.source.read(CHUNK_BYTES):
                pass
        except Exception as error:  # It must fail every input that this genome serves.
            self._failure = error

    def _copy(self, source: Source, head: bytes, wanted: Names | None, progress: Progress) -> IO[bytes]:
        file = self._files.enter_context(temporary_file(source.name))
        keeping = np.ones(1, np.bool_)

        def is_kept(names: Texts) -> Bools:
            return wanted.find(names) > 0 if wanted else np.ones(len(names), np.bool_)

        def copy(names: Texts, sizes: Ints, bases: Bytes) -> None:
            nonlocal keeping
            keeping = np.append(keeping[-1], is_kept(names))
            write(file, (bases if keeping.all() else bases[np.repeat(keeping, sizes)]).data, source.name)

        self.names, self._table = scan(source, head, 0, progress, copy)
        lengths = self._table["length"]
        self._table["offset"] = offsets_of(lengths * is_kept(self.names))[:-1]
        self._table["line_bases"] = self._table["line_bytes"] = lengths
        return file
