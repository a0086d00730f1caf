"""What each chunk leaves for the catalogue. A gene's isoforms may be in any chunks, so it is made last."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
from numpy.typing import NDArray

from lncsift._util import packing
from lncsift.calling.classified import Classified
from lncsift.calling.labels import Label
from lncsift.results.evidence import gc_shares
from lncsift.results.gtf import reference_gtf
from lncsift.results.names import CATALOGUE, MERGED
from lncsift.results.sequence_files import fasta_records
from lncsift.sequences.annotation.transcripts import Transcripts
from lncsift.sequences.texts import Texts

CALL = np.dtype([("label", np.uint8), ("p_lncrna", np.float32), ("length", np.int64), ("gc", np.float32)])
_SIZE_BYTES = 8
_BATCH_CHUNKS = 8


@dataclass(frozen=True)
class Spool:
    stream: IO[bytes]

    def structures(self) -> tuple[Transcripts, Transcripts, NDArray[np.void]]:
        """The assembly and the reference, without attributes, and the assembly's `CALL`s."""
        found = defaultdict(list)
        for blobs in self._blobs():
            for name in blobs.keys() & {"assembly", "reference", "calls"}:
                found[name].append(blobs[name])
        calls = np.frombuffer(b"".join(found["calls"]), CALL)
        return _joined(found["assembly"]), _joined(found["reference"]), calls

    def lncrnas(self) -> Iterator[tuple[Transcripts, Texts]]:
        """The transcripts with that label, with their attributes and as FASTA records, in batches."""
        waiting = (blobs for blobs in self._blobs() if "lncrnas" in blobs)
        while batch := list(islice(waiting, _BATCH_CHUNKS)):
            fasta, sizes = (b"".join(blobs[name] for blobs in batch) for name in ("fasta", "sizes"))
            yield (
                _joined(blobs["lncrnas"] for blobs in batch),
                Texts.cut(fasta, np.frombuffer(sizes, np.int64)),
            )

    def _blobs(self) -> Iterator[dict[str, bytes]]:
        self.stream.seek(0)
        while size := self.stream.read(_SIZE_BYTES):
            yield packing.unpack(self.stream.read(int.from_bytes(size)))[1]


def _joined(parts: Iterable[bytes]) -> Transcripts:
    return Transcripts.joined([*map(Transcripts.from_bytes, parts)])


def catalogue_texts(classified: Classified) -> dict[str, bytes]:
    if classified.chunk.reference:
        reference = Transcripts.from_bytes(classified.chunk.reference)
        return {MERGED: reference_gtf(reference), CATALOGUE: _framed(reference=reference.bare().to_bytes())}
    transcripts, calls = classified.transcripts, np.empty(len(classified.records), CALL)
    assert transcripts
    calls["label"], calls["p_lncrna"] = classified.calls.labels, classified.calls.p_lncrna
    calls["length"], calls["gc"] = classified.records.lengths, gc_shares(classified)
    blobs = {"assembly": transcripts.bare().to_bytes(), "calls": calls.tobytes()}
    if len(rows := np.flatnonzero(calls["label"] == Label.LNCRNA)):
        fasta = fasta_records(classified, rows)
        blobs |= {
            "lncrnas": transcripts.take(rows).to_bytes(),
            "fasta": fasta.pool.tobytes(),
            "sizes": fasta.lengths.tobytes(),
        }
    return {CATALOGUE: _framed(**blobs)}


def _framed(**blobs: bytes) -> bytes:
    packed = packing.pack({}, blobs)
    return len(packed).to_bytes(_SIZE_BYTES) + packed
