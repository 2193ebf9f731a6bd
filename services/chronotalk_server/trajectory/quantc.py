"""``--infer quantc``: load the matrix, run QuanTC, and publish its tables."""

import numpy as np
import pandas as pd
from scipy import sparse

from chronotalk.v1.trajectory_pb2 import BuildTrajectoryRequest
from chronotalk_server.core.dataset import Dataset, batches
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods.feedback import InputError, Notes, listing
from chronotalk_server.methods.normalise import to_log_scale
from chronotalk_server.methods.quantc import Settings, StartClue, run_quantc
from chronotalk_server.methods.trajectory import Placement

PUBLISHED = ("states", "transitions", "paths", "markers", "transition_genes", "memberships")
STORED = ("eigenvalues", "selected_genes")


def infer(
    request: BuildTrajectoryRequest,
    work: Workspace,
    dataset: Dataset,
    cells: pd.DataFrame,
    times: pd.Series | None,
) -> Placement:
    rows = dataset.cells.index.get_indexer(cells.index)
    clue = None if times is None else StartClue.from_times(times)
    if symbols := list(request.quantc.start_genes):
        markers = _locate_start_genes(dataset, symbols, work.notes)
        clue = StartClue.from_markers(_expression(dataset, rows, markers).toarray())
    if dataset.scale == "linear":
        work.notes.info(
            "QUANTC_SCALE", "For QuanTC alone, each cell was scaled to 10,000 before the logarithm."
        )

    result = run_quantc(
        _expression(dataset, rows),
        cells.index,
        dataset.genes.names,
        _settings(request),
        clue=clue,
        notes=work.notes,
        threads=work.threads,
        progress=work.progress,
    )
    for name in PUBLISHED:
        work.publish(name, getattr(result, name))
    for name in STORED:
        work.save_table(name, getattr(result, name))
    return result.placement


def _expression(dataset: Dataset, rows: np.ndarray, genes: np.ndarray | None = None) -> sparse.csc_matrix:
    """Linear values are scaled as counts are: left in, each cell's depth would pass for its state."""
    values = dataset.expression(genes, rows)
    if dataset.scale == "linear":
        for part in batches(np.diff(values.indptr)):
            scaled = to_log_scale(values[:, part].expm1(), "counts", dataset.depth[rows])
            values.data[values.indptr[part.start] : values.indptr[part.stop]] = scaled.data
    return values


def _locate_start_genes(dataset: Dataset, symbols: list[str], notes: Notes) -> np.ndarray:
    columns = dataset.genes.locate(symbols)
    absent = [symbol for symbol, column in zip(symbols, columns, strict=True) if column < 0]
    if len(absent) == len(symbols):
        raise InputError(
            "UNKNOWN_GENES",
            f"The data has none of --start-genes: {listing(absent)}. "
            f"Its genes have names such as {listing(dataset.genes.names[:3])}.",
        )
    if absent:
        notes.warn("START_GENES_ABSENT", f"Of --start-genes, the data lacks {listing(absent)}.")
    return np.unique(columns[columns >= 0])


def _settings(request: BuildTrajectoryRequest) -> Settings:
    options = request.quantc
    return Settings(
        min_detected=options.min_detected,
        selected_genes=options.selected_genes,
        single_log=options.single_log,
        cluster_counts=options.cluster_counts,
        kmeans_starts=options.kmeans_starts,
        landmarks=options.landmarks,
        cpi_cut=options.cpi_cut,
        seed=request.seed,
        n_states=options.n_states or None,
        transition_share=options.transition_share or None,
        start_state=options.start_state or None,
        end_state=options.end_state or None,
    )
