"""What follows a study's merging. The command, Python and the workers all come through here."""

from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace

from lncsift._util.progress import Progress, no_progress
from lncsift.calling.classified import Classified
from lncsift.catalogue.calls import StudyCalls, packed_calls
from lncsift.catalogue.contigs import contig_catalogue
from lncsift.catalogue.entries import make_catalogue
from lncsift.catalogue.evidence.given import EvidenceFiles, Given
from lncsift.catalogue.evidence.weighing import Weighed
from lncsift.catalogue.files.writing import write_catalogue
from lncsift.catalogue.study import Study
from lncsift.options import Options
from lncsift.results.chunk_output import ChunkOutput
from lncsift.results.folder import ResultWriter
from lncsift.results.report.page import Section


def study_output(classified: Classified, options: Options) -> ChunkOutput:
    """Of one of `Merged.chunks`."""
    return replace(ChunkOutput.of(classified, options), calls=packed_calls(classified, options))


def write_study(
    study: Future[Study] | str,
    outputs: Iterable[ChunkOutput],
    writer: ResultWriter,
    progress: Progress = no_progress,
    evidence: EvidenceFiles | None = None,
    found: bytes | None = None,
) -> Section:
    """Takes every chunk's output in order. What it returns is for `writer.finish`.

    With no genome there is nothing to merge. The chunks are then the FASTA's, and `study` is its name.
    A caller that has searched the proteins itself gives what it `found`, and leaves them out of `evidence`.
    """
    options, files = writer.options, evidence or {}
    given = None
    with StudyCalls() as calls:
        for output in outputs:
            writer.add(output)
            calls.add(output.calls)
            # A fault in the reference or in the evidence should end the run early.
            if not given and not isinstance(study, str) and study.done():
                given = Given(study.result(), files, options, progress)
        progress("Making the catalogue", 0, None)
        if isinstance(study, str):
            catalogue = contig_catalogue(study, calls, options)
        else:
            catalogue = make_catalogue(study.result(), calls.table, options)
            writer.summary.skipped += catalogue.study.warnings
        given = given or Given(catalogue.study, files, options, progress)
        weighed = Weighed.of(given, calls, found or given.search(calls, writer.threads))
        catalogue = replace(catalogue, flags={**catalogue.flags, **weighed.flags})
        section = write_catalogue(catalogue, calls, weighed, writer.file, writer.threads, progress)
        return replace(section, inputs=given.digests)
