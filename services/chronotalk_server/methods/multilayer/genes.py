"""Which genes enter the layers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse


def most_variable(expression: sparse.sparray | sparse.spmatrix, n: int) -> np.ndarray:
    """The columns of up to `n` genes, by falling variance. Constant genes are left out."""
    matrix = sparse.csc_array(expression, dtype=np.float64)
    variances = matrix.power(2).mean(axis=0) - matrix.mean(axis=0) ** 2
    varies = matrix.max(axis=0).toarray() > matrix.min(axis=0).toarray()
    ranked = np.argsort(-variances, kind="stable")
    return ranked[varies[ranked]][:n]


def choose_markers(ranked: pd.DataFrame, states: Sequence[str], n: int) -> pd.DataFrame:
    """Unite each state's top `n` markers.

    Parameters
    ----------
    ranked
        ``state`` and ``gene``, best first within each state.

    Returns
    -------
    ``state`` and ``gene``. A gene that marks two states goes to the one where it ranks higher, or to
    the earlier one.
    """
    table = ranked[["state", "gene"]].assign(
        rank=ranked.groupby("state").cumcount(), place=pd.Index(states).get_indexer(ranked["state"])
    )
    top = table[(table["rank"] < n) & (table["place"] >= 0)].sort_values(["rank", "place"])
    return top.drop_duplicates("gene").sort_values(["place", "rank"], ignore_index=True)[["state", "gene"]]
