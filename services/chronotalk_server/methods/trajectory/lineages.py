"""Slingshot's overlapping lineages as a tree on which each cell has one edge."""

from collections import Counter

import numpy as np
import pandas as pd

from chronotalk_server.methods.feedback import InputError, Notes, listing
from chronotalk_server.methods.trajectory.model import Placement
from chronotalk_server.methods.trajectory.positions import Stretch, along_pseudotime
from chronotalk_server.methods.trajectory.tree import levels

Bundle = tuple[int, ...]
"""The lineages that run together along one edge, as ascending column numbers."""

LEAST_RELATIVE_WEIGHT = 0.5


def from_lineages(
    pseudotimes: pd.DataFrame,
    weights: pd.DataFrame | None = None,
    *,
    stretch: Stretch,
    min_cells: int,
    notes: Notes,
) -> Placement:
    """Make an edge of the trunk that all lineages share, of each shared branch, and of each own branch.

    A cell goes to the edge of exactly the lineages that it is on. Where those form no edge of the
    tree, it goes to an edge of some of them: the one it weighs most on, then the one nearest the trunk.

    Parameters
    ----------
    pseudotimes
        Cells by lineages, missing off a lineage.
    weights
        The same shape. A cell is off a lineage that has under half of its highest weight.
    min_cells
        Lineages share an edge only if this many cells are on just those lineages.
    """
    on = on_lineages(pseudotimes, weights)
    names = list(pseudotimes.columns)
    patterns, pattern_of_cell = np.unique(on, axis=0, return_inverse=True)
    bundle_of_pattern = [tuple(np.flatnonzero(pattern).tolist()) for pattern in patterns]
    sizes = Counter(dict(zip(bundle_of_pattern, np.bincount(pattern_of_cell), strict=True)))
    if len(names) > 1 and set(sizes) <= {(), tuple(range(len(names)))}:
        raise InputError(
            "LINEAGES_DO_NOT_BRANCH",
            f"No cell is on some of {listing(names)} but off others, so the branches cannot be told apart. "
            "Leave a pseudotime empty off its lineage, or add --weight-keys.",
        )
    bundles = _nested_bundles(sizes, len(names), min_cells)
    name = {bundle: _edge_name(bundle, names) for bundle in bundles}
    parents = {name[bundle]: _parent_name(bundle, name) for bundle in bundles}
    level = levels(parents)

    weight = np.ones(on.shape) if weights is None else weights.to_numpy(float)
    edge, pseudotime = np.full(len(on), None), np.full(len(on), np.nan)
    for pattern, own in enumerate(bundle_of_pattern):
        if not own:
            continue
        rows = np.flatnonzero(pattern_of_cell == pattern)
        choices = sorted(_widest_within(own, bundles), key=lambda bundle: (level[name[bundle]], bundle))
        choice = np.argmax([weight[rows][:, bundle].mean(axis=1) for bundle in choices], axis=0)
        for number, bundle in enumerate(choices):
            chosen = rows[choice == number]
            edge[chosen] = name[bundle]
            pseudotime[chosen] = pseudotimes.iloc[chosen, list(bundle)].mean(axis=1)

    if len(names) > 1:
        n_torn = sum(size for bundle, size in sizes.items() if bundle and bundle not in bundles)
        rule = "nearest the trunk" if weights is None else "on which they weigh most"
        torn = f" {n_torn:,} cells whose lineages share no edge went to the branch {rule}." if n_torn else ""
        notes.info(
            "LINEAGES",
            f"Cells on all {len(names)} lineages form the trunk, at their mean pseudotime; "
            f"the others lie on the branch of their lineages.{torn}",
        )
    index = pseudotimes.index
    return Placement(along_pseudotime(pd.Series(edge, index), pd.Series(pseudotime, index), stretch), parents)


def on_lineages(pseudotimes: pd.DataFrame, weights: pd.DataFrame | None) -> np.ndarray:
    """Whether each cell is on each lineage, shape ``(n_cells, n_lineages)``."""
    on = np.isfinite(pseudotimes.to_numpy(float))
    if weights is None:
        return on
    if weights.shape[1] != pseudotimes.shape[1]:
        raise InputError(
            "WEIGHTS_MISMATCH",
            f"--weight-keys names {weights.shape[1]} columns and --lineage-keys {pseudotimes.shape[1]}. "
            "Give one weight for each lineage, in the same order.",
        )
    weight = np.where(on, weights.fillna(0), 0)
    return (weight > 0) & (weight >= LEAST_RELATIVE_WEIGHT * weight.max(axis=1, keepdims=True))


def _nested_bundles(sizes: Counter[Bundle], n_lineages: int, min_cells: int) -> list[Bundle]:
    """Bundles that form a tree: any two are nested or apart. Of two that cross, the fuller wins."""
    bundles = {tuple(range(n_lineages)), *((lineage,) for lineage in range(n_lineages))}
    for bundle, size in sizes.most_common():
        shared = [len(set(bundle) & set(other)) in (0, len(bundle), len(other)) for other in bundles]
        if bundle and size >= min_cells and all(shared):
            bundles.add(bundle)
    return sorted(bundles)


def _widest_within(own: Bundle, bundles: list[Bundle]) -> list[Bundle]:
    within = [bundle for bundle in bundles if set(bundle) <= set(own)]
    return [bundle for bundle in within if not any(set(bundle) < set(other) for other in within)]


def _parent_name(bundle: Bundle, name: dict[Bundle, str]) -> str | None:
    around = [other for other in name if set(bundle) < set(other)]
    return name[min(around, key=len)] if around else None


def _edge_name(bundle: Bundle, names: list[str]) -> str:
    if len(bundle) == len(names) > 1 and "trunk" not in names:
        return "trunk"
    return "+".join(names[lineage] for lineage in bundle)
