"""CSHMM: a branching trajectory from time-series expression (Lin and Bar-Joseph 2019).

`start` makes a first tree, and `fit` improves it by hard-assignment EM: `moments` sums up the cells,
`parameters` fits the curves, `assignment` places the cells and `structure` mends the tree.
"""

from chronotalk_server.methods.cshmm.em import Fit, fit
from chronotalk_server.methods.cshmm.model import Model, Settings
from chronotalk_server.methods.cshmm.start import Start, start_from_times, start_from_tree

__all__ = ["Fit", "Model", "Settings", "Start", "fit", "start_from_times", "start_from_tree"]
