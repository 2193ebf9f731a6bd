"""The order of the cells along a path of states, their pseudotime, and their places on the tree's edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

import numpy as np

from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.geometry import EuclideanRuler
from chronotalk_server.methods.quantc.plasticity import SoftStates
from chronotalk_server.methods.workers import Workers

DECIMALS = 10
"""Cells with the same labels in every run differ by rounding alone, which must not order them."""


@dataclass(frozen=True)
class Leanings:
    """Where expression puts each cell among the states' means. It orders cells of equal memberships.

    Attributes
    ----------
    towards
        Shape ``(n_cells, n_states)``: how far each cell lies along the line from the mean of its own
        state (0) to the mean of each other one (1).
    nearest_other
        For each cell, the other state whose mean is nearest.
    separation
        The distances between the means.
    """

    towards: np.ndarray
    nearest_other: np.ndarray
    separation: np.ndarray

    @classmethod
    def of(cls, expression: Expression, soft: SoftStates, workers: Workers) -> Self:
        members = np.eye(soft.n_states)[soft.state]
        means = expression.weighted_sums(members / members.sum(axis=0), workers.between(0, 0.5))
        products = expression.projected(means, workers.between(0.5, 1)) - (means.T @ means)[soft.state]
        along = products - np.take_along_axis(products, soft.state[:, None], axis=1)
        separation = EuclideanRuler(means.T)(means.T)
        squares = np.maximum(separation**2, 1e-12)[soft.state]
        nearest_other = np.where(members, np.inf, squares - 2 * along).argmin(axis=1)
        return cls(along / squares, nearest_other, separation)


def core_cells(soft: SoftStates) -> np.ndarray:
    """Mark the cells that all but wholly belong to one state. The thresholds are the paper's."""
    return soft.memberships.max(axis=1) >= (0.96 if soft.n_states == 4 else 0.99955)


def cells_along(soft: SoftStates, path: Sequence[int], towards: np.ndarray) -> np.ndarray:
    """The cells on a path, in order: in each state those arriving, its core, and those leaving.

    Ties are broken by `towards`, as in `Leanings`.
    """
    cpi, core = soft.cpi.round(DECIMALS), core_cells(soft)
    listed = []
    for before, state, after in zip([path[0], *path], path, [*path[1:], path[-1]], strict=False):
        own = soft.state == state
        arriving, leaving = (own & soft.two_state & (soft.second == other) for other in (before, after))
        core_direction = (state == before) - (state == after)
        for block, direction in (
            (arriving, -1),
            (own & core & ~arriving & ~leaving, core_direction),
            (leaving, 1),
        ):
            cells = np.flatnonzero(block)
            lean = (towards[cells, after] - towards[cells, before]).round(DECIMALS)
            listed.append(cells[np.lexsort((lean, direction * cpi[cells]))])
    return np.concatenate(listed)


def distance_travelled(points: np.ndarray) -> np.ndarray:
    """Pseudotime along a path: the running length of the line through its cells' points, in order."""
    return np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()


def pseudotime_of_all(memberships: np.ndarray, listed: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Cells off the path average, by their memberships, the times of each state's purest listed cell."""
    travelled = distance_travelled(points[listed])
    pseudotime = memberships @ travelled[memberships[listed].round(DECIMALS).argmax(axis=0)]
    pseudotime[listed] = travelled
    return pseudotime


def pseudotime_of_two(
    soft: SoftStates, paths: Sequence[Sequence[int]], lists: Sequence[np.ndarray], points: np.ndarray
) -> np.ndarray:
    """One pseudotime over two paths with the same ends, NaN for a cell on neither.

    The shorter is stretched from where they part, so that they end together. A cell on both takes
    its earlier time.
    """
    times = [distance_travelled(points[listed]) for listed in lists]
    *_, (fork, _) = takewhile(lambda states: states[0] == states[1], zip(*paths, strict=False))
    shared = lists[0][np.isin(lists[0], lists[1]) & (soft.state[lists[0]] == fork)]
    totals = [time.max(initial=0) for time in times]
    short = int(np.argmin(totals))
    parted = times[short][lists[short] == shared[-1]][0] if len(shared) else 0.0
    if totals[short] > parted:
        stretch = (max(totals) - parted) / (totals[short] - parted)
        times[short] += np.maximum(times[short] - parted, 0) * (stretch - 1)
    merged = np.full(len(points), np.nan)
    for listed, time in zip(lists, times, strict=True):
        merged[listed] = np.fmin(merged[listed], time)
    return merged


def places_on_tree(
    soft: SoftStates, parents: Mapping[int, int], towards: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Put each cell on the edge between its state and the neighbour that it belongs to most.

    Returns
    -------
    The state that each cell's edge leads to; and a whole number that rises along each edge, with
    the cell's membership of that state less its membership of the state before.
    """
    memberships, towards = soft.memberships.round(DECIMALS), towards.round(DECIMALS)
    parent_of = np.array([parents.get(state, -1) for state in range(soft.n_states)])
    adjacent = parent_of[:, None] == np.arange(soft.n_states)
    allowed = (adjacent | adjacent.T)[soft.state]
    neighbour = np.lexsort((towards, memberships, allowed))[:, -1]
    target = np.where(parent_of[neighbour] == soft.state, neighbour, soft.state)

    cells, source = np.arange(len(target)), parent_of[target]
    gains = [(of[cells, target] - of[cells, source]).round(DECIMALS) for of in (memberships, towards)]
    return target, np.unique(np.column_stack(gains), axis=0, return_inverse=True)[1]
