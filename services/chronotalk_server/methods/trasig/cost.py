"""What a permutation costs, for sizing tasks. A clock would make the order of sums depend on the machine."""

import numpy as np

from .layout import TILE
from .packing import assign_lanes, partners_in_use
from .plan import Null, Plan
from .warps import IDENTITY
from .windows import N_BINS


def permutation_seconds(plan: Plan, null: Null, tests: np.ndarray) -> float:
    """A rough time for one permutation of a mask of tests on one core. The weights are nanoseconds."""
    refitted = np.isfinite(plan.least_gain)
    genes, on_edges, n_dense = assign_lanes(
        plan, partners_in_use(plan, plan.tested if refitted.any() else tests)
    )
    tile_edges = np.logical_or.reduceat(on_edges, np.arange(0, len(genes), TILE))
    on_edge = np.bincount(plan.slot // N_BINS, minlength=len(plan.track))
    gathered, scattered = (
        (tile_edges[:n_dense] @ on_edge).sum(),
        np.diff(plan.gene_bounds)[genes[n_dense * TILE :]].sum(),
    )
    summing = (2 * len(plan.slot) + gathered + scattered) * (1 if len(plan.slot) < 200_000 else 2)
    averaging = 500 * tile_edges.sum()
    multiplying = (2.5 * tests.sum() + 15 * tests[plan.warp != IDENTITY].sum()) * (
        3 if null == "timing" else 1
    )
    fitted_pairs = np.full(len(tests), len(plan.guides)) if len(plan.guides) else plan.tested.sum(axis=1)
    refitting = (2e5 + 6e3 * fitted_pairs[refitted]).sum()
    return float(summing + averaging + multiplying + refitting) * 1e-9
