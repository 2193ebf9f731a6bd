"""PIDC: undirected gene networks from partial information (Chan, Stumpf and Babtie 2017)."""

from chronotalk_server.methods.pidc.binning import Discretiser
from chronotalk_server.methods.pidc.network import MIN_CELLS, MIN_GENES, GeneNetwork, pidc, strongest_edges

__all__ = ["MIN_CELLS", "MIN_GENES", "Discretiser", "GeneNetwork", "pidc", "strongest_edges"]
