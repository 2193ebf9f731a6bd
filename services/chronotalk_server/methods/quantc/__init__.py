"""QuanTC (Sha et al. 2020): soft cell states, the cells in transition between them, and their paths.

`states` goes from expression to memberships, through `selection`, `sc3`, `consensus` and `nmf`.
`analysis` goes on to the trajectory, through `routes`, `direction`, `embedding`, `ordering` and `genes`.
"""

from chronotalk_server.methods.quantc.analysis import QuantcResult, run_quantc
from chronotalk_server.methods.quantc.direction import StartClue
from chronotalk_server.methods.quantc.settings import Settings

__all__ = ["QuantcResult", "Settings", "StartClue", "run_quantc"]
