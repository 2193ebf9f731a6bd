from typing import get_args

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance

from benchmarks.calibration import aligned_noise_pvalues
from benchmarks.calibration_simulation import is_recovered, warped_study
from chronotalk_server.methods import trasig
from chronotalk_server.methods.feedback import Notes
from chronotalk_server.methods.trasig import warps
from tests.methods.trasig.studies import bump, counts, even_cells, noise, plan_of, results, run

ERRORS = get_args(trasig.AlignError)
MODES = get_args(trasig.Alignment)


def warp_of(stretch, lag):
    return np.flatnonzero((stretch == warps.STRETCH) & (lag == warps.LAG)).item()


@pytest.mark.parametrize("error", ERRORS)
def test_each_error_is_scipys_distance_between_the_warped_curves(error):
    sent, received = np.random.default_rng(0).random((2, 7, warps.N_SHARP_SPLINES))
    between = {
        "cosine": distance.cosine,
        "correlation": distance.correlation,
        "squared": lambda u, v: np.mean((u - v) ** 2),
    }

    found = warps.errors(sent, received, error)

    for warp in (0, 400, warps.IDENTITY, len(found) - 1):
        on_sender, on_receiver = warps.bases(warp, warps.N_SHARP_SPLINES)
        x, y = sent @ on_sender, received @ on_receiver
        weights = x.std(axis=1) * y.std(axis=1) if error == "correlation" else None
        expected = np.average([*map(between[error], x, y)], weights=weights)
        assert found[warp] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("truth", ["noise", "in step", "warped"])
@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("n_runs", [2, pytest.param(40, marks=pytest.mark.long)])
def test_nine_runs_in_ten_give_the_true_warp(truth, error, n_runs):
    assert sum(is_recovered(seed, truth, error) for seed in range(n_runs)) >= 0.9 * n_runs


@pytest.mark.parametrize("error", ERRORS)
def test_the_lag_and_stretch_are_reported_and_an_edge_meets_itself_unwarped(error):
    plan = warped_study(np.random.default_rng(0), 40, warp_of(0.8, 0.35))

    aligned = trasig.align(plan, "fixed", error, Notes())

    table = trasig.edge_pairs(aligned, trasig.interactions(run(aligned, n_perms=10)))
    table = table.set_index(["source", "target"])[["stretch", "lag"]]
    assert table.loc["A", "B"].tolist() == pytest.approx([0.8, 0.35], abs=0.051)
    assert table.loc["A", "A"].tolist() == table.loc["B", "B"].tolist() == [1, 0]
    np.testing.assert_array_equal(aligned.observed[[0, 3]], plan.observed[[0, 3]])


@pytest.mark.parametrize("mode", MODES)
def test_pairs_that_lag_are_in_step_only_once_aligned(mode):
    plan = warped_study(np.random.default_rng(0), 20, warp_of(1, 0.35), metric="cov")

    before = results(plan, n_perms=199).loc["A", "B"]
    after = results(trasig.align(plan, mode, "cosine", Notes()), n_perms=199).loc["A", "B"]

    assert before["in_step"].sum() <= 5
    assert after["in_step"].sum() >= 15
    assert after["correlation"].median() > 0.95


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("truth", ["one side flat", "unrelated"])
def test_curves_that_have_nothing_in_common_are_left_unwarped(truth, error):
    assert all(is_recovered(seed, truth, error, n_pairs=20) for seed in range(3))


def test_the_users_genes_set_the_warp_in_place_of_the_pairs():
    rng = np.random.default_rng(0)
    cells = even_cells(rng, 900)
    expression, pairs = noise(rng, cells, 5)
    on_a = cells["position"] + 0.25 * (cells["edge"] == "B")
    clock = counts(rng, {f"G{i}": 0.2 + 4 * bump(on_a, at) for i, at in enumerate(np.linspace(0.1, 1.1, 12))})

    def warps_on(genes):
        plan = trasig.align(
            plan_of(expression.join(clock), cells, pairs, align_genes=genes), "fixed", "cosine", Notes()
        )
        return np.column_stack([warps.STRETCH[plan.warp], warps.LAG[plan.warp]])[1:3]

    np.testing.assert_allclose(warps_on(clock.columns), [[1, 0.25], [1, -0.25]], atol=0.051)
    np.testing.assert_array_equal(warps_on([]), [[1, 0], [1, 0]])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("n_runs", [10, pytest.param(100, marks=pytest.mark.long)])
def test_noise_pvalues_stay_uniform_with_five_pairs_under_cov(mode, n_runs):
    pvalues = aligned_noise_pvalues(mode, n_runs)

    assert stats.binomtest((pvalues <= 0.05).sum(), len(pvalues), 0.05).pvalue > 0.01
    assert stats.kstest(pvalues - 0.005, "uniform").pvalue > 0.01


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize(("window", "start"), [(1, "half"), (20, "parent"), (101, "discard")])
def test_an_edge_with_one_position_and_constant_genes_are_left_unwarped(error, window, start):
    rng = np.random.default_rng(0)
    cells = even_cells(rng, 60)
    cells.loc[cells["edge"] == "B", "position"] = 0.5
    expression, pairs = noise(rng, cells, 3)
    plan = plan_of(expression.assign(L0=0.0, L1=1.7, R1=0.3), cells, pairs, window=window, start=start)

    aligned = trasig.align(plan, "specific", error, Notes())

    assert (aligned.warp == warps.IDENTITY).all()
    assert results(aligned, n_perms=20)["pvalue"].between(1 / 21, 1).all()
