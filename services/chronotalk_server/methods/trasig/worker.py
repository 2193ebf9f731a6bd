"""Running ranges of permutations, in a thread or as a Ray actor."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from . import layout
from .kernel import UNSHUFFLED, Scratch, Tests, permute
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
    """What a task found, for each count of its null (see `N_COUNTS`) and each open test in order."""

    reached: np.ndarray
    """How many permutations scored at least as high as the data, shape ``(n_counts, n_open)``."""
    moments: np.ndarray | None
    """The sums of their excess over the data's score and of its square, shape ``(2, n_counts, n_open)``."""


N_COUNTS = {"enrichment": 1, "timing": 3}
"""The test of timing shuffles the receptor alone, the ligand alone, and on a self edge both together."""


class _Program:
    """The kernel, set up to compute some profiles and score some tests."""

    def __init__(self, plan: Plan, null: Null, wanted: np.ndarray, tests: np.ndarray) -> None:
        self.plan, self.null, self.mask = plan, null, tests
        self._seating = layout.seat_cells(plan, null)
        self.tiles, self.row = layout.pack_genes(plan, wanted)
        self._edges = layout.row_edges(self.tiles)
        self._counted = (plan.window_sizes > 0) | (null == "enrichment")
        self._centred = self._edges if null == "timing" or plan.metric == "cov" else self._edges[:0]
        none = np.empty(0, np.int64), np.empty((2, 0), np.int64), plan.warp
        self._no_tests, _ = layout.arrange_tests(plan, *none, self._edges[:0], self._counted)
        self._held = np.empty((0, len(self.tiles.window_first)), np.float32)
        if null == "timing" and tests.any():
            centring, _ = layout.arrange_tests(plan, *none, self._edges, self._counted)
            kinds = [centring] if plan.align == "none" else [centring, self._no_tests]
            self._held = np.concatenate([self._run_one(kind, 0, UNSHUFFLED).rows[0] for kind in kinds])
        self._arranged = arranged, place = self._arrange(plan.warp)
        # The data go through the same arithmetic as the permutations, so that rounding favours neither.
        self._observed = self._run_one(arranged, 0, UNSHUFFLED).scores[place] / self._lengths(plan.warp)
        if null == "timing" and (own := np.repeat(plan.source == plan.target, tests.sum(axis=1))).any():
            # Shuffling one side also drops what co-expression within cells adds, so take that off the data.
            task = Task(null, 2**63 + 1, 0, 64, with_moments=True)
            moments = self.tally(task, task.first, task.stop, plan.warp).moments
            assert moments is not None
            self._observed[:2] -= own * np.maximum(self._observed[2] + moments[0, 2] / task.stop, 0)

    def _arrange(self, warp: np.ndarray) -> tuple[Tests, np.ndarray]:
        plan = self.plan
        edge_pair, pair = np.nonzero(self.mask)
        source, target = plan.source[edge_pair], plan.target[edge_pair]
        sent, received = self.row[plan.ligand[pair], source], self.row[plan.receptor[pair], target]
        ends, index = np.stack([sent, received]), np.arange(len(pair))[None]
        if self.null == "timing":
            held = len(self._edges) * (1 + (warp[edge_pair] != IDENTITY))
            own = source == target
            ends = np.hstack([[sent + held, received], [sent, received + held], ends[:, own]])
            index = np.vstack(
                [index, index + len(pair), np.where(own, 2 * len(pair) + own.cumsum() - 1, index)]
            )
            edge_pair = np.concatenate([edge_pair, edge_pair, edge_pair[own]])
        tests, place = layout.arrange_tests(plan, edge_pair, ends, warp, self._centred, self._counted)
        return tests, place[index]

    def _lengths(self, warp: np.ndarray) -> np.ndarray:
        """How many products each test's score averages; the kernel only adds them up."""
        return np.repeat(
            np.where(warp == IDENTITY, len(self.plan.window_first), N_POINTS), self.mask.sum(axis=1)
        )

    def _allocate(self, tests: Tests, n_perms: int) -> Scratch:
        n_rows = len(self._edges) + len(self._held)
        scratch = layout.allocate(self.tiles, tests, self.plan.windows.n_slots, n_rows, n_perms)
        scratch.rows[:, len(self._edges) :] = self._held
        return scratch

    def _run_one(self, tests: Tests, seed: int, number: int) -> Scratch:
        scratch = self._allocate(tests, 1)
        nothing = np.empty(0, np.float32), np.empty(0, np.int32), np.empty((2, 0))
        permute(self._seating, self.tiles, tests, scratch, np.uint64(seed), number, number + 1, *nothing)
        return scratch

    def profiles(self, seed: int, number: int, rows: np.ndarray) -> np.ndarray:
        """Some rows of one permutation, shape ``(*rows.shape, n_windows)``."""
        return self._run_one(self._no_tests, seed, number).rows[0, rows, : len(self.plan.window_first)]

    def tally(self, task: Task, first: int, stop: int, warp: np.ndarray) -> Tally:
        tests, place = self._arranged if np.array_equal(warp, self.plan.warp) else self._arrange(warp)
        scratch = self._allocate(tests, stop - first)
        lengths = self._lengths(warp)
        observed = np.zeros_like(scratch.scores)
        observed[place] = self._observed * lengths
        reached = np.zeros(len(observed), dtype=np.int32)
        moments = np.zeros((2, len(observed) if task.with_moments else 0))
        permute(
            self._seating,
            self.tiles,
            tests,
            scratch,
            np.uint64(task.seed),
            first,
            stop,
            observed,
            reached,
            moments,
        )
        scale = np.stack([lengths, lengths**2])[:, None]
        return Tally(reached[place], moments[:, place] / scale if task.with_moments else None)


class Worker:
    """Runs a plan's tasks. Threads can share one: `run` is re-entrant and releases the GIL."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._refits = np.flatnonzero(np.isfinite(plan.least_gain))
        self._lock = threading.Lock()
        self._program = lru_cache(maxsize=2)(partial(_program_for, plan))

    def run(self, task: Task) -> Tally:
        """Run one task. The result depends on the plan and the task alone."""
        with self._lock:
            program = self._program(task.null, task.open_tests)
        if not len(self._refits):
            return program.tally(task, task.first, task.stop, self._plan.warp)
        reached = np.zeros((N_COUNTS[task.null], program.mask.sum()), dtype=np.int32)
        moments = np.zeros((2, *reached.shape))
        for number in range(task.first, task.stop):
            warp = self._refit(program.profiles(task.seed, number, program.row))
            tally = program.tally(task, number, number + 1, warp)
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


def _program_for(plan: Plan, null: Null, open_tests: bytes | None) -> _Program:
    tests = plan.tested.copy()
    if open_tests is not None:
        tests[plan.tested] = np.unpackbits(np.frombuffer(open_tests, np.uint8), count=int(tests.sum()))
    wanted = layout.partners_in_use(plan, tests)
    if np.isfinite(plan.least_gain).any():
        wanted = layout.partners_in_use(plan, plan.tested)
        wanted[plan.guides] = True
    return _Program(plan, null, wanted, tests)


def shuffled_profiles(
    plan: Plan, partners: np.ndarray, null: Null, seed: int, n_perms: int
) -> Iterator[np.ndarray]:
    """Yield some partners' profiles in each permutation, shape ``(len(partners), n_edges, n_windows)``."""
    wanted = np.zeros(plan.folds.shape, dtype=bool)
    wanted[partners] = True
    program = _Program(plan, null, wanted, np.zeros_like(plan.tested))
    for number in range(n_perms):
        yield program.profiles(seed, number, program.row[partners])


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
