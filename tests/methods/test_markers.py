import numpy as np
import pytest
from scipy import sparse, stats

from chronotalk_server.methods.feedback import InputError
from chronotalk_server.methods.markers import find_markers

LABELS = np.repeat(["b", "a", "c"], [30, 50, 20])
GENES = [f"g{i}" for i in range(12)]


def counts():
    return np.random.default_rng(0).poisson(0.8, (100, 12)).astype(float)


@pytest.mark.parametrize("shift", [0, -1, 1], ids=["sparse", "negative", "no zeros"])
def test_pvalues_equal_the_dense_rank_sum_test(shift):
    values = counts() + shift

    table = find_markers(sparse.csc_array(values), GENES, LABELS).set_index(["group", "gene"])

    for group in "abc":
        inside, outside = values[group == LABELS], values[group != LABELS]
        expected = stats.mannwhitneyu(inside, outside, alternative="greater", use_continuity=False).pvalue
        found = table.loc[group].loc[GENES]
        np.testing.assert_allclose(found.pvalue, expected, atol=1e-12)
        np.testing.assert_allclose(found.padj, stats.false_discovery_control(expected), atol=1e-12)
        np.testing.assert_allclose(found.mean_difference, inside.mean(0) - outside.mean(0), atol=1e-12)
        np.testing.assert_allclose(found.share_out, (outside != 0).mean(0))


def test_a_planted_marker_comes_first_and_a_constant_gene_scores_zero():
    values = counts()
    values[LABELS == "c", 7] += 3
    values[:, 0], values[:, 1] = 0, 5

    table = find_markers(values, GENES, LABELS)

    assert table[table.group == "c"].gene.iloc[0] == "g7"
    assert (table[table.gene.isin(["g0", "g1"])].z == 0).all()


def test_one_group_is_refused():
    with pytest.raises(InputError, match="two groups"):
        find_markers(counts(), GENES, ["a"] * 100)
