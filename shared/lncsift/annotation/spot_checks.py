"""A few of an annotation's introns and CDSs, looked up in a genome to see whether they fit it.

A study checks each of its samples, so only a contig that looks wrong at a glance is looked at closely.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lncsift._util.arrays import Bools, Bytes, Ints, offsets_of, ranges, run_starts
from lncsift.annotation.bases import Sites, sites_of, splice
from lncsift.annotation.genome import Genome
from lncsift.annotation.transcripts import MIN_INTRON, Transcripts
from lncsift.columns.intervals import gaps_before, places
from lncsift.columns.texts import Texts
from lncsift.sequences.batch import BASE_OF_LETTER
from lncsift.sequences.genetic_codes import stop_codons

# Fewer distinct introns or CDSs say too little. A mitochondrion, with its own genetic code, has 13 CDSs.
MIN_EVIDENCE = 20
# One long gene can be annotated badly from end to end.
_MIN_LOCI = 4
_SAMPLED, _GLANCED, _EXAMINED = 300, 8, 200
# Noisy reads scatter the start of an intron over about this many bases.
_JITTER = 30
_MAX_SAMPLED_LENGTH = 30_000
# A shorter stretch of the wrong bases is likely to hold no stop.
_MIN_CDS_LENGTH = 90

FITS, MISFITS, UNCLEAR = range(3)


@dataclass(frozen=True)
class Misfit:
    contig: int
    """A number among the annotation's contigs."""
    wrong: int
    checked: int


@dataclass(frozen=True)
class Spots:
    """Distinct introns or CDSs, in the order of their places."""

    transcripts: Transcripts
    owners: Ints

    def spread(self) -> Ints:
        """Rows from all over, since two assemblies often agree at the start of a contig."""
        return _evenly(np.zeros(1, np.int64), np.array([len(self.owners)]), _SAMPLED)

    def misfits(self, judge: Callable[[Ints], Bytes], *, by_majority: bool) -> list[Misfit]:
        """The contigs on which a long stretch does not fit or, if `by_majority`, over half of all."""
        contigs = self.transcripts.contig_numbers[self.owners]
        firsts = np.flatnonzero(run_starts(contigs))
        counts = np.diff(firsts, append=len(contigs))
        firsts, counts = firsts[counts >= MIN_EVIDENCE], counts[counts >= MIN_EVIDENCE]
        if not len(firsts):
            return []
        odd = (judge(_evenly(firsts, counts, _GLANCED)) == MISFITS).reshape(-1, _GLANCED)
        # Past an insertion nothing fits, so the last one is enough to raise a doubt.
        doubted = (odd.sum(axis=1) > 1) | odd[:, -1]
        rows = _evenly(firsts[doubted], counts[doubted], _EXAMINED)
        if not len(rows):
            return []
        verdicts = judge(rows)
        rows, wrong = rows[verdicts != UNCLEAR], verdicts[verdicts != UNCLEAR] == MISFITS
        cuts, found = np.flatnonzero(run_starts(contigs[rows]))[1:], []
        starts, ends = self.transcripts.starts, self.transcripts.ends
        for own, misfit in zip(np.split(rows, cuts), np.split(wrong, cuts), strict=True):
            if len(own) < MIN_EVIDENCE:
                continue
            stretch = slice(None) if by_majority and misfit.mean() > 0.5 else _worst_stretch(misfit)
            owners = self.owners[own[stretch][misfit[stretch]]]
            owners = owners[np.argsort(starts[owners])]
            if np.count_nonzero(gaps_before(starts[owners], ends[owners]) >= 0) >= _MIN_LOCI:
                found.append(Misfit(int(contigs[own[0]]), int(misfit.sum()), len(own)))
        return found


@dataclass(frozen=True)
class Introns(Spots):
    exons: Ints
    """The exon after each."""

    @classmethod
    def of(cls, transcripts: Transcripts, wanted: Bools) -> "Introns":
        """Of the introns that start near one another, only the commonest."""
        owners, starts, ends = transcripts.exon_owners, transcripts.exon_starts, transcripts.exon_ends
        is_intron = (owners[1:] == owners[:-1]) & (starts[1:] - ends[:-1] > MIN_INTRON)
        exons = 1 + np.flatnonzero(is_intron & (wanted & (transcripts.defects == 0))[owners[1:]])
        donors = places(transcripts.contig_numbers[owners[exons]], ends[exons - 1])
        order = np.argsort(donors, kind="stable")
        firsts = np.flatnonzero(run_starts(donors[order]))
        counts, donors = np.diff(firsts, append=len(order)), donors[order[firsts]]
        clusters = np.cumsum(np.diff(donors, prepend=0) > _JITTER)
        most = np.zeros(len(donors) + 1, np.int64)
        np.maximum.at(most, clusters, counts)
        best = np.flatnonzero(counts == most[clusters])
        best = best[run_starts(clusters[best])]
        exons = exons[order[firsts[best] + counts[best] // 2]]
        return cls(transcripts, owners[exons], exons)

    def sites(self, rows: Ints, genome: Genome, contigs: Ints) -> Bytes:
        each, exons = self.transcripts, self.exons[rows]
        on = np.tile(contigs[each.contig_numbers[self.owners[rows]]], 2)
        firsts = np.concatenate([each.exon_ends[exons - 1] + 1, each.exon_starts[exons] - 2])
        if not len(firsts):
            return np.zeros(0, np.uint8)
        found = genome.slices(on, firsts, firsts + 1)
        return sites_of(found.pool, found.starts[: len(rows)], found.starts[len(rows) :])

    def verdicts(self, rows: Ints, genome: Genome, contigs: Ints) -> Bytes:
        """Either strand will do: unstranded reads align to the right genome both ways round."""
        sites = self.sites(rows, genome, contigs)
        return np.select([sites == Sites.OTHER, sites == Sites.UNKNOWN], [MISFITS, UNCLEAR], FITS).astype(
            np.uint8
        )


@dataclass(frozen=True)
class CodingSequences(Spots):
    @classmethod
    def of(cls, transcripts: Transcripts, wanted: Bools) -> "CodingSequences":
        starts, ends = transcripts.cds_bounds
        wanted = wanted & (transcripts.defects == 0) & (transcripts.lengths <= _MAX_SAMPLED_LENGTH)
        rows = np.flatnonzero(wanted & (ends - starts - transcripts.cds_phases >= _MIN_CDS_LENGTH))
        firsts = places(transcripts.contig_numbers[rows], transcripts.cds_starts[rows])
        return cls(transcripts, rows[np.unique(firsts, return_index=True)[1]])

    def stops(self, rows: Ints, genome: Genome, contigs: Ints, *genetic_codes: int) -> Ints:
        """How many stop codons each holds, under the code that gives it the fewest."""
        if not len(rows):
            return rows
        sample = self.transcripts.take(self.owners[rows])
        sequences, (starts, ends) = splice(sample, genome, contigs).sequences, sample.cds_bounds
        firsts = starts + sample.cds_phases
        counts = (ends - firsts) // 3 - 1  # The last codon may be the stop itself.
        at = np.repeat(sequences.starts + firsts, counts) + 3 * ranges(np.zeros_like(counts), counts)
        codons = _codon_numbers(sequences.pool, at)
        owners = np.repeat(np.arange(len(rows)), counts)
        found = (owners[np.isin(codons, _stop_numbers(code))] for code in genetic_codes)
        return np.asarray(np.min([np.bincount(each, minlength=len(rows)) for each in found], axis=0))


def _codon_numbers(letters: Bytes, starts: Ints) -> Bytes:
    first, second, third = (BASE_OF_LETTER.take(letters[shift:].take(starts)) for shift in range(3))
    return first * np.uint8(25) + second * np.uint8(5) + third


def _stop_numbers(genetic_code: int) -> Bytes:
    stops = Texts.of(codon.encode() for codon in stop_codons(genetic_code))
    return _codon_numbers(stops.pool, stops.starts)


def _evenly(firsts: Ints, counts: Ints, most: int) -> Ints:
    """Up to `most` rows of each run, with its first and its last."""
    taken = np.minimum(counts, most)
    steps = ranges(np.zeros_like(taken), taken) * np.repeat(counts - 1, taken)
    return np.asarray(np.repeat(firsts, taken) + steps // np.repeat(np.maximum(taken - 1, 1), taken))


def _worst_stretch(misfit: Bools) -> slice:
    """From the first to the last of the long stretches in which nine of ten do not fit. Empty if none."""
    passed = offsets_of(misfit.astype(np.int64))
    found = np.flatnonzero(10 * (passed[MIN_EVIDENCE:] - passed[:-MIN_EVIDENCE]) >= 9 * MIN_EVIDENCE)
    return slice(found[0], found[-1] + MIN_EVIDENCE) if len(found) else slice(0)
