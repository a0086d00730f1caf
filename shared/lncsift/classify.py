"""Records in, calls out: the one path that the command, the library and the workers share.

Each record is judged alone, so no call depends on how the input was cut into chunks.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from lncsift.arrays import Bools, Bytes, Floats, Ints
from lncsift.features.orfs import find_orfs
from lncsift.features.tails import body_bounds
from lncsift.models.model import Model
from lncsift.options import Options
from lncsift.sequences.fasta import Problem, Records

MIN_LNCRNA_LENGTH = 200
LABELS = ("coding", "lncRNA", "short_noncoding", "reverse_coding", "invalid")


class Label(IntEnum):
    """An index into `LABELS`."""

    CODING = 0
    LNCRNA = 1
    SHORT_NONCODING = 2
    REVERSE_CODING = 3
    INVALID = 4


@dataclass(frozen=True)
class Calls:
    labels: Bytes
    p_lncrna: Floats
    """NaN where invalid."""
    confident: Bools
    reverse: Bools
    """Whether the probability and the ORF describe the reverse strand."""
    orf_starts: Ints
    """1-based and inclusive, on the sequence as given. 0 where there is no ORF."""
    orf_ends: Ints
    orf_types: Bytes


def classify(records: Records, model: Model, options: Options, stranded: Bools | None = None) -> Calls:
    """Call every record. Those marked in `stranded` are read forward only, whatever `options.strand` says."""
    sequences, bounds = records.sequences, model.bundle.calibration
    valid = records.problems == Problem.NONE
    rows = np.flatnonzero(valid)
    body_starts, body_ends = body_bounds(sequences)
    bodies = sequences.windows(rows, body_starts[rows], body_ends[rows])
    p_lncrna = np.full(len(records), np.nan, np.float32)
    p_lncrna[rows] = model.calibrated(model.logits(bodies, options.hybrid))

    reverse = np.zeros(len(records), np.bool_)
    if options.strand != "forward":
        # Unless both strands are asked for, the reverse one cannot change a coding call.
        in_doubt = valid if options.strand == "both" else p_lncrna >= 0.5
        if stranded is not None:
            in_doubt = in_doubt & ~stranded
        flipped = bodies.take(np.flatnonzero(in_doubt[rows]), reverse=True)
        p_reverse = np.full(len(records), np.nan, np.float32)
        p_reverse[in_doubt] = model.calibrated(model.logits(flipped, options.hybrid))
        reverse = p_reverse < p_lncrna if options.strand == "both" else p_reverse <= bounds.confident_coding
        p_lncrna[reverse] = p_reverse[reverse]

    labels = np.full(len(records), Label.LNCRNA, np.uint8)
    labels[body_ends - np.where(reverse, body_starts, 0) < MIN_LNCRNA_LENGTH] = Label.SHORT_NONCODING
    labels[p_lncrna < 0.5] = Label.CODING
    if options.strand == "unknown":
        labels[reverse] = Label.REVERSE_CODING
    labels[~valid] = Label.INVALID
    confident = (p_lncrna <= bounds.confident_coding) | (p_lncrna >= bounds.confident_lncrna)
    return Calls(labels, p_lncrna, confident, reverse, *_locate_orfs(records, model, valid, reverse))


def _locate_orfs(records: Records, model: Model, valid: Bools, reverse: Bools) -> tuple[Ints, Ints, Bytes]:
    starts, ends = np.zeros((2, len(records)), np.int64)
    types = np.zeros(len(records), np.uint8)
    for flip in (False, True):
        rows = np.flatnonzero(valid & (reverse == flip))
        orfs = find_orfs(records.sequences.take(rows, reverse=flip), model.hexamers)
        found = orfs.ends > 0
        rows, first, last = rows[found], orfs.starts[found], orfs.ends[found]
        if flip:
            first, last = records.lengths[rows] - last, records.lengths[rows] - first
        starts[rows], ends[rows], types[rows] = first + 1, last, orfs.types[found]
    return starts, ends, types
