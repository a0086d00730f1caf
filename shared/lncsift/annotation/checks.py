"""Signs that a genome is not the one that the annotation was made on, or that its strands are reversed.

Another assembly often has the same contig names. Its bases would make confident lncRNAs of most mRNAs.
"""

import math
from collections.abc import Iterator

import numpy as np

from lncsift._util.arrays import Bools, Bytes, Ints
from lncsift.annotation.bases import Sites
from lncsift.annotation.contig_names import EXAMPLE_NAMES, examples, is_organelle
from lncsift.annotation.genome import Genome
from lncsift.annotation.lines import shown
from lncsift.annotation.reading import Annotation, warn
from lncsift.annotation.spot_checks import FITS, MIN_EVIDENCE, MISFITS, CodingSequences, Introns, Misfit
from lncsift.annotation.transcripts import MINUS, UNSTRANDED
from lncsift.columns.names import Names
from lncsift.errors import InputError
from lncsift.sequences.genetic_codes import STANDARD_CODE
from lncsift.sequences.preamble import MAX_PREAMBLE_BYTES, AnnotationNotFasta, skip_preamble
from lncsift.sequences.source import Source

# It reads TGA as tryptophan, as most mitochondria do.
_MITOCHONDRIAL_CODE = 4
# Leaks between strands stay far below the first share. Reads with no strand give a half.
_MANY_OPPOSITE, _MOST_OPPOSITE = 0.3, 0.6

_STRAND_FLAGS = (
    "--rf or --fr in StringTie, --library_type in Scallop, --library-type in Cufflinks, "
    "--stranded in IsoQuant, and --rna-strandness in HISAT2"
)
_RENAME = "Give the genome that the annotation was made on, or rename the sequences in one of the files"
_NOT_A_GENOME = "Those are transcripts: give the genome instead, or classify that file without --genome"


def require_right_roles(source: Source, genome: Genome) -> None:
    try:
        genome.check_start()
    except AnnotationNotFasta as misplaced:
        try:
            skip_preamble(source.read(MAX_PREAMBLE_BYTES), source.name)
        except InputError:
            raise misplaced from None
        raise InputError(
            f"{source.name} and {genome.source.name} are swapped. Give the annotation, {genome.source.name}, "
            f"as the input, and {source.name} with --genome"
        ) from None


def require_same_names(annotation: Annotation, genome: Genome, contigs: Ints) -> None:
    """A few missing patches only make their rows invalid. `chr1` and `1` genomes often share scaffolds."""
    transcripts = annotation.transcripts
    lost = transcripts.contig_numbers[contigs[transcripts.contig_numbers] < 0]
    if 2 * len(lost) <= len(transcripts):
        return
    missing, present = annotation.contigs.take(np.unique(lost)), genome.names.take(slice(EXAMPLE_NAMES))
    ids = Names.of(transcripts.ids)
    # GENCODE joins several ids with `|` in a transcript's header. A bare number may well name a chromosome.
    are_transcripts = ((ids.find(present.before(b"|")) > 0) & (present.numbers() < 0)).any()
    raise InputError(
        f"{annotation.name}: {len(lost):,} of {len(transcripts):,} transcripts lie on sequences that are "
        f"not in the genome. The annotation names {examples(missing)}; "
        f"{genome.source.name} has {examples(present)}. " + (_NOT_A_GENOME if are_transcripts else _RENAME)
    )


def require_same_assembly(
    annotation: Annotation, genome: Genome, contigs: Ints, genetic_code: int
) -> tuple[str, ...]:
    """Also refuses reversed strands, and gives warnings. `defects` must say what the genome cannot give."""
    transcripts, seen = annotation.transcripts, list(_other_lengths(annotation, genome, contigs))
    introns = Introns.of(
        transcripts, ~_are_organelles(annotation, genome, contigs)[transcripts.contig_numbers]
    )
    rows = introns.spread()
    sites = introns.sites(rows, genome, contigs)
    odd = sites[sites >= Sites.OTHER] == Sites.OTHER
    lack = "introns checked lack canonical splice sites (GT-AG, GC-AG, AT-AC)"
    if _is_most(odd):
        seen.append(f"{odd.sum():,} of {len(odd):,} {lack}")
    elif misfits := introns.misfits(lambda rows: introns.verdicts(rows, genome, contigs), by_majority=False):
        seen.append(_on_contigs(annotation, misfits, lack))
    if transcripts.has_cds.any():
        seen += _stopped(annotation, genome, contigs, genetic_code, _is_most(~odd))
    if seen:
        raise InputError(
            f"{annotation.name}: {genome.source.name} does not seem to be the genome that it was made on: "
            f"{'; '.join(seen)}. Give the same assembly and release. For a species with another genetic "
            "code, give --genetic-code. If the genome is the right one all the same, add --skip-checks"
        )
    return _check_strands(annotation, introns.owners[rows], sites)


def _check_strands(annotation: Annotation, owners: Ints, sites: Bytes) -> tuple[str, ...]:
    """A transcript's introns agree with one another, so each transcript has one vote."""
    strands = annotation.transcripts.strands[owners]
    rows = np.flatnonzero((sites >= Sites.CANONICAL_PLUS) & (strands != UNSTRANDED))
    rows = rows[np.unique(owners[rows], return_index=True)[1]]
    opposite = np.count_nonzero((sites[rows] == Sites.CANONICAL_MINUS) != (strands[rows] == MINUS))
    seen = (
        f"{annotation.name}: {opposite:,} of {len(rows):,} spliced transcripts checked have introns that are "
        "canonical only on the other strand, so their mRNAs would be called lncRNA"
    )
    # Three standard deviations above what a toss of a coin for each would give.
    if opposite > _MOST_OPPOSITE * len(rows) and 2 * opposite - len(rows) > 3 * math.sqrt(len(rows)):
        raise InputError(
            f"{seen}. It was made with the library's strand reversed. Make it again with the other strand "
            f"flag: {_STRAND_FLAGS}. If its strands are right all the same, add --skip-checks"
        )
    if len(rows) >= MIN_EVIDENCE and opposite > _MANY_OPPOSITE * len(rows):
        return (warn(f"{seen}. If the library has no strand, assemble it without a strand flag"),)
    return ()


def _are_organelles(annotation: Annotation, genome: Genome, contigs: Ints) -> Bools:
    """Their introns splice themselves, at other sites. An accession does not say so, but their shape does."""
    numbers, exons = annotation.transcripts.contig_numbers, annotation.transcripts.exon_counts
    spliced, every, introns = (
        np.bincount(numbers, each, len(contigs)) for each in (exons > 1, None, exons - 1)
    )
    signs = (10 * genome.lengths[contigs] < genome.lengths.max()).astype(np.int64) + (3 * spliced < every)
    for row in np.flatnonzero(2 * introns >= MIN_EVIDENCE).tolist():
        name = annotation.contigs[row]
        # `ChrC` may as well be the third chromosome.
        signs[row] += is_organelle(name) * (1 if name[-1:] in b"Cc" else 2)
    return np.asarray(annotation.is_circular | (signs > 1))


def _stopped(
    annotation: Annotation, genome: Genome, contigs: Ints, genetic_code: int, introns_fit: bool
) -> list[str]:
    transcripts, code = annotation.transcripts, genetic_code or STANDARD_CODE

    def check(wanted: Bools) -> tuple[list[str], bool]:
        """What was seen, and whether the CDSs of the other contigs are sound."""
        sequences, hold = CodingSequences.of(transcripts, wanted), "annotated CDSs checked hold stop codons"
        rows = sequences.spread()
        stopped = sequences.stops(rows, genome, contigs, code) > 0

        def verdicts(rows: Ints) -> Bytes:
            # A contig may be an organelle's, where editing of the RNA can also remove one stop.
            stops = sequences.stops(rows, genome, contigs, code, _MITOCHONDRIAL_CODE)
            return np.where(stops > 1, MISFITS, FITS).astype(np.uint8)

        misfits = sequences.misfits(verdicts, by_majority=True)
        elsewhere = ~np.isin(transcripts.contig_numbers[sequences.owners[rows]], [m.contig for m in misfits])
        are_sound = bool(10 * stopped[elsewhere].sum() < elsewhere.sum())
        if _is_most(stopped) and not (misfits and are_sound):
            return [f"{stopped.sum():,} of {len(rows):,} {hold}"], False
        return [_on_contigs(annotation, misfits, hold)] if misfits else [], are_sound

    coding = transcripts.has_cds & (transcripts.strands != UNSTRANDED)
    seen, are_sound = check(coding)
    if seen and introns_fit and not are_sound:
        # GTF made from BED often has every transcript as one CDS, lncRNAs too. Introns are the better sign.
        has_utr = (transcripts.cds_starts > transcripts.starts + 3) | (
            transcripts.cds_ends < transcripts.ends - 3
        )
        seen, _ = check(coding & has_utr)
    return seen


def _on_contigs(annotation: Annotation, misfits: list[Misfit], fault: str) -> str:
    names = annotation.contigs.take(np.array([each.contig for each in misfits]))
    more = f" and {len(misfits) - EXAMPLE_NAMES:,} more" if len(misfits) > EXAMPLE_NAMES else ""
    wrong, checked = sum(each.wrong for each in misfits), sum(each.checked for each in misfits)
    return f"on {examples(names)}{more}, {wrong:,} of {checked:,} {fault}"


def _is_most(found: Bools) -> bool:
    return len(found) >= MIN_EVIDENCE and bool(found.mean() > 0.5)


def _other_lengths(annotation: Annotation, genome: Genome, contigs: Ints) -> Iterator[str]:
    transcripts = annotation.transcripts
    numbers, starts, ends = np.array(annotation.regions, np.int64).reshape(-1, 3).T
    reach = np.zeros(len(contigs), np.int64)
    np.maximum.at(reach, transcripts.contig_numbers, transcripts.ends)
    lengths, known = genome.lengths[contigs[numbers]], contigs[numbers] >= 0
    # A region may also be just the stretch that holds the features, as GenomeTools writes it.
    differs = (ends != lengths) & ((ends > lengths) | ((starts <= 1) & (ends != reach[numbers])))
    differs &= known & ~(annotation.is_circular[numbers] & (ends == reach[numbers]))
    if differs.any():
        first, count = differs.argmax(), len(np.unique(numbers[differs]))
        yield (
            f"##sequence-region gives {shown(annotation.contigs[numbers[first]])} {ends[first]:,} bases, but "
            f"the genome has {lengths[first]:,}" + (f", and {count - 1:,} more differ" if count > 1 else "")
        )
