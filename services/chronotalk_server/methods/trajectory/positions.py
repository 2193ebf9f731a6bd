"""From one pseudotime for all cells to a position on each edge."""

from typing import Literal

import numpy as np
import pandas as pd

Stretch = Literal["rank", "linear"]

ROUNDING = 1e-6
"""How far outside [0, 1] a position may lie and still be clipped rather than refused."""


def along_pseudotime(edge: pd.Series, pseudotime: pd.Series, stretch: Stretch = "rank") -> pd.DataFrame:
    """Spread each edge's cells over [0, 1] in the order of their pseudotime.

    Ranks are the default because one outlier squeezes a linear stretch into a corner of its edge.

    Parameters
    ----------
    edge
        Each cell's edge, missing where it has none.
    pseudotime
        On any scale, with the same index. A cell without a finite value gets no position.
    stretch
        ``rank`` spaces the cells evenly, ties sharing a rank; ``linear`` keeps their spacing.

    Returns
    -------
    Columns ``edge``, ``position`` and ``pseudotime``. An edge with one pseudotime has its cells at 0.5.
    """
    finite = pseudotime.where(np.isfinite(pseudotime))
    on_edge = finite.groupby(edge, observed=True)
    if stretch == "rank":
        offset, length = on_edge.rank() - 1, on_edge.transform("count") - 1
    else:
        first = on_edge.transform("min")
        offset, length = finite - first, on_edge.transform("max") - first
    position = (offset / length).mask(offset.notna() & (length == 0), 0.5)
    return pd.DataFrame({"edge": edge, "position": position, "pseudotime": finite})
