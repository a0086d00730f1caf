"""Tiny transcripts that know their own bases, for twins that compare every pair base by base."""

import io
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from lncsift.annotation.genome import Genome
from lncsift.annotation.reading import read_annotation
from lncsift.annotation.reference import read_reference
from lncsift.catalogue.assembly import read_assembly
from lncsift.catalogue.study import merge_study
from lncsift.options import Options
from lncsift.sequences.source import Source

# Exon bounds lie on a coarse grid, so that equal bounds and equal distances are common.
STEP = 20


@dataclass
class Toy:
    contig: str
    strand: str
    exons: list
    kind: str

    def __post_init__(self):
        self.low, self.high = self.exons[0][0], self.exons[-1][1]
        self.bases = {(self.contig, at) for start, end in self.exons for at in range(start, end + 1)}
        self.introns = [(left[1], right[0]) for left, right in pairwise(self.exons)]

    def touches(self, other):
        return bool(self.bases & other.bases) and {self.strand, other.strand} != {"+", "-"}

    def distance(self, other):
        return max(self.low - other.high, other.low - self.high, 0) if self.contig == other.contig else 10**9


def toys(kinds, most=7, furthest=25):
    @st.composite
    def one(draw):
        first, count = draw(st.integers(1, furthest)), draw(st.integers(1, 3))
        steps = draw(st.lists(st.sampled_from([1, 1, 2, 3, 11]), min_size=2 * count, max_size=2 * count))
        bounds = (STEP * (first + np.cumsum(steps))).tolist()
        exons = [
            (start + draw(st.integers(0, 1)), end)
            for start, end in zip(bounds[::2], bounds[1::2], strict=True)
        ]
        return Toy(
            draw(st.sampled_from("aaab")), draw(st.sampled_from("+-.")), exons, draw(st.sampled_from(kinds))
        )

    return st.lists(one(), min_size=1, max_size=most)


def gtf_of(toys, per_gene=1, stem=""):
    return "".join(
        f'{toy.contig}\t.\texon\t{start}\t{end}\t.\t{toy.strand}\t.\tgene_id "{stem}{row // per_gene}"; '
        f'transcript_id "{stem}{row}"; gene_biotype "{toy.kind}";\n'
        for row, toy in enumerate(toys)
        for start, end in toy.exons
    )


def transcripts(toys, per_gene=1):
    return read_annotation(source(gtf_of(toys, per_gene)), biotypes=True).transcripts


def study_of(samples, reference=None, per_gene=1, **options):
    """Merged on a genome of two contigs, which is not checked."""
    assemblies = [
        read_assembly(f"s{number}", source(gtf_of(each, stem="t")), alone=len(samples) == 1)
        for number, each in enumerate(samples)
    ]
    known = reference and read_reference(source(gtf_of(reference, per_gene)), 1)
    with Genome(source(f">a\n{'A' * 2000}\n>b\n{'C' * 2000}\n")) as genome:
        chosen = Options(skip_checks=True, **options)
        return merge_study(assemblies, len(samples), genome, known and (lambda: known), chosen).study()


def source(text):
    return Source(io.BytesIO(text.encode()), "test")


def is_same(ours, theirs):
    longer = max(len(ours.bases), len(theirs.bases))
    return ours.introns == theirs.introns and (ours.introns or len(ours.bases & theirs.bases) >= 0.8 * longer)
