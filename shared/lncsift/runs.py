"""Run one input on this machine, into a table or a result folder."""

import json
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from lncsift.errors import UsageError
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.parallel import default_threads, ordered_map
from lncsift.results.folder import ResultWriter
from lncsift.results.parts import Part, process_chunk
from lncsift.results.provenance import PROVENANCE, ChunkRun, FileDigest, Run, software_versions
from lncsift.results.summary import Tally
from lncsift.results.table import TABLE, header_line
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk
from lncsift.sequences.inputs import read_chunks
from lncsift.sequences.source import Source, open_source


@dataclass(frozen=True)
class LocalRun:
    model: Model
    options: Options = field(default_factory=Options)
    genome: Path | None = None
    threads: int = field(default_factory=default_threads)
    chunk_bytes: int = CHUNK_BYTES
    progress: Callable[[int], None] = lambda stored_bytes_read: None

    def write_table(self, path: str | Path, table: BinaryIO) -> Tally:
        tally = Tally()
        with open_source(path) as source, self._open_genome(hashed=False) as genome:
            for index, (part, _) in enumerate(self._parts(source, genome)):
                if index == 0:
                    table.write(header_line(part.columns))
                table.write(part.pieces[TABLE])
                tally.add(part.tally)
        tally.require_valid_record(source.name)
        return tally

    def write_folder(self, path: str | Path, folder: Path, *, force: bool = False) -> Tally:
        """Write the results into `folder`. Until all are complete, what it held before stays untouched."""
        folder.mkdir(parents=True, exist_ok=True)
        started, runtime, host = datetime.now(UTC), self.model.runtime, socket.gethostname()
        with (
            open_source(path, hashed=True) as source,
            self._open_genome(hashed=True) as genome,
            tempfile.TemporaryDirectory(prefix=".lncsift-", dir=folder) as scratch,
            ResultWriter(Path(scratch), self.options) as writer,
        ):
            chunks = []
            for index, (part, seconds) in enumerate(self._parts(source, genome)):
                writer.add(part)
                chunks.append(
                    ChunkRun(index, part.tally.records, host, 1, runtime.name, runtime.device, seconds)
                )
            run = Run(
                input=_digest(source),
                genome=_digest(genome) if genome else None,
                model_name=self.model.bundle.name,
                model_digest=self.model.bundle.digest,
                options=self.options,
                chunks=chunks,
                software=[software_versions(runtime.name)],
                submitted=started,
                started=started,
            )
            names = [output.name for output in writer.finish(run)]
            inputs = [Path(path), *([self.genome] if self.genome else [])]
            _publish(Path(scratch), folder, names, inputs, force)
        return writer.tally

    def _open_genome(self, *, hashed: bool) -> AbstractContextManager[Source | None]:
        return open_source(self.genome, hashed=hashed) if self.genome else nullcontext()

    def _parts(self, source: Source, genome: Source | None) -> Iterator[tuple[Part, float]]:
        def timed(chunk: Chunk) -> tuple[Part, float]:
            start = time.perf_counter()
            return process_chunk(chunk, self.model, self.options), round(time.perf_counter() - start, 3)

        chunks = read_chunks(source, self.options, genome, self.chunk_bytes)
        for result in ordered_map(timed, chunks, self.threads):
            self.progress(source.size)
            yield result


def refuse_earlier_results(folder: Path, names: tuple[str, ...] = (TABLE, PROVENANCE)) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise UsageError(f"{folder} already holds {', '.join(taken)}. Use --force to replace earlier results")


def _digest(source: Source) -> FileDigest:
    return FileDigest(Path(source.name).name, source.size, source.sha256)


def _publish(scratch: Path, folder: Path, names: list[str], inputs: list[Path], force: bool) -> None:
    if not force:
        refuse_earlier_results(folder, tuple(names))
    # Side files of an earlier run would pass for this run's, so they go too.
    replaced = [folder / name for name in dict.fromkeys([PROVENANCE, *_earlier_outputs(folder), *names])]
    for path in replaced:
        if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
            raise UsageError(
                f"{path} is an input of this run, and would be replaced. Choose another --outdir"
            )
    for path in replaced:
        path.unlink(missing_ok=True)
    for name in names:
        (scratch / name).replace(folder / name)


def _earlier_outputs(folder: Path) -> list[str]:
    try:
        return [
            Path(output["name"]).name for output in json.loads((folder / PROVENANCE).read_bytes())["outputs"]
        ]
    except (OSError, ValueError, KeyError, TypeError):
        return []
