"""Each step against the original MATLAB and R programs, fed the original's inputs."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from chronotalk_server.methods.quantc import genes, nmf, ordering, routes, sc3, selection
from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.consensus import Consensus, states_at_largest_gap
from chronotalk_server.methods.quantc.embedding import embed_cells
from chronotalk_server.methods.quantc.plasticity import SoftStates
from tests.shared import shared_file

SYNTHETIC = Path(__file__).parents[2] / "reference" / "quantc"
LISTED_TWICE_BY_THE_ORIGINAL = {"3-1-2-4", "3-2-1-4", "3-2-4"}


class Case:
    def __init__(self, name):
        self.folder = SYNTHETIC if name == "synthetic" else shared_file("reference/quantc/scc")
        self.cells = self.read("cells")
        if name == "synthetic":
            self.values = self.read("expression").loc[self.cells.index, self.read("selected_genes")["gene"]]
            self.consensus = Consensus.from_labels(self.read("sc3_labels").to_numpy() - 1)
        else:
            self.values = self.read("consensus")
            values, vectors = np.linalg.eigh(self.values)
            factor = sparse.csr_array(vectors * np.sqrt(values.clip(0)))
            self.consensus = Consensus(sparse.eye_array(len(values), format="csr"), factor)
        self.expression = Expression.of(self.values.to_numpy())
        self.start = nmf.starting_factor(self.consensus, 4)
        self.factor = nmf.symmetric_nmf(self.consensus, self.start)
        self.soft = SoftStates.from_factor(self.factor, 0.34)
        self.everyone = np.arange(len(self.cells))
        self.points = embed_cells(
            self.expression, self.soft.memberships @ self.read("centres").to_numpy(), self.everyone
        )

    def read(self, name):
        return pd.read_csv(next(self.folder.glob(f"{name}.csv*")), index_col=0)

    def per_state(self, prefix):
        return self.cells[[f"{prefix}{state}" for state in (1, 2, 3, 4)]]

    def listed(self, path):
        return ordering.cells_along(self.soft, parse(path), np.zeros_like(self.factor))


load = cache(Case)


def parse(path):
    return tuple(int(state) - 1 for state in path.split("-"))


@pytest.fixture(params=["synthetic", "scc"])
def case(request):
    return load(request.param)


@pytest.fixture
def synthetic():
    return load("synthetic")


def test_the_filter_drops_the_same_cells(synthetic):
    values = synthetic.read("expression")

    kept = selection.informative_cells(Expression.of(values.to_numpy()), 0.35)

    assert_array_equal(values.index[kept], synthetic.cells.index)


@pytest.mark.parametrize("seed", range(3))
def test_selects_mostly_the_same_genes(synthetic, seed):
    values = synthetic.read("expression").loc[synthetic.cells.index]

    chosen = selection.select_genes(Expression.of(values.to_numpy()), 200, np.random.default_rng(seed))

    assert len(values.columns[chosen].intersection(synthetic.values.columns)) >= 170


def test_spectral_views_match_sc3_up_to_sign(synthetic):
    expected = synthetic.read("sc3_eigenvectors").to_numpy()

    views = sc3.spectral_views(np.log2(1 + synthetic.values.to_numpy()), 22)

    found = np.hstack([view.coordinates for view in views])
    assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_our_own_kmeans_runs_give_the_same_consensus(synthetic, seed):
    labels = sc3.cluster_labels(
        synthetic.expression,
        synthetic.everyone,
        cluster_counts=(3, 4, 5, 6),
        n_starts=50,
        second_log=True,
        rng=np.random.default_rng(seed),
    )
    consensus, identity = Consensus.from_labels(labels), np.eye(len(labels))
    soft = SoftStates.from_factor(nmf.symmetric_nmf(consensus, nmf.starting_factor(consensus, 4)), 0.34)

    assert labels.shape == (300, 264)
    assert np.abs(consensus @ identity - synthetic.consensus @ identity).mean() < 0.01
    assert np.corrcoef(soft.cpi, synthetic.cells["cpi"])[0, 1] > 0.99


def test_eigenvalues_and_their_gap(case):
    eigenvalues = case.consensus.laplacian_eigenvalues()

    assert_allclose(eigenvalues, case.read("eigenvalues")["eigenvalue"], atol=1e-8, rtol=0)
    assert states_at_largest_gap(eigenvalues, 3, 10) == 4


def test_factorisation_and_plasticity(case):
    assert_allclose(case.start, case.per_state("init"), atol=1e-6)
    assert_allclose(case.factor, case.per_state("h"), atol=1e-6)
    assert_allclose(case.soft.memberships, case.per_state("p"), atol=1e-6)
    assert_allclose(case.soft.cpi, case.cells["cpi"], atol=1e-6)
    assert_array_equal(case.soft.state + 1, case.cells["state"])
    assert_array_equal(case.soft.second + 1, case.cells["top2"])
    assert_array_equal(case.soft.in_transition, case.cells["is_tc"])


def test_transition_cells_around_and_between_states(case):
    assert_allclose(case.soft.share_around(), case.read("tc_around").sum(axis=1), atol=1e-9)
    assert_array_equal(case.soft.counts_between(), case.read("tc_between"))


def test_embedding(case):
    assert_allclose(case.points, case.cells[["x", "y"]], atol=1e-6)


def test_paths_count_each_cell_once(case):
    for path, expected in case.read("trajectories")["n_unique"].items():
        states = parse(path)
        found = routes.ranked_paths(case.soft, case.soft.counts_between(), states[0], states[-1])

        assert found[states] == len(case.listed(path)) == expected


@pytest.mark.parametrize(("name", "main"), [("synthetic", "1-4-3-2"), ("scc", "2-3-1-4")])
def test_the_main_path_leads_to_the_true_end(name, main):
    soft, start = load(name).soft, parse(main)[0]
    links = soft.counts_between()

    assert routes.Route.between(soft, links, start, routes.farthest_state(links, start)).main == parse(main)


def test_cell_order_and_pseudotime(case):
    for path, expected in case.read("orderings").groupby("path"):
        if path not in LISTED_TWICE_BY_THE_ORIGINAL:
            listed = case.listed(path)
            pseudotime = ordering.pseudotime_of_all(case.soft.memberships, listed, case.points)

            assert_array_equal(case.cells.index[listed], expected["cell"])
            assert_allclose(pseudotime[listed], expected["pseudotime"], atol=1e-5)
            assert_allclose(pseudotime, case.read("pseudotime_all_cells")[path], atol=1e-5)


@pytest.mark.parametrize("path", ["1-4-2", "1-4-3-2"])
def test_marker_genes(synthetic, path):
    states = sorted(parse(path))
    expected = synthetic.read(f"marker_genes_{path}")["gene"]

    weights = genes.marker_weights(
        synthetic.expression,
        synthetic.consensus,
        synthetic.soft.memberships[:, states],
        synthetic.listed(path),
    )

    assert_allclose(weights, synthetic.read(f"gene_scores_{path}").filter(regex="^w"), atol=1e-6)
    for state, markers in zip(states, genes.markers_by_state(weights), strict=True):
        assert_array_equal(synthetic.values.columns[markers], expected[state + 1])


@pytest.mark.parametrize("path", ["1-4-2", "1-4-3-2"])
def test_transition_genes(synthetic, path):
    expected = synthetic.read(f"transition_genes_{path}")

    rho = genes.step_correlations(
        synthetic.expression, synthetic.soft.state, parse(path), synthetic.listed(path)
    )

    assert_allclose(rho, synthetic.read(f"gene_scores_{path}").filter(regex="^rho"), atol=1e-6)
    for step, ((source, _), found) in enumerate(
        zip(pairwise(parse(path)), genes.transition_genes_by_step(rho), strict=True)
    ):
        for direction, sign in (("up", 1), ("down", -1)):
            wanted = expected["gene"][(expected.index == source + 1) & (expected["direction"] == direction)]
            assert_array_equal(synthetic.values.columns[found[sign * rho[found, step] > 0]], wanted)
