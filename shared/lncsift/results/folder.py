"""Join parts into the files of a result folder. `predict --outdir` and the service both write through here."""

import hashlib
import json
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, Self

from lncsift.options import Options
from lncsift.results.parts import Part
from lncsift.results.provenance import PROVENANCE, FileDigest, Run, provenance_document
from lncsift.results.summary import SUMMARY, Tally
from lncsift.results.table import TABLE, header_line


class ResultWriter:
    """Fills an empty scratch folder. The caller publishes the files once `finish` has returned."""

    def __init__(self, folder: Path, options: Options) -> None:
        self.folder = folder
        self.options = options
        self.tally = Tally()
        self._streams: dict[str, BinaryIO] = {}
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def add(self, part: Part) -> None:
        """Take the next part, in input order."""
        if not self._streams:
            self._stream(TABLE).write(header_line(part.columns))
        for name, piece in part.pieces.items():
            self._stream(name).write(piece)
        self.tally.add(part.tally)

    def finish(self, run: Run) -> list[FileDigest]:
        """Write the files that need the whole run, and list every file, with provenance last."""
        self._open.close()
        self.tally.require_valid_record(run.input.name)
        self._write_json(SUMMARY, self.tally.to_json())
        outputs = [digest_of(self.folder / name) for name in (*self._streams, SUMMARY)]
        self._write_json(PROVENANCE, provenance_document(run, outputs, datetime.now(UTC)))
        return [*outputs, digest_of(self.folder / PROVENANCE)]

    def _stream(self, name: str) -> BinaryIO:
        if name not in self._streams:
            self._streams[name] = self._open.enter_context((self.folder / name).open("wb"))
        return self._streams[name]

    def _write_json(self, name: str, document: dict[str, Any]) -> None:
        (self.folder / name).write_text(json.dumps(document, indent=2) + "\n")


def digest_of(path: Path) -> FileDigest:
    with path.open("rb") as stream:
        return FileDigest(path.name, path.stat().st_size, hashlib.file_digest(stream, "sha256").hexdigest())
