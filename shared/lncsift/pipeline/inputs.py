"""The one door through which a sample becomes chunks, for the command and for the service's plan stage."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from lncsift._util.progress import Progress, no_progress
from lncsift.options import Options, Role
from lncsift.results.samples import without_folders
from lncsift.sequences.chunks import CHUNK_BYTES, Chunk, cut_fasta
from lncsift.sequences.source import Source

if TYPE_CHECKING:
    from lncsift.annotation.genome import Genome
    from lncsift.annotation.reading import Annotation

_Result = TypeVar("_Result")


class FurtherInputs(ExitStack):
    """The inputs beside the transcripts. If `shared`, they serve many samples and are still read once."""

    def __init__(self, sources: Mapping[Role, Source], *, shared: bool, threads: int = 1) -> None:
        super().__init__()
        self.sources, self._shared, self._threads = sources, shared, threads
        self._reference: Future[Annotation] | None = None

    @cached_property
    def genome(self) -> "Genome":
        from lncsift.annotation.genome import Genome

        return self.enter_context(Genome(self.sources["genome"], shared=self._shared, threads=self._threads))

    def reference(self) -> "Callable[[], Annotation] | None":
        """What waits for it. It is read beside the samples, if there is a thread for that."""
        from lncsift.annotation.reference import read_reference

        if "reference" in self.sources and not self._reference:
            self._reference = self.beside(partial(read_reference, self.sources["reference"], self._threads))
        return self._reference.result if self._reference else None

    def beside(self, step: Callable[[], _Result]) -> Future[_Result]:
        """Steps run in order, and beside the caller if it has two threads. An error stays with its step."""
        future = self._helper.submit(step)
        if self._threads == 1:
            wait([future])
        return future

    @cached_property
    def _helper(self) -> ThreadPoolExecutor:
        helper = ThreadPoolExecutor(1)
        self.callback(helper.shutdown, cancel_futures=True)
        return helper


def read_chunks(
    sources: Mapping[Role, Source],
    options: Options,
    chunk_bytes: int = CHUNK_BYTES,
    progress: Progress = no_progress,
    threads: int = 2,
    shared: FurtherInputs | None = None,
) -> Iterator[Chunk]:
    """Chunks in input order. Once they are exhausted, each hashed source has been read to its end."""
    options.check_inputs(sources)
    source = sources["input"]
    if "genome" in sources:
        from lncsift.annotation.splicing import cut_annotation

        with (
            nullcontext(shared)
            if shared
            else FurtherInputs(sources, shared=False, threads=threads) as further
        ):
            names = [each.name for each in sources.values()]
            for chunk in cut_annotation(source, further.genome, options, chunk_bytes, progress, threads):
                yield replace(chunk, warnings=tuple(without_folders(each, names) for each in chunk.warnings))
        return
    for chunk in cut_fasta(source, chunk_bytes, keep_overflow="fasta" in options.write):
        progress(source.name, source.size, None)
        yield replace(chunk, whole_ids=source.whole_ids)
