"""Choose which examples to fit, to validate on and to leave out."""

import numpy as np

from lncsift._util.arrays import Floats, Ints
from lncsift.features.kmers import kmer_frequencies
from lncsift.models.fitting.examples import Examples
from lncsift.sequences.batch import Batch

VALIDATION_FOLDS = 7
"""One of this many is held out when the user gives no validation files."""
CLUSTERS = 200


def assign_folds(examples: Examples, folds: int, seed: int) -> Ints:
    """A fold for each example. A group stays whole, and each class of each set is spread evenly."""
    _, groups, sizes = np.unique(examples.groups, return_inverse=True, return_counts=True)
    # A group with members in several cells is dealt with the smallest, where it matters most.
    cells = 2 * examples.sets + examples.is_lncrna
    smallest_first = np.argsort(np.bincount(cells)[cells], kind="stable")
    group_cells = cells[smallest_first][np.unique(groups[smallest_first], return_index=True)[1]]
    random = np.random.default_rng(seed)
    fold_of_group = np.empty(len(sizes), np.int64)
    for cell in np.unique(group_cells):
        members = random.permutation(np.flatnonzero(group_cells == cell))
        weights = np.bincount(groups[cells == cell], minlength=len(sizes))[members]
        middles = np.cumsum(weights) - weights / 2
        fold_of_group[members] = folds * middles // weights.sum()
    return fold_of_group[groups]


def hold_out(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """The examples to fit, and those to validate on."""
    held = assign_folds(examples, VALIDATION_FOLDS, seed) == 0
    return examples.take(np.flatnonzero(~held)), examples.take(np.flatnonzero(held))


def undersample(examples: Examples, ratio: float, seed: int) -> Examples:
    """Thin each set's larger class to `ratio` times its smaller one, keeping its spread of composition."""
    kept = []
    for number in np.unique(examples.sets):
        classes = (
            np.flatnonzero((examples.sets == number) & (examples.is_lncrna == kind)) for kind in (0, 1)
        )
        smaller, larger = sorted(classes, key=len)
        wanted = round(ratio * len(smaller))
        if 0 < wanted < len(larger):
            larger = larger[
                _draw_from_clusters(_composition(examples.transcripts.take(larger)), wanted, seed)
            ]
        kept += [smaller, larger]
    return examples.take(np.sort(np.concatenate(kept)))


def _draw_from_clusters(points: Floats, wanted: int, seed: int) -> Ints:
    from sklearn.cluster import KMeans

    centres = min(CLUSTERS, wanted, len(np.unique(points, axis=0)))
    clusters = KMeans(centres, n_init=1, random_state=seed).fit_predict(points)
    # Even steps through the points, laid out by cluster, give each cluster its share to within one.
    order = np.lexsort((np.random.default_rng(seed).random(len(points)), clusters))
    return order[np.arange(wanted) * len(points) // wanted]


def _composition(batch: Batch) -> Floats:
    return np.hstack([kmer_frequencies(batch, k) for k in (1, 2)])
