"""Where edges, cells and genes are drawn."""

from collections import defaultdict

import numpy as np
import pandas as pd

COLUMN = 1.25
"""An edge is 1 long; the rest of its column is for the fork after it."""
SPREAD = 0.2
"""How far cells scatter to each side of their edge, whose rows are 1 apart."""


def tree(
    edges: pd.DataFrame, cells: pd.DataFrame, times: list[str], time_key: str, by_time: bool
) -> pd.DataFrame:
    """Lay the edges from left to right: down their tree, else along pseudotime, else in columns by sampling time.

    Returns
    -------
    A row for each edge: ``edge, parent``, its ends ``x0, x1`` and row ``y``, what the ``axis`` is, its ``label``,
    and the ``block`` of the heatmaps that it is in, which is its sampling time if edges meet `by_time`.
    """
    placed = edges[["edge", "parent"]].assign(label=edges["edge"], axis="position")
    when = edges["time"].map(lambda time: f"{time_key} = {time}", na_action="ignore")
    if edges["parent"].notna().any():
        column, row = _down_the_tree(edges)
    elif "pseudotime" in cells:
        column, row = np.zeros(len(edges)), np.arange(len(edges), dtype=float)
        placed["axis"] = "pseudotime"
    else:
        column = np.unique(pd.Index(times).get_indexer(edges["time"]), return_inverse=True)[1]
        row = edges.groupby(column).cumcount().to_numpy(float)
        placed["label"] = [
            edge if pd.isna(time) else f"{edge} ({time})"
            for edge, time in zip(edges["edge"], when, strict=True)
        ]
    placed = placed.assign(
        x0=COLUMN * column, x1=COLUMN * column + 1, y=row, block=when.fillna("no time") if by_time else ""
    )
    if placed["axis"].iloc[0] == "pseudotime":
        placed[["x0", "x1"]] = (
            cells.groupby("edge")["pseudotime"].agg(["min", "max"]).loc[edges["edge"]].to_numpy()
        )
    return placed


def _down_the_tree(edges: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's depth and row. Every leaf has a row of its own, and a parent lies amid its children."""
    parents, children = pd.Index(edges["edge"]).get_indexer(edges["parent"]), defaultdict(list)
    for edge, parent in enumerate(parents):
        children[parent].append(edge)
    depth, row = np.zeros((2, len(edges)))
    waiting, visited, n_leaves = children[-1][::-1], [], 0
    while waiting:
        visited.append(edge := waiting.pop())
        depth[children[edge]] = depth[edge] + 1
        waiting += children[edge][::-1]
        row[edge], n_leaves = n_leaves, n_leaves + (not children[edge])
    for edge in reversed(visited):
        if children[edge]:
            row[edge] = row[[children[edge][0], children[edge][-1]]].mean()
    return depth, row


def cells_on_tree(cells: pd.DataFrame, edges: pd.DataFrame) -> np.ndarray:
    """Each cell's place on the `tree`, shape ``(n_cells, 2)``."""
    own = edges.set_index("edge").loc[cells["edge"]]
    x = (
        cells["pseudotime"]
        if edges["axis"].iloc[0] == "pseudotime"
        else cells["position"] + own["x0"].to_numpy()
    )
    return np.column_stack([x, own["y"] + np.random.default_rng(0).uniform(-SPREAD, SPREAD, len(cells))])


def rings(nodes: pd.DataFrame) -> pd.DataFrame:
    """Give each gene of the multilayer network an ``angle`` on the ring of its state and layer.

    The spectral layout puts linked genes too close to be named. A ring keeps their order around its centre.
    """
    ring = [nodes["state"], nodes["layer"]]
    centred = nodes[["x", "y"]] - nodes[["x", "y"]].groupby(ring).transform("mean")
    bearing = pd.Series(np.arctan2(centred["y"], centred["x"])).groupby(ring)
    angle = 2 * np.pi * (bearing.rank(method="first") - 0.5) / bearing.transform("size") - np.pi
    return nodes[["node", "name", "layer", "state", "role", "marker_of"]].assign(angle=angle)
