"""From expression to soft states: filtering, consensus, the number of states and the factorisation."""

from dataclasses import dataclass

import numpy as np

from chronotalk_server.methods.feedback import InputError, Notes
from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.consensus import Consensus, states_at_largest_gap
from chronotalk_server.methods.quantc.nmf import (
    MOST_STATES,
    clustered_factor,
    explained,
    starting_factor,
    symmetric_nmf,
)
from chronotalk_server.methods.quantc.plasticity import SoftStates
from chronotalk_server.methods.quantc.sc3 import cluster_labels
from chronotalk_server.methods.quantc.selection import informative_cells, select_genes
from chronotalk_server.methods.quantc.settings import Settings
from chronotalk_server.methods.workers import Workers

LEAST_STATES = 3
"""The paper's floor, which leaves room for an intermediate state."""
LEAST_CELLS = 20
LEAST_GENES = 5
RIVAL_GAP = 0.8
CLEARLY_BETTER = 1.001
NOISE_EIGENVALUE = 0.4
"""The second eigenvalue is the share of the similarity that crosses the cleanest split of the cells."""


@dataclass(frozen=True)
class Clustering:
    """The states of the cells that passed the filter.

    Attributes
    ----------
    expression
        Those cells, and the selected genes, best first.
    landmarks
        Positions of the cells that were clustered directly, in random order.
    """

    expression: Expression
    landmarks: np.ndarray
    consensus: Consensus
    eigenvalues: np.ndarray
    soft: SoftStates


def find_states(expression: Expression, settings: Settings, notes: Notes, workers: Workers) -> Clustering:
    """Give each informative cell its memberships of a few states, none of which is empty."""
    gene_rng, landmark_rng, kmeans_rng, factor_rng = np.random.default_rng(settings.seed).spawn(4)
    expression = _without_poor_cells(expression, settings, notes, workers.between(0, 0.02))
    expression = _with_selected_genes(expression, settings, gene_rng, notes, workers.between(0.02, 0.15))

    n_cells = len(expression.cells)
    landmarks = landmark_rng.permutation(n_cells)[: settings.landmarks]
    if len(landmarks) < n_cells:
        notes.info(
            "LANDMARKS",
            f"QuanTC clustered {len(landmarks):,} of the {n_cells:,} cells and placed the rest by them "
            "(--landmarks). Compare plasticity only between runs with equally many landmarks.",
        )
    counts = set(settings.cluster_counts)
    labels = cluster_labels(
        expression,
        np.sort(landmarks),
        cluster_counts=sorted(counts.union(range(max(counts), (settings.n_states or 0) + 1))),
        n_starts=settings.kmeans_starts,
        second_log=not settings.single_log,
        rng=kmeans_rng,
        workers=workers.between(0.15, 0.85),
    )
    consensus = Consensus.from_labels(labels)
    eigenvalues = consensus.laplacian_eigenvalues(workers.between(0.85, 0.88).progress)
    if eigenvalues[1] > NOISE_EIGENVALUE:
        notes.warn(
            "NO_CLEAR_STATES",
            f"The k-means runs agree on no split of the cells (second eigenvalue {eigenvalues[1]:.2f}), "
            "so the states may be noise. See whether another --seed finds them again.",
        )
    n_states = settings.n_states or _suggested_states(eigenvalues, notes)
    factor = _occupied_factor(consensus, n_states, factor_rng, notes, workers.between(0.88, 1))
    soft = SoftStates.from_factor(factor, settings.cpi_cut)
    if settings.transition_share is not None:
        soft = soft.with_transition_share(settings.transition_share)
    return Clustering(expression, landmarks, consensus, eigenvalues, soft)


def _without_poor_cells(
    expression: Expression, settings: Settings, notes: Notes, workers: Workers
) -> Expression:
    kept = informative_cells(expression, settings.min_detected, workers.progress)
    if kept.sum() < LEAST_CELLS:
        raise InputError(
            "TOO_FEW_CELLS",
            f"QuanTC needs {LEAST_CELLS} cells to find states, and has {kept.sum()} usable ones of {len(kept):,}. "
            "Give it more cells, or bring your own trajectory with --edge-key.",
        )
    if not kept.all():
        say = notes.warn if kept.mean() < 0.9 else notes.info
        say(
            "POOR_CELLS",
            f"QuanTC left out {(~kept).sum():,} of {len(kept):,} cells that detect under "
            f"{settings.min_detected:.0%} as many genes as the median cell (--min-detected), or none.",
        )
    return expression.take_cells(kept)


def _with_selected_genes(
    expression: Expression, settings: Settings, rng: np.random.Generator, notes: Notes, workers: Workers
) -> Expression:
    genes = select_genes(expression, settings.selected_genes, rng, workers)
    if len(genes) < LEAST_GENES:
        raise InputError(
            "TOO_FEW_GENES",
            f"QuanTC needs {LEAST_GENES} genes that vary and are detected in over 10% of the cells, and finds "
            f"{len(genes)} among {len(expression.genes):,}. Check --layer and --scale, or give it more genes.",
        )
    notes.info("SELECTED_GENES", f"QuanTC selected {len(genes):,} of {len(expression.genes):,} genes.")
    return expression.take_genes(genes)


def _suggested_states(eigenvalues: np.ndarray, notes: Notes) -> int:
    n_states = states_at_largest_gap(eigenvalues, LEAST_STATES, MOST_STATES)
    gaps = dict(enumerate(np.diff(eigenvalues)[LEAST_STATES - 1 : MOST_STATES], LEAST_STATES))
    widest = gaps.pop(n_states)
    rival = max(gaps, key=gaps.__getitem__)
    if gaps[rival] > RIVAL_GAP * widest:
        notes.warn(
            "STATE_COUNT_UNCLEAR",
            f"The eigen-gap favours {n_states} states ({widest:.2f}) barely over {rival} ({gaps[rival]:.2f}). "
            f"Try --n-states {rival} too.",
        )
    return n_states


def _occupied_factor(
    consensus: Consensus, wanted: int, rng: np.random.Generator, notes: Notes, workers: Workers
) -> np.ndarray:
    """The factorisation with the most states, up to `wanted`, in which each is some cell's first."""

    def is_occupied(factor: np.ndarray) -> bool:
        return len(np.unique(factor.argmax(axis=1))) == factor.shape[1]

    start = starting_factor(consensus, wanted, workers.between(0, 0.3).progress)
    first_try, later_tries = workers.between(0.3, 1).progress, workers.between(1, 1).progress
    for n_states in range(wanted, 1, -1):
        progress = first_try if n_states == wanted else later_tries
        factor = symmetric_nmf(consensus, start[:, :n_states].copy(), progress)
        if not is_occupied(factor):
            # The paper's start can lead to a poor optimum, with two real states merged.
            other = symmetric_nmf(consensus, clustered_factor(consensus, n_states, rng), later_tries)
            if explained(consensus, other) > CLEARLY_BETTER * explained(consensus, factor):
                factor = other
        if is_occupied(factor):
            if n_states < wanted:
                notes.warn(
                    "EMPTY_STATES",
                    f"The cells fill only {n_states} of {wanted} states, so there are {n_states}.",
                )
            return factor
    raise InputError(
        "ONE_STATE",
        "QuanTC puts all cells in one state, so there is no transition. Check --layer and --subset.",
    )
