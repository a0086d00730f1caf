"""One chunk's share of the results. Parts joined in order make the output files."""

from dataclasses import dataclass
from typing import Self

from lncsift._util import packing
from lncsift.calling.classified import Classified, call_chunk
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.results.cells import join_rows
from lncsift.results.names import GENES, PARQUET, PEPTIDES
from lncsift.results.overview import Overview
from lncsift.results.sequence_files import fasta_pieces, peptides_piece
from lncsift.results.summary import Summary
from lncsift.results.table import TABLE, table_columns, table_rows
from lncsift.sequences.chunks import Chunk


@dataclass(frozen=True)
class Part:
    columns: list[str]
    pieces: dict[str, bytes]
    """What this chunk adds to each output file, by file name."""
    tally: Summary
    overview: Overview

    def to_bytes(self) -> bytes:
        fields = {"columns": self.columns, "tally": self.tally.to_json(), "overview": self.overview.to_json()}
        return packing.pack(fields, self.pieces)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields, pieces = packing.unpack(data)
        tally, overview = Summary.from_json(fields["tally"]), Overview.from_json(fields["overview"])
        return cls(fields["columns"], pieces, tally, overview)


def process_chunk(chunk: Chunk, model: Model, options: Options) -> Part:
    classified = call_chunk(chunk, model, options)
    columns = table_columns(classified, model, options)
    pieces = {TABLE: table_rows(classified, columns)}
    if "fasta" in options.write:
        pieces |= fasta_pieces(chunk, classified)
    if "peptides" in options.write:
        pieces[PEPTIDES] = peptides_piece(classified)
    if "annotation" in options.write:
        pieces |= _annotation_pieces(classified)
    if "parquet" in options.write:
        pieces[PARQUET] = join_rows(list(columns.values()))
    return Part(
        list(columns), pieces, Summary.of(classified.records, classified.calls), Overview.of(classified)
    )


def _annotation_pieces(classified: Classified) -> dict[str, bytes]:
    from lncsift.results.genes import isoforms_piece
    from lncsift.results.gtf import gtf_pieces

    return {**gtf_pieces(classified), GENES: isoforms_piece(classified)}
