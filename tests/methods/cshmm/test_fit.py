"""Whole fits of simulated trees."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.cshmm_simulation import PAPER, ROBUST, recovery, simulate
from chronotalk_server.methods import cshmm
from chronotalk_server.methods.cshmm import assignment
from chronotalk_server.methods.cshmm.tables import to_placement
from chronotalk_server.methods.feedback import InputError, Notes
from chronotalk_server.methods.trajectory import finish

SEEDS = range(5)


def recovered(data, start, settings):
    return recovery(data, cshmm.fit(data.expression, start, settings, seed=0))


def as_times(values):
    return pd.Series(pd.Categorical([str(value) for value in values], ordered=True))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("settings", [PAPER, ROBUST], ids=["paper", "robust"])
def test_the_tree_is_recovered_from_k_means_and_from_noisy_labels(seed, settings):
    data = simulate(seed)

    for start in data.clustered_start((1, 2, 4)), data.start():
        found = recovered(data, start, settings)
        assert found.ari >= 0.88
        assert found.within_edge >= 0.88
        assert found.overall >= 0.97
        assert found.tree_right


@pytest.mark.parametrize("seed", SEEDS)
def test_the_robust_model_withstands_the_dropout_that_hurts_the_papers(seed):
    data = simulate(seed, dropout=0.3)

    paper, robust = (recovered(data, data.start(), settings) for settings in (PAPER, ROBUST))

    assert 0.5 <= paper.ari < 0.8
    assert paper.overall >= 0.8
    assert robust.ari >= 0.88
    assert robust.within_edge >= 0.8


def test_the_cells_of_an_edge_that_ends_too_small_join_the_others():
    data = simulate(0)
    free = cshmm.fit(data.expression, data.start(), ROBUST, seed=0)
    sizes = np.bincount(free.edge)
    stays = sizes[free.edge] > sizes.min()

    fit = cshmm.fit(data.expression, data.start(), ROBUST, seed=0, min_cells=sizes.min() + 1)

    assert set(fit.edge) == set(free.edge[stays])
    np.testing.assert_array_equal(fit.pseudotime[stays], free.pseudotime[stays])


def test_the_robust_model_still_uses_genes_that_are_switched_off():
    random = np.random.default_rng(0)
    edge = np.repeat([0, 1, 2], 60)
    on = np.repeat(np.eye(3), 10, axis=1)[edge] * (random.random((180, 30)) > 0.3)
    expression = sparse.csr_array((on * random.normal(6, 1, on.shape)).astype(np.float32))
    labels = np.where((edge > 0) & (random.random(180) < 0.1), 3 - edge, edge)

    fit = cshmm.fit(expression, cshmm.Start(list("abc"), np.array([-1, 0, 0]), labels), ROBUST, seed=0)

    assert (fit.edge == edge).mean() > 0.98


@pytest.mark.parametrize("seed", SEEDS)
def test_only_the_robust_model_repairs_a_wrong_starting_parent(seed):
    data = simulate(seed)
    start = data.start(data.with_wrong_parent(seed))

    assert recovered(data, start, ROBUST).tree_right
    assert not recovered(data, start, PAPER).tree_right


def test_one_seed_gives_one_result():
    data = simulate(0, n_cells=210, n_genes=60)

    first, again, other = (
        cshmm.fit(data.expression, data.clustered_start(), replace(ROBUST, iterations=2), seed=seed)
        for seed in (1, 1, 2)
    )

    assert first.objectives == again.objectives != other.objectives
    np.testing.assert_array_equal(first.pseudotime, again.pseudotime)


def test_the_result_depends_on_neither_our_threads_nor_those_of_blas(monkeypatch):
    monkeypatch.setattr(assignment, "VALUES_PER_BLOCK", 300_000)
    data = simulate(0, dropout=0.3, n_genes=1000)

    def fit_with(threads):
        with threadpool_limits(threads):
            return cshmm.fit(
                data.expression, data.start(), replace(ROBUST, iterations=2), seed=0, threads=threads
            )

    one, two = fit_with(1), fit_with(2)

    assert one.objectives == two.objectives
    np.testing.assert_array_equal(one.model.means, two.model.means)


def test_the_papers_objective_rises_and_the_fit_stops_once_nothing_moves():
    data = simulate(0, n_cells=140, n_genes=100)

    fit = cshmm.fit(data.expression, data.start(), replace(PAPER, grid=10, iterations=200), seed=0)

    assert 2 < len(fit.objectives) < 200
    assert (np.diff(fit.objectives) > -1e-2).all()


@pytest.mark.parametrize("settings", [PAPER, ROBUST], ids=["paper", "robust"])
def test_an_edge_that_empties_is_dropped_and_named(settings):
    data = simulate(0, parents=(-1, 0, 0), n_cells=150, n_genes=100)
    edge = data.edge.copy()
    edge[[10, 60, 70, 120, 130]] = 3
    start = cshmm.Start(["a", "b", "c", "spare"], np.array([-1, 0, 0, 0]), edge)
    notes = Notes()

    fit = cshmm.fit(data.expression, start, replace(settings, penalty=3), seed=0)
    placement = to_placement(fit, start, pd.RangeIndex(150).astype(str), notes)

    assert list(finish(placement, times=None, min_cells=5, notes=notes).edges["edge"]) == ["a", "b", "c"]
    assert "'spare'" in next(note.message for note in notes if note.code == "EMPTY_EDGES")
    assert np.isfinite(fit.objectives).all()


def test_labels_that_split_the_first_time_all_start_at_the_root():
    data = simulate(0, parents=(-1, -1, 0, 1), n_cells=400)

    start = data.start()

    assert list(start.parent) == [-1, -1, 0, 1]
    assert recovered(data, start, ROBUST).ari > 0.8


def test_edges_are_named_by_time_where_a_label_recurs_and_a_tiny_cluster_joins_its_neighbour():
    expression = sparse.csr_array(np.array([[1.0], [1], [2], [2], [9], [9], [8]], np.float32))

    start = cshmm.start_from_times(
        expression, as_times("1122222"), pd.Series(list("xxxxyyz")), min_cells=2, seed=0
    )

    assert start.names == ["1_x", "2_x", "2_y"]
    assert list(start.edge) == [0, 0, 1, 1, 2, 2, 2]


def test_the_time_in_an_edges_name_follows_its_cells():
    start = cshmm.Start(
        ["1_a", "2_a", "2_b"], np.array([-1, 0, 0]), np.array([0, 0, 1, 2]), [("1", ""), ("2", ""), ("2", "")]
    )

    assert start.named_after(np.array([0, 1, 1, 2]), as_times("1122")).names == ["1_a", "1_b", "2_a"]


def test_a_time_with_a_single_cell_or_identical_cells_is_one_edge():
    expression = sparse.csr_array(np.repeat(np.eye(3, 20, dtype=np.float32), [5, 1, 30], axis=0))

    start = cshmm.start_from_times(expression, as_times("1" * 5 + "2" + "3" * 30), min_cells=5, seed=0)

    assert list(start.parent) == [-1, 0, 1]


@pytest.mark.parametrize(
    ("times", "n_clusters", "reason"),
    [
        ("1" * 120, (), "ONE_TIME_POINT"),
        (range(120), (), "TOO_MANY_EDGES"),
        ("1" * 117 + "222", (1, 4), "TOO_FEW_CELLS"),
        ("12" * 60, (1, 2, 3), "CLUSTERS_MISMATCH"),
    ],
)
def test_a_start_that_cannot_be_made_is_refused(times, n_clusters, reason):
    expression = simulate(0, n_cells=120, n_genes=20).expression

    with pytest.raises(InputError, match=reason):
        cshmm.start_from_times(expression, as_times(times), n_clusters=n_clusters, min_cells=5, seed=0)


def test_a_model_too_large_to_hold_is_refused():
    start = cshmm.Start(list(map(str, range(100))), np.arange(100) - 1, np.arange(100))

    with pytest.raises(InputError, match="at most 4,950 genes"):
        cshmm.fit(sparse.csr_array((100, 20_000), dtype=np.float32), start, ROBUST, seed=0)
