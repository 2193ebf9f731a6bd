"""Smoothing profiles with splines, and finding the warp that brings two edges into step."""

from functools import cache
from typing import Literal

import numpy as np

from .windows import Windows

AlignError = Literal["cosine", "correlation", "squared"]

N_SPLINES = 10
N_SHARP_SPLINES = 12
N_POINTS = 100
ROUGHNESS_PENALTY = 1e-3
ROUNDING = 1e-5
"""Errors are worked out in single precision, so a gain below this share of their scale is none."""


def _grid() -> tuple[np.ndarray, np.ndarray]:
    """Every stretch and lag under which more than half of the sender overlaps the receiver."""
    stretch, lag = (axis.ravel() for axis in np.meshgrid(np.arange(500, 2001, 50), np.arange(-500, 501, 25)))
    overlap = np.minimum(1000, stretch + lag) - np.maximum(0, lag)
    kept = overlap > 500
    return stretch[kept] / 1000, lag[kept] / 1000


STRETCH, LAG = _grid()
"""Warp ``w`` maps the sender's position ``s`` to the receiver's ``(s - LAG[w]) / STRETCH[w]``."""

IDENTITY = int(np.flatnonzero((STRETCH == 1) & (LAG == 0))[0])


def _splines(position: np.ndarray, n_splines: int) -> np.ndarray:
    """Cubic B-splines on even knots over [0, 1], shape ``(*position.shape, n_splines)``."""
    distance = np.abs(np.clip(position, 0, 1)[..., None] * (n_splines - 3) + 1 - np.arange(n_splines))
    return (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6


def _least_squares(design: np.ndarray) -> np.ndarray:
    """A small penalty on the steps between coefficients carries a curve level across gaps and out to the ends."""
    steps = np.diff(np.eye(design.shape[-1]), axis=0)
    normal = design.mT @ design + ROUGHNESS_PENALTY * steps.T @ steps
    return design @ np.linalg.pinv(normal, hermitian=True)


def smoothers(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Matrices that turn a profile into its spline's coefficients, shape ``(n_edges, n_windows, N_SPLINES)``.

    The fit is against each window's mean position, and leaves out empty windows.
    """
    return _least_squares(_splines(centres, N_SPLINES) * (sizes > 0)[..., None])


def sharpeners(windows: Windows, slot: np.ndarray) -> np.ndarray:
    """Matrices that turn a profile into the spline whose window means it is.

    A window spans more time on the faster of two edges, and so blurs it more. Fitting warps to
    blurred curves would pull every stretch toward 1.

    Returns
    -------
    One matrix for each edge, shape ``(n_edges, n_windows, N_SHARP_SPLINES)``.
    """
    return _least_squares(
        np.moveaxis(windows.means(_splines(windows.positions, N_SHARP_SPLINES).T, slot), 0, -1)
    )


def sender_positions(warp: int | np.ndarray) -> np.ndarray:
    """Even points over the part of the sender that overlaps the receiver, shape ``(..., N_POINTS)``."""
    return np.linspace(np.maximum(0, LAG[warp]), np.minimum(1, STRETCH[warp] + LAG[warp]), N_POINTS, axis=-1)


def bases(warp: int | np.ndarray, n_splines: int = N_SPLINES) -> np.ndarray:
    """The splines at the sender's and at the receiver's points, shape ``(2, ..., n_splines, N_POINTS)``."""
    sent = sender_positions(warp)
    received = (sent - LAG[warp, None]) / STRETCH[warp, None]
    return _splines(np.stack([sent, received]), n_splines).mT


@cache
def _inner_products(centre: bool) -> np.ndarray:
    """Mean products of splines under every warp: sender with sender, with receiver, and receiver with
    receiver. The shape is ``(3, N_SHARP_SPLINES ** 2, n_warps)``.
    """
    both = bases(np.arange(len(LAG)), N_SHARP_SPLINES)
    sent, received = both - centre * both.mean(axis=-1, keepdims=True)
    products = np.stack([sent @ sent.mT, sent @ received.mT, received @ received.mT]) / N_POINTS
    return np.ascontiguousarray(products.reshape(3, len(LAG), -1).mT, dtype=np.float32)


def _outer(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left.astype(np.float32)[:, :, None] * right.astype(np.float32)[:, None, :]).reshape(len(left), -1)


def _norms(curves: np.ndarray, products: np.ndarray) -> np.ndarray:
    """Each curve's norm under each warp, with a floor for one that has next to nothing in the overlap."""
    rows, columns = np.triu_indices(N_SHARP_SPLINES)
    terms = curves[:, rows] * curves[:, columns] * np.where(rows == columns, 1, 2)
    squares = terms.astype(np.float32) @ products[rows * N_SHARP_SPLINES + columns]
    floor = ROUNDING * (curves**2).mean(axis=1, keepdims=True) + 1e-12
    return np.sqrt(np.maximum(squares, floor.astype(np.float32), out=squares), out=squares)


def errors(sent: np.ndarray, received: np.ndarray, error: AlignError) -> np.ndarray:
    """How far apart pairs of curves are, on average, under each warp.

    All three errors are quadratic forms in the splines' coefficients, so no curve is evaluated.
    Correlations are weighted by their curves' spreads: a pair that is flat within an overlap would
    otherwise count against it, and the widest overlap would win.

    Parameters
    ----------
    sent, received
        Spline coefficients, shape ``(n_pairs, N_SHARP_SPLINES)``.
    """
    own, cross, other = _inner_products(error == "correlation")
    if error == "squared":
        total = (sent.T @ sent).ravel() @ own + (received.T @ received).ravel() @ other
        return (total - 2 * (sent.T @ received).ravel() @ cross) / len(sent)
    if error == "correlation":
        sent, received = (curves - curves.mean(axis=1, keepdims=True) for curves in (sent, received))
        spreads = np.einsum("pw,pw->w", _norms(sent, own), _norms(received, other))
        return 1 - (sent.T @ received).ravel() @ cross / spreads
    cosines = _outer(sent, received) @ cross
    cosines /= _norms(sent, own)
    cosines /= _norms(received, other)
    return 1 - cosines.mean(axis=0, dtype=float)


def best_warp(sent: np.ndarray, received: np.ndarray, error: AlignError) -> tuple[int, float]:
    """The warp with the least error, and its gain over the identity: for ``correlation``, as a share."""
    if not len(sent):
        return IDENTITY, 0.0
    by_warp = errors(sent, received, error)
    best = int(by_warp.argmin())
    gain = float(by_warp[IDENTITY] - by_warp[best])
    scale = np.mean(sent**2 + received**2) if error == "squared" else 1
    if gain <= ROUNDING * scale:
        return IDENTITY, 0.0
    # Shuffled curves have a correlation error near 1, and so far more to gain than curves that nearly fit.
    return best, gain / max(float(by_warp[IDENTITY]), gain) if error == "correlation" else gain
