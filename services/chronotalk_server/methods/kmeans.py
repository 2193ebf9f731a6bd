"""Hartigan's k-means from many starts at once.

One matrix product finds, for all starts, the points of a block that would gain by changing cluster.
Only those few are then weighed one by one, against the clusters as they stand.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

BLOCK = 256
MOST_SWEEPS = 100
PATIENCE, PATIENCE_POINTS = 20, 2000
"""A start is given up once it would still trail the best after this many more sweeps as good as its last.

Under so many points, gains are erratic and sweeps are cheap, so the patience grows in proportion.
"""
LEAST_GAIN = 1 - 1e-5
"""A move must gain more than rounding could, or equal points would change places for ever."""


def kmeans(
    points: np.ndarray, cluster_counts: Sequence[int], n_starts: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Cluster the same points into several numbers of clusters.

    Parameters
    ----------
    points
        Shape ``(n_points, n_dimensions)``.
    n_starts
        Each start takes random points as centres. The one with the least sum of squares is kept.

    Returns
    -------
    For each count, the points' labels. No cluster is empty, and no single move would lower the sum.
    """
    centred = np.ascontiguousarray(points - points.mean(axis=0), dtype=np.float32)
    seeds = np.array([rng.choice(len(points), max(cluster_counts), replace=False) for _ in range(n_starts)])
    lengths = np.einsum("ij,ij->i", centred, centred)
    to_seeds = lengths[seeds, None] - 2 * (centred[seeds.ravel()] @ centred.T).reshape(*seeds.shape, -1)
    np.put_along_axis(to_seeds, seeds[..., None], -np.inf, axis=2)
    return [_best_start(centred, lengths, to_seeds[:, :count].copy()) for count in cluster_counts]


def _best_start(points: np.ndarray, lengths: np.ndarray, to_seeds: np.ndarray) -> np.ndarray:
    labels, sums, sizes = _nearest_seeds(points, to_seeds)
    best, most_explained, before = labels[0], -np.inf, _explained(sums, sizes)
    patience = PATIENCE * max(1, PATIENCE_POINTS / len(points))
    for _ in range(MOST_SWEEPS):
        moved = _sweep(points, lengths, labels, sums, sizes)
        explained = _explained(sums, sizes)
        if explained.max() >= most_explained:
            best, most_explained = labels[explained.argmax()], explained.max()
        going = moved & (explained + patience * (explained - before) >= most_explained)
        if not going.any():
            break
        labels, sums, sizes, before = labels[going], sums[going], sizes[going], explained[going]
    return best


def _explained(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each start, the part of the sum of squares that lies between its clusters."""
    return (np.einsum("ijk,ijk->ij", sums, sums) / sizes).sum(axis=1)


@njit(nogil=True, cache=True)
def _nearest_seeds(points: np.ndarray, to_seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each start: the points' labels, and each cluster's sum and size."""
    n_starts, count, n_points = to_seeds.shape
    labels = np.zeros((n_starts, n_points), np.int32)
    sums = np.zeros((n_starts, count, points.shape[1]), np.float32)
    sizes = np.zeros((n_starts, count))
    for start in range(n_starts):
        for point in range(n_points):
            own, least = 0, np.inf
            for cluster in range(count):
                own = cluster if to_seeds[start, cluster, point] < least else own
                least = min(least, to_seeds[start, cluster, point])
            labels[start, point] = own
            sizes[start, own] += 1
            for dimension in range(points.shape[1]):
                sums[start, own, dimension] += points[point, dimension]
    return labels, sums, sizes


@njit(nogil=True, cache=True)
def _sweep(
    points: np.ndarray, lengths: np.ndarray, labels: np.ndarray, sums: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Offer every point a move in each start, and mark the starts in which any took it."""
    n_starts, count, n_dimensions = sums.shape
    moved = np.zeros(n_starts, np.bool_)
    staying, leaving = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
    for first in range(0, len(points), BLOCK):
        block = slice(first, first + BLOCK)
        overlaps = np.dot(sums.reshape(-1, n_dimensions), points[block].T).reshape(n_starts, count, -1)
        for start in range(n_starts):
            own_labels, own_sums, own_sizes = labels[start], sums[start], sizes[start]
            _price(overlaps[start], lengths[block], own_labels[block], own_sums, own_sizes, staying, leaving)
            for place in range(overlaps.shape[2]):
                if leaving[place] < staying[place]:
                    moved[start] |= _offer_move(points, first + place, own_labels, own_sums, own_sizes)
    return moved


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _price(
    overlaps: np.ndarray,
    lengths: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    staying: np.ndarray,
    leaving: np.ndarray,
) -> None:
    """What each point adds to the sum of squares in its own cluster, and in the best other one."""
    leaving[:] = np.inf
    for cluster in range(len(sizes)):
        size, squared = sizes[cluster], np.float32(0)
        for dimension in range(sums.shape[1]):
            squared += sums[cluster, dimension] ** 2
        centre, pull = np.float32(squared / size**2), np.float32(2 / size)
        inside, outside = np.float32(size / (size - 1)), np.float32(size / (size + 1))
        for point in range(len(labels)):
            distance = lengths[point] - pull * overlaps[cluster, point] + centre
            member = labels[point] == cluster
            staying[point] = inside * distance if member else staying[point]
            leaving[point] = leaving[point] if member else min(leaving[point], outside * distance)


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _offer_move(
    points: np.ndarray, point: int, labels: np.ndarray, sums: np.ndarray, sizes: np.ndarray
) -> bool:
    """Move a point to the cluster where it adds least to the sum of squares, and say whether it moved."""
    own = labels[point]
    target, leaving, staying = own, np.float32(np.inf), np.float32(0)
    for cluster in range(len(sizes)):
        size, distance = np.float32(sizes[cluster]), np.float32(0)
        for dimension in range(points.shape[1]):
            distance += (size * points[point, dimension] - sums[cluster, dimension]) ** 2
        cost = distance / (size * (size + 1))
        if cluster == own:
            staying = distance / (size * (size - 1))
        elif cost < leaving:
            target, leaving = cluster, cost
    if sizes[own] == 1 or max(float(leaving), 1e-9) >= LEAST_GAIN * staying:
        return False
    labels[point] = target
    sizes[own] -= 1
    sizes[target] += 1
    for dimension in range(points.shape[1]):
        sums[own, dimension] -= points[point, dimension]
        sums[target, dimension] += points[point, dimension]
    return True
