"""The three-layer network of Sha et al. 2021: states, a pathway's targets, and the states' markers."""

from chronotalk_server.methods.multilayer.genes import choose_markers
from chronotalk_server.methods.multilayer.graphml import to_graph
from chronotalk_server.methods.multilayer.network import (
    Multilayer,
    StateGenes,
    Thresholds,
    build_multilayer,
    weigh_genes,
)

__all__ = [
    "Multilayer",
    "StateGenes",
    "Thresholds",
    "build_multilayer",
    "choose_markers",
    "to_graph",
    "weigh_genes",
]
