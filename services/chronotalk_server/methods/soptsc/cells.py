"""Signalling between chosen cells, still normalised over every receiver in the data."""

import numpy as np

from chronotalk_server.methods.feedback import Progress, ignore_progress
from chronotalk_server.methods.soptsc.model import Expressed, Signals, unit

CUT = 1e-6
"""The original programs set a pair's probabilities to zero up to this value."""

_N_PROBES = 9
_BLOCK_ENTRIES = 2**16


def cell_signalling(
    signals: Signals, senders: np.ndarray, receivers: np.ndarray, *, progress: Progress = ignore_progress
) -> np.ndarray:
    """The consensus over pairs, from each chosen sender to each chosen receiver.

    Each sender costs one pass over the cells. ``sha2021`` scales every pair by its largest
    probability, which is exact when all cells are chosen; otherwise it is sought among the chosen
    senders and a few more that span the ligand's range.

    Returns
    -------
    Shape ``(n_senders, n_receivers)``. With ``sha2021`` the largest entry is 1.
    """
    total = np.zeros((len(senders), len(receivers)))
    for index, (ligand, receptor) in enumerate(signals.pairs):
        progress(index, len(signals.pairs))
        live, amounts = signals.receivers(receptor), signals.ligands[ligand].values
        sends, sender_place = signals.ligands[ligand].at(senders)
        receives, receiver_place = live.at(receivers)
        if not (sends.any() and receives.any()):
            continue
        probes = np.quantile(amounts, np.linspace(0, 1, _N_PROBES), method="nearest")
        distinct, row = np.unique(np.append(amounts[sender_place], probes), return_inverse=True)
        probabilities, largest = np.empty((len(distinct), len(receiver_place))), 0.0
        step = max(1, _BLOCK_ENTRIES // len(live.cells))
        for first in range(0, len(distinct), step):
            progress(index, len(signals.pairs))
            weights, _ = signals.weights(distinct[first : first + step].astype(np.float64), live)
            weights /= weights.sum(axis=1, keepdims=True)
            probabilities[first : first + step] = weights[:, receiver_place]
            largest = max(largest, weights.max())
        if signals.variant == "sha2021":
            probabilities /= largest
        probabilities[probabilities <= CUT] = 0
        total[np.ix_(sends, receives)] += probabilities[row[:-_N_PROBES]]
    return unit(total) if signals.variant == "sha2021" else total / len(signals.pairs)


def strongest_cells(sides: list[Expressed], groups: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's `n` cells with the most of these ligands, or receptors, in all.

    Returns
    -------
    The cells, by group and then by falling total, and their totals. Cells with none are left out.
    """
    totals = np.zeros(len(groups))
    for cells, values in sides:
        totals[cells] += values
    ranked = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    ranked_groups = groups[ranked]
    chosen = np.concatenate([ranked[ranked_groups == group][:n] for group in range(groups.max() + 1)])
    return chosen, totals[chosen]
