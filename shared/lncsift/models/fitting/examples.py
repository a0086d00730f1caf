"""The labelled transcripts that a model is fitted to or validated on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lncsift._util.arrays import Bools, Floats, Ints
from lncsift.features.hexamers import learn_hexamers, longest_orfs
from lncsift.features.kmers import kmer_frequencies
from lncsift.sequences.batch import Batch, C, G

MAX_UNPAIRED = 400
"""A set of one class weighs as if it were no larger, or its species would pass for that class."""
SURE_CDS = 450
"""A shorter ORF may not be the gene's, and what lies beside it may code."""


@dataclass(frozen=True)
class Examples:
    """Labelled transcripts with their tails trimmed."""

    transcripts: Batch
    is_lncrna: Bools
    sets: Ints
    """Which pair of `--coding` and `--lncrna` files each came from."""
    groups: Ints
    """Transcripts of one gene or cluster share a number, and are never split."""
    annotated_cds: Ints | None = None
    """Two rows: each CDS's start and end. The end is 0 where none is annotated."""

    @classmethod
    def concatenate(cls, parts: Sequence["Examples"]) -> "Examples":
        columns = zip(*((each.is_lncrna, each.sets, each.groups, each.cds) for each in parts), strict=True)
        return cls(Batch.concatenate([each.transcripts for each in parts]), *map(np.hstack, columns))

    def __len__(self) -> int:
        return len(self.transcripts)

    @cached_property
    def cds(self) -> Ints:
        """Starts and ends: as annotated, or else those of the longest ORF."""
        cds = np.zeros((2, len(self)), np.int64) if self.annotated_cds is None else self.annotated_cds.copy()
        unknown = np.flatnonzero(cds[1] == 0)
        cds[:, unknown] = longest_orfs(self.transcripts.take(unknown))
        return cds

    @cached_property
    def gc(self) -> Floats:
        return np.asarray(kmer_frequencies(self.transcripts, 1)[:, [C, G]].sum(1))

    def take(self, rows: Ints) -> "Examples":
        labels = self.is_lncrna[rows], self.sets[rows], self.groups[rows]
        return Examples(self.transcripts.take(rows), *labels, self.cds[:, rows])

    def with_transcripts(self, transcripts: Batch) -> "Examples":
        """Others in their place, whose CDSs are not known."""
        return replace(self, transcripts=transcripts, annotated_cds=None)

    def windows(self, starts: Ints, ends: Ints) -> "Examples":
        """`[start, end)` of each, with what is left of its CDS."""
        first, last = self.cds - starts
        cds = np.clip([np.maximum(first, first % 3), last], 0, ends - starts)
        transcripts = self.transcripts.windows(np.arange(len(self)), starts, ends)
        return Examples(transcripts, self.is_lncrna, self.sets, self.groups, cds)

    def weights(self) -> Floats:
        """Mean 1. A set's two classes weigh the same, and a set weighs as the square root of its size."""
        cells = 2 * self.sets + self.is_lncrna
        sizes = np.bincount(self.sets)[self.sets]
        in_cell = np.bincount(cells)[cells]
        alone = (in_cell == sizes) & (sizes < len(self))
        weights = np.sqrt(np.where(alone, np.minimum(sizes, MAX_UNPAIRED), sizes)) / in_cell
        return np.asarray(weights / weights.mean(), np.float32)

    def learn_hexamers(self) -> Floats:
        coding, lncrna = (np.flatnonzero(self.is_lncrna == kind) for kind in (False, True))
        return learn_hexamers(self.transcripts.take(coding), self.transcripts.take(lncrna))
