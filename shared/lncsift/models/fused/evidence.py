"""What the fused network sees of a transcript: named scalars, and composition.

A column keeps its place and its meaning, since stored weights rest on both. New evidence goes after the old,
under a new version, and a bundle gets the columns for which it has tables.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Floats
from lncsift.features.codons import CODONS
from lncsift.models.fused.codon_index import CodonIndex, Region
from lncsift.models.fused.frames import BEST, LIKELIEST, scan_frames
from lncsift.models.fused.regions import PHASES_KEY, measure_phases, measure_regions
from lncsift.models.fused.structure import describe
from lncsift.sequences.batch import Batch

Tables = Mapping[str, NDArray[Any]]

EVIDENCE_VERSION = 2
SCALARS = {1: 120, 2: 152}
"""By version."""
COMPOSITION = 238

_STARTS_WITH_G_OR_C = slice(CODONS // 4, 3 * CODONS // 4)


def encode(bodies: Batch, tables: Tables) -> dict[str, Floats]:
    codon_index = CodonIndex.of(bodies)
    frames = scan_frames(codon_index, tables["scan"])
    segments, orfs = _region(frames.segments[:, BEST]), _region(frames.orfs[:, LIKELIEST])
    sums, composition = measure_regions(codon_index, segments, orfs, tables)
    gc = composition["triplets"][:, _STARTS_WITH_G_OR_C].sum(axis=1)
    scalars = [_columns(describe(frames, codon_index.whole.ends + 2, gc)), _columns(sums)]
    if evidence_version(tables) > 1:
        scalars.append(measure_phases(codon_index, segments, tables[PHASES_KEY]))
    return {"scalars": np.hstack(scalars), "composition": _columns(composition)}


def evidence_version(tables: Tables) -> int:
    return 1 + (PHASES_KEY in tables)


def _region(found: NDArray[np.void]) -> Region:
    return Region(found["start"].copy(), found["end"].copy())  # Contiguous, so that kernels compile once.


def _columns(records: NDArray[np.void]) -> Floats:
    return records.view(np.float32).reshape(len(records), -1)
