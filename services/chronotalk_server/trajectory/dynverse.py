"""The HDF5 file that dynverse's ``dynutils::write_h5`` makes of a trajectory."""

import h5py
import pandas as pd

from chronotalk_server.core.hdf5 import open_hdf5, read_array
from chronotalk_server.core.workspace import UserFile
from chronotalk_server.methods.feedback import InputError

LINK_TYPES = {"from": str, "to": str, "length": float, "directed": bool}
PROGRESSION_TYPES = {"cell_id": str, "from": str, "to": str, "percentage": float}


def read_dynverse(file: UserFile) -> tuple[pd.DataFrame, pd.DataFrame, str | None]:
    """The progressions, the milestone network, and the root milestone if one was set."""
    with open_hdf5(file.path, file.filename) as h5:
        if "data/progressions/data" not in h5 or "data/milestone_network/data" not in h5:
            raise InputError(
                "NOT_A_TRAJECTORY",
                f"{file.filename!r} is an HDF5 file without dynverse's progressions and milestone network. "
                "Save the trajectory with dynutils::write_h5, or as a table.",
            )
        root = h5.get("data/root_milestone_id/data")
        return (
            _frame(h5["data/progressions/data"], PROGRESSION_TYPES),
            _frame(h5["data/milestone_network/data"], LINK_TYPES),
            None if root is None else str(read_array(root).item(0)),
        )


def _frame(columns: h5py.Group, types: dict[str, type]) -> pd.DataFrame:
    return pd.DataFrame({name: read_array(columns[name]) for name in types}).astype(types)
