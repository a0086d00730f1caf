"""Read the annotation that a sample is compared with, and refuse one that does not fit it."""

from dataclasses import replace

import numpy as np

from lncsift._util.progress import Progress
from lncsift.annotation.checks import require_same_assembly
from lncsift.annotation.completing import with_genes, with_whole_cds
from lncsift.annotation.contig_names import examples, renamed_like
from lncsift.annotation.genome import Genome
from lncsift.annotation.lines import shown
from lncsift.annotation.reading import Annotation, read_annotation, warn
from lncsift.annotation.splicing import find_contigs, on_genome
from lncsift.columns.names import Names, without_repeats
from lncsift.columns.texts import Texts
from lncsift.errors import InputError
from lncsift.options import Options
from lncsift.sequences.genetic_codes import STANDARD_CODE
from lncsift.sequences.source import Source


def read_reference(source: Source, threads: int) -> Annotation:
    """As `merged.gtf` needs it: with attributes, and with no transcript's id twice."""
    reference = without_faulty(read_annotation(source, attributes=True, biotypes=True, threads=threads))
    transcripts = reference.transcripts
    assert transcripts.biotypes is not None and transcripts.gene_biotypes is not None
    if not (transcripts.has_cds | transcripts.biotypes.filled | transcripts.gene_biotypes.filled).any():
        raise InputError(
            f"{source.name}: the reference has neither biotypes nor CDS lines, so nothing says which of its "
            "genes code. Give the species' full annotation"
        )
    transcripts = replace(with_genes(transcripts), ids=without_repeats(transcripts.ids))
    return replace(reference, transcripts=transcripts)


def fitted_reference(
    reference: Annotation, genome: Genome, options: Options, progress: Progress
) -> Annotation:
    """With the genome's names for its contigs. Refuses one of another assembly, whose genes would be new."""
    find_contigs(reference, genome, progress)  # The genome's names are known once it has been read.
    reference = renamed_like(reference, genome.names)
    contigs = find_contigs(reference, genome, progress)
    bare = replace(reference, transcripts=reference.transcripts.bare())
    bare = replace(bare, transcripts=on_genome(bare, genome, contigs))
    if not options.skip_checks:
        require_same_assembly(bare, genome, contigs, options.genetic_code)
    sound, code = bare.transcripts.defects == 0, options.genetic_code or STANDARD_CODE
    return replace(reference, transcripts=with_whole_cds(reference.transcripts, sound, genome, contigs, code))


def without_faulty(annotation: Annotation) -> Annotation:
    """Without the transcripts whose exons cannot be trusted."""
    transcripts = annotation.transcripts
    faulty = transcripts.defects > 0
    if faulty.all():
        raise InputError(f"{annotation.name}: every transcript has a faulty line")
    if not faulty.any():
        return annotation
    first = shown(transcripts.ids[int(faulty.argmax())])
    left_out = warn(
        f"{annotation.name}: left out {faulty.sum():,} transcripts with faulty lines, such as {first}"
    )
    sound = transcripts.take(np.flatnonzero(~faulty))
    return replace(annotation, transcripts=sound, warnings=(*annotation.warnings, left_out))


def check_contigs(annotation: Annotation, reference: Annotation, genome: Texts | None) -> tuple[str, ...]:
    """Either may cover only some of the genome's contigs, but not each a different set. Gives warnings."""
    ours, theirs = annotation.transcripts.contigs, reference.transcripts.contigs
    unannotated, unknown = _not_among(ours, theirs), _not_among(theirs, ours if genome is None else genome)
    # With no genome, the reference's contigs that match nothing have not been named yet.
    if len(unannotated) <= (0 if genome is None else len(ours) // 2):
        return ()
    counted = f"{len(unannotated):,} of {len(ours):,} transcripts lie on contigs that {reference.name} lacks"
    # With no genome to ask, the few scaffolds that two namings share must be told from a sparse reference.
    if 2 * len(unknown) > len(theirs) and (genome is not None or len(unannotated) > 0.9 * len(ours)):
        raise InputError(
            f"{annotation.name}: {counted}. It names {examples(unannotated)}; the reference has "
            f"{examples(unknown)}. Give a reference of the same genome, or rename the contigs in one of them"
        )
    return (
        warn(f"{annotation.name}: {counted}, such as {examples(unannotated)}, so they have no neighbours"),
    )


def _not_among(contigs: Texts, others: Texts) -> Texts:
    names = Names.of(others)
    return contigs.take(names.find(contigs) == 0)
