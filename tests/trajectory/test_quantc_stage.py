"""``--infer quantc`` through the services."""

import anndata
import numpy as np
import pandas as pd
import pytest

import chronotalk
from benchmarks.quantc import CARCINOMA, agreement
from benchmarks.quantc_simulation import simulate
from tests.shared import shared_file

QUICK = {"infer": "quantc", "kmeans_starts": 5}


@pytest.fixture(scope="module")
def study():
    """Counts, with the cells out of order. Gene G0 marks the first state and G3 the last."""
    simulation = simulate(240, 200)
    cells = pd.DataFrame(
        {
            "truth": simulation.state,
            "day": np.where(simulation.mix + simulation.source < 0.5, "day2", "day10"),
        },
        index=[f"cell{number}" for number in range(240, 0, -1)],
    )
    genes = pd.DataFrame(index=[f"G{number}" for number in range(200)])
    return anndata.AnnData(simulation.values.expm1().rint().tocsr(), cells, genes)


def true_states(result, truth):
    commonest = pd.crosstab(result.cells.set_index("cell")["state"], truth).idxmax(axis=1)
    return commonest[result.states["state"]].tolist()


def test_the_tables_agree_with_each_other_and_time_sets_the_direction(client, study):
    result = client.trajectory(study, time_key="day", **QUICK)

    assert true_states(result, study.obs["truth"]) == [0, 1, 2, 3]
    assert result.edges["edge"].tolist() == result.transitions.query("on_main_path")["edge"].tolist()
    assert result.states["n_cells"].sum() == len(result.cells) == 240
    shared = ["cell", "state", "cpi", "pseudotime"]
    assert result.cells[shared].to_numpy().tolist() == result.memberships[shared].to_numpy().tolist()
    assert result.markers.query("rank == 1")["gene"].str[-1].tolist() == ["0", "1", "2", "3"]


def test_start_genes_outrank_time_and_absent_ones_are_named(client, study):
    result = client.trajectory(study, time_key="day", start_genes=["g3", "G13", "Nosuch"], **QUICK)

    assert true_states(result, study.obs["truth"]) == [3, 2, 1, 0]
    assert "Nosuch" in result.summary()


def test_start_genes_that_are_all_absent_are_refused(client, study):
    with pytest.raises(chronotalk.InputError, match="Nosuch"):
        client.trajectory(study, start_genes=["Nosuch"], **QUICK)


def test_a_subset_is_analysed_alone(client, study):
    result = client.trajectory(study, subset=["truth=1,2,3"], n_states=3, start_genes=["G1", "G11"], **QUICK)

    assert true_states(result, study.obs["truth"]) == [1, 2, 3]
    assert len(result.cells) == (study.obs["truth"] > 0).sum()


def test_signalling_is_tested_on_the_transitions(client, study):
    pairs = pd.DataFrame({"ligand": ["G0", "G9"], "receptor": ["G10", "G19"]})

    result = client.analyze(study, resource=pairs, start_genes=["G0"], n_perms=999, report=False, **QUICK)

    found = result.interactions.query("significant and source == target")
    assert found[["source", "ligand_complex"]].to_numpy().tolist()[0] == ["S1-S2", "G0"]


@pytest.mark.parametrize("scale", ["auto", "linear"])
def test_raw_carcinoma_counts_run_from_epithelial_to_mesenchymal(client, scale):
    path = shared_file(f"data/sets/{CARCINOMA}")
    published = anndata.read_h5ad(path).obs["quantc_cluster"]

    result = client.trajectory(path, infer="quantc", scale=scale)

    assert true_states(result, published) == ["E", "I1", "I2", "M"]
    assert result.paths["path"][0] == "S1 > S2 > S3 > S4"
    assert agreement(result.cells.set_index("cell")["state"], published) >= 0.8
    assert {"Cdh1", "Epcam"} <= set(result.markers.query("state == 'S1' and rank <= 10")["gene"])
