"""Run one sample on this machine: into a table, a result folder or Python objects."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from lncsift._util.parallel import default_threads, ordered_map
from lncsift._util.progress import Progress, no_progress
from lncsift.calling.classified import Classified
from lncsift.models.model import Model
from lncsift.options import Options, Role, TableFormat
from lncsift.pipeline.chunks import classify_chunk
from lncsift.pipeline.inputs import FurtherInputs, read_chunks
from lncsift.results.columns import Prediction
from lncsift.results.formats.table import exact_rows, header_line, predictions, tsv_rows
from lncsift.results.samples import stem
from lncsift.results.summary import Summary
from lncsift.results.values import table_values
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk
from lncsift.sequences.source import Openable, Opened, Source, open_source

_Rendered = TypeVar("_Rendered")
# Among the threads' chunks. Each chunk has a cost of its own, so few threads take larger ones.
_SHARED_BYTES = 16 << 20

Inputs = Mapping[Role, Openable]


@dataclass(frozen=True)
class LocalRun:
    model: Model
    options: Options = field(default_factory=Options)
    threads: int = field(default_factory=default_threads)
    chunk_bytes: int | None = None
    progress: Progress = no_progress
    shared: FurtherInputs | None = None

    @contextmanager
    def sharing(self, further: Inputs) -> Iterator["LocalRun"]:
        """A run that reads these inputs once for all its samples, which a pipe allows no other way."""
        with (
            opened(further, hashed=True) as sources,
            FurtherInputs(sources, shared=True, threads=self.threads) as shared,
        ):
            yield replace(self, shared=shared)

    def predictions(self, inputs: Inputs) -> Generator[Prediction]:
        with self._sources(inputs, hashed=False) as sources:
            for values in self._chunks(sources, Summary(), lambda each: table_values(each, self.options)):
                yield from predictions(values)

    def exact_texts(self, inputs: Inputs) -> Iterator[tuple[list[str], bytes]]:
        """Each chunk's columns and its tab-separated rows, with users' text as it was given."""

        def tabulate(classified: Classified) -> tuple[list[str], bytes]:
            values = table_values(classified, self.options)
            return list(values), exact_rows(values)

        with self._sources(inputs, hashed=False) as sources:
            yield from self._chunks(sources, Summary(), tabulate)

    def write_tables(self, inputs: Inputs, tables: Sequence[tuple[TableFormat, BinaryIO]]) -> Summary:
        def tabulate(classified: Classified) -> list[tuple[bytes, bytes]]:
            return [self._table(classified, table_format) for table_format, _ in tables]

        summary = Summary()
        with self._sources(inputs, hashed=False) as sources:
            for index, texts in enumerate(self._chunks(sources, summary, tabulate)):
                for (_format, table), (header, rows) in zip(tables, texts, strict=True):
                    table.write(rows if index else header + rows)
        return summary

    def write_table(self, inputs: Inputs, table: BinaryIO, table_format: TableFormat = "lncsift") -> Summary:
        return self.write_tables(inputs, [(table_format, table)])

    def write_folder(
        self, inputs: Inputs, folder: Path, *, name: str | None = None, force: bool = False
    ) -> Summary:
        """Until all the results are complete, what `folder` held before stays untouched."""
        if "reference" in inputs:
            sample = name or stem(paths_of(inputs)[0].name)
            further: Inputs = {role: each for role, each in inputs.items() if role != "input"}
            return self.write_study({sample: inputs["input"]}, further, folder, name=name, force=force)
        # A table alone needs none of these, and should start quickly.
        from lncsift.pipeline.recording import Recording, source_digest
        from lncsift.results.chunk_output import ChunkOutput

        recording = Recording(self.model, self.options, name)
        with (
            self._sources(inputs, hashed=True) as sources,
            recording.folder(folder, inputs, paths_of(inputs), self.threads, force=force) as writer,
        ):
            timed = self._rendered(self._read(sources), lambda each: ChunkOutput.of(each, self.options))
            for output in recording.outputs(timed):
                writer.add(output)
            writer.finish(recording.run({role: [source_digest(each)] for role, each in sources.items()}))
        return writer.summary

    def write_study(
        self,
        samples: Mapping[str, Openable],
        further: Inputs,
        folder: Path,
        *,
        name: str | None = None,
        force: bool = False,
        evidence: Mapping[Role, Sequence[Openable]] | None = None,
    ) -> Summary:
        """One catalogue for `samples`, which are given by name."""
        from lncsift.catalogue.evidence.diamond import require_diamond
        from lncsift.catalogue.evidence.given import EvidenceFile
        from lncsift.catalogue.study import Study, merge_study
        from lncsift.pipeline.recording import Recording, source_digest
        from lncsift.pipeline.sample_files import SampleFiles
        from lncsift.pipeline.study import study_output, write_study

        options, threads, progress = self.options, self.threads, self.progress
        evidence = evidence or {}
        options.check_study(len(samples), [*further, *evidence])
        if "proteins" in evidence:
            require_diamond()
        openers = {role: list(map(EvidenceFile.of, given)) for role, given in evidence.items()}
        recording, paths = Recording(self.model, options, name), paths_of(samples) + paths_of(further)
        paths += [Path(file.name) for files in openers.values() for file in files]
        with (
            self._sources(further, hashed=True) as sources,
            recording.folder(folder, further, paths, threads, force=force, catalogue=True) as writer,
            ExitStack() as stack,
        ):
            files = SampleFiles(samples)
            study: Future[Study] | str = next(iter(samples))
            if "genome" in sources:
                shared = self.shared or stack.enter_context(
                    FurtherInputs(sources, shared=True, threads=threads)
                )
                genome = shared.genome
                assemblies = files.read(genome, threads, progress)
                merged = merge_study(assemblies, len(samples), genome, shared.reference(), options, progress)
                study = shared.beside(merged.study)
                chunks = merged.chunks(genome, options, self._chunk_bytes, progress)
            else:
                chunks = files.read_contigs(lambda source: self._read({"input": source}))
            timed = self._rendered(chunks, lambda each: study_output(each, options))
            catalogue = write_study(study, recording.outputs(timed), writer, progress, openers)
            digests = {role: [source_digest(each)] for role, each in sources.items()}
            writer.finish(recording.run({"input": files.digests, **digests}), catalogue)
        return writer.summary

    def _table(self, classified: Classified, table_format: TableFormat) -> tuple[bytes, bytes]:
        if table_format != "lncsift":
            from lncsift.results.formats.other_formats import other_table

            return other_table(classified, table_format)
        values = table_values(classified, self.options)
        return header_line(values), tsv_rows(values)

    @contextmanager
    def _sources(self, inputs: Inputs, *, hashed: bool) -> Iterator[dict[Role, Source]]:
        shared = self.shared.sources if self.shared else {}
        with opened(
            {role: path for role, path in inputs.items() if role not in shared}, hashed=hashed
        ) as own:
            yield {**own, **shared}

    def _chunks(
        self, sources: Mapping[Role, Source], summary: Summary, render: Callable[[Classified], _Rendered]
    ) -> Iterator[_Rendered]:
        """Each rendered chunk, counted in `summary`."""
        timed = self._rendered(self._read(sources), lambda each: (render(each), Summary.of(each)))
        for (rendered, counts), _ in timed:
            summary.add(counts)
            summary.noise.refuse_unstated_errors(sources["input"].name)
            yield rendered
        summary.require_valid_record(sources["input"].name)

    def _rendered(
        self, chunks: Iterator[Chunk], render: Callable[[Classified], _Rendered]
    ) -> Iterator[tuple[_Rendered, float]]:
        """Each chunk, classified and rendered on some thread, in order and with the seconds that it took."""

        def process(chunk: Chunk) -> tuple[_Rendered, float]:
            start = time.perf_counter()
            rendered = render(classify_chunk(chunk, self.model, self.options))
            return rendered, round(time.perf_counter() - start, 3)

        return ordered_map(process, chunks, self.threads)

    def _read(self, sources: Mapping[Role, Source]) -> Iterator[Chunk]:
        return read_chunks(sources, self.options, self._chunk_bytes, self.progress, self.threads, self.shared)

    @property
    def _chunk_bytes(self) -> int:
        return self.chunk_bytes or max(CHUNK_BYTES, _SHARED_BYTES // max(self.threads, 2))


def paths_of(inputs: Mapping[Any, Openable]) -> list[Path]:
    """What no output may replace. An open file goes by its path."""
    return [Path(each.name if isinstance(each, Opened) else each) for each in inputs.values()]


@contextmanager
def opened(inputs: Inputs, *, hashed: bool) -> Iterator[dict[Role, Source]]:
    with ExitStack() as stack:
        yield {role: stack.enter_context(open_source(path, hashed=hashed)) for role, path in inputs.items()}
