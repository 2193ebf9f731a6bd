"""Single steps against direct computations and cases that can be checked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, stats

from benchmarks.quantc_simulation import simulate
from chronotalk_server.methods.quantc import blocks, genes, nmf, ordering, routes, sc3
from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.consensus import Consensus
from chronotalk_server.methods.quantc.embedding import embed_cells, state_centres
from chronotalk_server.methods.quantc.geometry import average_ranks
from chronotalk_server.methods.quantc.plasticity import SoftStates
from chronotalk_server.methods.quantc.selection import informative_cells, select_genes


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def soft_states(*rows):
    return SoftStates.from_factor(np.array(rows, float), 0.34)


def together(labels):
    return (labels[:, None] == labels[None]).mean(axis=2)


def test_blocks_read_any_cells_and_genes_in_any_order(rng, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 50)
    values = rng.poisson(0.5, (40, 30)).astype(float)
    cells, chosen = rng.permutation(40)[:25], rng.permutation(30)[:12]
    expected = values[np.ix_(cells, chosen)]

    view = Expression.of(sparse.csr_array(values)).take_cells(cells).take_genes(chosen)

    assert_array_equal(view.dense(), expected)
    assert_array_equal(view.projected(np.eye(12)), expected)
    assert_array_equal(view.weighted_sums(np.eye(25)), expected.T)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(arrays(float, (3, 12), elements=st.integers(0, 4)))
def test_ranks_match_scipy(rows):
    assert_array_equal(average_ranks(rows), stats.rankdata(rows, axis=1))


def test_shallow_droplet_cells_are_kept_unless_they_are_far_shallower_than_the_rest():
    detected = np.array([30, 20, 25, 22, 3, 0])

    kept = informative_cells(Expression.of((np.arange(1000) < detected[:, None]) * 1.0), 0.35)

    assert kept.tolist() == [True] * 4 + [False] * 2


def test_a_two_valued_gene_is_selected_and_constant_or_rare_ones_are_not(rng):
    cell = np.arange(200)
    values = np.column_stack([np.ones(200), (cell < 5) * 3.0, (cell % 2) * 3.0, np.zeros(200)])

    assert select_genes(Expression.of(values), 10, rng).tolist() == [2]


def test_a_landmark_is_projected_onto_its_own_coordinates(rng):
    values = rng.gamma(1, size=(50, 30))

    views = sc3.spectral_views(values, 5)

    for index, view in enumerate(views):
        distances = sc3.RULERS[index // 2](values)(values)
        assert_allclose(view.project(distances), view.coordinates, atol=1e-5)


@pytest.mark.parametrize("n_cells", [40, 400], ids=["fewer cells than clusters", "more"])
def test_the_factored_consensus_acts_as_the_full_matrix(rng, n_cells):
    labels = rng.integers(4, size=(n_cells, 21))
    full = together(labels)
    scale = full.sum(axis=1) ** -0.5

    consensus = Consensus.from_labels(labels)

    values, vectors = consensus.leading_eigenpairs(3)
    assert_allclose(consensus @ np.eye(n_cells), full, atol=1e-12)
    assert_allclose(values, np.linalg.eigvalsh(full)[:-4:-1], rtol=1e-5)
    assert_allclose(full @ vectors, vectors * values, atol=1e-4)
    assert_allclose((vectors**2).sum(axis=0), values, rtol=1e-5)
    expected = np.linalg.eigvalsh(np.eye(n_cells) - scale[:, None] * full * scale)[:30]
    assert_allclose(consensus.laplacian_eigenvalues(), expected, atol=1e-5)


def test_an_update_is_the_nonnegative_least_squares_solution(rng, monkeypatch):
    monkeypatch.setattr(nmf, "UPDATES", 1)
    labels, start = rng.integers(3, size=(30, 4)), rng.random((30, 7))
    design, targets = np.vstack([start, np.eye(7)]), np.hstack([together(labels), start])

    updated = nmf.symmetric_nmf(Consensus.from_labels(labels), start)

    assert (updated == 0).any()
    assert_allclose(updated, [optimize.nnls(design, target)[0] for target in targets], atol=1e-10)


def test_a_transition_share_takes_the_most_plastic_cells():
    soft = soft_states([1, 0], [9, 1], [7, 3], [5, 5])

    assert soft.with_transition_share(0.4).in_transition.tolist() == [False, False, False, True]


def test_a_sample_of_anchors_repels_almost_as_all_cells_do(rng):
    simulation = simulate(400, 100)
    expression, unrepelled = Expression.of(simulation.values), rng.normal(size=(4, 2))[simulation.state]
    exact = embed_cells(expression, unrepelled, np.arange(400))

    sampled = embed_cells(expression, unrepelled, np.arange(200))

    assert np.abs(sampled - exact).max() < 0.2 * np.abs(unrepelled - exact).max()


def test_states_that_share_cells_are_drawn_closer_and_the_path_runs_left_to_right():
    memberships = soft_states([1, 0, 1], [0, 1, 1]).memberships

    start, end, middle = state_centres(memberships, [0, 2, 1], end=1)

    assert_allclose(end - start, [2, 0], atol=0.02)
    assert np.linalg.norm(middle - start) == pytest.approx(1, abs=0.02)


def test_a_stray_link_does_not_make_a_near_state_the_end():
    links = np.array([[0, 44, 0, 3], [44, 0, 80, 18], [0, 80, 0, 150], [3, 18, 150, 0]])

    assert routes.farthest_state(links, 0) == 3


def test_the_main_path_avoids_a_link_that_expression_does_not_confirm():
    soft = soft_states(*[[6, 0, 4]] * 9, [6, 4, 0], [0, 6, 4])
    nearest_other = np.array([1] * 10 + [2])
    links = routes.confirmed_links(soft, ordering.Leanings(np.zeros((11, 3)), nearest_other, 1 - np.eye(3)))

    route = routes.Route.between(soft, links, 0, 2)

    assert list(route.paths.items()) == [((0, 1, 2), 2), ((0, 2), 9)]


def test_separate_states_are_bridged_where_their_means_are_closest():
    separation = np.array([[0, 5, 1], [5, 0, 2], [1, 2, 0]])
    leanings = ordering.Leanings(np.zeros((3, 3)), np.array([2, 2, 0]), separation)

    links = routes.confirmed_links(soft_states(*np.eye(3)), leanings)

    assert_array_equal(links / routes.BRIDGE, [[0, 0, 1], [0, 0, 1], [1, 1, 0]])


def test_two_paths_end_together():
    soft = soft_states([1, 0, 0], [1, 0, 0], [0, 1, 0], [6, 0, 4], [0, 0, 1], [1, 1, 1])
    points = np.array([[0, 0], [1, 0], [1, 3], [3, 0], [5, 0], [9, 9]])
    lists = np.array([0, 1, 2, 4]), np.array([0, 1, 3, 4])

    merged = ordering.pseudotime_of_two(soft, [(0, 1, 2), (0, 2)], lists, points)

    # The direct path is 5 long and the other 9, so what follows the fork at 1 is doubled.
    assert_allclose(merged, [0, 1, 4, 5, 9, np.nan])


def test_pure_cells_go_to_the_edge_that_their_expression_leans_to():
    soft = soft_states([1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 1, 0], [0, 7, 3], [1, 0, 9])
    towards = np.zeros((6, 3))
    towards[1:4, 0] = 0.1, 0.2, -0.1

    target, advance = ordering.places_on_tree(soft, {1: 0, 2: 1}, towards)

    assert target.tolist() == [1, 1, 1, 2, 2, 2]
    assert advance[0] < advance[2] < advance[1]
    assert advance[3] < advance[4] < advance[5]


def test_a_gene_absent_from_the_cells_marks_nothing_and_spoils_no_other():
    state = np.arange(20) % 2
    expression = Expression.of(np.column_stack([state, np.zeros(20), 1 - state]))
    consensus = Consensus.from_labels(state[:, None])

    weights = genes.marker_weights(expression, consensus, np.eye(2)[state], np.arange(20))

    assert_allclose(weights, [[0, 1], [0, 0], [1, 0]], atol=1e-12)
    assert [markers.tolist() for markers in genes.markers_by_state(weights)] == [[2], [0]]
