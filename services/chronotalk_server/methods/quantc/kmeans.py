"""Hartigan's k-means, worked through dot products so that weighing a move is free of the dimension."""

from collections.abc import Sequence

import numpy as np
from numba import njit

MOST_SWEEPS = 100
LEAST_GAIN = 1 - 1e-5
"""A move must gain more than rounding could, or equal points would change places for ever."""


def kmeans(
    points: np.ndarray, cluster_counts: Sequence[int], n_starts: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Cluster the same points into several numbers of clusters.

    Parameters
    ----------
    points
        Shape ``(n_points, n_dimensions)``: a few thousand at most, as all their dot products are held.
    n_starts
        Each start takes random points as centres. The one with the least sum of squares is kept.

    Returns
    -------
    For each count, the points' labels. No cluster is empty.
    """
    centred = np.ascontiguousarray(points - points.mean(axis=0), dtype=np.float32)
    by_dimension = np.ascontiguousarray(centred.T)
    gram = centred @ by_dimension
    shuffles = rng.random((n_starts, len(points)))
    return [
        _best_start(centred, by_dimension, gram, shuffles.argpartition(count - 1)[:, :count].copy())
        for count in cluster_counts
    ]


@njit(nogil=True, cache=True)
def _best_start(
    points: np.ndarray, by_dimension: np.ndarray, gram: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    lengths = np.zeros(len(points), np.float32)
    for point in range(len(points)):
        lengths[point] = gram[point, point]
    best, most_explained = np.zeros(len(points), np.int64), -np.inf
    for start in range(len(seeds)):
        labels = _nearest_seed(gram, lengths, seeds[start])
        overlaps = _overlaps(points, by_dimension, labels, seeds.shape[1])
        explained = _sweep_until_settled(gram, lengths, overlaps, labels)
        if explained > most_explained:
            best, most_explained = labels, explained
    return best


@njit(nogil=True, cache=True)
def _nearest_seed(gram: np.ndarray, lengths: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    labels, nearest = np.zeros(len(gram), np.int64), np.zeros(len(gram), np.float32)
    for cluster in range(len(seeds)):
        products, length = gram[seeds[cluster]], lengths[seeds[cluster]]
        for point in range(len(gram)):
            distance = length - products[point] - products[point]
            closer = (cluster == 0) | (distance < nearest[point])
            nearest[point] = distance if closer else nearest[point]
            labels[point] = cluster if closer else labels[point]
    for cluster in range(len(seeds)):
        labels[seeds[cluster]] = cluster
    return labels


@njit(nogil=True, cache=True)
def _overlaps(points: np.ndarray, by_dimension: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The dot product of each cluster's sum with each point, shape ``(count, n_points)``."""
    sums = np.zeros((count, points.shape[1]), np.float32)
    for point in range(len(points)):
        total, coordinates = sums[labels[point]], points[point]
        for dimension in range(len(total)):
            total[dimension] += coordinates[dimension]
    return np.dot(sums, by_dimension)


@njit(nogil=True, cache=True, error_model="numpy")
def _sweep_until_settled(
    gram: np.ndarray, lengths: np.ndarray, overlaps: np.ndarray, labels: np.ndarray
) -> float:
    """Move points one by one while that lowers the sum of squares; return the part of it explained."""
    count, n_points = overlaps.shape
    sizes, squared_sums = np.zeros(count), np.zeros(count)
    for point in range(n_points):
        sizes[labels[point]] += 1
        squared_sums[labels[point]] += overlaps[labels[point], point]
    # Joining a cluster costs a * length + b * overlap + c; these are a, b and c.
    joining = np.zeros((count, 3))
    for cluster in range(count):
        _price(joining, cluster, sizes[cluster], squared_sums[cluster])

    point = unmoved = 0
    for _ in range(MOST_SWEEPS * n_points):
        own, length = labels[point], lengths[point]
        target, least, staying = own, np.inf, 0.0
        for cluster in range(count):
            cost = joining[cluster, 0] * length + joining[cluster, 1] * overlaps[cluster, point]
            cost += joining[cluster, 2]
            staying = cost if cluster == own else staying
            cost = np.inf if cluster == own else cost
            target = cluster if cost < least else target
            least = min(cost, least)
        unmoved += 1
        if sizes[own] > 1 and max(least, 1e-9) * (sizes[own] - 1) < LEAST_GAIN * staying * (sizes[own] + 1):
            labels[point], unmoved = target, 0
            for cluster, sign in ((own, -1), (target, 1)):
                sizes[cluster] += sign
                squared_sums[cluster] += 2 * sign * overlaps[cluster, point] + length
                _price(joining, cluster, sizes[cluster], squared_sums[cluster])
            _transfer(gram[point], overlaps[own], overlaps[target])
        if unmoved == n_points:
            break
        point = point + 1 if point + 1 < n_points else 0

    explained = 0.0
    for cluster in range(count):
        explained += squared_sums[cluster] / sizes[cluster]
    return explained


@njit(nogil=True, cache=True, error_model="numpy")
def _price(joining: np.ndarray, cluster: int, size: float, squared_sum: float) -> None:
    joining[cluster, 0] = size / (size + 1)
    joining[cluster, 1] = -2 / (size + 1)
    joining[cluster, 2] = squared_sum / (size * (size + 1))


@njit(nogil=True, cache=True)
def _transfer(amounts: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(amounts)):
        source[index] -= amounts[index]
        target[index] += amounts[index]
