"""Where the trajectory starts and ends, and what its states are called."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from chronotalk_server.methods.feedback import InputError, Notes, listing
from chronotalk_server.methods.quantc.geometry import standardised
from chronotalk_server.methods.quantc.plasticity import SoftStates
from chronotalk_server.methods.quantc.routes import Route, farthest_state, least_plastic_state
from chronotalk_server.methods.quantc.settings import Settings


@dataclass(frozen=True)
class StartClue:
    """A score for each cell whose mean is highest in the first state; NaN where it is unknown."""

    scores: np.ndarray
    meaning: str

    @classmethod
    def from_times(cls, times: pd.Series) -> Self:
        """`times` is an ordered categorical."""
        return cls(-times.cat.codes.where(times.notna()).to_numpy(float), "the earliest sampling times")

    @classmethod
    def from_markers(cls, values: np.ndarray) -> Self:
        """`values` has shape ``(n_cells, n_markers)``. Each marker counts equally."""
        return cls(standardised(values.T.astype(float)).mean(axis=0), "the most expression of --start-genes")

    def first_state(self, state: np.ndarray, cells: np.ndarray) -> int | None:
        """The state that the clue singles out, if any. `cells` are the positions that `state` describes."""
        means = pd.Series(self.scores[cells]).groupby(state).mean().dropna().round(12)
        best = means.index[means == means.max()]
        return int(best[0]) if len(best) == 1 and len(means) > 1 else None


def choose_route(
    soft: SoftStates,
    links: np.ndarray,
    cells: np.ndarray,
    clue: StartClue | None,
    settings: Settings,
    notes: Notes,
) -> tuple[Route, np.ndarray]:
    """Find the route, and name the states S1, S2, ... along it.

    Ends that the user names do not change the names, or a name would mean one state in the request
    and another in the result.
    """
    clued = clue.first_state(soft.state, cells) if clue else None
    start = least_plastic_state(soft, links) if clued is None else clued
    unguided = Route.between(soft, links, start, farthest_state(links, start))
    names = np.array([f"S{place + 1}" for place in np.argsort(unguided.order)], object)

    if settings.start_state or settings.end_state:
        return _between_named(soft, links, names, clued, settings), names
    if clue and clued is not None:
        notes.info("START_STATE", f"The trajectory starts in S1, the state with {clue.meaning}.")
    else:
        why = f"No one state has {clue.meaning}" if clue else "Nothing says where the trajectory starts"
        notes.warn(
            "DIRECTION_GUESSED",
            f"{why}, so its direction is a guess: S1 is the state with the fewest transition cells around it. "
            f"Give --start-genes or --time-key, or turn it round with --start-state {names[unguided.main[-1]]}.",
        )
    return unguided, names


def _between_named(
    soft: SoftStates, links: np.ndarray, names: np.ndarray, clued: int | None, settings: Settings
) -> Route:
    def named(option: str, name: str) -> int:
        matches = np.flatnonzero(names == name.strip().upper())
        if not len(matches):
            known = listing([f"S{number + 1}" for number in range(len(names))], most=len(names))
            raise InputError(
                "UNKNOWN_STATE", f"{option} is {name!r}, but the states are {known}. Name one of them."
            )
        return int(matches[0])

    start = named("--start-state", settings.start_state) if settings.start_state else clued
    end = named("--end-state", settings.end_state) if settings.end_state else None
    if start is None:
        assert end is not None
        start = farthest_state(links, end)
    if start == end:
        raise InputError(
            "START_IS_END",
            f"The trajectory would start and end in {names[start]}. Give --start-state and --end-state two states.",
        )
    return Route.between(soft, links, start, farthest_state(links, start) if end is None else end)
