"""Running ranges of permutations, in a thread or as a Ray actor."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from . import layout
from .kernel import UNSHUFFLED, Scratch, Seating, Tests, permute
from .plan import Null, Plan
from .warps import IDENTITY, N_POINTS


@dataclass(frozen=True)
class Task:
    """The permutations from `first` up to `stop`, under one null."""

    null: Null
    seed: int
    first: int
    stop: int
    with_moments: bool = False
    open_tests: bytes | None = None
    """One packed bit for each of the plan's tested tests; None opens them all."""


class Tally(NamedTuple):
    """What a task found, for each of its open tests in order."""

    reached: np.ndarray
    """How many permutations scored at least as high as the data, shape ``(n_open,)``."""
    moments: np.ndarray | None
    """The sums of the permuted scores' excess over the data's and of its square, shape ``(2, n_open)``."""


class _Program:
    """The kernel, set up to compute some profiles and score some tests."""

    def __init__(self, plan: Plan, wanted: np.ndarray, tests: np.ndarray, seating: Seating) -> None:
        self.plan, self.mask = plan, tests
        self.tiles, self.row = layout.pack_genes(plan, wanted)
        self._no_tests, _ = layout.arrange_tests(plan, np.zeros_like(tests), self.row, plan.warp)
        self._arranged = layout.arrange_tests(plan, tests, self.row, plan.warp)
        # The data go through the same arithmetic as the permutations, so that rounding favours neither.
        arranged, place = self._arranged
        self._observed = self._run_one(seating, arranged, 0, UNSHUFFLED).scores[place] / self._lengths(
            plan.warp
        )

    def _lengths(self, warp: np.ndarray) -> np.ndarray:
        """How many products each test's score averages; the kernel only adds them up."""
        return np.repeat(np.where(warp == IDENTITY, self.tiles.n_windows, N_POINTS), self.mask.sum(axis=1))

    def _run_one(self, seating: Seating, tests: Tests, seed: int, number: int) -> Scratch:
        scratch = layout.allocate(self.tiles, tests, self.plan.windows.n_slots, 1)
        nothing = np.empty(0, np.float32), np.empty(0, np.int32), np.empty((2, 0))
        permute(seating, self.tiles, tests, scratch, np.uint64(seed), number, number + 1, *nothing)
        return scratch

    def profiles(self, seating: Seating, seed: int, number: int, rows: np.ndarray) -> np.ndarray:
        """Some rows of one permutation, shape ``(*rows.shape, n_windows)``."""
        return self._run_one(seating, self._no_tests, seed, number).rows[0, rows, : self.tiles.n_windows]

    def tally(self, seating: Seating, task: Task, first: int, stop: int, warp: np.ndarray) -> Tally:
        same = np.array_equal(warp, self.plan.warp)
        tests, place = self._arranged if same else layout.arrange_tests(self.plan, self.mask, self.row, warp)
        scratch = layout.allocate(self.tiles, tests, self.plan.windows.n_slots, stop - first)
        lengths = self._lengths(warp)
        observed = np.zeros_like(scratch.scores)
        observed[place] = self._observed * lengths
        reached = np.zeros(len(observed), dtype=np.int32)
        moments = np.zeros((2, len(observed) if task.with_moments else 0))
        permute(
            seating, self.tiles, tests, scratch, np.uint64(task.seed), first, stop, observed, reached, moments
        )
        return Tally(reached[place], moments[:, place] / [lengths, lengths**2] if task.with_moments else None)


class Worker:
    """Runs a plan's tasks. Threads can share one: `run` is re-entrant and releases the GIL."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._refits = np.flatnonzero(np.isfinite(plan.least_gain))
        self._lock = threading.Lock()
        self._seating = lru_cache(maxsize=2)(partial(layout.seat_cells, plan))
        self._program = lru_cache(maxsize=2)(partial(_program_for, plan))

    def run(self, task: Task) -> Tally:
        """Run one task. The result depends on the plan and the task alone."""
        with self._lock:
            seating, program = self._seating(task.null), self._program(task.open_tests)
        if not len(self._refits):
            return program.tally(seating, task, task.first, task.stop, self._plan.warp)
        reached = np.zeros(program.mask.sum(), dtype=np.int32)
        moments = np.zeros((2, len(reached)))
        for number in range(task.first, task.stop):
            warp = self._refit(program.profiles(seating, task.seed, number, program.row))
            tally = program.tally(seating, task, number, number + 1, warp)
            reached += tally.reached
            if tally.moments is not None:
                moments += tally.moments
        return Tally(reached, moments if task.with_moments else None)

    def _refit(self, profiles: np.ndarray) -> np.ndarray:
        plan, smoothers = self._plan, self._plan.smoothers()
        warp = np.full(len(plan.warp), IDENTITY)
        for edge_pair in self._refits:
            best, gain = plan.fit_warp(edge_pair, profiles, smoothers)
            if gain > plan.least_gain[edge_pair]:
                warp[edge_pair] = best
        return warp


def _program_for(plan: Plan, open_tests: bytes | None) -> _Program:
    tests = plan.tested.copy()
    if open_tests is not None:
        tests[plan.tested] = np.unpackbits(np.frombuffer(open_tests, np.uint8), count=int(tests.sum()))
    wanted = layout.partners_in_use(plan, tests)
    if np.isfinite(plan.least_gain).any():
        wanted = layout.partners_in_use(plan, plan.tested)
        wanted[plan.guides] = True
    return _Program(plan, wanted, tests, layout.seat_cells(plan, "enrichment"))


def shuffled_profiles(
    plan: Plan, partners: np.ndarray, null: Null, seed: int, n_perms: int
) -> Iterator[np.ndarray]:
    """Yield some partners' profiles in each permutation, shape ``(len(partners), n_edges, n_windows)``."""
    wanted = np.zeros(plan.folds.shape, dtype=bool)
    wanted[partners] = True
    seating = layout.seat_cells(plan, null)
    program = _Program(plan, wanted, np.zeros_like(plan.tested), seating)
    for number in range(n_perms):
        yield program.profiles(seating, seed, number, program.row[partners])


def null_band(plan: Plan, partners: np.ndarray, null: Null = "enrichment", n_perms: int = 200) -> np.ndarray:
    """Where the middle 95% of some partners' shuffled profiles lie.

    Parameters
    ----------
    partners
        Values of ``plan.ligand`` or ``plan.receptor``.

    Returns
    -------
    The lower and the upper edge, shape ``(2, len(partners), n_edges, n_windows)``.
    """
    return np.quantile(list(shuffled_profiles(plan, partners, null, 0, n_perms)), [0.025, 0.975], axis=0)
