"""The trajectory artifact: the tables ``cells`` and ``edges``."""

import pandas as pd

from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods.trajectory import Trajectory


def save_trajectory(work: Workspace, trajectory: Trajectory, dataset_ids: pd.Index) -> None:
    """Store a trajectory for later stages, and publish it.

    The stored cells gain ``row``, their place in the dataset. The published ones gain their edge's
    ``parent``, so that cells.csv alone can be given back as ``--trajectory``.
    """
    cells, edges = trajectory.cells, trajectory.edges
    work.save_table("cells", cells.assign(row=dataset_ids.get_indexer(cells["cell"])))
    if edges["parent"].notna().any():
        cells = cells.assign(parent=cells["edge"].map(edges.set_index("edge")["parent"]))
    work.publish("cells", cells)
    work.publish("edges", edges)
    work.summary.update(n_cells=len(cells), n_edges=len(edges))


def load_trajectory(work: Workspace) -> Trajectory:
    """The trajectory that this stage was given. Its cells have ``row``, their place in the dataset."""
    artifact = work.inputs["trajectory"]
    return Trajectory(artifact.table("cells"), artifact.table("edges"))
