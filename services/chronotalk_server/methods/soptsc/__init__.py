"""SoptSC signalling probabilities (Wang et al. 2019, as used by Sha et al. 2021)."""

from chronotalk_server.methods.soptsc.cells import cell_signalling, strongest_cells
from chronotalk_server.methods.soptsc.groups import GroupSignalling, group_signalling
from chronotalk_server.methods.soptsc.model import Signals, Variant, gather_signals

__all__ = [
    "GroupSignalling",
    "Signals",
    "Variant",
    "cell_signalling",
    "gather_signals",
    "group_signalling",
    "strongest_cells",
]
