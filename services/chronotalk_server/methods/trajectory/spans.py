"""The stretch of pseudotime that each edge covers, which says whether two edges overlap."""

import numpy as np
import pandas as pd

from chronotalk_server.methods.feedback import Notes, listing
from chronotalk_server.methods.trajectory.tree import Parents, levels, restricted_to

Spans = dict[str, tuple[float, float]]


def edge_spans(cells: pd.DataFrame, parents: Parents | None, notes: Notes) -> pd.DataFrame:
    """Each edge's ``start`` and ``end``, indexed by edge.

    On a tree, children start exactly where their parent ends: siblings overlap, and parent and child
    do not. An edge is one unit long there unless the cells have a pseudotime that follows the tree.
    With neither a tree nor a pseudotime, the spans are unknown.
    """
    edges = list(cells["edge"].unique())
    pseudotimes = (
        {edge: values.to_numpy() for edge, values in cells.groupby("edge")["pseudotime"]}
        if "pseudotime" in cells
        else {}
    )
    if parents is None:
        spans = {edge: (values.min(), values.max()) for edge, values in pseudotimes.items()}
    else:
        level = levels(parents)
        spans = {edge: (level[edge], level[edge] + 1) for edge in edges}
        # Where pseudotime already counts edges, as CSHMM's does, the nodes need no estimating.
        if pseudotimes and not np.allclose(cells["pseudotime"], cells["edge"].map(level) + cells["position"]):
            spans = _meeting_at_nodes(pseudotimes, restricted_to(parents, edges), notes) or spans
    return pd.DataFrame.from_dict(spans, "index", float, ["start", "end"]).reindex(edges)


def _meeting_at_nodes(pseudotimes: dict[str, np.ndarray], parents: Parents, notes: Notes) -> Spans:
    """Spans in pseudotime, or none if pseudotime contradicts the tree."""
    root = min(values.min() for values in pseudotimes.values())
    middle = {edge: np.median(values) for edge, values in pseudotimes.items()}
    backward = [edge for edge, parent in parents.items() if parent and middle[edge] <= middle[parent]]
    if backward:
        notes.warn(
            "PSEUDOTIME_AGAINST_TREE",
            f"Pseudotime on {listing(sorted(backward))} is no later than on the parent edge. "
            "Check the tree's direction; overlap between edges is judged from the tree alone.",
        )
        return {}
    spans: Spans = {}
    for edge in levels(parents):
        children = [child for child, parent in parents.items() if parent == edge]
        end = pseudotimes[edge].max()
        if children:
            # Clusters run into each other, so cut where as many cells fall on the wrong side each way.
            pooled = np.sort(np.concatenate([pseudotimes[each] for each in [edge, *children]]))
            end = pooled[len(pseudotimes[edge]) - 1 :][:2].mean()
            end = np.clip(end, middle[edge], min(middle[child] for child in children))
        parent = parents[edge]
        spans[edge] = (root if parent is None else spans[parent][1], end)
    return spans
