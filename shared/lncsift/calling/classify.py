"""Records in, calls out.

Each record is judged alone, so no call depends on how the input was cut into chunks.
"""

from typing import get_args

import numpy as np

from lncsift._util.arrays import Bools, Bytes, Ints
from lncsift.calling.classified import Calls
from lncsift.calling.labels import MIN_LNCRNA_LENGTH, Label, codes
from lncsift.calling.strands import Scores, settle, worth_reversing
from lncsift.features.orfs import find_orfs
from lncsift.features.tails import MIN_RUN, body_bounds
from lncsift.models.model import Model
from lncsift.options import Options, Strand
from lncsift.sequences.fasta import Defect, Records


def classify(records: Records, model: Model, options: Options, stranded: Bools | None = None) -> Calls:
    """Call every record. For an annotation, those marked in `stranded` are read forward only."""
    sequences, valid = records.sequences, records.defects == Defect.NONE
    unstranded = valid if stranded is None else valid & ~stranded
    body_starts, body_ends = body_bounds(sequences)
    rows = np.flatnonzero(valid)
    bodies = sequences.windows(rows, body_starts[rows], body_ends[rows])

    given, other = np.full((2, len(records)), np.nan, np.float32)
    scores = Scores(given, other, unstranded & (stranded is not None))
    given[rows] = model.calibrated(model.logits(bodies, options.hybrid))
    wanted = unstranded & worth_reversing(given, scores.arbitrary, options.strand)
    flipped = bodies.take(np.flatnonzero(wanted[rows]), reverse=True)
    other[wanted] = model.calibrated(model.logits(flipped, options.hybrid))

    # A few A's at the end are as likely the transcript's own. Leading T's are a tail if it may lie reversed.
    poly_a, poly_t = (
        np.where(run >= MIN_RUN, run, 0) for run in (sequences.lengths - body_ends, body_starts)
    )
    known: tuple[Strand, ...] = ("forward",) if options.strand == "forward" else get_args(Strand)
    verdicts = {strand: settle(scores, strand, model.bundle.calibration) for strand in known}
    labels_if = {}
    for strand, verdict in verdicts.items():
        lengths = sequences.lengths - poly_a - poly_t * (unstranded & (strand != "forward"))
        labels = labels_if[strand] = np.full(len(records), Label.LNCRNA, np.uint8)
        labels[lengths < MIN_LNCRNA_LENGTH] = Label.SHORT_NONCODING
        labels[codes(verdict.p_lncrna)] = Label.CODING
        labels[verdict.only_reversed] = Label.REVERSE_CODING
        labels[~valid] = Label.INVALID
    verdict = verdicts[options.strand]
    return Calls(
        labels_if[options.strand],
        verdict.p_lncrna,
        verdict.confident,
        verdict.reverse,
        *_locate_orfs(records, model, valid, verdict.reverse),
        verdict.rivals,
        unstranded,
        labels_if,
    )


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
