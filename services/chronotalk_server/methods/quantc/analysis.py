"""QuanTC from end to end."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from chronotalk_server.methods.blas import one_blas_thread
from chronotalk_server.methods.feedback import InputError, Notes, Progress, ignore_progress, listing
from chronotalk_server.methods.quantc import ordering, tables
from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.direction import StartClue, choose_route
from chronotalk_server.methods.quantc.embedding import embed_cells, state_centres
from chronotalk_server.methods.quantc.genes import marker_weights, step_correlations
from chronotalk_server.methods.quantc.plasticity import SoftStates
from chronotalk_server.methods.quantc.routes import Route, confirmed_links
from chronotalk_server.methods.quantc.settings import Settings
from chronotalk_server.methods.quantc.states import Clustering, find_states
from chronotalk_server.methods.trajectory import Placement, along_pseudotime
from chronotalk_server.methods.workers import Workers

SAMPLED_ANCHORS = 500
"""With landmarks, this many cells repel the others in the map, whose shifts are tiny anyway."""


@dataclass(frozen=True)
class QuantcResult:
    """The placement of the cells, with ``state`` and ``cpi``, and the tables that the manual describes."""

    placement: Placement
    states: pd.DataFrame
    transitions: pd.DataFrame
    paths: pd.DataFrame
    markers: pd.DataFrame
    transition_genes: pd.DataFrame
    memberships: pd.DataFrame
    eigenvalues: pd.DataFrame
    selected_genes: pd.DataFrame


def run_quantc(
    values: np.ndarray | sparse.sparray | sparse.spmatrix,
    cells: ArrayLike,
    genes: ArrayLike,
    settings: Settings,
    *,
    clue: StartClue | None = None,
    notes: Notes,
    threads: int = 1,
    progress: Progress = ignore_progress,
) -> QuantcResult:
    """Find the states of some cells, the transitions between them, and the genes that go with both.

    Parameters
    ----------
    values
        Non-negative expression on a log scale, shape ``(n_cells, n_genes)``. CSC is used in place.
    cells, genes
        The names of its rows and columns.
    clue
        What points to the first state. Without one, or a state named in `settings`, it is a guess.
    """
    workers = Workers(threads, progress)
    # A threaded BLAS rounds differently with each number of threads, and k-means would show it.
    with one_blas_thread():
        clustering = find_states(Expression.of(values), settings, notes, workers.between(0, 0.8))
        kept = clustering.expression
        cell_names = pd.Index(np.asarray(cells, object)[kept.cells], name="cell")
        gene_names = np.asarray(genes, object)[kept.genes]
        result = _trace(clustering, cell_names, gene_names, settings, clue, notes, workers.between(0.8, 1))
    _summarise(result, notes)
    return result


def _trace(
    clustering: Clustering,
    cells: pd.Index,
    genes: np.ndarray,
    settings: Settings,
    clue: StartClue | None,
    notes: Notes,
    workers: Workers,
) -> QuantcResult:
    expression, soft, landmarks = clustering.expression, clustering.soft, clustering.landmarks
    leanings = ordering.Leanings.of(expression, soft, workers.between(0, 0.1))
    links = confirmed_links(soft, leanings)
    route, names = choose_route(soft, links, expression.cells, clue, settings, notes)
    if route.paths[route.main] < 2:
        raise InputError(
            "NO_PATH",
            f"No cells line up along any path through the {soft.n_states} states. Lower --n-states.",
        )

    centres = state_centres(soft.memberships, route.order, route.main[-1])
    anchors = landmarks if len(landmarks) == len(cells) else landmarks[:SAMPLED_ANCHORS]
    points = embed_cells(expression, soft.memberships @ centres, anchors, workers.between(0.1, 0.3))
    best_paths = list(islice(route.paths, 2))
    lists = [ordering.cells_along(soft, path, leanings.towards) for path in best_paths]
    pseudotime = _to_unit(ordering.pseudotime_of_all(soft.memberships, lists[0], points))
    merged = ordering.pseudotime_of_two(soft, (route.main, best_paths[-1]), (lists[0], lists[-1]), points)
    memberships = tables.memberships_table(
        soft,
        route,
        names,
        pseudotime=pseudotime,
        pseudotime_two_paths=_to_unit(merged),
        x=points[:, 0],
        y=points[:, 1],
    ).set_index(cells)

    everyone = np.arange(len(cells))
    weights = marker_weights(
        expression, clustering.consensus, soft.memberships, everyone, workers.between(0.3, 0.6)
    )
    correlations = step_correlations(expression, soft.state, route.main, lists[0], workers.between(0.6, 1))
    return QuantcResult(
        placement=_placement(soft, route, names, leanings, memberships),
        states=tables.states_table(soft, route, names, centres, pseudotime),
        transitions=tables.transitions_table(soft, links, route, names),
        paths=tables.paths_table(route, names, len(cells)),
        markers=tables.markers_table(weights, genes, route, names),
        transition_genes=tables.transition_genes_table(correlations, genes, route, names),
        memberships=memberships.reset_index(),
        eigenvalues=pd.DataFrame(
            {"rank": _ranks(clustering.eigenvalues), "eigenvalue": clustering.eigenvalues}
        ),
        selected_genes=pd.DataFrame({"gene": genes, "rank": _ranks(genes)}),
    )


def _placement(
    soft: SoftStates, route: Route, names: np.ndarray, leanings: ordering.Leanings, memberships: pd.DataFrame
) -> Placement:
    edges = tables.edge_names(route, names)
    target, advance = ordering.places_on_tree(soft, route.parents, leanings.towards)
    places = along_pseudotime(
        pd.Series(target, memberships.index).map(edges), pd.Series(advance, memberships.index)
    )
    return Placement(
        places[["edge", "position"]].join(memberships[["state", "cpi", "pseudotime"]]),
        {edges[state]: edges.get(parent) for state, parent in route.parents.items()},
    )


def _summarise(result: QuantcResult, notes: Notes) -> None:
    best, transitions = result.paths.iloc[0], result.transitions
    notes.finding(
        "QUANTC_STATES",
        f"QuanTC finds {len(result.states)} states, with {result.memberships['transition_cell'].mean():.0%} of the "
        f"cells in transition. The main path, {best['path']}, holds {best['cell_share']:.0%} of the cells.",
    )
    if len(bridges := transitions.query("edge != '' and n_confirmed == 0")["edge"]):
        notes.warn(
            "NO_TRANSITION_CELLS",
            f"No transition cell confirms {listing(bridges)}, so those states may be unrelated; they are joined "
            "as the closest. A lower --cpi-cut counts more cells as in transition.",
        )


def _to_unit(times: np.ndarray) -> np.ndarray:
    return times / (np.nanmax(times) or 1)


def _ranks(ordered: np.ndarray) -> np.ndarray:
    return np.arange(1, len(ordered) + 1)
