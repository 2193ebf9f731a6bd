"""Which permutations are still to run, and what those that ran add up to."""

from collections.abc import Mapping

import numpy as np

from .layout import permutation_seconds
from .plan import Null, Plan
from .significance import adjust, spread_over_tests, z_scores
from .worker import Tally, Task

Z_PERMS = 1000
"""The null's mean and spread come from this many permutations, the first ones."""

ENOUGH_EXCEEDANCES = 20
TASK_SECONDS = 0.25
MOST_PENDING = 512
"""Tasks on offer at once for each null, so that memory does not grow with the permutations."""


def _looks(n_perms: int, adaptive: bool) -> list[int]:
    """The numbers of permutations after which tests may stop."""
    doubling = (Z_PERMS << i for i in range(n_perms.bit_length() if adaptive else 0))
    return [*(n for n in doubling if n < n_perms), n_perms]


class _Series:
    """The permutations of one null, in rounds that each end with a look at the open tests."""

    def __init__(self, plan: Plan, null: Null, seed: int, looks: list[int], fdr: float) -> None:
        self._plan, self._null, self._seed, self._looks, self._fdr = plan, null, seed, looks, fdr
        n_tests = int(plan.tested.sum())
        self.n_for_z = min(Z_PERMS, looks[0]) if null == "enrichment" else 0
        self.pvalues = np.ones(n_tests)
        self.is_bound = np.zeros(n_tests, dtype=bool)
        self.moments = np.zeros((2, n_tests if self.n_for_z else 0))
        self._reached = np.zeros(n_tests, dtype=np.int64)
        self._open = np.ones(n_tests, dtype=bool)
        self._begin(0)

    def _begin(self, round_: int) -> None:
        """Cut a round into tasks."""
        self._round = round_ if self._open.any() else len(self._looks)
        self._cuts = np.zeros(1, dtype=np.int64)
        if self._round < len(self._looks):
            tests = self._plan.tested.copy()
            tests[self._plan.tested] = self._open
            size = max(1, int(TASK_SECONDS / permutation_seconds(self._plan, tests)))
            first, stop = [0, *self._looks][round_ : round_ + 2]
            middle = max(first, self.n_for_z)
            self._cuts = np.concatenate([_cut(first, middle, size), _cut(middle, stop, size), [stop]])
        self._bits = None if self._open.all() else np.packbits(self._open).tobytes()
        self._counted = np.zeros(len(self._cuts) - 1, dtype=bool)
        self._early: dict[int, Tally] = {}

    def pending(self) -> list[Task]:
        waiting = [i for i in np.flatnonzero(~self._counted)[:MOST_PENDING] if i not in self._early]
        ranges = (self._cuts[i : i + 2].tolist() for i in waiting)
        return [Task(self._null, self._seed, a, b, a < self.n_for_z, self._bits) for a, b in ranges]

    def record(self, task: Task, tally: Tally) -> None:
        i = int(np.searchsorted(self._cuts, task.first))
        if i >= len(self._counted) or self._cuts[i] != task.first or self._counted[i]:
            return
        if task.with_moments:
            # Sums of floats depend on their order, so these wait their turn.
            self._early[i] = tally
            while (turn := int(self._counted.argmin())) in self._early:
                self._count(turn, self._early.pop(turn))
        else:
            self._count(i, tally)
        if self._counted.all():
            self._look()
            self._begin(self._round + 1)

    def _count(self, i: int, tally: Tally) -> None:
        self._reached[self._open] += tally.reached
        if tally.moments is not None:
            self.moments += tally.moments
        self._counted[i] = True

    def _look(self) -> None:
        """Settle the tests that need no more permutations.

        A test with enough exceedances stops with the usual p-value (Besag and Clifford 1991). Any
        other is sure to end at or below ``ENOUGH_EXCEEDANCES / (n + 1)``. If that bound is already
        called, the test stops too, and the calls are those that running on would have given.
        """
        plan, n = self._plan, self._looks[self._round]
        zero = plan.observed[plan.tested] == 0
        usual = np.where(zero, 1.0, (self._reached + 1) / (n + 1))
        stops = self._open & (zero | (self._reached >= ENOUGH_EXCEEDANCES) | (n == self._looks[-1]))
        self.pvalues[stops] = np.minimum(self.pvalues, usual)[stops]
        self._open &= ~stops
        if self._open.any():
            self.pvalues[self._open] = ENOUGH_EXCEEDANCES / (n + 1)
            called = adjust(plan, spread_over_tests(plan, self.pvalues))[plan.tested] <= self._fdr
            self.is_bound |= self._open & called
            self._open &= ~called

    @property
    def share_done(self) -> float:
        """Rounds count alike: each has twice the permutations of the last, and far fewer tests."""
        sizes = np.diff(self._cuts)
        return (self._round + sizes[self._counted].sum() / max(sizes.sum(), 1)) / len(self._looks)

    def state(self) -> dict[str, np.ndarray]:
        return {
            "round": np.array(self._round),
            "cuts": self._cuts,
            "counted": self._counted,
            "open": self._open,
            "reached": self._reached,
            "pvalues": self.pvalues,
            "is_bound": self.is_bound,
            "moments": self.moments,
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._open, self._reached, self.moments = state["open"], state["reached"], state["moments"]
        self.pvalues, self.is_bound = state["pvalues"], state["is_bound"]
        self._begin(int(state["round"]))
        self._cuts, self._counted = state["cuts"], state["counted"]


def _cut(first: int, stop: int, size: int) -> np.ndarray:
    """The starts of even tasks of at most `size` permutations."""
    n_tasks = -(-(stop - first) // size)
    return first + np.arange(n_tasks) * (stop - first) // max(n_tasks, 1)


class Schedule:
    """Hands out a plan's permutations as tasks, and adds up their tallies.

    The results are the same, bit for bit, in whatever order tallies arrive and across a
    checkpoint. Use it from one thread.

    Parameters
    ----------
    timing
        Whether to run the test of timing as well.
    adaptive
        Whether to stop each test once its outcome at this `fdr` is clear; `n_perms` is then the most.
    """

    def __init__(self, plan: Plan, n_perms: int, seed: int, timing: bool, adaptive: bool, fdr: float) -> None:
        self.plan, self.n_perms, self.timing, self.adaptive, self.fdr = plan, n_perms, timing, adaptive, fdr
        nulls: list[Null] = ["enrichment", "timing"] if timing and not plan.nulls_coincide else ["enrichment"]
        self._series = {
            null: _Series(plan, null, seed % 2**63, _looks(n_perms, adaptive), fdr) for null in nulls
        }

    def pending(self) -> list[Task]:
        """Tasks that can run now and are not yet recorded. Ask again after recording; none means finished."""
        return [task for series in self._series.values() for task in series.pending()]

    def record(self, task: Task, tally: Tally) -> None:
        """Take a task's tally. One that was already recorded is ignored."""
        self._series[task.null].record(task, tally)

    @property
    def progress(self) -> tuple[int, int]:
        """The work done and the total, which for a run that is not adaptive are permutations."""
        done = sum(series.share_done for series in self._series.values())
        return round(done * self.n_perms), len(self._series) * self.n_perms

    def to_arrays(self) -> dict[str, np.ndarray]:
        """A checkpoint: a copy of the state, whose size follows the number of tests."""
        return {
            f"{null}_{name}": array.copy()
            for null, series in self._series.items()
            for name, array in series.state().items()
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Go on from the checkpoint of a schedule with the same plan and options."""
        for null, series in self._series.items():
            series.restore({name: np.array(arrays[f"{null}_{name}"]) for name in series.state()})

    def _finished(self, null: Null) -> _Series:
        if self.pending():
            raise RuntimeError("The schedule has tasks left to run.")
        return self._series.get(null, self._series["enrichment"])

    def pvalues(self, null: Null) -> np.ndarray:
        """The p-values of a finished schedule, shape ``(n_edge_pairs, n_pairs)``."""
        if null == "timing" and not self.timing:
            return np.full(self.plan.tested.shape, np.nan)
        return spread_over_tests(self.plan, self._finished(null).pvalues)

    def is_bound(self, null: Null) -> np.ndarray:
        """Which p-values are upper bounds, because the test stopped as soon as it was called."""
        bounds = np.zeros_like(self.plan.tested)
        bounds[self.plan.tested] = self._finished(null).is_bound & (self.timing or null == "enrichment")
        return bounds

    def z(self) -> np.ndarray:
        """Each score in standard deviations above its null's mean; NaN where it was not tested."""
        series, tested = self._finished("enrichment"), self.plan.tested
        z = np.full(tested.shape, np.nan)
        z[tested] = z_scores(self.plan.observed[tested], series.moments, series.n_for_z)
        return z
