"""The profiling stage: profiles along the edges, and the plan for scoring."""

from typing import cast

import pandas as pd

from chronotalk.v1.profiling_pb2 import BuildProfilesRequest
from chronotalk_server.core.dataset import Dataset
from chronotalk_server.core.trajectory import load_trajectory
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods import trasig
from chronotalk_server.methods.cells import labels

VERSION = 1


def stage(request: BuildProfilesRequest, work: Workspace) -> None:
    options, dataset, trajectory = request.profiling, Dataset.open(work), load_trajectory(work)
    cells, edges, pairs = trajectory.cells, trajectory.edges, work.inputs["pairs"].table("pairs")
    rows = cells["row"].to_numpy()
    if request.sample_key:
        cells = cells.assign(
            sample=labels(dataset.cells, request.sample_key, "--sample-key").to_numpy()[rows]
        )
    pairing = options.pairing or ("time" if edges["time"].notna().any() else "all")
    plan = trasig.make_plan(
        dataset.expression(trasig.listed_genes(pairs), rows),
        cells,
        edges,
        pairs,
        window=options.window,
        start=cast(trasig.Start, options.start),
        metric=cast(trasig.Metric, options.metric),
        pairing=cast(trasig.Pairing, pairing),
        expr_prop=options.expr_prop,
        notes=work.notes,
    )
    work.save_arrays("plan", plan.to_arrays())
    work.summary["pairing"] = pairing
    depth = pd.Series(dataset.depth[rows]).groupby(cells["edge"].to_numpy()).median()
    empty = (plan.window_sizes == 0).mean(axis=1)
    work.publish("edges", edges.assign(median_depth=edges["edge"].map(depth), empty_windows=empty))
