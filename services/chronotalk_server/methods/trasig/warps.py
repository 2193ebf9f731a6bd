"""Smoothing profiles with splines, and finding the warp that brings two edges into step."""

from functools import cache
from typing import Literal

import numpy as np

AlignError = Literal["cosine", "correlation", "squared"]

N_SPLINES = 10
N_POINTS = 100
ROUGHNESS_PENALTY = 1e-3


def _grid() -> tuple[np.ndarray, np.ndarray]:
    """Every stretch and lag under which more than half of the sender overlaps the receiver."""
    stretch, lag = (axis.ravel() for axis in np.meshgrid(np.arange(500, 2001, 50), np.arange(-500, 501, 25)))
    overlap = np.minimum(1000, stretch + lag) - np.maximum(0, lag)
    kept = overlap > 500
    return stretch[kept] / 1000, lag[kept] / 1000


STRETCH, LAG = _grid()
"""Warp ``w`` maps the sender's position ``s`` to the receiver's ``(s - LAG[w]) / STRETCH[w]``."""

IDENTITY = int(np.flatnonzero((STRETCH == 1) & (LAG == 0))[0])


def _splines(position: np.ndarray) -> np.ndarray:
    """Cubic B-splines on even knots over [0, 1], shape ``(*position.shape, N_SPLINES)``."""
    distance = np.abs(np.clip(position, 0, 1)[..., None] * (N_SPLINES - 3) + 1 - np.arange(N_SPLINES))
    return (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6


def smoothers(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Matrices that turn a profile into its spline's coefficients, shape ``(n_edges, n_windows, N_SPLINES)``.

    The fit is against each window's mean position, and leaves out empty windows. A small penalty
    on the steps between coefficients carries the curve level across gaps and out to the ends.
    """
    design = _splines(centres) * (sizes > 0)[..., None]
    steps = np.diff(np.eye(N_SPLINES), axis=0)
    normal = design.mT @ design + ROUGHNESS_PENALTY * steps.T @ steps
    return design @ np.linalg.pinv(normal, hermitian=True)


def sender_positions(warp: int | np.ndarray) -> np.ndarray:
    """Even points over the part of the sender that overlaps the receiver, shape ``(..., N_POINTS)``."""
    return np.linspace(np.maximum(0, LAG[warp]), np.minimum(1, STRETCH[warp] + LAG[warp]), N_POINTS, axis=-1)


def bases(warp: int | np.ndarray) -> np.ndarray:
    """The splines at the sender's and at the receiver's points, shape ``(2, ..., N_SPLINES, N_POINTS)``."""
    sent = sender_positions(warp)
    received = (sent - LAG[warp, None]) / STRETCH[warp, None]
    return _splines(np.stack([sent, received])).mT


@cache
def _inner_products(centre: bool) -> np.ndarray:
    """Mean products of splines under every warp: sender with sender, with receiver, and receiver with
    receiver. The shape is ``(3, N_SPLINES ** 2, n_warps)``.
    """
    both = bases(np.arange(len(LAG)))
    sent, received = both - centre * both.mean(axis=-1, keepdims=True)
    products = np.stack([sent @ sent.mT, sent @ received.mT, received @ received.mT]) / N_POINTS
    return np.ascontiguousarray(products.reshape(3, len(LAG), -1).mT, dtype=np.float32)


def _outer(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1).astype(np.float32)


def _inverse_norms(curves: np.ndarray, products: np.ndarray) -> np.ndarray:
    """One over each curve's norm under each warp; 0 where next to none of the curve is in the overlap."""
    squares = _outer(curves, curves) @ products
    squares[squares <= 1e-5 * (curves**2).mean(axis=1, keepdims=True) + 1e-12] = np.inf
    return np.reciprocal(np.sqrt(squares, out=squares), out=squares)


def errors(sent: np.ndarray, received: np.ndarray, error: AlignError) -> np.ndarray:
    """How far apart pairs of curves are, on average, under each warp.

    All three errors are quadratic forms in the splines' coefficients, so no curve is evaluated.

    Parameters
    ----------
    sent, received
        Spline coefficients, shape ``(n_pairs, N_SPLINES)``.
    """
    own, cross, other = _inner_products(error == "correlation")
    if error == "squared":
        total = (sent.T @ sent).ravel() @ own + (received.T @ received).ravel() @ other
        return (total - 2 * (sent.T @ received).ravel() @ cross) / len(sent)
    if error == "correlation":
        sent, received = (curves - curves.mean(axis=1, keepdims=True) for curves in (sent, received))
    cosines = _outer(sent, received) @ cross
    cosines *= _inverse_norms(sent, own)
    cosines *= _inverse_norms(received, other)
    return 1 - cosines.mean(axis=0, dtype=float)


def best_warp(sent: np.ndarray, received: np.ndarray, error: AlignError) -> tuple[int, float]:
    """The warp with the least error, and how much less that is than the identity's."""
    if not len(sent):
        return IDENTITY, 0.0
    by_warp = errors(sent, received, error)
    best = int(by_warp.argmin())
    return best, float(by_warp[IDENTITY] - by_warp[best])
