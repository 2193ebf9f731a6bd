"""A weighted spectral layout (Koren 2005) for one state's genes in one layer. For display only."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def spectral_layout(weights: np.ndarray) -> np.ndarray:
    """Place genes in the unit disc: linked ones side by side by component, the others on the rim.

    Parameters
    ----------
    weights
        Symmetric and non-negative, shape ``(n_genes, n_genes)``.

    Returns
    -------
    Shape ``(n_genes, 2)``.
    """
    places = np.zeros((len(weights), 2))
    linked = weights.any(axis=1)
    angles = np.linspace(0, 2 * np.pi, np.count_nonzero(~linked), endpoint=False)
    places[~linked] = np.column_stack([np.cos(angles), np.sin(angles)])
    if not linked.any():
        return places
    _, component = csgraph.connected_components(sparse.csr_array(weights), directed=False)
    left = 0.0
    for label in np.unique(component[linked]):
        members = np.flatnonzero(component == label)
        radius = np.sqrt(len(members))
        places[members] = 0.8 * radius * _component(weights[np.ix_(members, members)]) + (left + radius, 0)
        left += 2 * radius
    places[linked] = (places[linked] - (left / 2, 0)) / (left / 2)
    return places


def _component(weights: np.ndarray) -> np.ndarray:
    if len(weights) == 2:
        return np.array([[0, -1.0], [0, 1.0]])
    degrees = np.diag(weights.sum(axis=1))
    _, axes = linalg.eigh(degrees - weights, degrees, subset_by_index=(1, 2))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return _fit_disc(_spread(_fit_disc(axes)))


def _fit_disc(places: np.ndarray) -> np.ndarray:
    centred = places - (places.max(axis=0) + places.min(axis=0)) / 2
    return centred / np.linalg.norm(centred, axis=1).max()


def _spread(places: np.ndarray) -> np.ndarray:
    """Move each node along a spiral until it is clear of those before it; cliques collapse otherwise."""
    gap = 0.8 / np.sqrt(len(places))
    turns = np.arange(8 * len(places))
    spiral = gap / 2 * np.sqrt(turns) * np.exp(1j * _GOLDEN_ANGLE * turns)
    points = places[:, 0] + 1j * places[:, 1]
    for node in range(1, len(points)):
        tries = points[node] + spiral
        points[node] = next((at for at in tries if np.abs(points[:node] - at).min() >= gap), tries[-1])
    return np.column_stack([points.real, points.imag])
