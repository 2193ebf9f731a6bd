"""What soft memberships say of each cell: its state, its plasticity, and whether it is in transition."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

LEAST_TWO_STATE_SUM = 0.63
NO_STATE = -1


@dataclass(frozen=True)
class SoftStates:
    """Arrays with one row for each cell.

    Attributes
    ----------
    memberships
        Shape ``(n_cells, n_states)``; rows sum to 1.
    state, second
        The states with the largest memberships. A pure cell's second is `NO_STATE`.
    cpi
        The cell plasticity index: the entropy of the memberships, scaled to [0, 1].
    in_transition
        Whether the index is above the cut.
    two_state
        Whether the cell is mixed, and mostly of its top two states.
    """

    memberships: np.ndarray
    state: np.ndarray
    second: np.ndarray
    cpi: np.ndarray
    in_transition: np.ndarray
    two_state: np.ndarray

    @classmethod
    def from_factor(cls, factor: np.ndarray, cpi_cut: float) -> Self:
        memberships = factor / factor.sum(axis=1, keepdims=True)
        top = np.argsort(-memberships, axis=1, kind="stable")[:, :2]
        largest = np.take_along_axis(memberships, top, axis=1)
        mixed = largest[:, 0] < 1
        surprise = np.log(1 / np.where(memberships > 0, memberships, 1))
        cpi = np.minimum((memberships * surprise).sum(axis=1) / np.log(factor.shape[1]), 1)
        two_state = mixed & (largest.sum(axis=1) > LEAST_TWO_STATE_SUM)
        return cls(
            memberships, top[:, 0], np.where(mixed, top[:, 1], NO_STATE), cpi, cpi > cpi_cut, two_state
        )

    def with_transition_share(self, share: float) -> Self:
        """Move the cut to where at most this share of the cells lies above it."""
        return replace(self, in_transition=self.cpi > np.quantile(self.cpi, 1 - share, method="higher"))

    @property
    def n_states(self) -> int:
        return self.memberships.shape[1]

    def pair_sums(self, weights: np.ndarray) -> np.ndarray:
        """Add up a weight, or a flag, of the mixed cells by their top two states; symmetric."""
        mixed = self.second != NO_STATE
        sums = np.zeros((self.n_states, self.n_states), np.result_type(weights, int))
        np.add.at(sums, (self.state[mixed], self.second[mixed]), weights[mixed])
        return sums + sums.T

    def share_around(self) -> np.ndarray:
        """For each state, the share of all transition cells that have it among their top two."""
        return self.pair_sums(self.in_transition).sum(axis=1) / max(1, self.in_transition.sum())

    def counts_between(self) -> np.ndarray:
        """The number of two-state transition cells between each two states."""
        return self.pair_sums(self.in_transition & self.two_state)
