"""A study: its samples' distinct transcripts, with their genes and ids, ready to be classified."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from lncsift._util import packing
from lncsift._util.arrays import Bools, Ints
from lncsift._util.progress import Progress, no_progress
from lncsift.annotation.completing import with_intron_strands
from lncsift.annotation.genome import Genome
from lncsift.annotation.reading import Annotation, warn
from lncsift.annotation.reference import check_contigs, fitted_reference
from lncsift.annotation.splicing import find_contigs, on_genome, place_on_genome, spliced_chunks
from lncsift.annotation.transcripts import Transcripts
from lncsift.catalogue.assembly import Assembly
from lncsift.catalogue.distinct import Merger, by_position
from lncsift.catalogue.genes import group_genes
from lncsift.catalogue.ids import DEFAULT_PREFIX, merged_ids
from lncsift.catalogue.loci import Loci
from lncsift.catalogue.matching import Matches, match
from lncsift.catalogue.reference import Reference
from lncsift.catalogue.samples import Sample
from lncsift.columns.names import Names, without_repeats
from lncsift.columns.texts import Texts
from lncsift.errors import InputError, SampleError
from lncsift.options import Options
from lncsift.results.notes import REASONS
from lncsift.results.samples import without_folders
from lncsift.sequences.chunks import Chunk
from lncsift.sequences.fasta import Defect

_MOST_WARNINGS = 20
_FEW_FAULTY = 0.05


@dataclass(frozen=True)
class Study:
    """Columns have a row for each distinct transcript. Those of a single sample stay as they were given."""

    transcripts: Transcripts
    samples: Sequence[Sample]
    """In `study_order`."""
    reference: Reference
    """Empty if none was given."""
    order: Ints
    """The rows by position."""
    prefix: str
    """Of new ids. With none, transcripts and genes keep their own."""
    warnings: tuple[str, ...]
    loci: Loci
    matches: Matches
    genes: Ints
    """A number for each one's gene: `Reference.genes`, or a higher one for a new gene."""
    merged_ids: Texts
    """What each would be called in `merged.gtf`."""
    merged_gene_ids: Texts
    has_genome: bool = True
    """If not, the transcripts are contigs, and their places mean nothing."""

    @classmethod
    def of(
        cls,
        transcripts: Transcripts,
        samples: Sequence[Sample],
        reference: Reference,
        order: Ints,
        prefix: str,
        warnings: Sequence[str],
    ) -> Self:
        loci, placed = reference.locate(transcripts), transcripts.defects == 0
        matches = match(loci, np.flatnonzero(placed), reference)
        genes = group_genes(loci, placed, matches, reference)
        ids, gene_ids = merged_ids(transcripts, order, genes, matches, reference, prefix)
        if len(samples) > 1:
            transcripts = replace(transcripts, ids=without_repeats(ids), gene_ids=gene_ids)
        found = loci, matches, genes, ids, gene_ids
        return cls(transcripts, samples, reference, order, prefix, tuple(warnings), *found)

    def __len__(self) -> int:
        return len(self.transcripts)

    @property
    def placed(self) -> Bools:
        """Whether its exons are sound enough to be compared."""
        return np.asarray(self.transcripts.defects == 0)

    @cached_property
    def seen_in(self) -> Ints:
        """How many samples assembled it."""
        counts = np.zeros(len(self), np.int64)
        for sample in self.samples:
            counts[sample.rows] += 1  # A row that is listed twice gains one.
        return counts

    def to_bytes(self) -> bytes:
        blobs = {
            "transcripts": self.transcripts.to_bytes(),
            "reference": self.reference.transcripts.to_bytes(),
            "order": self.order.tobytes(),
            **{str(number): sample.to_bytes() for number, sample in enumerate(self.samples)},
        }
        return packing.pack({"prefix": self.prefix, "warnings": self.warnings}, blobs)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields, blobs = packing.unpack(data)
        transcripts, reference = (
            Transcripts.from_bytes(blobs.pop(each)) for each in ("transcripts", "reference")
        )
        order = np.frombuffer(blobs.pop("order"), np.int64)
        samples = [Sample.from_bytes(each) for each in blobs.values()]
        return cls.of(transcripts, samples, Reference.of(reference), order, **fields)


@dataclass(frozen=True)
class Merged:
    """The transcripts can be classified while `study` compares them with the reference, on another thread."""

    transcripts: Transcripts
    study: Callable[[], Study]

    def chunks(
        self, genome: Genome, options: Options, chunk_bytes: int, progress: Progress = no_progress
    ) -> Iterator[Chunk]:
        transcripts = self.transcripts if "annotation" in options.write else self.transcripts.bare()
        contigs = np.full(transcripts.contig_numbers.max() + 1, -1)
        contigs[transcripts.contig_numbers] = genome.find(
            transcripts.contigs, wanted=transcripts.defects == 0, progress=progress
        )
        return spliced_chunks(transcripts, genome, contigs, chunk_bytes, progress=progress)


def merge_study(
    assemblies: Iterable[Assembly],
    count: int,
    genome: Genome,
    reference: Callable[[], Annotation] | None,
    options: Options,
    progress: Progress = no_progress,
) -> Merged:
    """Takes `count` assemblies in `study_order`, one at a time. Those that do not fit raise `SampleError`.

    `reference` is called as late as can be, so that it can be read beside the first sample.
    """
    placed = _placed(assemblies, count, genome, options, progress)
    first = next(placed)

    def fit() -> tuple[Annotation | None, Reference]:
        fitted = fitted_reference(reference(), genome, options, progress) if reference else None
        return fitted, Reference.of(fitted.transcripts) if fitted else Reference.empty()

    def alone() -> Study:
        annotation, (fitted, known) = first.annotation, fit()
        transcripts, warnings = annotation.transcripts, _warnings(annotation, fitted, genome)
        sample = Sample.of(first, np.arange(len(transcripts), dtype=np.int32))
        order = by_position(transcripts, genome.names)
        return Study.of(transcripts, [sample], known, order, options.id_prefix, warnings)

    if count == 1:
        return Merged(first.annotation.transcripts, alone)
    fitted, known = fit()
    annotation, samples = _merged(chain([first], placed), genome, known, progress)
    order, prefix = np.arange(len(annotation.transcripts)), options.id_prefix or DEFAULT_PREFIX
    study = Study.of(
        annotation.transcripts, samples, known, order, prefix, _warnings(annotation, fitted, genome)
    )
    return Merged(study.transcripts, lambda: study)


def _warnings(annotation: Annotation, reference: Annotation | None, genome: Genome) -> list[str]:
    warnings, files = annotation.warnings, [genome.source.name, annotation.name]
    if reference:
        warnings += reference.warnings + check_contigs(annotation, reference, genome.names)
        files.append(reference.name)
    return [without_folders(each, files) for each in warnings]


def _placed(
    assemblies: Iterable[Assembly], count: int, genome: Genome, options: Options, progress: Progress
) -> Iterator[Assembly]:
    """All are checked before any is refused, so that one run names every sample that is to be mended."""
    faults = {}
    for done, assembly in enumerate(assemblies, 1):
        annotation = assembly.annotation
        find_contigs(annotation, genome, progress)  # A fault of the genome's own is no sample's.
        try:
            annotation, contigs = place_on_genome(annotation, genome, options, progress)
            stranded = with_intron_strands(annotation.transcripts, genome, contigs)
            warnings = annotation.warnings + (_check_faults(annotation) if count > 1 else ())
            annotation = replace(annotation, transcripts=stranded, warnings=warnings)
        except InputError as error:
            if count == 1:
                raise
            faults[assembly.sample] = str(error)
        if not faults:
            yield replace(assembly, annotation=annotation)
        progress("Merging samples", done, count)
    if faults:
        raise SampleError(faults)


def _check_faults(annotation: Annotation) -> tuple[str, ...]:
    """Among other samples' transcripts, nothing else would show that a sample's own are lost."""
    defects = annotation.transcripts.defects
    faulty = defects[defects > 0]
    if len(faulty) <= _FEW_FAULTY * len(defects):
        return ()
    cause = REASONS[Defect(int(np.bincount(faulty).argmax()))]
    seen = f"{annotation.name}: {len(faulty):,} of {len(defects):,} transcripts are invalid ({cause})"
    if len(faulty) == len(defects):
        raise InputError(seen)
    return (warn(seen),)


def _merged(
    assemblies: Iterable[Assembly], genome: Genome, reference: Reference, progress: Progress
) -> tuple[Annotation, list[Sample]]:
    merger, circles = Merger(reference), Names()
    samples, loose, warnings = [], [], list[str]()
    for assembly in assemblies:
        annotation = assembly.annotation
        chains, lows = merger.add(annotation.transcripts)
        samples.append(Sample.of(assembly, chains))
        loose.append(lows)
        warnings += (
            f"Sample {assembly.sample}: {without_folders(each, [annotation.name])}"
            for each in annotation.warnings
        )
        circles.add(annotation.contigs.take(annotation.is_circular))
    if (more := len(warnings) - _MOST_WARNINGS) > 1:
        warnings[_MOST_WARNINGS:] = [f"The samples gave {more:,} more such warnings"]
    transcripts, contigs = merger.distinct(genome.names), merger.contigs
    for number, lows in enumerate(loose):
        samples[number] = replace(samples[number], rows=merger.rows_of(samples[number].rows, lows))
    merged = Annotation(
        "the samples", transcripts, contigs, contigs, circles.find(contigs) > 0, [], tuple(warnings)
    )
    # Single exons that have joined may be too long now.
    return replace(
        merged, transcripts=on_genome(merged, genome, find_contigs(merged, genome, progress))
    ), samples
