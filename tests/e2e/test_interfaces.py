"""Trajectories and networks are the same embedded, through a server's gRPC, and through its REST."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from google.protobuf.json_format import MessageToDict

import chronotalk
from benchmarks.quantc_simulation import simulate
from chronotalk.options import OPTIONS
from chronotalk.v1.options_pb2 import Options
from tests.gateway.calls import rest_client, upload
from tests.serving import serving

PATHWAY_GENES = ["TGFB1", "TGFBR1", "VIM", "FN1", "ZEB1", "CDH1"]
TREE = {"edge_key": "cluster", "pseudotime_key": "dpt", "trajectory": "tree.csv"}
QUANTC = {"infer": "quantc", "kmeans_starts": 2}

CASES = {
    "cshmm": ("trajectory", {"infer": "cshmm", "time_key": "day", "groupby": "cluster"}, "cshmm_curves"),
    "quantc": ("trajectory", QUANTC, "memberships"),
    "import": ("trajectory", TREE, "edges"),
    "signal": ("signal", {"groupby": "cluster", "pathway": "TGFb", "n_bootstrap": 20}, "signalling"),
    "grn": ("grn", {"groupby": "cluster"}, "grn"),
    "run": ("run", QUANTC | {"pathway": "TGFb", "n_bootstrap": 20, "n_perms": 100}, "multilayer_edges"),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, truth = tmp_path_factory.mktemp("inputs"), simulate(160, 40)
    cells = pd.DataFrame(
        {"cluster": np.array(list("abcd"))[truth.state], "day": truth.state, "dpt": truth.source + truth.mix},
        index=[f"cell{number}" for number in range(160)],
    )
    genes = pd.DataFrame(index=[*PATHWAY_GENES, *(f"G{number}" for number in range(34))])
    anndata.AnnData(truth.values.toarray(), cells, genes).write_h5ad(folder / "study.h5ad")
    (folder / "tree.csv").write_text("edge,parent\na,\nb,a\nc,b\nd,c\n")
    return folder


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), limits__requests_per_second=10_000) as server:
        yield server


@pytest.fixture(scope="module")
def keys(server):
    """Projects share no cached stage, so each interface computes its own."""
    return {project: server.new_key(project) for project in ("grpc", "rest")}


def tables_by_client(client, inputs, goal, options):
    files = {name: inputs / value for name, value in options.items() if OPTIONS[name].traits.file}
    result = getattr(client, "analyze" if goal == "run" else goal)(inputs / "study.h5ad", **options | files)
    return {path.name: path.read_text() for path in result.folder.glob("*.csv")}


def tables_by_rest(http, inputs, goal, options):
    dataset = http.post("/v1/projects/rest/datasets").raise_for_status().json()["name"]
    for path in inputs.iterdir():
        upload(http, dataset, path.read_bytes(), path.name).raise_for_status()
    message = Options()
    for name, value in {"expression": "study.h5ad", **options}.items():
        OPTIONS[name].set(message, value)
    body = {"dataset": dataset, "goal": f"GOAL_{goal.upper()}", "options": MessageToDict(message)}
    name = http.post("/v1/projects/rest/analyses", json=body).raise_for_status().json()["name"]

    ended = json.loads(http.get(f"/v1/{name}:watch").text.splitlines()[-1])
    assert ended["state"] == "STATE_SUCCEEDED", ended
    paths = [file["path"] for file in ended["result"]["files"] if file["path"].endswith(".csv")]
    return {path: http.get(f"/v1/{name}/files/{path}").raise_for_status().text for path in paths}


@pytest.mark.parametrize("case", CASES)
def test_every_interface_gives_the_same_tables(client, server, keys, inputs, case):
    goal, options, main_table = CASES[case]
    options = options | {"scale": "log", "report": False}

    embedded = tables_by_client(client, inputs, goal, options)

    assert len(embedded[f"{main_table}.csv"].splitlines()) > 4
    with chronotalk.connect(server.grpc, token=keys["grpc"], project="grpc") as remote:
        assert tables_by_client(remote, inputs, goal, options) == embedded
    with rest_client(server, keys["rest"]) as http:
        assert tables_by_rest(http, inputs, goal, options) == embedded
