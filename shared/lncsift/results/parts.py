"""One chunk's share of the results. Parts joined in order make the output files."""

from dataclasses import dataclass
from typing import Self

from lncsift import packing
from lncsift.classify import classify
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.results.cells import join_rows
from lncsift.results.summary import Tally
from lncsift.results.table import TABLE, table_columns
from lncsift.sequences.chunks import Chunk
from lncsift.sequences.fasta import parse


@dataclass(frozen=True)
class Part:
    columns: list[str]
    pieces: dict[str, bytes]
    """What this chunk adds to each output file, by file name."""
    tally: Tally

    def to_bytes(self) -> bytes:
        return packing.pack({"columns": self.columns, "tally": self.tally.to_json()}, self.pieces)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields, pieces = packing.unpack(data)
        return cls(fields["columns"], pieces, Tally.from_json(fields["tally"]))


def process_chunk(chunk: Chunk, model: Model, options: Options) -> Part:
    records = parse(chunk)
    calls = classify(records, model, options)
    columns = table_columns(records, calls)
    return Part(list(columns), {TABLE: join_rows(list(columns.values()))}, Tally.of(records, calls))
