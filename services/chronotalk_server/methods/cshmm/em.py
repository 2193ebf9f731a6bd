"""The EM loop."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from chronotalk_server.methods.blas import one_blas_thread
from chronotalk_server.methods.cshmm.assignment import Assignment, assign
from chronotalk_server.methods.cshmm.model import Model, Settings, change_penalty
from chronotalk_server.methods.cshmm.moments import moments, sum_of_squares
from chronotalk_server.methods.cshmm.parameters import fit_parameters
from chronotalk_server.methods.cshmm.start import Start
from chronotalk_server.methods.cshmm.structure import (
    adjoining_parents,
    branch_probabilities,
    likeliest_parents,
)
from chronotalk_server.methods.feedback import InputError, Progress, ignore_progress
from chronotalk_server.methods.workers import Workers

MOST_CURVE_POINTS = 50_000_000
"""Edges times positions times genes: the fit holds several arrays of this size."""


@dataclass(frozen=True)
class Fit:
    """A fitted model, each cell's edge and position, and the objective after each iteration's E-step."""

    model: Model
    edge: np.ndarray
    position: np.ndarray
    objectives: tuple[float, ...]

    @property
    def pseudotime(self) -> np.ndarray:
        return self.model.level[self.edge] + self.position


def fit(
    expression: sparse.csr_array,
    start: Start,
    settings: Settings,
    *,
    seed: int,
    min_cells: int = 1,
    threads: int = 1,
    progress: Progress = ignore_progress,
) -> Fit:
    """Fit the model until nothing moves, or for `settings.iterations`.

    Parameters
    ----------
    expression
        Cells by genes, log-normalised, float32, with no stored zeros. It is never made dense as a whole.
    seed
        Fixes the first rates and positions, and with them the result, whatever the number of `threads`.
    min_cells
        The cells of an edge that ends with fewer go to their likeliest places on the larger edges.
    """
    with one_blas_thread():
        fits = iterate(expression, start, settings, seed=seed, threads=threads, progress=progress)
        return _without_small_edges(deque(fits, maxlen=1).pop(), expression, settings, min_cells)


def _without_small_edges(fit: Fit, expression: sparse.csr_array, settings: Settings, min_cells: int) -> Fit:
    model, edge, position = fit.model, fit.edge.copy(), fit.position.copy()
    large = np.bincount(edge, minlength=len(model.parent)) >= min_cells
    strays = np.flatnonzero(~large[edge])
    if not (len(strays) and large.any()):
        return fit
    places = assign(expression[strays], model.curves, model.sigma, model.prior * large, settings)
    edge[strays], position[strays] = places.edge, settings.positions[places.step]
    probabilities = branch_probabilities(model.parent, np.bincount(edge, minlength=len(large)))
    return Fit(replace(model, branch_probability=probabilities), edge, position, fit.objectives)


def iterate(
    expression: sparse.csr_array,
    start: Start,
    settings: Settings,
    *,
    seed: int,
    threads: int = 1,
    progress: Progress = ignore_progress,
) -> Iterator[Fit]:
    """`fit`, giving the state after each iteration."""
    random = np.random.default_rng(seed)
    n_edges, (n_cells, n_genes) = len(start.parent), expression.shape
    if (most_genes := MOST_CURVE_POINTS // (n_edges * (settings.grid + 1))) < n_genes:
        raise InputError(
            "MODEL_TOO_LARGE",
            f"With {n_edges} edges and a grid of {settings.grid}, CSHMM fits at most {most_genes:,} genes, "
            f"not {n_genes:,}. Lower --cshmm-genes or --cshmm-grid.",
        )
    model = Model(
        parent=start.parent,
        means=np.zeros((n_edges + 1, n_genes)),
        rate=random.choice(settings.rates, (n_edges, n_genes)),
        sigma=np.ones(n_genes),
        branch_probability=branch_probabilities(start.parent, np.ones(n_edges)),
    )
    places = Assignment(start.edge, random.integers(settings.grid + 1, size=n_cells), -np.inf)
    squares = sum_of_squares(expression)
    sums = moments(expression, places.edge, places.step, n_edges, settings)
    objectives: tuple[float, ...] = ()

    for workers in Workers(threads, progress).parts(settings.iterations):
        before = places.edge, places.step, model.parent
        model = fit_parameters(model, sums, squares, settings)
        places = assign(expression, model.curves, model.sigma, model.prior, settings, workers)
        likelihood = places.score - (squares / (2 * model.sigma**2)).sum()
        objectives += (likelihood - change_penalty(model.curves, settings),)

        sums = moments(expression, places.edge, places.step, n_edges, settings, (model.curves, model.sigma))
        sizes, position = np.bincount(places.edge, minlength=n_edges), settings.positions[places.step]
        if settings.robust:
            parent = adjoining_parents(model, places.edge, position)
        else:
            parent = likeliest_parents(model, sums, sizes, settings)
        model = replace(model, parent=parent, branch_probability=branch_probabilities(parent, sizes))

        yield Fit(model, places.edge, position, objectives)
        if all(map(np.array_equal, before, (places.edge, places.step, parent))):
            return
