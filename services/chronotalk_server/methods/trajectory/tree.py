"""The tree of edges, held as each edge's parent."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from chronotalk_server.methods.feedback import InputError, listing

Parents = Mapping[str, str | None]
"""Each edge's parent. Edges without one all start at the root."""


def levels(parents: Parents) -> dict[str, int]:
    """Check that the edges form a tree, and count each one's ancestors. Parents come before children."""
    for edge, parent in parents.items():
        if parent is not None and parent not in parents:
            raise InputError(
                "UNKNOWN_PARENT",
                f"Edge {edge!r} has the parent {parent!r}, which the tree does not list. "
                "Give every edge a row, with an empty parent for the root.",
            )
    waits_for = {edge: [] if parent is None else [parent] for edge, parent in parents.items()}
    try:
        from_the_root = list(TopologicalSorter(waits_for).static_order())
    except CycleError as error:
        raise InputError(
            "TREE_CYCLE",
            f"The tree has a cycle through {listing(error.args[1][:-1])}, so no root leads there. "
            "Cut the cycle: a trajectory must be a tree, and its root has no parent.",
        ) from None
    level: dict[str, int] = {}
    for edge in from_the_root:
        parent = parents[edge]
        level[edge] = 0 if parent is None else level[parent] + 1
    return level


def check_covers(parents: Parents, edges: Collection[str]) -> None:
    """Refuse a tree that does not reach every one of `edges`."""
    if unreached := sorted(set(edges) - set(parents)):
        raise InputError(
            "UNREACHABLE_EDGE",
            f"Cells lie on {listing(unreached)}, which the tree does not reach; it has {listing(parents)}. "
            "Add the missing rows, or leave those cells out with --subset.",
        )


def restricted_to(parents: Parents, kept: Collection[str]) -> dict[str, str | None]:
    """The tree of the `kept` edges, in which each hangs from its nearest kept ancestor."""
    nearest: dict[str, str | None] = {}
    for edge in levels(parents):
        parent = parents[edge]
        nearest[edge] = parent if parent is None or parent in kept else nearest[parent]
    return {edge: nearest[edge] for edge in kept}


def parents_from_rows(edge: pd.Series, parent: pd.Series) -> dict[str, str | None]:
    """Read a tree from two text columns, in which a missing parent marks a root. Rows may repeat."""
    rows = pd.DataFrame({"edge": edge, "parent": parent}).dropna(subset="edge").drop_duplicates()
    if len(twice := rows["edge"][rows["edge"].duplicated()]):
        raise InputError(
            "SEVERAL_PARENTS",
            f"Edge {twice.iloc[0]!r} is given more than one parent. Keep one: branches may split, but not merge.",
        )
    parents = {edge: None if pd.isna(parent) else parent for edge, parent in rows.itertuples(index=False)}
    levels(parents)
    return parents


def rooted_at(roots: Iterable[str], links: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """Direct an undirected graph: the node before each node that the roots reach, in walking order.

    Each connected part starts at the first of `roots` that lies in it.
    """
    neighbours: defaultdict[str, set[str]] = defaultdict(set)
    for one, other in links:
        neighbours[one].add(other)
        neighbours[other].add(one)
    before: dict[str, str | None] = {}
    for root in roots:
        if root in before:
            continue
        before[root] = None
        reached = [root]
        for node in reached:
            for neighbour in sorted(neighbours[node] - {before[node]}):
                if neighbour in before:
                    raise InputError(
                        "TREE_CYCLE",
                        f"The link from {node!r} to {neighbour!r} closes a cycle, and a trajectory must be a "
                        "tree. Remove a link, or in Monocle 3 use learn_graph(close_loop = FALSE).",
                    )
                before[neighbour] = node
                reached.append(neighbour)
    return before
