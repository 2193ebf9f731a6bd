"""The cell filter, and the choice of genes whose expression has two well-filled modes."""

import numpy as np
from numba import njit

from chronotalk_server.methods.feedback import Progress, ignore_progress
from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.workers import ONE_WORKER, Workers

LEAST_DETECTED_CELLS = 0.1
LEAST_VARIANCE = 0.005
COMPONENTS = 3
RIDGE = 0.01
EM_STEPS = 100
EM_TOLERANCE = 1e-6
BINS = 64


def informative_cells(
    expression: Expression, least_detected: float, progress: Progress = ignore_progress
) -> np.ndarray:
    """Mark the cells that detect some genes, and at least this share of what the median cell does."""
    blocks, detected = expression.gene_blocks(), np.zeros(len(expression.cells), int)
    for done, block in enumerate(blocks):
        progress(done, len(blocks))
        detected += np.count_nonzero(block.dense(np.float32), axis=1)
    return detected >= max(1, least_detected * np.median(detected))


def select_genes(
    expression: Expression, n_genes: int, rng: np.random.Generator, workers: Workers = ONE_WORKER
) -> np.ndarray:
    """Rank the genes by a mixture of three Gaussians fitted to each.

    A gene is good if its two heaviest components are alike in weight and far apart in mean.

    Returns
    -------
    Up to `n_genes` positions in ``expression.genes``, best first.
    """
    draws = rng.random((expression.matrix.shape[1], COMPONENTS))
    gaps = np.concatenate(
        workers.map(lambda block: _mode_gaps(block, draws[block.genes]), expression.gene_blocks())
    )
    candidates = np.flatnonzero(~np.isnan(gaps[:, 0]))
    weight_gap, mean_gap = gaps[candidates].T
    score = _ordinal_ranks(weight_gap) + _ordinal_ranks(-mean_gap)
    return candidates[score.argsort(kind="stable")[:n_genes]]


def _ordinal_ranks(values: np.ndarray) -> np.ndarray:
    return values.argsort(kind="stable").argsort()


def _mode_gaps(block: Expression, draws: np.ndarray) -> np.ndarray:
    """Per gene, the gaps in weight and in mean between the two heaviest components; NaN if filtered out."""
    values = block.dense().T
    variances = values.var(axis=1, ddof=1)
    passed = (variances >= LEAST_VARIANCE) & ((values > 0).mean(axis=1) > LEAST_DETECTED_CELLS)
    weights, means = np.full((2, len(values), COMPONENTS), np.nan)
    _fit_mixtures(values, np.flatnonzero(passed), variances, draws, weights, means)
    heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :2]
    return np.abs(np.hstack([np.diff(np.take_along_axis(of, heaviest, axis=1)) for of in (weights, means)]))


@njit(nogil=True, cache=True)
def _fit_mixtures(
    values: np.ndarray,
    genes: np.ndarray,
    variances: np.ndarray,
    draws: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
) -> None:
    for gene in genes:
        points, shares = _histogram(values[gene])
        _seed_means(points, shares, draws[gene], means[gene])
        _expectation_maximisation(points, shares, variances[gene], weights[gene], means[gene])


@njit(nogil=True, cache=True)
def _histogram(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the share of each occupied bin, which free a step of EM from the number of cells.

    Zeros have a bin to themselves.
    """
    highest = 0.0
    for value in values:
        highest = max(highest, value)
    points, shares = np.zeros(BINS + 2), np.zeros(BINS + 2)
    for value in values:
        if value > 0:
            slot = 1 + int(value * (BINS / highest))
            points[slot] += value
            shares[slot] += 1
        else:
            shares[0] += 1
    occupied = 0
    for slot in range(len(shares)):
        if shares[slot] > 0:
            points[occupied], shares[occupied] = points[slot] / shares[slot], shares[slot] / len(values)
            occupied += 1
    return points[:occupied], shares[:occupied]


@njit(nogil=True, cache=True)
def _seed_means(points: np.ndarray, shares: np.ndarray, draws: np.ndarray, means: np.ndarray) -> None:
    """k-means++. Once every distinct value is taken, the first is taken again."""
    running = np.zeros(len(points))
    for component in range(COMPONENTS):
        total = 0.0
        for point in range(len(points)):
            nearest = np.inf if component else 1.0
            for earlier in range(component):
                nearest = min(nearest, (points[point] - means[earlier]) ** 2)
            total += shares[point] * nearest
            running[point] = total
        chosen = 0
        while running[chosen] < draws[component] * total:
            chosen += 1
        means[component] = points[chosen]


@njit(nogil=True, cache=True, error_model="numpy")
def _expectation_maximisation(
    points: np.ndarray, shares: np.ndarray, variance: float, weights: np.ndarray, means: np.ndarray
) -> None:
    height, sharpness, density = np.zeros(COMPONENTS), np.zeros(COMPONENTS), np.zeros(COMPONENTS)
    moments = np.zeros((COMPONENTS, 3))
    for component in range(COMPONENTS):
        height[component] = 1 / (COMPONENTS * np.sqrt(2 * np.pi * variance))
        sharpness[component] = 0.5 / variance
    previous = -np.inf
    for _ in range(EM_STEPS):
        likelihood = 0.0
        for point in range(len(points)):
            value, total = points[point], 0.0
            for component in range(COMPONENTS):
                # The cap leaves a remote outlier some density to share out.
                exponent = min(sharpness[component] * (value - means[component]) ** 2, 500.0)
                density[component] = height[component] * np.exp(-exponent)
                total += density[component]
            likelihood += shares[point] * np.log(total)
            for component in range(COMPONENTS):
                share = density[component] * (shares[point] / total)
                moments[component, 0] += share
                moments[component, 1] += share * value
                moments[component, 2] += share * value * value
        for component in range(COMPONENTS):
            weights[component] = max(moments[component, 0], 1e-300)
            means[component] = moments[component, 1] / weights[component]
            variance = moments[component, 2] / weights[component] - means[component] ** 2 + RIDGE
            height[component] = weights[component] / np.sqrt(2 * np.pi * variance)
            sharpness[component] = 0.5 / variance
            moments[component, 0] = moments[component, 1] = moments[component, 2] = 0
        if 0 <= likelihood - previous < EM_TOLERANCE * abs(likelihood):
            return
        previous = likelihood
