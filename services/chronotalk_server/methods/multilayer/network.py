"""Assemble the layers: which edges are kept, and how their weights are scaled."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from chronotalk_server.methods.multilayer.layout import spectral_layout
from chronotalk_server.methods.pidc import GeneNetwork

_STATE_SPACING = 2.5


@dataclass(frozen=True)
class Thresholds:
    state_threshold: float
    """The least signalling between two states that is an edge."""
    target_fraction: float
    """The share of target pairs kept in each state."""
    marker_fraction: float
    """The share of marker pairs kept in each state."""
    state_target_fraction: float
    """The share of the whole states x targets table of mean expression that is kept."""
    target_marker_fraction: float
    """The share of target-marker pairs kept in each state."""


@dataclass(frozen=True)
class StateGenes:
    """One state's genes: the targets first, then the markers that are not also targets."""

    means: np.ndarray
    """Mean expression, shape ``(n_genes,)``."""
    among_targets: GeneNetwork
    """PIDC on the targets alone, which is not a block of `joint`."""
    joint: GeneNetwork


@dataclass(frozen=True)
class Multilayer:
    nodes: pd.DataFrame
    """``node, name, layer, state, role, marker_of, mean_expression, x, y``."""
    edges: pd.DataFrame
    """``source, target, kind, state, source_name, target_name, weight, raw_weight, directed``."""
    target_marker: pd.DataFrame
    """``state, direction, marker_of, mean_weight``: the joint PIDC weights before any cut."""


def weigh_genes(
    expression: sparse.csc_array, n_targets: int, infer: Callable[[sparse.csc_array], GeneNetwork]
) -> StateGenes:
    """Run PIDC, which is `infer`, twice on one state's cells."""
    means = sparse.csc_array(expression, dtype=np.float64).mean(axis=0)
    return StateGenes(means, infer(expression[:, :n_targets]), infer(expression))


def top_fraction(values: np.ndarray, fraction: float, *, round_up: bool = False) -> np.ndarray:
    """Zero all but the largest `fraction` of the values, keeping ties, and at least one unless it is 0."""
    if not (values.size and fraction):
        return np.zeros_like(values)
    wanted = round(fraction * values.size, 9)
    n_kept = max(1, math.ceil(wanted) if round_up else math.floor(wanted + 0.5))
    return np.where(values >= np.sort(values, axis=None)[-n_kept], values, 0)


def build_multilayer(
    states: Sequence[str],
    signalling: np.ndarray,
    targets: pd.DataFrame,
    markers: pd.DataFrame,
    genes: Sequence[StateGenes],
    thresholds: Thresholds,
) -> Multilayer:
    """Give each state a node in layer 1, and its own copy of the targets and markers in layers 2 and 3.

    Parameters
    ----------
    signalling
        The consensus between states, shape ``(n_states, n_states)``.
    targets, markers
        ``gene`` with ``direction``, and ``gene`` with ``state``.
    genes
        For each state.
    """
    n_states, n_targets = len(states), len(targets)
    marker_columns = pd.Index([*targets["gene"], *markers["gene"]]).unique().get_indexer(markers["gene"])
    means = np.array([each.means[:n_targets] for each in genes])
    expressed = top_fraction(means, thresholds.state_target_fraction)

    in_layer_1 = np.arange(n_states)
    nodes = [
        pd.DataFrame({"name": states, "layer": 1, "state": states, "role": "state", "marker_of": ""}).assign(
            mean_expression=np.nan, x=_STATE_SPACING * in_layer_1, y=0.0
        )
    ]
    strong = np.where(signalling >= thresholds.state_threshold, signalling, 0)
    edges = [_edges("signalling", strong, in_layer_1, in_layer_1, scale=1)]
    summary = []
    for index, (state, own) in enumerate(zip(states, genes, strict=True)):
        first = n_states + index * (n_targets + len(markers))
        in_layer_2, in_layer_3 = np.split(first + np.arange(n_targets + len(markers)), [n_targets])
        among_targets = _within(own.among_targets.weights, thresholds.target_fraction)
        among_markers = _within(
            own.joint.weights[np.ix_(marker_columns, marker_columns)], thresholds.marker_fraction
        )
        across = own.joint.weights[:n_targets, marker_columns]
        kept_across = top_fraction(across, thresholds.target_marker_fraction)
        edges += [
            _edges("state_target", expressed[[index]], in_layer_1[[index]], in_layer_2, _to(1, expressed)),
            _edges("target_target", among_targets, in_layer_2, in_layer_2, _to(2, among_targets)),
            _edges("target_marker", kept_across, in_layer_2, in_layer_3, _to(1, kept_across)),
            _edges("marker_marker", among_markers, in_layer_3, in_layer_3, _to(2, among_markers)),
        ]
        for layer, names, role, marker_of, levels, kept in [
            (2, targets["gene"], targets["direction"], "", means[index], among_targets),
            (3, markers["gene"], "marker", markers["state"], own.means[marker_columns], among_markers),
        ]:
            x, y = spectral_layout(kept + kept.T).T
            columns = {"name": names, "layer": layer, "state": state, "role": role, "marker_of": marker_of}
            nodes.append(pd.DataFrame(columns).assign(mean_expression=levels, x=x + nodes[0].x[index], y=y))
        if own.joint.is_defined:
            summary += [(state, *row) for row in _mean_weights(across, targets, markers)]

    node_table = pd.concat([part for part in nodes if len(part)], ignore_index=True)
    node_table = node_table.rename_axis("node").reset_index()
    return Multilayer(
        node_table,
        _named(pd.concat(edges, ignore_index=True), node_table),
        pd.DataFrame(summary, columns=["state", "direction", "marker_of", "mean_weight"]).astype(
            {"mean_weight": float}
        ),
    )


def _within(weights: np.ndarray, fraction: float) -> np.ndarray:
    """The upper triangle's largest `fraction`."""
    upper = np.triu_indices(len(weights), 1)
    kept = np.zeros_like(weights)
    kept[upper] = top_fraction(weights[upper], fraction, round_up=True)
    return kept


def _to(largest: float, weights: np.ndarray) -> float:
    """The factor that brings the heaviest weight to `largest`."""
    return largest / (weights.max(initial=0) or 1)


def _edges(
    kind: str, kept: np.ndarray, sources: np.ndarray, targets: np.ndarray, scale: float
) -> pd.DataFrame:
    rows, columns = np.nonzero(kept > 0)
    ends = {"source": sources[rows], "target": targets[columns]}
    return pd.DataFrame(ends).assign(
        kind=kind,
        weight=kept[rows, columns] * scale,
        raw_weight=kept[rows, columns],
        directed=kind in ("signalling", "state_target"),
    )


def _named(edges: pd.DataFrame, nodes: pd.DataFrame) -> pd.DataFrame:
    names = nodes["name"].to_numpy()
    edges.insert(3, "state", nodes["state"].to_numpy()[edges["source"]])
    edges.insert(4, "source_name", names[edges["source"]])
    edges.insert(5, "target_name", names[edges["target"]])
    return edges


def _mean_weights(
    across: np.ndarray, targets: pd.DataFrame, markers: pd.DataFrame
) -> Iterator[tuple[str, str, float]]:
    two_genes = targets["gene"].to_numpy()[:, None] != markers["gene"].to_numpy()
    for direction in ("up", "down"):
        for state in markers["state"].unique():
            block = two_genes & np.outer(targets["direction"] == direction, markers["state"] == state)
            if block.any():
                yield direction, state, across[block].mean()
