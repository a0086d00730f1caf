"""Join parts into the files of a result folder. `predict --outdir` and the service both write here."""

import hashlib
import json
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, Self

from lncsift.options import Options
from lncsift.pipeline.outputs import Part
from lncsift.results.crate import CRATE, crate_document
from lncsift.results.genes import write_genes
from lncsift.results.multiqc import multiqc_document
from lncsift.results.names import GENES, MULTIQC, PARQUET, REPORT, output_names
from lncsift.results.overview import Overview
from lncsift.results.provenance import PROVENANCE, FileDigest, Run, provenance_document
from lncsift.results.report import render_report
from lncsift.results.summary import SUMMARY, Summary
from lncsift.results.table import TABLE, header_line

# The pieces of these files are only their raw material, which `finish` converts.
_SPOOLED = (GENES, PARQUET)


class ResultWriter:
    """Fills an empty scratch folder. The caller publishes the files once `finish` has returned."""

    def __init__(self, folder: Path, options: Options) -> None:
        self.folder = folder
        self.options = options
        self.tally = Summary()
        self._overview = Overview()
        self._columns: list[str] = []
        self._streams: dict[str, IO[bytes]] = {}
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def add(self, part: Part) -> None:
        """Take the next part, in input order."""
        if not self._columns:
            self._columns = part.columns
            self._stream(TABLE).write(header_line(part.columns))
        for name, piece in part.pieces.items():
            self._stream(name).write(piece)
        self.tally.add(part.tally)
        self._overview.add(part.overview)

    def finish(self, run: Run) -> list[FileDigest]:
        """Write the files that need the whole run, and list every file, with provenance last."""
        self.tally.require_valid_record(run.input.name)
        if GENES in self._streams:
            write_genes(self._rewound(GENES), self.folder / GENES)
        if PARQUET in self._streams:
            from lncsift.results.parquet import write_parquet

            write_parquet(self._rewound(PARQUET), self._columns, self.folder / PARQUET)
        self._open.close()
        finished = datetime.now(UTC)
        self._write_json(SUMMARY, self.tally.to_json())
        self._write_json(MULTIQC, multiqc_document(run.sample, self.tally))
        report = render_report(self.tally, self._overview, provenance_document(run, [], finished))
        (self.folder / REPORT).write_bytes(report.encode(errors="replace"))
        names = [name for name in output_names(self.options) if name not in (CRATE, PROVENANCE)]
        outputs = [digest_of(self.folder / name) for name in names]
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
