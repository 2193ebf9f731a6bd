"""The genes that vary most."""

import numpy as np
from scipy import sparse


def gene_variances(expression: sparse.sparray | sparse.spmatrix) -> np.ndarray:
    """Each column's variance, shape ``(n_genes,)``; exactly 0 for a constant one."""
    values = sparse.csc_array(expression, dtype=np.float64)
    variances = values.power(2).mean(axis=0) - values.mean(axis=0) ** 2
    return np.where(values.max(axis=0).toarray() > values.min(axis=0).toarray(), variances, 0)


def most_variable(variances: np.ndarray, n_genes: int) -> np.ndarray:
    """The places of up to `n_genes` genes, by falling variance. Constant genes are never taken."""
    return np.argsort(-variances, kind="stable")[: min(n_genes, np.count_nonzero(variances > 0))]
