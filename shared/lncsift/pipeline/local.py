"""Run one input on this machine, into a table or a result folder."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, TypeVar

from lncsift._util.parallel import default_threads, ordered_map
from lncsift.calling.classified import call_chunk
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.results.summary import Summary
from lncsift.results.table import header_line, table_columns, table_rows
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk, Progress
from lncsift.sequences.inputs import read_chunks
from lncsift.sequences.source import Source, open_source

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class LocalRun:
    model: Model
    options: Options = field(default_factory=Options)
    genome: Path | None = None
    threads: int = field(default_factory=default_threads)
    chunk_bytes: int = CHUNK_BYTES
    progress: Progress = lambda stage, done, total: None

    def write_table(self, path: str | Path, table: BinaryIO) -> Summary:
        def tabulate(chunk: Chunk) -> tuple[bytes, bytes, Summary]:
            classified = call_chunk(chunk, self.model, self.options)
            columns = table_columns(classified, self.model, self.options)
            return (
                header_line(columns),
                table_rows(classified, columns),
                Summary.of(classified.records, classified.calls),
            )

        tally = Summary()
        with open_source(path) as source, self._open_genome(hashed=False) as genome:
            for index, (header, rows, counts) in enumerate(self._map(tabulate, source, genome)):
                table.write(rows if index else header + rows)
                tally.add(counts)
        tally.require_valid_record(source.name)
        return tally

    def write_folder(
        self, path: str | Path, folder: Path, *, name: str | None = None, force: bool = False
    ) -> Summary:
        """Write the results into `folder`. Until all are complete, what it held before stays untouched."""
        # A table alone needs none of these, and should start quickly.
        from lncsift.pipeline.outputs import Part, process_chunk
        from lncsift.results.folder import ResultWriter
        from lncsift.results.names import output_names
        from lncsift.results.provenance import ChunkRun, FileDigest, Run, software_versions
        from lncsift.results.publishing import result_folder

        def timed(chunk: Chunk) -> tuple[Part, float]:
            start = time.perf_counter()
            return process_chunk(chunk, self.model, self.options), round(time.perf_counter() - start, 3)

        def digest(source: Source) -> FileDigest:
            return FileDigest(Path(source.name).name, source.size, source.sha256)

        started, runtime, host = datetime.now(UTC), self.model.runtime, socket.gethostname()
        inputs = [Path(path), *([self.genome] if self.genome else [])]
        with (
            open_source(path, hashed=True) as source,
            self._open_genome(hashed=True) as genome,
            result_folder(folder, output_names(self.options), inputs, force=force).staging() as scratch,
            ResultWriter(scratch, self.options) as writer,
        ):
            chunks = []
            for index, (part, seconds) in enumerate(self._map(timed, source, genome)):
                writer.add(part)
                chunks.append(
                    ChunkRun(index, part.tally.records, host, 1, runtime.name, runtime.device, seconds)
                )
            run = Run(
                input=digest(source),
                genome=digest(genome) if genome else None,
                model_name=self.model.bundle.name,
                model_digest=self.model.bundle.digest,
                options=self.options,
                chunks=chunks,
                software=[software_versions(runtime.name)],
                submitted=started,
                started=started,
                name=name,
            )
            writer.finish(run)
        return writer.tally

    def _open_genome(self, *, hashed: bool) -> AbstractContextManager[Source | None]:
        return open_source(self.genome, hashed=hashed) if self.genome else nullcontext()

    def _map(
        self, function: Callable[[Chunk], _Result], source: Source, genome: Source | None
    ) -> Iterator[_Result]:
        chunks = read_chunks(source, self.options, genome, self.chunk_bytes, self.progress)
        return ordered_map(function, chunks, self.threads)
