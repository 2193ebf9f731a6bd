"""Which genes enter the layers."""

from collections.abc import Sequence

import pandas as pd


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
