from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from benchmarks.direct import direct_bins, direct_pidc
from chronotalk_server.methods.feedback import InputError
from chronotalk_server.methods.pidc import pidc, strongest_edges
from chronotalk_server.methods.pidc.binning import bayesian_blocks, discretise
from chronotalk_server.methods.pidc.information import BinnedGenes, explicit_bins
from chronotalk_server.methods.pidc.network import confidence, fit_gamma
from tests.shared import shared_file

REFERENCE = Path(__file__).parents[1] / "reference" / "pidc"


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0, float_precision="round_trip")


def generated(name):
    return read(REFERENCE / f"{name}.tsv.gz")


def yeast(name):
    return read(shared_file(f"reference/pidc/yeast_third_party/{name}.tsv"))


def cells_by_genes(source=generated, n_genes=None):
    return source("expression").to_numpy()[:n_genes].T


def binned(values):
    return BinnedGenes((explicit_bins(discretise(gene)) for gene in values.T), len(values))


def assert_close(found, expected, atol=1e-8):
    np.testing.assert_allclose(found, expected, rtol=0, atol=atol)


@pytest.mark.parametrize("source", [generated, yeast])
def test_bins_match_the_original(source):
    values = cells_by_genes(source)

    np.testing.assert_array_equal([discretise(gene) for gene in values.T], source("bin_ids"))
    for gene, expected in zip(values.T, source("bin_edges").itertuples(), strict=True):
        if expected.rule == "blocks":
            edges = np.array(expected.edges.split(","), dtype=float)
            assert_close(bayesian_blocks(*np.unique(gene, return_counts=True)), edges, 1e-12)
        elif expected.rule == "fallback":
            assert bayesian_blocks(*np.unique(gene, return_counts=True)) is None


@pytest.mark.parametrize("source", [generated, yeast])
def test_mutual_information_matches_the_original(source):
    genes = binned(cells_by_genes(source))

    parts = map(genes.specific_information, range(len(genes.n_bins)))
    mutual = np.array([probabilities @ information for information, probabilities in parts])

    np.fill_diagonal(mutual, 0)
    assert_close(mutual, source("mi"), 1e-12)


@pytest.mark.parametrize(
    ("source", "name"),
    [(generated, "core52_puc"), (generated, "sparse54_puc"), (generated, "all58_puc"), (yeast, "puc")],
)
def test_unique_contributions_match_the_original(source, name):
    expected = source(name)
    genes = binned(cells_by_genes(source, len(expected)))

    shares = np.array([genes.unique_shares(target) for target in range(len(expected))])

    assert_close(shares + shares.T, expected)


def test_gamma_fits_match_the_original():
    fits = [fit_gamma(scores[scores > 0]) for scores in generated("core52_puc").to_numpy()]

    np.testing.assert_allclose(fits, generated("core52_gamma"), rtol=1e-8)


@pytest.mark.parametrize(
    ("source", "name", "discretiser"),
    [
        (generated, "core52_weights", "blocks"),
        (generated, "core52_equal_width_weights", "width"),
        (generated, "all58_weights_ours", "blocks"),
        (yeast, "weights", "blocks"),
    ],
)
def test_weights_match_the_reference(source, name, discretiser):
    expected = source(name)

    assert_close(pidc(cells_by_genes(source, len(expected)), discretiser=discretiser).weights, expected)


def test_single_bin_genes_are_set_aside_without_changing_the_rest():
    network = pidc(cells_by_genes())

    assert np.flatnonzero(~network.informative).tolist() == [54, 55, 56, 57]
    np.testing.assert_array_equal(network.weights[:54, :54], pidc(cells_by_genes(n_genes=54)).weights)


def test_sparse_input_and_threads_change_nothing():
    values = cells_by_genes()

    np.testing.assert_array_equal(pidc(sparse.csr_array(values), threads=3).weights, pidc(values).weights)


def test_a_network_of_several_tiles_and_strips_equals_the_direct_formulas(monkeypatch):
    monkeypatch.setattr("chronotalk_server.methods.pidc.information._TILE_BINS", 300)
    values = np.random.default_rng(0).poisson(np.linspace(0.5, 2, 260), (300, 260)).astype(float)

    network = pidc(values)

    assert network.informative.all()
    assert_close(network.weights, direct_pidc(values))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.integers(20, 600), st.floats(0, 0.8), st.integers(-30, 30))
def test_the_pruned_search_finds_the_exhaustive_bins(seed, n_cells, zeros, magnitude):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(3, n_cells) * (rng.random(n_cells) > zeros) * 10.0**magnitude

    np.testing.assert_array_equal(discretise(values), direct_bins(values))


def test_many_distinct_values_get_nearly_the_exact_bins_and_zeros_keep_their_own():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=20_000) * (rng.random(20_000) > 0.3)
    distinct, counts = np.unique(values, return_counts=True)

    near, exact = bayesian_blocks(distinct, counts), bayesian_blocks(distinct, counts, most_exact=20_000)

    assert near[1] == exact[1] == distinct[1] / 2
    shares = [np.searchsorted(np.sort(values), edges) / len(values) for edges in (near, exact)]
    assert np.median(np.abs(shares[0][:, None] - shares[1]).min(axis=0)) < 0.002
    assert abs(len(near) - len(exact)) <= 2


def test_a_planted_link_is_the_strongest_in_negative_and_huge_values():
    values = np.random.default_rng(0).normal(-5, 1, (800, 12))
    values[:, 9] = values[:, 2] + 0.2 * values[:, 9]
    values[:, 4] *= 1.5e307

    network = pidc(values)

    rows, columns, _ = strongest_edges(network.weights, 1)
    assert (rows[0], columns[0]) == (2, 9)
    assert network.informative.all() and np.isfinite(network.weights).all()


def test_too_few_informative_genes_give_no_network():
    values = np.column_stack([cells_by_genes(n_genes=2), np.ones(512)])

    network = pidc(values)

    assert not network.is_defined and not network.weights.any()


def test_equal_scores_get_half_confidence_and_zeros_none():
    assert confidence(np.array([0, 1e-14, 2, 2])).tolist() == [0, 0, 0.5, 0.5]


def test_missing_values_are_refused():
    with pytest.raises(InputError, match="NaN"):
        pidc(np.array([[1, 2, np.nan], [0, 1, 2]]))


def test_edges_fall_by_weight_and_ties_keep_their_order():
    weights = np.array([[0, 1, 2, 1], [0, 0, 1, 0.5], [0, 0, 0, 3], [0, 0, 0, 0]])

    edges = np.transpose(strongest_edges(weights + weights.T, 4)).tolist()

    assert edges == [[2, 3, 3], [0, 2, 2], [0, 1, 1], [0, 3, 1]]
