"""Aligning edges that run at different paces."""

from dataclasses import replace
from typing import Literal

import numpy as np

from chronotalk_server.methods.blas import one_blas_thread
from chronotalk_server.methods.feedback import Notes, Progress, ignore_progress

from .plan import Plan
from .warps import IDENTITY, AlignError, errors
from .worker import shuffled_profiles

Alignment = Literal["fixed", "specific"]

N_SHUFFLES = 99
SHUFFLE_SEED = 2**63
"""Added to the user's seed, so that the choice of warp and the tests share no permutation."""


@one_blas_thread()
def align(
    plan: Plan,
    mode: Alignment,
    error: AlignError,
    notes: Notes,
    progress: Progress = ignore_progress,
    seed: int = 0,
) -> Plan:
    """Give each edge pair the warp that brings it into step, and score it again.

    Some warp always fits better than none. So the best is kept only if, in each of 99 shuffles
    within edges, it gains more over the identity than the shuffle's best warp, and fits better than
    any warp does with just one of the two edges shuffled. Without the second condition, curves
    that vary on one edge alone would be warped to wherever they are flattest. An edge meets itself
    unwarped.

    Parameters
    ----------
    mode
        ``fixed`` keeps the observed warp in every permutation; ``specific`` fits it again in each.
    """
    plan = replace(plan, align=np.array(mode), align_error=np.array(error))
    between = (plan.source != plan.target) & plan.tested.any(axis=1)
    warp, gain, misfit = np.full(len(between), IDENTITY), np.zeros(len(between)), np.zeros(len(between))
    for edge_pair in np.flatnonzero(between).tolist():
        progress(0, N_SHUFFLES)
        warp[edge_pair], gain[edge_pair] = plan.fit_warp(edge_pair, plan.profiles)
        misfit[edge_pair] = errors(*plan.splines_to_align(edge_pair, plan.profiles), error).min()

    kept, by_chance = warp != IDENTITY, np.zeros(len(between))
    shuffles = shuffled_profiles(
        plan, np.arange(len(plan.subunits)), "timing", SHUFFLE_SEED + seed, N_SHUFFLES
    )
    for done, shuffled in enumerate(shuffles):
        # One shuffle that does as well settles a fixed warp; refitting needs the full bar.
        undecided = np.flatnonzero(between if mode == "specific" else kept).tolist()
        if not undecided:
            break
        for edge_pair in undecided:
            progress(done, N_SHUFFLES)
            by_chance[edge_pair] = max(by_chance[edge_pair], plan.fit_warp(edge_pair, shuffled)[1])
            kept[edge_pair] = (
                kept[edge_pair]
                and gain[edge_pair] > by_chance[edge_pair]
                and misfit[edge_pair] < _misfit_of_one_side(plan, edge_pair, shuffled, error)
            )

    notes.info(
        "ALIGNMENT",
        f"{kept.sum():,} of {between.sum():,} pairs of different edges run at different paces and were "
        "aligned; edge_pairs.csv gives each one's lag and stretch.",
    )
    least_gain = np.where(between & (mode == "specific"), by_chance, np.inf)
    plan = replace(plan, warp=np.where(kept, warp, IDENTITY), least_gain=least_gain)
    return replace(plan, observed=plan.score(lambda *_: progress(N_SHUFFLES, N_SHUFFLES)))


def _misfit_of_one_side(plan: Plan, edge_pair: int, shuffled: np.ndarray, error: AlignError) -> float:
    """The least error under any warp when either edge is as observed and the other is shuffled."""
    sent, received = plan.splines_to_align(edge_pair, plan.profiles)
    sent_by_chance, received_by_chance = plan.splines_to_align(edge_pair, shuffled)
    return float(
        min(errors(sent, received_by_chance, error).min(), errors(sent_by_chance, received, error).min())
    )
