"""Write every file of a catalogue."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

import numpy as np

from lncsift._util.packing import Blob
from lncsift._util.parallel import Lane
from lncsift._util.progress import Progress
from lncsift.annotation.transcripts import Transcripts
from lncsift.catalogue.calls import StudyCalls
from lncsift.catalogue.entries import Catalogue
from lncsift.catalogue.evidence.findings import Findings
from lncsift.catalogue.evidence.overview import with_evidence
from lncsift.catalogue.evidence.weighing import Weighed
from lncsift.catalogue.files.annotations import MergedAnnotation, our_attributes
from lncsift.catalogue.files.partners import partners_table
from lncsift.catalogue.files.tables import catalogue_table, genes_table, id_map_table
from lncsift.catalogue.kept_genes import KeptGenes
from lncsift.catalogue.overview import overview
from lncsift.catalogue.partners import own_genes
from lncsift.columns.texts import Texts, concatenate
from lncsift.results import outputs
from lncsift.results.formats.gtf import attribute, gtf_lines
from lncsift.results.report.page import Section

_BATCH_ROWS = 20_000
_EARLIER_ATTRIBUTES = re.compile(
    rb'(?<!\S)(?:novelty|class|partner_gene|distance|merged_id|merged_gene_id) "[^"]*"; '
)


def write_catalogue(
    catalogue: Catalogue,
    calls: StudyCalls,
    weighed: Weighed,
    file: Callable[[str], IO[bytes]],
    threads: int,
    progress: Progress,
) -> Section:
    """`file` opens each by its name. Returns what the summary and the report say of the catalogue."""
    study, genes, without_strand = catalogue.study, KeptGenes.of(catalogue), 0
    texts: dict[str, Iterable[Blob]] = {}
    if study.has_genome:
        merged, own = MergedAnnotation(catalogue), own_genes(study.matches, study.reference)
        near = study.reference if len(study.reference) else catalogue.neighbours
        without_strand = merged.without_strand
        texts |= {
            outputs.MERGED: merged.gtf(threads),
            outputs.ID_MAP: id_map_table(study),
            outputs.PARTNERS: partners_table(study.transcripts, np.flatnonzero(catalogue.kept), near, own),
            outputs.CATALOGUE_GTF: _kept_gtf(catalogue),
            outputs.TX2GENE: merged.tx2gene(),
        }

    def write(stream: IO[bytes], parts: Iterable[Blob]) -> None:
        for text in parts:
            stream.write(text)
            progress("Writing the catalogue", 0, None)

    # These files need no evidence, so they are written while it is weighed. One is larger than all others.
    with Lane(threads) as largest, Lane(threads, backlog=len(texts)) as others:
        for name, parts in texts.items():
            (largest if name == outputs.MERGED else others).do(partial(write, file(name), parts))
        findings = Findings(weighed, catalogue, genes, progress, threads)
        section = with_evidence(overview(catalogue, genes, without_strand), findings)
        tables: dict[str, Iterable[Blob]] = {
            outputs.CATALOGUE: catalogue_table(catalogue, findings),
            outputs.CATALOGUE_FASTA: (records.tobytes() for _, records in calls.sequences(catalogue.kept)),
            outputs.LNCRNA_GENES: genes_table(catalogue, genes, findings),
            **findings.files(),
        }
        for name, parts in tables.items():
            write(file(name), parts)
        others.wait()
        largest.wait()
    return section


def _kept_gtf(catalogue: Catalogue) -> Iterator[Blob]:
    study, kept = catalogue.study, np.flatnonzero(catalogue.kept)
    for start in range(0, len(kept), _BATCH_ROWS):
        rows = kept[start : start + _BATCH_ROWS]
        added = concatenate(
            our_attributes(catalogue, rows),
            attribute("merged_id", study.merged_ids.take(rows)),
            attribute("merged_gene_id", study.merged_gene_ids.take(rows)),
        )
        lines, _ = gtf_lines(_without_earlier_attributes(study.transcripts.take(rows)), added)
        yield lines.pool.data


def _without_earlier_attributes(transcripts: Transcripts) -> Transcripts:
    """The input may be an earlier catalogue."""
    if transcripts.attributes is None or not _EARLIER_ATTRIBUTES.search(transcripts.attributes.tobytes()):
        return transcripts
    attributes = Texts.of(_EARLIER_ATTRIBUTES.sub(b"", each) for each in transcripts.attributes.tolist())
    return replace(transcripts, attributes=attributes)
