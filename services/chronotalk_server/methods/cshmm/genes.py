"""The genes that the model is fitted to."""

import numpy as np
from scipy import sparse

from chronotalk_server.methods.feedback import InputError


def gene_variances(expression: sparse.csc_array) -> np.ndarray:
    """Each column's variance, shape ``(n_genes,)``; exactly 0 for a constant one."""
    values = expression.astype(float)
    variance = np.ravel(values.power(2).mean(axis=0)) - np.ravel(values.mean(axis=0)) ** 2
    varies = np.ravel((values.max(axis=0) - values.min(axis=0)).toarray()) > 0
    return np.where(varies, variance, 0)


def most_variable(variances: np.ndarray, n_genes: int) -> np.ndarray:
    """The places, ascending, of the `n_genes` genes that vary most. Constant genes are never taken."""
    chosen = np.argsort(-variances, kind="stable")[: min(n_genes, np.count_nonzero(variances > 0))]
    if not len(chosen):
        raise InputError(
            "NO_VARIABLE_GENES",
            "No gene varies between these cells, so they have no order. Check --layer and --subset.",
        )
    return np.sort(chosen)
