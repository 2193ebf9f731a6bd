"""Profiles and scores of the data as observed, in double precision."""

from typing import Literal

import numpy as np
from scipy import sparse

from chronotalk_server.methods.feedback import Progress, ignore_progress

from .windows import Windows

Metric = Literal["dot", "cov"]

FLAT = 1e-6
"""A profile whose spread is below this share of its mean does not vary."""


def group_sums(
    matrix: sparse.csc_array, group: np.ndarray, n_groups: int, progress: Progress = ignore_progress
) -> np.ndarray:
    """Add up each gene of a cells by genes matrix within groups of cells, giving ``(n_genes, n_groups)``."""
    sums = np.zeros((matrix.shape[1], n_groups))
    for gene, (first, stop) in enumerate(zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True)):
        progress(gene, len(sums))
        sums[gene] = np.bincount(group[matrix.indices[first:stop]], matrix.data[first:stop], n_groups)
    return sums


def gene_profiles(
    matrix: sparse.csc_array, slot: np.ndarray, windows: Windows, progress: Progress = ignore_progress
) -> np.ndarray:
    """Average each gene over the cells of each window; an empty window gives 0.

    Parameters
    ----------
    matrix
        Expression, cells by genes.
    slot
        Each cell's slot, shape ``(n_cells,)``.

    Returns
    -------
    Profiles of shape ``(n_genes, n_edges, n_windows)``.
    """
    profiles = windows.sums(group_sums(matrix, slot, windows.n_slots, progress))
    profiles /= np.maximum(windows.sizes(slot), 1)
    return profiles


def weakest_subunit(per_gene: np.ndarray, subunits: np.ndarray) -> np.ndarray:
    """Turn ``(n_genes, ...)`` into ``(n_partners, ...)``: a complex is as scarce as its scarcest subunit."""
    weakest = per_gene[subunits[:, 0]]
    complexes = np.flatnonzero((subunits != subunits[:, :1]).any(axis=1))
    weakest[complexes] = per_gene[subunits[complexes]].min(axis=1)
    return weakest


def centred(profiles: np.ndarray) -> np.ndarray:
    """Subtract each profile's mean, along the last axis. A flat profile becomes exactly 0."""
    mean = profiles.mean(axis=-1, keepdims=True)
    return np.where(profiles.std(axis=-1, keepdims=True) > FLAT * mean, profiles - mean, 0.0)


def scores(sent: np.ndarray, received: np.ndarray, metric: Metric) -> np.ndarray:
    """Score ligand profiles against receptor profiles, both of shape ``(n_pairs, n_windows)``."""
    if metric == "cov":
        sent, received = centred(sent), centred(received)
    return np.einsum("pw,pw->p", sent, received) / sent.shape[1]
