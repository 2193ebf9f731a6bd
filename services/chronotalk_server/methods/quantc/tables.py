"""QuanTC's results as tables, with states by name and in trajectory order."""

from itertools import combinations, islice, pairwise

import numpy as np
import pandas as pd

from chronotalk_server.methods.quantc.genes import markers_by_state, transition_genes_by_step
from chronotalk_server.methods.quantc.plasticity import NO_STATE, SoftStates
from chronotalk_server.methods.quantc.routes import Route

MOST_PATHS = 100


def edge_names(route: Route, names: np.ndarray) -> dict[int, str]:
    """The name of the edge that leads to each state but the start."""
    return {state: f"{names[parent]}-{names[state]}" for state, parent in route.parents.items()}


def memberships_table(
    soft: SoftStates, route: Route, names: np.ndarray, **columns: np.ndarray
) -> pd.DataFrame:
    """One row for each cell; `columns` go before the memberships."""
    return pd.DataFrame(
        {
            "state": names[soft.state],
            "second_state": np.where(soft.second == NO_STATE, "", names[soft.second]),
            "cpi": soft.cpi,
            "transition_cell": soft.in_transition,
            **columns,
            **{f"p_{names[state]}": soft.memberships[:, state] for state in route.order},
        }
    )


def states_table(
    soft: SoftStates, route: Route, names: np.ndarray, centres: np.ndarray, pseudotime: np.ndarray
) -> pd.DataFrame:
    roles = dict.fromkeys(route.main, "intermediate") | {route.main[0]: "start", route.main[-1]: "end"}
    shares = soft.share_around()

    def row(state: int) -> dict[str, object]:
        own = soft.state == state
        return {
            "state": names[state],
            "role": roles.get(state, "branch"),
            "parent": names[route.parents[state]] if state in route.parents else "",
            "n_cells": own.sum(),
            "n_transition_cells": soft.in_transition[own].sum(),
            "transition_share": shares[state],
            "mean_cpi": soft.cpi[own].mean(),
            "pseudotime": np.median(pseudotime[own]),
            "x": centres[state, 0],
            "y": centres[state, 1],
        }

    return pd.DataFrame(map(row, route.order))


def transitions_table(soft: SoftStates, links: np.ndarray, route: Route, names: np.ndarray) -> pd.DataFrame:
    counts, edges = soft.counts_between(), edge_names(route, names)
    return pd.DataFrame(
        {
            "source": names[source],
            "target": names[target],
            "n_cells": counts[source, target],
            "cell_share": counts[source, target] / len(soft.state),
            "n_confirmed": int(links[source, target]),
            "on_main_path": (source, target) in pairwise(route.main),
            "edge": edges[target] if route.parents[target] == source else "",
        }
        for source, target in combinations(route.order, 2)
        if counts[source, target] or route.parents[target] == source
    )


def paths_table(route: Route, names: np.ndarray, n_cells: int) -> pd.DataFrame:
    total = sum(route.paths.values())
    return pd.DataFrame(
        {
            "rank": rank,
            "path": " > ".join(names[list(path)]),
            "n_cells": count,
            "cell_share": count / n_cells,
            "probability": count / total,
        }
        for rank, (path, count) in enumerate(islice(route.paths.items(), MOST_PATHS), 1)
    )


def markers_table(weights: np.ndarray, genes: np.ndarray, route: Route, names: np.ndarray) -> pd.DataFrame:
    markers = markers_by_state(weights)
    rows = [
        (names[state], genes[gene], rank, weights[gene, state])
        for state in route.order
        for rank, gene in enumerate(markers[state], 1)
    ]
    return pd.DataFrame(rows, columns=["state", "gene", "rank", "weight"]).astype(
        {"rank": int, "weight": float}
    )


def transition_genes_table(
    correlations: np.ndarray, genes: np.ndarray, route: Route, names: np.ndarray
) -> pd.DataFrame:
    rows = [
        (
            names[route.main[step]],
            names[route.main[step + 1]],
            direction,
            genes[gene],
            rank,
            correlations[gene, step],
        )
        for step, found in enumerate(transition_genes_by_step(correlations))
        for direction, sign in (("up", 1), ("down", -1))
        for rank, gene in enumerate(found[sign * correlations[found, step] > 0], 1)
    ]
    table = pd.DataFrame(rows, columns=["source", "target", "direction", "gene", "rank", "rho"])
    return table.astype({"rank": int, "rho": float})
