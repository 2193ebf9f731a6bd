"""Figures of a result, as matplotlib objects that are yours to restyle.

>>> from chronotalk import Result, plot
>>> figure = plot.tree(Result("out/"), color="MYOG")  # doctest: +SKIP
>>> plot.save(figure, "myog.pdf")  # doctest: +SKIP

Every function takes a result, or with ``split_by`` one part of it: ``result.part("EGF")``. None uses pyplot.
"""

from .calls import edge_pairs, profiles, top_pairs
from .catalogue import Entry, figures_of
from .cells import embedding, pair_on_tree, tree
from .comparisons import conditions, enrichment, marker_enrichment, method_counts, method_overlap, treatments
from .genes import gene_expression, marker_genes, transition_genes
from .networks import gene_network, multilayer, target_marker
from .signalling import centrality, circos, signalling_pairs, state_network
from .states import eigenvalues, pseudotime_by_time, state_graph, state_map, transition_shares
from .style import save

__all__ = [
    "Entry",
    "centrality",
    "circos",
    "conditions",
    "edge_pairs",
    "eigenvalues",
    "embedding",
    "enrichment",
    "figures_of",
    "gene_expression",
    "gene_network",
    "marker_enrichment",
    "marker_genes",
    "method_counts",
    "method_overlap",
    "multilayer",
    "pair_on_tree",
    "profiles",
    "pseudotime_by_time",
    "save",
    "signalling_pairs",
    "state_graph",
    "state_map",
    "state_network",
    "target_marker",
    "top_pairs",
    "transition_genes",
    "transition_shares",
    "treatments",
    "tree",
]
