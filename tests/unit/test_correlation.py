import numpy as np
import pytest
from numpy import nan
from scipy import stats
from scipy.cluster.hierarchy import linkage

from lncsift.catalogue.evidence import coexpression, statistics
from lncsift.catalogue.evidence.coexpression import best_pairs


def counts(random, genes, samples, shared=0.0):
    """With many zeros and ties. `shared` weighs a trend that runs through all genes."""
    trend = np.outer(random.normal(size=genes), np.linspace(-shared, shared, samples))
    return random.poisson(np.exp(random.normal(0, 1.5, (genes, 1)) + trend)).astype(float)


def test_tau_runs_from_even_to_specific_and_needs_every_condition():
    tpm = np.array(
        [[5, 5, 5, 5, 99], [8, 2, 0, 0, 99], [15, nan, 3, 0, 0], [9, 9, nan, 1, 1], [0, 0, 0, 0, 1]]
    )
    np.testing.assert_allclose(
        statistics.specificity(tpm, ["a", "a", "b", "c", None]), [0, 1, 0.75, nan, nan]
    )


def test_rho_and_p_are_scipys_over_the_samples_that_measured_both():
    random = np.random.default_rng(1)
    ones, others = (counts(random, 30, 14, 1) + np.arange(14) % 2 for _ in range(2))
    ones[random.random(ones.shape) < 0.2], others[random.random(ones.shape) < 0.2] = nan, nan
    rho, samples = statistics.correlations(ones, others)
    enough = (~np.isnan(ones + others)).sum(axis=1) >= 8
    assert 0 < enough.sum() < 30 and np.isnan(rho[~enough]).all()
    expected = [
        stats.spearmanr(*pair, nan_policy="omit") for pair in zip(ones[enough], others[enough], strict=True)
    ]
    p = statistics.p_values(rho, samples)
    np.testing.assert_allclose(np.stack([rho, p], axis=1)[enough], expected, atol=1e-12)
    np.testing.assert_allclose(statistics.adjusted(p)[enough], stats.false_discovery_control(p[enough]))


@pytest.mark.parametrize("threads", [1, 3])
def test_pairs_are_scipys_best_with_p_adjusted_over_all_pairs(threads, monkeypatch):
    monkeypatch.setattr(coexpression, "_BLOCK_PAIRS", 500)
    random = np.random.default_rng(2)
    lncrnas, genes = (counts(random, size, 30, 1.5) + np.arange(30) % 2 for size in (40, 70))
    rho, p = (each[:40, 40:] for each in stats.spearmanr(lncrnas, genes, axis=1))
    adjusted = stats.false_discovery_control(p, axis=None).reshape(p.shape)
    unusable = np.array([[0] * 29 + [9], [nan, *range(29)]])
    pairs = best_pairs(np.vstack([unusable, lncrnas]), genes, threads=threads)
    found = pairs.lncrnas - 2, pairs.genes
    assert pairs.tested == (40, 70) and len(pairs.rho) > 50 and (pairs.rho < 0).any()
    np.testing.assert_allclose([pairs.rho, pairs.p], [rho[found], p[found]], rtol=1e-6)
    np.testing.assert_allclose(pairs.adjusted_p, adjusted[found], rtol=1e-3)
    for row in set(found[0]):
        listed = abs(pairs.rho[found[0] == row])
        np.testing.assert_allclose(listed, np.sort(abs(rho[row]))[::-1][: len(listed)])


def test_one_true_pair_is_found_though_few_shuffles_can_be_afforded(monkeypatch):
    monkeypatch.setattr(coexpression, "_MOST_SHUFFLED", 600)
    random = np.random.default_rng(3)
    lncrnas, genes = random.random((2, 300, 100))
    lncrnas[7] = genes[11] + 0.3 * random.random(100)
    pairs = best_pairs(lncrnas, genes)
    assert (pairs.lncrnas.tolist(), pairs.genes.tolist()) == ([7], [11])


def test_shuffled_samples_seldom_give_a_pair_where_adjusted_p_alone_often_would():
    random, listed, by_p_alone = np.random.default_rng(4), 0, 0
    lncrnas, genes = (counts(random, size, 10, 1) for size in (60, 200))
    lncrnas, genes = (each[statistics.varies(each)] for each in (lncrnas, genes))
    for _ in range(100):
        shuffled = random.permutation(lncrnas, axis=1)
        listed += len(best_pairs(shuffled, genes).rho) > 0
        p = stats.spearmanr(shuffled, genes, axis=1).pvalue[: len(lncrnas), len(lncrnas) :]
        by_p_alone += p.min() * p.size <= 0.05
    assert listed <= 5 < by_p_alone


def test_samples_join_as_in_scipys_average_linkage():
    tpm = counts(np.random.default_rng(5), 200, 9, 1) + 1
    tree = statistics.cluster_samples(np.vstack([tpm, [nan, *range(8)]]))
    expected = linkage(1 - stats.spearmanr(tpm).statistic[np.triu_indices(9, 1)], "average")
    assert tree.genes == 200
    assert [sorted(join[:2]) for join in tree.joins] == expected[:, :2].tolist()
    assert [join[2] for join in tree.joins] == pytest.approx(expected[:, 2])
    assert statistics.cluster_samples(tpm[:, :2]) is statistics.cluster_samples(tpm[:5]) is None
