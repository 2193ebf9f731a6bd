"""Aligning edges that run at different paces."""

from dataclasses import replace
from typing import Literal

import numpy as np

from chronotalk_server.methods.blas import one_blas_thread
from chronotalk_server.methods.feedback import Notes, Progress, ignore_progress

from .plan import Plan
from .warps import IDENTITY, AlignError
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

    Some warp always fits better than none, even on noise. So the best is kept only if it gains
    more over the identity than the best warp does in every one of 99 shuffles within edges.
    An edge meets itself unwarped.

    Parameters
    ----------
    mode
        ``fixed`` keeps the observed warp in every permutation; ``specific`` fits it again in each.
    """
    plan = replace(plan, align=np.array(mode), align_error=np.array(error))
    smoothers = plan.smoothers()
    between = (plan.source != plan.target) & plan.tested.any(axis=1)
    warp, gain = np.full(len(between), IDENTITY), np.zeros(len(between))
    for edge_pair in np.flatnonzero(between):
        progress(0, N_SHUFFLES)
        warp[edge_pair], gain[edge_pair] = plan.fit_warp(edge_pair, plan.profiles, smoothers)

    by_chance = np.zeros(len(between))
    partners = np.arange(len(plan.subunits))
    shuffles = shuffled_profiles(plan, partners, "timing", SHUFFLE_SEED + seed, N_SHUFFLES)
    for done, profiles in enumerate(shuffles):
        # One shuffle that gains as much settles a fixed warp; refitting needs the full bar.
        undecided = between if mode == "specific" else gain > by_chance
        if not undecided.any():
            break
        for edge_pair in np.flatnonzero(undecided):
            progress(done, N_SHUFFLES)
            by_chance[edge_pair] = max(by_chance[edge_pair], plan.fit_warp(edge_pair, profiles, smoothers)[1])

    kept = gain > by_chance
    notes.info(
        "ALIGNMENT",
        f"{kept.sum():,} of {between.sum():,} pairs of different edges run at different paces and were "
        "aligned; edge_pairs.csv gives each one's lag and stretch.",
    )
    least_gain = np.where(between & (mode == "specific"), by_chance, np.inf)
    plan = replace(plan, warp=np.where(kept, warp, IDENTITY), least_gain=least_gain)
    return replace(plan, observed=plan.score(lambda *_: progress(N_SHUFFLES, N_SHUFFLES)))
