"""What each chunk leaves for the catalogue. A gene's isoforms may be in any chunks, so it is made last."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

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


@dataclass(frozen=True)
class Spool:
    stream: IO[bytes]

    def transcripts(self, name: str) -> Transcripts:
        """All of the `assembly` or of the `reference`, without attributes."""
        return Transcripts.joined(
            [Transcripts.from_bytes(each[name]) for each in self._blobs() if name in each]
        )

    def calls(self) -> np.ndarray[Any, np.dtype[np.void]]:
        return np.frombuffer(b"".join(each.get("calls", b"") for each in self._blobs()), CALL)

    def lncrnas(self) -> Iterator[tuple[Transcripts, Texts]]:
        """The transcripts with that label, with their attributes and as FASTA records, a chunk at a time."""
        for each in self._blobs():
            if "lncrnas" in each:
                yield (
                    Transcripts.from_bytes(each["lncrnas"]),
                    Texts.cut(each["fasta"], np.frombuffer(each["sizes"], np.int64)),
                )

    def _blobs(self) -> Iterator[dict[str, bytes]]:
        self.stream.seek(0)
        while size := self.stream.read(_SIZE_BYTES):
            yield packing.unpack(self.stream.read(int.from_bytes(size)))[1]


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
        fasta = Texts.of(fasta_records(classified, rows))
        blobs |= {
            "lncrnas": transcripts.take(rows).to_bytes(),
            "fasta": fasta.tobytes(),
            "sizes": fasta.lengths.tobytes(),
        }
    return {CATALOGUE: _framed(**blobs)}


def _framed(**blobs: bytes) -> bytes:
    packed = packing.pack({}, blobs)
    return len(packed).to_bytes(_SIZE_BYTES) + packed
