"""Join the chunks' outputs into the files of a result folder, for `predict` and the service alike."""

import hashlib
import json
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, Self

from lncsift._util.parallel import ordered_map
from lncsift.options import Options
from lncsift.results.charts import Chart
from lncsift.results.chunk_output import ChunkOutput
from lncsift.results.crate import crate_document
from lncsift.results.genes import write_genes
from lncsift.results.multiqc import multiqc_document
from lncsift.results.names import (
    CATALOGUE,
    CRATE,
    GENES,
    MERGED,
    MULTIQC,
    PARQUET,
    PROVENANCE,
    REPORT,
    SUMMARY,
    TABLE,
    output_names,
)
from lncsift.results.overview import Overview
from lncsift.results.provenance import FileDigest, Run, provenance_document
from lncsift.results.report import render_report
from lncsift.results.summary import Summary
from lncsift.results.table import header_line

# What chunks give for these files is only raw material, which `finish` converts.
_SPOOLED = (CATALOGUE, GENES, PARQUET)


class ResultWriter:
    """Fills an empty scratch folder. The caller publishes the files once `finish` has returned."""

    def __init__(self, folder: Path, options: Options) -> None:
        self.folder = folder
        self.options = options
        self.summary = Summary()
        self._overview = Overview()
        self._names_genes = False
        self._columns: list[str] = []
        self._streams: dict[str, IO[bytes]] = {}
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def add(self, output: ChunkOutput) -> None:
        """Take the next chunk's, in input order."""
        if not self._columns:
            self._columns = output.columns
            self._stream(TABLE).write(header_line(output.columns))
        for name, text in output.texts.items():
            self._stream(name).write(text)
        self.summary.add(output.summary)
        self._overview.add(output.overview)
        self._names_genes |= output.names_genes

    def finish(self, run: Run, threads: int = 1) -> list[FileDigest]:
        """Write the files that need the whole run, and list every file, with provenance last."""
        self.summary.require_valid_record(run.inputs["input"].name)
        names = output_names(self.options, run.inputs)
        comparisons: list[Chart] = []
        if CATALOGUE in names:
            from lncsift.results.catalogue import write_catalogue

            self.summary.catalogue, comparisons = write_catalogue(
                self._streams[CATALOGUE], self._streams[MERGED], self.folder, self.options.min_exons, threads
            )
        if not self._names_genes:
            names.remove(GENES)
        else:
            write_genes(self._rewound(GENES), self.folder / GENES)
        if PARQUET in self._streams:
            from lncsift.results.parquet import write_parquet

            write_parquet(self._rewound(PARQUET), self._columns, self.folder / PARQUET)
        self._open.close()
        finished = datetime.now(UTC)
        self._write_json(SUMMARY, self.summary.to_json())
        self._write_json(MULTIQC, multiqc_document(run.sample, self.summary))
        report = render_report(
            self.summary, self._overview, comparisons, run.options, provenance_document(run, [], finished)
        )
        (self.folder / REPORT).write_bytes(report.encode(errors="replace"))
        paths = (self.folder / name for name in names if name not in (CRATE, PROVENANCE))
        outputs = list(ordered_map(digest_of, paths, threads))
        self._write_json(CRATE, crate_document(provenance_document(run, outputs, finished)))
        outputs.append(digest_of(self.folder / CRATE))
        self._write_json(PROVENANCE, provenance_document(run, outputs, finished))
        return [*outputs, digest_of(self.folder / PROVENANCE)]

    def _stream(self, name: str) -> IO[bytes]:
        if name not in self._streams:
            self._streams[name] = self._open.enter_context(
                tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
                if name in _SPOOLED
                else (self.folder / name).open("wb")
            )
        return self._streams[name]

    def _rewound(self, name: str) -> IO[bytes]:
        self._streams[name].seek(0)
        return self._streams[name]

    def _write_json(self, name: str, document: dict[str, Any]) -> None:
        (self.folder / name).write_text(json.dumps(document, indent=2) + "\n")


def digest_of(path: Path) -> FileDigest:
    with path.open("rb") as stream:
        return FileDigest(path.name, path.stat().st_size, hashlib.file_digest(stream, "sha256").hexdigest())
