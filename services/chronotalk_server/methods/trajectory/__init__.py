"""Trajectories: a tree of edges, with each cell at a position on one edge.

Every source, whether the user's columns, another tool's export or a method of ours, gives a
`Placement`, and `finish` turns that into the `Trajectory` that the later stages take.
"""

from chronotalk_server.methods.trajectory.model import Placement, Trajectory, finish
from chronotalk_server.methods.trajectory.positions import Stretch, along_pseudotime
from chronotalk_server.methods.trajectory.tree import Parents

__all__ = ["Parents", "Placement", "Stretch", "Trajectory", "along_pseudotime", "finish"]
