"""The graph of states: its links, its two ends, the paths between them, and the tree around the best path."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from chronotalk_server.methods.quantc.ordering import Leanings, core_cells
from chronotalk_server.methods.quantc.plasticity import SoftStates

Path = tuple[int, ...]

BRIDGE = 0.5
"""The strength of a link that no transition cell confirms: weaker than any that one does."""


def confirmed_links(soft: SoftStates, leanings: Leanings) -> np.ndarray:
    """The strength of each link: its transition cells whose expression, too, is nearest their second state.

    A cell that the k-means runs scatter at random looks mixed with the largest state, however remote.
    Where the graph would fall apart it gets a `BRIDGE`: by the less mixed cells, else by mean expression.
    """
    confirmed = soft.two_state & (leanings.nearest_other == soft.second)
    counts = soft.pair_sums(confirmed & soft.in_transition)
    mixing = soft.pair_sums(confirmed * soft.cpi**2 / len(confirmed))
    closeness = np.where(counts > 0, counts, np.where(mixing > 0, mixing, -leanings.separation))
    links = counts.astype(float)
    for state, parent in _grow_tree(closeness, [0]).items():
        links[state, parent] = links[parent, state] = max(counts[state, parent], BRIDGE)
    return links


def least_plastic_state(soft: SoftStates, links: np.ndarray) -> int:
    """The paper's rule for an end: the fewest transition cells around it. Then the weakest links."""
    return int(np.lexsort((links.sum(axis=1), soft.share_around()))[0])


def farthest_state(links: np.ndarray, start: int) -> int:
    """The state that a random walk along the links takes longest to visit and return from.

    This is the resistance distance, which a stray cell between two remote states hardly moves.
    """
    inverse = np.linalg.inv(np.diag(links.sum(axis=1)) - links + 1)
    resistance = inverse.diagonal() + inverse[start, start] - 2 * inverse[start]
    return int(resistance.round(10).argmax())


def ranked_paths(soft: SoftStates, links: np.ndarray, start: int, end: int) -> dict[Path, int]:
    """Every simple path from `start` to `end` with the number of cells on it, the fullest first."""
    core = core_cells(soft)
    in_state = np.bincount(soft.state[core], minlength=soft.n_states).tolist()
    on_step = soft.pair_sums(soft.two_state & ~core).tolist()
    n_cells = {
        path: sum(in_state[state] for state in path) + sum(on_step[a][b] for a, b in pairwise(path))
        for path in _simple_paths([np.flatnonzero(row).tolist() for row in links], (start,), end)
    }
    return dict(sorted(n_cells.items(), key=lambda item: -item[1]))


@dataclass(frozen=True)
class Route:
    """The way through the states.

    Attributes
    ----------
    paths
        The number of cells on each path from the start to the end. First comes the main one, the
        fullest that keeps to confirmed links; then the others, the fullest first.
    parents
        Each state but the start, with the one before it: along the main path, then the other
        states, each hung on by its strongest link.
    """

    paths: dict[Path, int]
    parents: dict[int, int]

    @classmethod
    def between(cls, soft: SoftStates, links: np.ndarray, start: int, end: int) -> Self:
        paths = ranked_paths(soft, links + soft.counts_between(), start, end)
        main = next(path for path in paths if all(links[step] for step in pairwise(path)))
        parents = {after: before for before, after in pairwise(main)} | _grow_tree(links, list(main))
        return cls({main: paths[main]} | paths, parents)

    @property
    def main(self) -> Path:
        return next(iter(self.paths))

    @property
    def order(self) -> list[int]:
        """All states, parents before children."""
        return [self.main[0], *self.parents]


def _simple_paths(neighbours: list[list[int]], walked: Path, end: int) -> Iterator[Path]:
    if walked[-1] == end:
        yield walked
        return
    for state in neighbours[walked[-1]]:
        if state not in walked:
            yield from _simple_paths(neighbours, (*walked, state), end)


def _grow_tree(closeness: np.ndarray, reached: list[int]) -> dict[int, int]:
    """Prim's algorithm from some states: each other state with its parent, in the order of joining."""
    parents: dict[int, int] = {}
    while len(inside := [*reached, *parents]) < len(closeness):
        pairs = [
            (state, parent) for state in range(len(closeness)) if state not in inside for parent in inside
        ]
        state, parent = max(pairs, key=lambda pair: closeness[pair])
        parents[state] = parent
    return parents
