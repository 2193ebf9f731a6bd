"""The file given as ``--trajectory``, whose kind is told from its content."""

from dataclasses import dataclass

import h5py
import pandas as pd

from chronotalk_server.core.tables import read_table
from chronotalk_server.core.workspace import UserFile
from chronotalk_server.methods.cells import labels, numbers
from chronotalk_server.methods.feedback import InputError, Notes, listing
from chronotalk_server.methods.trajectory import Parents
from chronotalk_server.methods.trajectory.columns import tree_from_columns
from chronotalk_server.methods.trajectory.dynverse import from_progressions
from chronotalk_server.trajectory.dynverse import read_dynverse

KNOWN_COLUMNS = ("edge", "parent", "position", "pseudotime", "cell_id", "from", "to", "percentage")


@dataclass(frozen=True)
class Brought:
    """What a file holds: a table of text with a row for each cell, a tree, or both."""

    cells: pd.DataFrame | None = None
    parents: Parents | None = None


def read_trajectory(file: UserFile, notes: Notes) -> Brought:
    """Read a dynverse export, a tree as ``edge,parent``, or any table with a row for each cell."""
    if h5py.is_hdf5(file.path):
        return _from_dynverse(*read_dynverse(file), notes)

    table = read_table(file.path, file.filename, optional=KNOWN_COLUMNS)
    columns = set(table.columns)
    if columns >= {"cell_id", "from", "to", "percentage"}:
        return _from_dynverse(table, None, None, notes)
    if columns >= {"from", "to"}:
        raise InputError(
            "NOT_A_TRAJECTORY",
            f"{file.filename!r} has links but no cells. From dynverse, export the progressions (cell_id, from, to, "
            "percentage); give Monocle 3's graph as --principal-graph; write a tree of your own as edge,parent.",
        )
    if "parent" in columns and "edge" not in columns and "pseudotime" not in columns:
        raise InputError(
            "MISSING_COLUMN",
            f"{file.filename!r} has {listing(table.columns)}; a tree needs the columns 'edge' and 'parent'.",
        )
    if not columns >= {"edge", "parent"}:
        return Brought(table)
    return Brought(table if columns & {"position", "pseudotime"} else None, tree_from_columns(table))


def read_principal_graph(file: UserFile) -> pd.DataFrame:
    """Monocle 3's links, as igraph writes them: ``from`` and ``to``."""
    table = read_table(
        file.path, file.filename, required=("from", "to"), synonyms={"from": ["V1"], "to": ["V2"]}
    )
    return pd.DataFrame({key: labels(table, key) for key in ("from", "to")}).dropna()


def _from_dynverse(
    table: pd.DataFrame, network: pd.DataFrame | None, root: str | None, notes: Notes
) -> Brought:
    progressions = pd.DataFrame({key: labels(table, key) for key in ("cell_id", "from", "to")})
    progressions["percentage"] = numbers(table, "percentage", "A dynverse progression")
    placement = from_progressions(progressions, network, root=root, notes=notes)
    return Brought(placement.cells.reset_index().astype(str), placement.parents)
