"""Published data sets and exports, as their authors saved them."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest

from tests.shared import shared_file

MYELOID = "data/sets/myeloid_paul2015.h5ad", ["pseudotime_lineage1", "pseudotime_lineage2"]
PANCREAS = "data/sets/pancreas_bastidas2019.h5ad", [f"pseudotime_lineage{number}" for number in (1, 2, 3)]


def noise_for(ids):
    values = np.random.default_rng(0).poisson(2, (len(ids), 4)).astype(np.float32)
    return anndata.AnnData(
        values, pd.DataFrame(index=list(ids)), pd.DataFrame(index=["DLL1", "NOTCH1", "A", "B"])
    )


def with_annotations(result, path):
    return result.cells.join(anndata.read_h5ad(path, backed="r").obs, on="cell")


def test_the_dynverse_export_is_3685_cells_on_4_edges(client):
    path = shared_file("data/formats/dynverse_slingshot_output.h5")
    with h5py.File(path) as file:
        ids = file["data/cell_ids/data"].asstr()[:]

    edges = client.trajectory(noise_for(ids), trajectory=path).edges.set_index("edge")

    assert edges["n_cells"].sum() == 3685
    assert edges["parent"].fillna("").to_dict() == {"1->2": "", "1->3": "", "2->4": "1->2", "4->5": "2->4"}


def test_slingshots_table_from_r_is_a_trunk_and_two_branches(client):
    path = shared_file("data/formats/slingshot_export_head.csv")

    result = client.trajectory(noise_for(pd.read_csv(path)["cell"]), trajectory=path, lineage_keys=MYELOID[1])

    assert list(result.edges["n_cells"]) == [365, 56, 79]


def test_monocles_table_keeps_only_the_roots_partition(client):
    path = shared_file("data/formats/monocle3_export_head.csv")
    export = pd.read_csv(path)

    result = client.trajectory(noise_for(export["barcode"]), trajectory=path, min_cells=2)

    assert set(result.cells["cell"]) == set(export["barcode"][np.isfinite(export["pseudotime"])])


def test_the_myeloid_lineages_are_a_trunk_of_progenitors_and_two_fates(client):
    path = shared_file(MYELOID[0])

    result = client.trajectory(path, lineage_keys=MYELOID[1])

    assert list(result.edges["n_cells"]) == [238, 1403, 1019]
    commonest = with_annotations(result, path).groupby("edge")["cell_type"].agg(lambda types: types.mode()[0])
    assert list(commonest[result.edges["edge"]]) == ["Multipotent progenitors", "Monocytes", "Erythrocyte"]


def test_the_pancreas_lineages_end_in_their_own_fates(client):
    path = shared_file(PANCREAS[0])

    cells = with_annotations(client.trajectory(path, lineage_keys=PANCREAS[1]), path)

    assert len(cells) == 1000
    commonest = cells.groupby("cell_type", observed=True)["edge"].agg(lambda edges: edges.mode()[0])
    assert list(commonest[["Ductal", "Alpha", "Beta", "Delta"]]) == ["trunk", *PANCREAS[1]]


@pytest.mark.long
@pytest.mark.parametrize(("name", "keys"), [MYELOID, PANCREAS])
def test_lineages_run_through_to_results(client, name, keys):
    result = client.analyze(shared_file(name), lineage_keys=keys, n_perms=2000, report=False)

    assert len(result.edge_pairs) == len(result.edges) ** 2
    assert result.interactions["significant"].any()


def test_cshmm_orders_the_lung_by_day_and_parts_at1_from_at2(client):
    path = shared_file("data/sets/lung_treutlein2014.h5ad")

    result = client.trajectory(path, infer="cshmm", time_key="embryonic_day")

    day = result.edges.set_index("edge")["time"].astype(float)
    parent = result.edges.set_index("edge")["parent"].dropna()
    assert (day[parent.index].to_numpy() > day[parent].to_numpy()).all()
    cells = with_annotations(result, path)
    shares = pd.crosstab(cells["edge"], cells["cell_type"], normalize="columns")[["AT1", "AT2"]]
    assert shares.idxmax().is_unique
    assert (shares.max() > 0.8).all()


def test_cshmms_pseudotime_follows_the_myoblasts_hours(client):
    path = shared_file("data/sets/hsmm_myoblast_trapnell2014.h5ad")

    cells = with_annotations(client.trajectory(path, infer="cshmm", time_key="hours"), path)

    assert cells.groupby("hours")["pseudotime"].median().is_monotonic_increasing
    assert cells["pseudotime"].corr(cells["hours"], method="spearman") > 0.7
