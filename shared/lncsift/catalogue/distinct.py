"""Many samples' transcripts become distinct ones. Memory grows with those, and hardly with the samples.

Transcripts with one intron chain are one, and the longest stands for them. So are single exons that are the
same known transcript. Other single exons join by overlap, but only among those on one reference gene, or on
none: otherwise one sample's read-through would tie a lncRNA to its neighbour.
"""

from dataclasses import replace

import numpy as np

from lncsift._kernels.jit import kernel
from lncsift._util.arrays import Ints, offsets_of, with_room
from lncsift.annotation.transcripts import UNSTRANDED, Transcripts
from lncsift.catalogue.matching import NEARLY, match
from lncsift.catalogue.reference import Reference
from lncsift.catalogue.samples import Rows
from lncsift.columns.intervals import coordinates_of, places, sets_of, union
from lncsift.columns.names import Names
from lncsift.columns.texts import Texts

_WORD = np.dtype(np.int64).itemsize
# A chain's first word holds its contig, strand and defect.
_STRAND_SHIFT, _CONTIG_SHIFT, _BYTE = 8, 16, 255


class Merger:
    """`add` each sample, call `distinct`, and then give `rows_of` what each `add` returned."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._contigs, self._chains, self._groups = Names(), Names(), Names()
        self._starts, self._ends = np.zeros((2, 1), np.int64)
        self._lows = self._highs = np.zeros(0, np.int64)
        self._rows = np.zeros(0, np.int32)

    def add(self, transcripts: Transcripts) -> tuple[Rows, Ints]:
        """Returns each transcript's chain, or 0, and the place of each that has none."""
        loci, faulty = self._reference.locate(transcripts), transcripts.defects > 0
        single = ~loci.spliced & ~faulty
        unstranded = loci.spliced & ~faulty & (transcripts.strands == UNSTRANDED)
        matches = match(loci, np.flatnonzero(single | unstranded), self._reference)
        matched, strands = np.flatnonzero(single & (matches.rows >= 0)), transcripts.strands.astype(np.int64)
        rows, theirs = matches.rows[matched], self._reference.loci
        strands[unstranded & matches.known] = theirs.strands[matches.rows[unstranded & matches.known]]
        inside = ~theirs.spliced[rows] & (matches.shared[matched] >= NEARLY * loci.spans[matched])
        # A piece of a known single exon goes with it, even if the library cannot tell its strand.
        stranded = inside & (theirs.strands[rows] != UNSTRANDED)
        strands[matched[stranded]] = theirs.strands[rows[stranded]]
        owners = np.where(faulty, transcripts.starts, 0)
        owners[matched] = np.where(inside, 1 + rows, -1 - self._reference.genes[rows])
        contigs = self._contigs.add(transcripts.contigs).astype(np.int64)
        heads = contigs << _CONTIG_SHIFT | strands << _STRAND_SHIFT | transcripts.defects

        words = np.stack([transcripts.exon_starts, transcripts.exon_ends], axis=1).ravel()
        bounds = 2 * loci.exon_offsets
        words[bounds[:-1]], words[bounds[1:] - 1] = heads, owners
        keys = Texts(words.view(np.uint8), _WORD * bounds[:-1], _WORD * bounds[1:])
        loose, starts, ends = single & ~matches.known, transcripts.starts, transcripts.ends
        chains = self._chains.add(keys.only(~loose))
        self._starts, self._ends = (with_room(each, len(self._chains)) for each in (self._starts, self._ends))
        _keep_longest(chains, starts, ends, self._starts, self._ends)

        groups = self._groups.add(keys.take(loose))
        lows, highs = places(groups, starts[loose]), places(groups, ends[loose])
        self._lows, self._highs = union(np.append(self._lows, lows), np.append(self._highs, highs))
        return chains, lows

    def distinct(self, contig_order: Texts) -> Transcripts:
        """By position, and without ids. Contigs that `contig_order` lacks come last."""
        chains, groups = self._chains.texts().take(slice(1, None)), self._groups.texts(sets_of(self._lows))
        known = self._chains.find(groups)
        apart = known == 0
        counts = np.append(chains.lengths, groups.lengths[apart]) // (2 * _WORD)
        words = np.frombuffer(chains.tobytes() + groups.take(apart).tobytes(), np.int64).copy()
        bounds, used = 2 * offsets_of(counts), slice(1, len(self._chains))
        heads = words[bounds[:-1]]
        words[bounds[:-1]] = np.append(self._starts[used], coordinates_of(self._lows[apart]))
        words[bounds[1:] - 1] = np.append(self._ends[used], coordinates_of(self._highs[apart]))
        contigs = heads >> _CONTIG_SHIFT
        transcripts = replace(
            Transcripts.blank(len(counts)),
            contigs=self._contigs.texts(contigs),
            contig_numbers=contigs,
            strands=(heads >> _STRAND_SHIFT & _BYTE).astype(np.uint8),
            defects=(heads & _BYTE).astype(np.uint8),
            exon_counts=counts,
            exon_starts=words[::2].copy(),
            exon_ends=words[1::2].copy(),
        )
        order = by_position(transcripts, contig_order)
        rows = np.argsort(order)
        of_unions = np.where(apart, len(chains) + np.cumsum(apart), known) - 1
        self._rows = np.concatenate([[-1], rows[: len(chains)], rows[of_unions]]).astype(np.int32)
        return transcripts.take(order)

    def rows_of(self, chains: Rows, lows: Ints) -> Rows:
        """The distinct transcript that each of a sample's has become."""
        rows = self._rows[chains]
        rows[chains == 0] = self._rows[len(self._chains) + np.searchsorted(self._lows, lows, "right") - 1]
        return rows

    @property
    def contigs(self) -> Texts:
        """By the distinct transcripts' `contig_numbers`."""
        return self._contigs.texts()


def by_position(transcripts: Transcripts, contig_order: Texts) -> Ints:
    ranks = Names.of(contig_order)
    starts = places(ranks.add(transcripts.contigs), transcripts.starts)
    # The sum of the bounds parts isoforms with the same ends, whichever came first.
    inner = transcripts.total(transcripts.exon_starts + transcripts.exon_ends)
    return np.lexsort((inner, transcripts.lengths, transcripts.strands, transcripts.ends, starts))


@kernel
def _keep_longest(chains: Rows, starts: Ints, ends: Ints, best_starts: Ints, best_ends: Ints) -> None:
    """Of equals, the one that starts first."""
    for row in range(len(chains)):
        chain = chains[row]
        gain = ends[row] - starts[row] - (best_ends[chain] - best_starts[chain])
        if best_ends[chain] == 0 or gain > 0 or (gain == 0 and starts[row] < best_starts[chain]):
            best_starts[chain], best_ends[chain] = starts[row], ends[row]
