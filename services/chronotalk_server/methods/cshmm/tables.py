"""A fit under the user's names: as a placement, and as tables of parameters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chronotalk_server.methods.cshmm.em import Fit
from chronotalk_server.methods.cshmm.model import ROOT
from chronotalk_server.methods.cshmm.start import Start
from chronotalk_server.methods.feedback import Notes, listing
from chronotalk_server.methods.trajectory import Placement


def to_placement(fit: Fit, start: Start, cell_ids: pd.Index, notes: Notes) -> Placement:
    """Each cell's edge, position and pseudotime, with notes on what the fit changed."""
    names = np.array(start.names, object)
    parents = _parent_names(fit.model.parent, start)
    notes.info(
        "CSHMM",
        f"CSHMM fitted {len(names)} edges to {len(fit.model.sigma):,} genes in {len(fit.objectives)} iterations; "
        f"{(fit.edge != start.edge).mean():.0%} of the cells left their starting edge.",
    )
    occupied = np.isin(np.arange(len(names)), fit.edge)
    for edge in np.flatnonzero((fit.model.parent != start.parent) & occupied):
        notes.info(
            "PARENT_CHANGED",
            f"Edge {names[edge]!r} started under {names[start.parent[edge]]!r}, "
            f"and fits better under {parents[edge]!r}.",
        )
    if not occupied.all():
        notes.info(
            "EMPTY_EDGES",
            f"Dropped {listing(names[~occupied])}, which kept too few cells; those are on other edges.",
        )
    cells = pd.DataFrame(
        {"edge": names[fit.edge], "position": fit.position, "pseudotime": fit.pseudotime}, cell_ids
    )
    return Placement(cells, dict(zip(names, parents, strict=True)))


def parameter_tables(fit: Fit, start: Start, genes: Sequence[str]) -> dict[str, pd.DataFrame]:
    """The whole model, empty edges included, as the tables ``edges``, ``curves``, ``genes`` and ``iterations``."""
    model, curves = fit.model, fit.model.curves
    return {
        "edges": pd.DataFrame(
            {
                "edge": start.names,
                "parent": _parent_names(model.parent, start),
                "level": model.level,
                "branch_probability": model.branch_probability,
                "n_cells": np.bincount(fit.edge, minlength=len(start.names)),
                "starting_parent": _parent_names(start.parent, start),
            }
        ),
        "curves": pd.DataFrame(
            {
                "edge": np.repeat(start.names, len(genes)),
                "gene": np.tile(genes, len(start.names)),
                "start": curves.start.ravel(),
                "end": curves.end.ravel(),
                "rate": np.where(curves.start == curves.end, np.nan, curves.rate).ravel(),
            }
        ),
        "genes": pd.DataFrame({"gene": genes, "sigma": model.sigma}),
        "iterations": pd.DataFrame(
            {"iteration": np.arange(len(fit.objectives)) + 1, "objective": fit.objectives}
        ),
    }


def _parent_names(parent: np.ndarray, start: Start) -> list[str | None]:
    return [None if each == ROOT else start.names[each] for each in parent]
