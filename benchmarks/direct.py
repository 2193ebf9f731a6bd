"""SoptSC and PIDC written straight from their formulas in NumPy: the baseline for speed and for tests."""

import numpy as np
from scipy import special, stats


def direct_soptsc(
    ligand: np.ndarray, receptor: np.ndarray, up: np.ndarray, down: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """One pair's group matrix, by way of the senders x receivers matrix."""
    senders, receivers = ligand > 0, (receptor > 0) & (up > 0)
    members = np.eye(groups.max() + 1)[groups] / np.bincount(groups)
    if not (senders.any() and receivers.any()):
        return np.zeros((members.shape[1],) * 2)
    scarcity = 1 / np.outer(ligand[senders], receptor[receivers])
    log_weights = (
        -scarcity - np.logaddexp(scarcity, 1 / up[receivers]) - np.logaddexp(scarcity, down[receivers])
    )
    means = members[senders].T @ special.softmax(log_weights, axis=1) @ members[receivers]
    return means / means.max()


def direct_bins(values: np.ndarray) -> np.ndarray:
    """Bayesian blocks, trying every start for every end."""
    distinct, counts = np.unique(values, return_counts=True)
    edges = np.concatenate([distinct[:1], (distinct[:-1] + distinct[1:]) / 2, distinct[-1:]])
    below, to_top = np.concatenate([[0], np.cumsum(counts)]), distinct[-1] - edges
    scores, starts = np.zeros(len(edges)), np.zeros(len(edges), int)
    for end in range(1, len(edges)):
        count = below[end] - below[:end]
        penalty = 4 - np.log(73.53 * 0.05 * end**-0.478)
        fits = count * np.log(count / (to_top[:end] - to_top[end])) - penalty + scores[:end]
        starts[end], scores[end] = fits.argmax(), fits.max()
    chosen = [len(distinct)]
    while chosen[0] > 0:
        chosen.insert(0, starts[chosen[0]])
    if len(chosen) == len(edges):
        return np.digitize(values, distinct[0] + np.ptp(distinct) * np.arange(1, 10) / 10)
    return np.digitize(values, edges[chosen[1:-1]])


def direct_pidc(expression: np.ndarray) -> np.ndarray:
    """The weights of genes that each fill several bins, by way of every triplet of genes."""
    n_cells, n_genes = expression.shape
    bins = [np.unique(direct_bins(values), return_inverse=True)[1] for values in expression.T]
    n_bins = [each.max() + 1 for each in bins]
    shares = np.zeros((n_genes, n_genes))
    for target in range(n_genes):
        p_target = np.bincount(bins[target]) / n_cells
        sources = np.delete(np.arange(n_genes), target)
        specific = np.empty((len(sources), len(p_target)))
        for row, source in enumerate(sources):
            cell = bins[source] * n_bins[target] + bins[target]
            joint = np.bincount(cell, minlength=n_bins[source] * n_bins[target]) / n_cells
            joint = joint.reshape(n_bins[source], n_bins[target])
            specific[row] = special.rel_entr(joint / p_target, joint.sum(axis=1, keepdims=True)).sum(axis=0)
        mutual = (specific @ p_target)[:, None]
        redundancy = np.minimum(specific[:, None], specific[None]) @ p_target
        shares[target, sources] = ((mutual - redundancy) / mutual).clip(0).sum(axis=1)
    confidence = np.zeros_like(shares)
    for gene, scores in enumerate(shares + shares.T):
        positive = scores >= 1e-9
        confidence[gene, positive] = stats.gamma.cdf(
            scores[positive], *stats.gamma.fit(scores[positive], floc=0)
        )
    return confidence + confidence.T
