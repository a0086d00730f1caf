"""Each lncRNA gene's best-correlated coding genes, among all pairs, a block of pairs at a time.

Student's t gives far too small a p-value for the best of millions of pairs, most of all with few samples or
many zeros. So a pair must pass two tests: its adjusted p-value, and a comparison with shuffled samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lncsift._util.arrays import Doubles, Ints
from lncsift._util.parallel import ordered_map
from lncsift._util.progress import Progress, no_progress
from lncsift.catalogue.evidence.statistics import blocks, centred_ranks, p_values, varies

BEST = 5
MAX_ADJUSTED_P = 0.05
MAX_SHUFFLED_SHARE = 0.02
"""Of the lncRNAs that are listed, at most this share would be as well correlated in shuffled samples."""
_SHUFFLES, _MOST_SHUFFLED = 100, 60_000
_BLOCK_PAIRS = 1 << 22
_LEVELS = 1 << 20
# A thread that counts a block's pairs holds about 70 MB.
_MOST_THREADS = 6
# Up to here, float32 holds every sum of products of ranks exactly, whatever the order of adding.
_EXACT_SAMPLES = 368


@dataclass(frozen=True)
class Pairs:
    """By lncRNA, and its strongest first. `lncrnas` and `genes` are rows of the tables that were given."""

    lncrnas: Ints
    genes: Ints
    rho: Doubles
    p: Doubles
    adjusted_p: Doubles
    tested: tuple[int, int]
    """How many lncRNAs and genes were measured in every sample, and vary."""


def best_pairs(
    lncrna_tpm: Doubles, gene_tpm: Doubles, progress: Progress = no_progress, threads: int = 1
) -> Pairs:
    (ones, lncrnas), (others, genes) = map(_ranked, (lncrna_tpm, gene_tpm))
    tested, samples = (len(ones), len(others)), lncrna_tpm.shape[1]
    if not all(tested):
        none = np.zeros(0)
        return Pairs(lncrnas[:0], genes[:0], none, none, none, tested)
    compared, threads = _Compared(others), min(threads, _MOST_THREADS)
    best, levels, counts, done = [], [], np.zeros(_LEVELS + 1, np.int64), 0
    for strongest, their_levels, counted in ordered_map(compared.tally, compared.blocks(ones), threads):
        best.append(strongest)
        levels.append(their_levels)
        counts += counted
        progress("Correlating", done := done + len(strongest), len(ones))
    rows, columns = np.repeat(np.arange(len(ones)), best[0].shape[1]), np.concatenate(best).ravel()
    one, other = ones[rows], others[columns]
    rho = _dots(one, other) / np.sqrt(_dots(one, one) * _dots(other, other))
    p = p_values(rho, samples)
    adjusted_p = _adjusted(p, np.concatenate(levels).ravel(), counts, samples)
    listed = adjusted_p <= MAX_ADJUSTED_P
    if listed.any():
        listed &= abs(rho) >= _beyond_chance(abs(rho[:: best[0].shape[1]]), ones, compared, progress, threads)
    return Pairs(
        lncrnas[rows][listed], genes[columns][listed], rho[listed], p[listed], adjusted_p[listed], tested
    )


def _ranked(tpm: Doubles) -> tuple[NDArray[Any], Ints]:
    rows = np.flatnonzero(~np.isnan(tpm).any(axis=1) & varies(tpm))
    kind = np.float32 if tpm.shape[1] <= _EXACT_SAMPLES else np.float64
    return np.concatenate(
        [centred_ranks(tpm[each]).astype(kind) for each in blocks(rows, tpm.shape[1])]
    ), rows


def _dots(ones: NDArray[Any], others: NDArray[Any]) -> Doubles:
    return np.asarray(np.einsum("ij,ij->i", ones, others), np.float64)


def _scales(ranks: NDArray[Any]) -> NDArray[Any]:
    return (1 / np.sqrt(_dots(ranks, ranks))).astype(ranks.dtype)


class _Compared:
    """The genes' ranks, with which each block of the lncRNAs' is compared."""

    def __init__(self, ranks: NDArray[Any]) -> None:
        self._ranks, self._scales = ranks, _scales(ranks)

    def blocks(self, ones: NDArray[Any]) -> list[NDArray[Any]]:
        step = max(_BLOCK_PAIRS // len(self._ranks), 1)
        return [ones[start : start + step] for start in range(0, len(ones), step)]

    def tally(self, block: NDArray[Any]) -> tuple[Ints, NDArray[np.int32], Ints]:
        """Each row's best genes, their levels, and how many of all pairs are at each level."""
        strengths = self._products(block)
        strengths *= _scales(block)[:, None]
        binned = (np.abs(strengths, out=strengths) * _LEVELS).astype(np.int32)
        best, counts = _strongest(strengths), np.bincount(binned.ravel(), minlength=_LEVELS + 1)
        return best, np.take_along_axis(binned, best, axis=1), counts

    def greatest(self, block: NDArray[Any]) -> NDArray[Any]:
        """The size of each row's best rho."""
        products = self._products(block)
        return np.asarray(np.maximum(products.max(axis=1), -products.min(axis=1)) * _scales(block))

    def _products(self, block: NDArray[Any]) -> NDArray[Any]:
        products: NDArray[Any] = block @ self._ranks.T
        products *= self._scales
        return products


def _strongest(strengths: NDArray[Any]) -> Ints:
    """Of equals, the first. This spoils `strengths`."""
    rows, found = np.arange(len(strengths)), []
    for _ in range(min(BEST, strengths.shape[1])):
        found.append(strengths.argmax(axis=1))
        strengths[rows, found[-1]] = -1
    return np.stack(found, axis=1)


def _adjusted(p: Doubles, levels: NDArray[np.int32], counts: Ints, samples: int) -> Doubles:
    """Benjamini and Hochberg's, over all pairs. Their ranks come from `counts`, to a millionth of rho."""
    ranks, used = np.cumsum(counts[::-1])[::-1], np.flatnonzero(counts)
    of_weaker = np.ones(len(counts) + 1)
    of_weaker[used + 1] = p_values(used / _LEVELS, samples) * ranks[0] / ranks[used]
    own: Doubles = p * ranks[0] / ranks[levels]
    return np.minimum(own, np.minimum.accumulate(of_weaker)[levels]).clip(p, 1)


def _beyond_chance(
    best: Doubles, ones: NDArray[Any], compared: _Compared, progress: Progress, threads: int
) -> float:
    """The least rho to list, from the best that each lncRNA finds once its samples are shuffled."""
    shuffles = min(_SHUFFLES, max(_MOST_SHUFFLED // len(ones), 2))

    def shuffled() -> Iterator[NDArray[Any]]:
        # Sorted ranks say nothing of the samples' order, and NumPy keeps the stream of its bits the same.
        random, ordered = np.random.PCG64(0), np.sort(ones, axis=1)
        for done in range(shuffles):
            order = np.argsort(random.random_raw(ones.shape), axis=1)
            yield from compared.blocks(np.take_along_axis(ordered, order, axis=1))
            progress("Correlating shuffled samples", done + 1, shuffles)

    chance = np.sort(np.concatenate(list(ordered_map(compared.greatest, shuffled(), threads))))
    best = np.sort(best)[::-1]
    as_good = len(chance) - np.searchsorted(chance, best - 1e-6)
    # Few shuffles cannot show how rare a far better rho is. Chance is taken to fade a quarter as fast as
    # in a normal distribution, which is slower than it does for the sparsest genes that are tested.
    unseen = np.exp(-ones.shape[1] * (best**2 - float(chance[-1]) ** 2).clip(0) / 8)
    passed = (as_good + unseen) / shuffles <= MAX_SHUFFLED_SHARE * np.arange(1, len(best) + 1)
    return float(best[passed].min(initial=np.inf))
