"""One chunk's share of a result folder. Those of all chunks, joined in order, make its files."""

from dataclasses import dataclass
from typing import Self

from lncsift._util import packing
from lncsift.calling.classified import Classified
from lncsift.options import Options
from lncsift.results.names import GENES, PARQUET, PEPTIDES, TABLE
from lncsift.results.overview import Overview
from lncsift.results.sequence_files import fasta_texts, peptides_text
from lncsift.results.summary import Summary
from lncsift.results.table import exact_rows, tsv_rows
from lncsift.results.values import table_values


@dataclass(frozen=True)
class ChunkOutput:
    columns: list[str]
    texts: dict[str, bytes]
    """What this chunk adds to each file, by file name."""
    summary: Summary
    overview: Overview

    @classmethod
    def of(cls, classified: Classified, options: Options) -> Self:
        values = table_values(classified, options)
        texts = {TABLE: tsv_rows(values)}
        if "fasta" in options.write:
            texts |= fasta_texts(classified.chunk, classified)
        if "peptides" in options.write:
            texts[PEPTIDES] = peptides_text(classified)
        if "annotation" in options.write:
            texts |= _annotation_texts(classified)
        if "parquet" in options.write:
            texts[PARQUET] = exact_rows(values)
        return cls(list(values), texts, Summary.of(classified), Overview.of(classified))

    def to_bytes(self) -> bytes:
        fields = {
            "columns": self.columns,
            "summary": self.summary.to_json(),
            "overview": self.overview.to_json(),
        }
        return packing.pack(fields, self.texts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields, texts = packing.unpack(data)
        return cls(
            fields["columns"],
            texts,
            Summary.from_json(fields["summary"]),
            Overview.from_json(fields["overview"]),
        )


def _annotation_texts(classified: Classified) -> dict[str, bytes]:
    from lncsift.results.genes import isoforms_text
    from lncsift.results.gtf import gtf_texts

    return {**gtf_texts(classified), GENES: isoforms_text(classified)}
