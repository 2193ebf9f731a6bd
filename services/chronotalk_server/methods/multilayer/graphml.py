"""The network as an igraph graph, which writes GraphML."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from igraph import Graph

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def to_graph(nodes: pd.DataFrame, edges: pd.DataFrame) -> "Graph":
    """A directed graph with the tables' other columns as attributes. Node numbers are row numbers."""
    from igraph import Graph

    def attributes(table: pd.DataFrame) -> dict[str, list[object]]:
        text = table.select_dtypes(object)
        cleaned = {name: text[name].str.replace(_NOT_IN_XML, "\ufffd", regex=True) for name in text}
        return table.assign(**cleaned).to_dict("list")

    return Graph(
        len(nodes),
        edges[["source", "target"]].to_numpy().tolist(),
        directed=True,
        vertex_attrs=attributes(nodes.drop(columns="node")),
        edge_attrs=attributes(edges.drop(columns=["source", "target"])),
    )
