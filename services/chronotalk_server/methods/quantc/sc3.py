"""SC3 (Kiselev et al. 2017): many k-means runs on spectral views of three distances between cells.

The runs see only the landmarks, which are all the cells of a small set. Any other cell is projected
into each view from its distances to the landmarks, and takes the nearest centre of each run.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg

from chronotalk_server.methods.kmeans import kmeans
from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.geometry import (
    EuclideanRuler,
    PearsonRuler,
    SpearmanRuler,
    squared_lengths,
    standardised,
)
from chronotalk_server.methods.workers import ONE_WORKER, Workers

RULERS: tuple[type[EuclideanRuler | PearsonRuler], ...] = (EuclideanRuler, PearsonRuler, SpearmanRuler)
MOST_DIMENSION_COUNTS = 15


class PrincipalView:
    """The principal axes of a distance matrix whose columns are standardised."""

    def __init__(self, distances: np.ndarray, n_dimensions: int) -> None:
        profiles = standardised(distances)
        inverse_values, self.coordinates = _leading(profiles @ profiles.T, n_dimensions)
        self._axes = (profiles.T @ self.coordinates * inverse_values).astype(np.float32)

    def project(self, distances: np.ndarray) -> np.ndarray:
        return standardised(distances) @ self._axes


class LaplacianView:
    """The leading eigenvectors of the normalised affinities ``exp(-distance / longest distance)``."""

    def __init__(self, distances: np.ndarray, n_dimensions: int) -> None:
        self._longest = float(distances.max()) or 1.0
        affinities = np.exp(-distances / self._longest)
        scale = affinities.sum(axis=1, keepdims=True) ** -0.5
        inverse_values, self.coordinates = _leading(scale * affinities * scale.T, n_dimensions)
        self._axes = scale * self.coordinates * inverse_values

    def project(self, distances: np.ndarray) -> np.ndarray:
        # Affinities are all near one, so their differences need double precision.
        affinities = np.exp(distances.astype(np.float64) / -self._longest)
        return affinities @ self._axes / np.sqrt(affinities.sum(axis=1, keepdims=True))


View = PrincipalView | LaplacianView


def spectral_views(values: np.ndarray, n_dimensions: int, workers: Workers = ONE_WORKER) -> list[View]:
    """Two views of each distance between the rows of `values`, as in `RULERS`.

    A view's ``coordinates`` have shape ``(n_rows, n_dimensions)`` and columns of unit length.
    """

    def measure(ruler: type[EuclideanRuler | PearsonRuler]) -> np.ndarray:
        distances = ruler(values)(values)
        np.fill_diagonal(distances, 0)
        return distances

    kinds: tuple[type[View], ...] = PrincipalView, LaplacianView
    tasks = list(product(workers.between(0, 0.2).map(measure, RULERS), kinds))
    return workers.between(0.2, 1).map(lambda task: task[1](task[0], n_dimensions), tasks)


def dimension_counts(n_cells: int, rng: np.random.Generator) -> np.ndarray:
    """Up to 15 numbers of dimensions, between 4% and 7% of the cells."""
    counts = np.arange(max(2, math.floor(0.04 * n_cells)), max(2, math.ceil(0.07 * n_cells)) + 1)
    return np.sort(rng.permutation(counts)[:MOST_DIMENSION_COUNTS])


def cluster_labels(
    expression: Expression,
    landmarks: np.ndarray,
    *,
    cluster_counts: Sequence[int],
    n_starts: int,
    second_log: bool,
    rng: np.random.Generator,
    workers: Workers = ONE_WORKER,
) -> np.ndarray:
    """Label every cell in each k-means run: one for each view, number of dimensions and cluster count.

    Parameters
    ----------
    landmarks
        Positions of the cells that the runs see.
    second_log
        Take ``log2(1 + x)``, as SC3 does in QuanTC although the values are logged already.

    Returns
    -------
    Shape ``(n_cells, n_runs)``, as bytes.
    """
    values = _values(expression.take_cells(landmarks), second_log, np.float64)
    dimensions = dimension_counts(len(landmarks), rng)
    views = spectral_views(values, dimensions.max(), workers.between(0, 0.2))
    point_sets = [view.coordinates[:, :count] for view, count in product(views, dimensions)]
    runs = workers.between(0.2, 0.5).map(
        lambda task: kmeans(task[0], cluster_counts, n_starts, task[1]),
        list(zip(point_sets, rng.spawn(len(point_sets)), strict=True)),
    )
    by_view = np.reshape(runs, (len(views), -1, len(landmarks)))

    labels = np.empty((len(expression.cells), by_view.shape[0] * by_view.shape[1]), np.uint8)
    labels[landmarks] = np.concatenate(by_view).T
    others = np.setdiff1d(np.arange(len(labels)), landmarks)
    if len(others):
        run_dimensions = np.repeat(dimensions, len(cluster_counts))
        centres = [_Centres.of(view, runs, run_dimensions) for view, runs in zip(views, by_view, strict=True)]
        labels[others] = _extend(
            expression.take_cells(others), values, centres, second_log, workers.between(0.5, 1)
        )
    return labels


@dataclass(frozen=True)
class _Centres:
    """The centres of all runs in one view, padded with zeros to one shape."""

    view: View
    points: np.ndarray
    half_lengths: np.ndarray

    @classmethod
    def of(cls, view: View, runs: np.ndarray, dimensions: np.ndarray) -> "_Centres":
        points = np.zeros((len(runs), runs.max() + 1, view.coordinates.shape[1]))
        half_lengths = np.full(points.shape[:2], np.inf)
        for run, (labels, count) in enumerate(zip(runs, dimensions, strict=True)):
            members = np.eye(labels.max() + 1)[:, labels]
            centres = members @ view.coordinates[:, :count] / members.sum(axis=1, keepdims=True)
            points[run, : len(centres), :count] = centres
            half_lengths[run, : len(centres)] = squared_lengths(centres) / 2
        return cls(view, points.reshape(-1, points.shape[2]), half_lengths)

    def nearest(self, distances: np.ndarray) -> np.ndarray:
        products = (self.view.project(distances) @ self.points.T).reshape(-1, *self.half_lengths.shape)
        return (self.half_lengths - products).argmin(axis=2).astype(np.uint8)


def _extend(
    others: Expression, landmarks: np.ndarray, centres: list[_Centres], second_log: bool, workers: Workers
) -> np.ndarray:
    rulers = [ruler(landmarks.astype(np.float32)) for ruler in RULERS]

    def label(block: Expression) -> np.ndarray:
        values = _values(block, second_log, np.float32)
        distances = [ruler(values) for ruler in rulers]
        return np.hstack([view.nearest(distances[index // 2]) for index, view in enumerate(centres)])

    return np.concatenate(workers.map(label, others.cell_blocks(len(landmarks))))


def _values(block: Expression, second_log: bool, dtype: type) -> np.ndarray:
    values = block.dense(dtype)
    return np.log2(1 + values) if second_log else values


def _leading(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The inverses of the largest eigenvalues, and their vectors. Those beyond the rank are zero."""
    size = len(symmetric)
    values, vectors = linalg.eigh(symmetric, subset_by_index=(size - count, size - 1), overwrite_a=True)
    real = values > 1e-12 * values[-1]
    return (1 / np.where(real, values, np.inf))[::-1], (vectors * real)[:, ::-1]
