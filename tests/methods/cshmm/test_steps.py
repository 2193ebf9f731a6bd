"""Each step, against a direct computation over the cells."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.cshmm_simulation import PAPER, ROBUST, simulate
from chronotalk_server.methods import cshmm
from chronotalk_server.methods.cshmm import assignment
from chronotalk_server.methods.cshmm.moments import moments, sum_of_squares
from chronotalk_server.methods.cshmm.parameters import fit_parameters
from chronotalk_server.methods.cshmm.structure import branch_probabilities, likeliest_parents

SETTINGS = replace(PAPER, iterations=2, sigma_floor=0.1)


@pytest.fixture(scope="module")
def data():
    return simulate(3, dropout=0.05, n_cells=210, n_genes=40)


@pytest.fixture(scope="module")
def fit(data):
    return cshmm.fit(data.expression, data.start(data.parent), SETTINGS, seed=0)


@pytest.fixture(scope="module")
def sums(data, fit):
    return moments(data.expression, fit.edge, np.rint(100 * fit.position).astype(int), 7, SETTINGS)


@pytest.fixture(scope="module")
def refitted(data, fit, sums):
    return fit_parameters(fit.model, sums, sum_of_squares(data.expression), SETTINGS)


def cell_means(model, edge, position):
    w = np.exp(-model.rate[edge] * position[:, None])
    return model.means[model.parent[edge] + 1] * w + model.means[edge + 1] * (1 - w)


def squared_residuals(data, fit, model):
    return (data.expression.toarray() - cell_means(model, fit.edge, fit.position)) ** 2


def test_no_nudge_of_the_node_means_lowers_the_fused_lasso(data, fit, refitted):
    def cost(means):
        error = squared_residuals(data, fit, replace(fit.model, means=means)).sum(axis=0)
        changes = np.abs(means[1:] - means[fit.model.parent + 1]).sum(axis=0)
        return error / (2 * fit.model.sigma**2) + 2 * SETTINGS.penalty * changes

    subsets_of_nodes = (np.arange(1, 256)[:, None] >> np.arange(8)) & 1
    for nudge in 1e-3 * np.vstack([subsets_of_nodes, -subsets_of_nodes]):
        assert (cost(refitted.means + nudge[:, None]) >= cost(refitted.means) - 1e-7).all()


def test_sigma_is_the_residual_under_the_new_means_and_the_old_rates(data, fit, refitted):
    residuals = squared_residuals(data, fit, replace(fit.model, means=refitted.means))

    np.testing.assert_allclose(refitted.sigma, np.sqrt(residuals.mean(axis=0)), rtol=1e-5)


def test_each_rate_has_the_least_error_on_the_grid(data, fit, refitted):
    def error_by_edge(model):
        return np.eye(7)[fit.edge].T @ squared_residuals(data, fit, model)

    errors = [error_by_edge(replace(refitted, rate=np.full((7, 40), rate))) for rate in SETTINGS.rates]

    np.testing.assert_allclose(error_by_edge(refitted), np.min(errors, axis=0), rtol=1e-9)


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [(PAPER, 1e-3), (replace(PAPER, grid=10), 1e-3), (replace(PAPER, max_rate=20), 1e-3), (ROBUST, 0.02)],
)
def test_each_cell_goes_to_its_likeliest_place(data, fit, settings, tolerance, monkeypatch):
    monkeypatch.setattr(assignment, "VALUES_PER_BLOCK", 50_000)
    model = replace(fit.model, rate=fit.model.rate * settings.max_rate / 5)
    x = data.expression.toarray().astype(float)
    edge, position = np.repeat(np.arange(7), settings.grid + 1), np.tile(settings.positions, 7)
    density = (1 - settings.dropout) * norm.pdf(x[:, None], cell_means(model, edge, position), model.sigma)
    direct = np.log(density + settings.dropout * (x[:, None] == 0)).sum(axis=2) + np.log(model.prior[edge])

    places = assignment.assign(data.expression, model.curves, model.sigma, model.prior, settings)

    chosen = direct[np.arange(len(x)), places.edge * (settings.grid + 1) + places.step]
    np.testing.assert_allclose(chosen, direct.max(axis=1), atol=tolerance, rtol=0)
    likelihood = places.score - (x**2 / (2 * model.sigma**2)).sum()
    assert likelihood == pytest.approx(chosen.sum(), abs=len(x) * tolerance)


def test_the_papers_step_takes_the_parent_with_the_least_error(data, fit, sums):
    model = replace(fit.model, means=np.random.default_rng(0).permuted(fit.model.means, axis=0))

    def error(edge, parent):
        moved = replace(model, parent=np.where(np.arange(7) == edge, parent, model.parent))
        return (squared_residuals(data, fit, moved)[fit.edge == edge] / model.sigma**2).sum()

    parents = likeliest_parents(model, sums, np.bincount(fit.edge), SETTINGS)

    assert list(parents[3:]) == [min(1, 2, key=lambda parent: error(edge, parent)) for edge in range(3, 7)]


def test_the_papers_step_restores_a_parent_changed_after_the_fit(data, fit, sums):
    changed = replace(fit.model, parent=np.array([-1, 0, 0, 2, 1, 2, 2]))

    assert list(likeliest_parents(changed, sums, np.bincount(fit.edge), SETTINGS)) == list(data.parent)


def test_an_empty_edge_stays_open_only_if_it_leads_to_cells():
    parent = np.array([-1, 0, 0, 1, 2, 2])

    probabilities = branch_probabilities(parent, np.array([5, 0, 3, 7, 0, 0]))

    np.testing.assert_allclose(probabilities, [1, 0.25, 0.75, 1, 0, 0])
