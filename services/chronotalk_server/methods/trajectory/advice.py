"""What to tell a user who gave no trajectory."""

import re
import shlex

import pandas as pd

from chronotalk_server.methods.cells import labels
from chronotalk_server.methods.feedback import InputError, listing
from chronotalk_server.methods.roles import guess_columns
from chronotalk_server.methods.times import order_times


def fitting_options(cells: pd.DataFrame, edge_key: str = "") -> list[list[str]]:
    """The ways to get a trajectory that suit the cell table's columns, best first, as command-line words."""
    guesses = guess_columns(cells)
    lineages = _numbered_alike(guesses["pseudotime"])
    pseudotimes = [key for key in guesses["pseudotime"] if key not in lineages]
    edge_key = edge_key or next(iter(guesses["edge"]), "")
    edge = ["--edge-key", edge_key] if edge_key else []

    choices = [[*edge, "--position-key", key] for key in guesses["position"][:1]]
    choices += [[*edge, "--pseudotime-key", key] for key in pseudotimes[:1]]
    if lineages:
        weights = _numbered_alike([key for key in cells if "weight" in key.lower()])
        weighted = ["--weight-keys", ",".join(weights)] if len(weights) == len(lineages) else []
        choices.append(["--lineage-keys", ",".join(lineages), *weighted])
        if edge:
            choices.append([*edge, "--lineage-keys", ",".join(lineages)])
    time = next((["--time-key", key] for key in guesses["time"] if _can_be_ordered(cells, key)), [])
    if time:
        choices.append(["--infer", "cshmm"])
    return [[*choice, *time] for choice in [*choices, ["--infer", "quantc"]]]


def what_fits(cells: pd.DataFrame, edge_key: str = "") -> str:
    """Sentences that offer the `fitting_options`, ready to be typed."""
    choices = fitting_options(cells, edge_key)
    fitting = "; or ".join(map(shlex.join, choices))
    if choices[0][0] != "--infer":
        return f"These options fit the cells' columns: {fitting}."
    seen = (
        f"The cells have the columns {listing(cells.columns, 20)}"
        if cells.shape[1]
        else "The cells have no columns"
    )
    return f"{seen}. Learn a trajectory with {fitting}; or bring one with --pseudotime-key, --cells or --trajectory."


def _can_be_ordered(cells: pd.DataFrame, key: str) -> bool:
    try:
        return bool(order_times(labels(cells, key).unique()))
    except InputError:
        return False


def _numbered_alike(keys: list[str]) -> list[str]:
    """The largest family of names that differ only in a number, such as ``curve1`` and ``curve2``."""
    families: dict[str, list[str]] = {}
    for key in keys:
        families.setdefault(re.sub(r"\d+", "#", key), []).append(key)
    return max((family for family in families.values() if len(family) > 1), key=len, default=[])
