"""Monocle 3's principal graph, cut into edges at its branch points."""

from collections import Counter

import numpy as np
import pandas as pd

from chronotalk_server.methods.feedback import InputError, listing
from chronotalk_server.methods.trajectory.model import Placement
from chronotalk_server.methods.trajectory.positions import Stretch, along_pseudotime
from chronotalk_server.methods.trajectory.tree import rooted_at


def from_principal_graph(
    vertex: pd.Series, pseudotime: pd.Series, graph: pd.DataFrame, *, stretch: Stretch
) -> Placement:
    """Make an edge, named ``first->last``, of each run of vertices that does not branch.

    Each part of the graph starts at its vertex with the earliest cells. A branch point belongs to the
    edge that leads to it.

    Parameters
    ----------
    vertex
        Each cell's closest vertex as text: its name (``Y_12``) or its number (``12``).
    pseudotime
        With the same index; infinite outside the root's partition.
    graph
        The undirected links between vertices: ``from`` and ``to``.
    """
    known = {*graph["from"], *graph["to"]}
    vertex = vertex.where(vertex.isin(known) | vertex.isna(), "Y_" + vertex.astype(str))
    ordered = vertex.notna() & np.isfinite(pseudotime)
    if unknown := sorted(set(vertex[ordered]) - known):
        raise InputError(
            "UNKNOWN_VERTEX",
            f"Cells lie at {listing(unknown, 4)}, but the principal graph has {listing(sorted(known), 4)}. "
            "Export both files from the same Monocle object.",
        )
    earliest = pseudotime[ordered].groupby(vertex).agg(["min", "median"]).sort_values(["min", "median"])
    before = rooted_at(earliest.index, graph[["from", "to"]].itertuples(index=False))

    n_children = Counter(before.values())
    first: dict[str, str] = {}
    for each, previous in before.items():
        first[each] = first[previous] if previous is not None and n_children[previous] == 1 else each
    last = {start: each for each, start in first.items()}
    edge_of = {
        each: start if start == last[start] else f"{start}->{last[start]}" for each, start in first.items()
    }
    parents = {edge_of[start]: edge_of.get(before[start] or "") for start in last}
    # Cells of other partitions keep a label, so that they are counted as having no pseudotime.
    return Placement(along_pseudotime(vertex.map(edge_of).fillna(vertex), pseudotime, stretch), parents)
