"""Works out what the figures and the page draw, and stores it in ``data/``. Its size does not grow with the cells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from chronotalk.plot.data import FOLDER, arrays_path
from chronotalk.plot.style import PALETTE
from chronotalk.result import Result
from chronotalk_server.core.artifacts import StoredArtifact
from chronotalk_server.core.dataset import Dataset
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods.cells import labels, select_cells
from chronotalk_server.methods.feedback import InputError
from chronotalk_server.methods.times import order_times
from chronotalk_server.methods.treatments import pseudotime_by_time
from chronotalk_server.results.tables import Parts

from . import calls, genes, layouts

N_CELLS = 3000
LEAST_PER_EDGE = 15

Artifacts = Mapping[str, StoredArtifact]


def write_figure_data(result: Result, parts: Parts, work: Workspace) -> None:
    dataset = Dataset(next(iter(parts.values())))  # the parts share their survey and matrix
    (work.folder / FOLDER).mkdir()
    pieces = defaultdict(list)
    for split, artifacts in parts.items():
        part = result.part(split) if split else result
        for name, data in _data_of(part, artifacts, dataset, work):
            work.progress(0, 0)
            if isinstance(data, pd.DataFrame):
                pieces[name].append(data.assign(split=split) if split else data)
            else:
                np.savez_compressed(arrays_path(part, name), allow_pickle=False, **data)
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in pieces.items()}
    tables["colours"] = _coloured(tables["colours"], result.provenance["parameters"].get("time_order", ()))
    for name, table in tables.items():
        table.to_parquet(work.folder / FOLDER / f"{name}.parquet", index=False)


def _data_of(
    part: Result, artifacts: Artifacts, dataset: Dataset, work: Workspace
) -> Iterator[tuple[str, pd.DataFrame | dict[str, np.ndarray]]]:
    parameters = part.provenance["parameters"]
    cells = _labelled_cells(part, artifacts, dataset)
    sample = _sample(cells)
    times = order_times(cells["time"].unique(), parameters.get("time_order", ())) if "time" in cells else []
    if dataset.embedding is not None:
        sample[["embedding_x", "embedding_y"]] = dataset.embedding[sample["row"]]
    if "trajectory" in artifacts:
        by_time = "profiling" in artifacts and artifacts["profiling"].summary["pairing"] == "time"
        tree = layouts.tree(part.table("edges"), cells, times, parameters.get("time_key", ""), by_time)
        sample[["tree_x", "tree_y"]] = layouts.cells_on_tree(sample, tree)
        yield "tree", tree
        if times and "pseudotime" in cells:
            yield "pseudotime_by_time", pseudotime_by_time(cells["pseudotime"], cells["time"], times)
    if "memberships" in part.tables:
        places = artifacts["trajectory"].table("memberships", ["cell", "x", "y"]).set_index("cell")
        sample[["map_x", "map_y"]] = places.loc[sample["cell"]].to_numpy()
        yield "eigenvalues", artifacts["trajectory"].table("eigenvalues")
    if "multilayer_nodes" in part.tables:
        yield "multilayer_places", layouts.rings(part.table("multilayer_nodes"))
    yield "sample", sample.drop(columns="row")
    yield "colours", _names(part, sample, times)

    gene_tables = genes.marker_tables(part, dataset)
    if "scoring" in artifacts:
        plan = calls.load_plan(artifacts)
        gene_tables["subunits"] = calls.subunits(plan, artifacts["pairs"].table("pairs"), dataset.genes.names)
        yield "top_calls", calls.leading(plan, part.table("interactions"))
        yield "profiles", calls.profiles(plan, work.progress)
    yield from gene_tables.items()
    if "matrix" in artifacts and part.provenance["goal"] != "grn":
        wanted = genes.of_interest(part, gene_tables)
        yield (
            "expression",
            genes.expression(
                dataset, sample["row"].to_numpy(), wanted, artifacts["matrix"].summary["n_values"]
            ),
        )


def _labelled_cells(part: Result, artifacts: Artifacts, dataset: Dataset) -> pd.DataFrame:
    """The analysed cells, with their ``row`` in the dataset, their place, and the user's group and time."""
    parameters = part.provenance["parameters"]
    if "trajectory" in artifacts:
        cells = artifacts["trajectory"].table("cells")
        cells = cells.filter(["cell", "row", "edge", "position", "pseudotime", "state", "cpi"])
    else:
        subset = [
            *parameters.get("subset", ()),
            *([f"{parameters['split_by']}={part.split}"] if part.split else []),
        ]
        rows = np.flatnonzero(select_cells(dataset.cells, subset))
        cells = pd.DataFrame({"cell": dataset.cells.index[rows], "row": rows})
    for column, option in ("group", "groupby"), ("time", "time_key"):
        if parameters.get(option):
            cells = cells.assign(
                **{column: labels(dataset.cells, parameters[option]).to_numpy()[cells["row"]]}
            )
    return cells


def _sample(cells: pd.DataFrame) -> pd.DataFrame:
    """Cells in random order, so that no group is drawn over the others. Even a tiny edge keeps a few."""
    shuffled = cells.sample(frac=1, random_state=0, ignore_index=True)
    kept = shuffled.index < N_CELLS
    if "edge" in cells:
        kept |= (shuffled.groupby("edge").cumcount() < LEAST_PER_EDGE).to_numpy()
    return shuffled[kept].reset_index(drop=True).assign(n_cells=len(cells))


def _names(part: Result, sample: pd.DataFrame, times: list[str]) -> pd.DataFrame:
    """Every name that gets a colour, by kind, in the order that legends use."""

    def column(table: str, name: str) -> list[str]:
        return (
            list(part.table(table)[name].unique())
            if table in part.tables and name in part.table(table)
            else []
        )

    groups = []
    if "group" in sample:
        seen = (
            sample.groupby("group")["tree_x" if "tree_x" in sample else "n_cells"]
            .median()
            .sort_values(kind="stable")
        )
        groups = list(dict.fromkeys([*column("centrality", "group"), *column("grn", "group"), *seen.index]))
    names = {
        "state": column("states", "state"),
        "group": groups,
        "edge": column("edges", "edge"),
        "time": times,
    }
    return pd.DataFrame(
        [(kind, name) for kind, some in names.items() for name in some],
        columns=["kind", "name"],
        dtype=object,
    )


def _coloured(names: pd.DataFrame, time_order: list[str]) -> pd.DataFrame:
    """A name has one colour in every figure of every part. Sampling times run from dark to light."""
    is_time = names["kind"] == "time"
    times = list(names.loc[is_time, "name"].unique())
    with suppress(InputError):  # each part's times have an order, but together they may have none
        times = order_times(times, time_order)
    shades = dict(
        zip(times, map(to_hex, colormaps["viridis"](np.linspace(0, 0.92, len(times)))), strict=True)
    )
    others = names[~is_time].sort_values("kind", ascending=False, kind="stable")["name"].unique()
    hues = dict(zip(others, cycle(PALETTE)))
    return names.assign(
        colour=[(shades if timed else hues)[name] for name, timed in zip(names["name"], is_time, strict=True)]
    )
