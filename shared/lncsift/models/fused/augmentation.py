"""Transcripts as assemblers and sequencers really deliver them, made from clean annotated ones.

Annotations hold whole, correct, sense-strand transcripts. A model that saw nothing else would lean on that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from lncsift._util.arrays import Bools, Ints
from lncsift.features.hexamers import longest_orfs
from lncsift.sequences.batch import Batch, offsets_of

INDEL_RATE = 1.5e-3
MAX_TRIM = 60
FRAGMENT_LENGTHS = (200, 700)
# Below this, a fragment of a gene cannot be told from chance, and is better called non-coding.
MIN_CODING_SCRAP = 100


@dataclass(frozen=True)
class Augmentation:
    make: Callable[[Batch, Bools, Generator], Batch]
    share: float
    """Of the examples in a training batch."""
    source: Literal["all", "coding"] = "all"
    destroys_coding: bool = False


def fragments(batch: Batch, is_lncrna: Bools, random: Generator) -> Batch:
    return _cut_to(batch, is_lncrna, random.integers(*FRAGMENT_LENGTHS, len(batch)), random)


def scraps(batch: Batch, is_lncrna: Bools, random: Generator) -> Batch:
    """Fragments shorter than anything annotated."""
    return _cut_to(batch, is_lncrna, random.integers(np.where(is_lncrna, 1, MIN_CODING_SCRAP), 200), random)


def trimmed(batch: Batch, _: Bools, random: Generator) -> Batch:
    left, right = random.integers(0, np.minimum(MAX_TRIM, batch.lengths // 4) + 1, (2, len(batch)))
    return batch.windows(np.arange(len(batch)), left, batch.lengths - right)


def with_indels(batch: Batch, _: Bools, random: Generator) -> Batch:
    """Single-base insertions and deletions, as in uncorrected long reads."""
    codes = batch.codes[batch.offsets[0] : batch.offsets[-1]]
    places = np.sort(random.choice(len(codes), random.binomial(len(codes), INDEL_RATE), replace=False))
    changes = random.choice((-1, 1), len(places))
    copies = np.ones(len(codes), np.uint8)
    copies[places] = 1 + changes
    mutated = np.repeat(codes, copies)
    inserted = (places + np.cumsum(changes))[changes > 0]
    mutated[inserted] = random.integers(0, 4, len(inserted))
    rows = np.searchsorted(batch.offsets - batch.offsets[0], places, side="right") - 1
    return Batch(mutated, offsets_of(batch.lengths + np.bincount(rows, changes, len(batch)).astype(np.int64)))


def bare_cds(batch: Batch, is_lncrna: Bools, _: Generator) -> Batch:
    """Gene models without UTRs, as in young annotations."""
    starts, ends, _cuttable = _coding_bounds(batch, is_lncrna)
    return batch.windows(np.arange(len(batch)), starts, ends)


def antisense(batch: Batch, _: Bools, __: Generator) -> Batch:
    """The back of a gene often has a long ORF, and is not coding."""
    return batch.take(np.arange(len(batch)), reverse=True)


def random_sequence(batch: Batch, _: Bools, random: Generator) -> Batch:
    """At high GC, stops are so rare that chance makes long ORFs."""
    gc = np.repeat(random.uniform(0.25, 0.75, len(batch)).astype(np.float32), batch.lengths)
    is_gc = random.random(len(gc), np.float32) < gc
    codes = np.array([[0, 3], [1, 2]], np.uint8)[
        is_gc.view(np.uint8), random.integers(0, 2, len(gc), np.uint8)
    ]
    return Batch(codes, offsets_of(batch.lengths))


AUGMENTATIONS = (
    Augmentation(fragments, 0.18),
    Augmentation(scraps, 0.02),
    Augmentation(trimmed, 0.12),
    Augmentation(with_indels, 0.12),
    Augmentation(bare_cds, 0.02, source="coding"),
    Augmentation(antisense, 0.015, source="coding", destroys_coding=True),
    Augmentation(random_sequence, 0.015, destroys_coding=True),
)


def _coding_bounds(batch: Batch, is_lncrna: Bools) -> tuple[Ints, Ints, Bools]:
    """Where to cut from, and whether to cut: an mRNA with only a short ORF stays whole, or UTR might be all
    that is left of it."""
    starts, ends = longest_orfs(batch)
    has_cds = ~is_lncrna & (ends - starts >= FRAGMENT_LENGTHS[0])
    return np.where(has_cds, starts, 0), np.where(has_cds, ends, batch.lengths), has_cds | is_lncrna


def _cut_to(batch: Batch, is_lncrna: Bools, lengths: Ints, random: Generator) -> Batch:
    first, last, cut = _coding_bounds(batch, is_lncrna)
    lengths = np.where(cut, np.minimum(lengths, last - first), batch.lengths)
    starts = random.integers(first, last - lengths + 1)
    return batch.windows(np.arange(len(batch)), starts, starts + lengths)
