import anndata
import numpy as np
import pandas as pd
import pytest
from igraph import Graph

from chronotalk.errors import InputError
from chronotalk_server.network.catalogue import PATHWAYS, find_pathway
from tests.methods.test_soptsc import reference
from tests.studies import OPTIONS

PAIRS = pd.DataFrame({"ligand": ["TGFB1"], "receptor": ["TGFBR1"]})
PATHWAY_GENES = ["TGFB1", "TGFBR1", "VIM", "FN1", "ZEB1", "CDH1", "KRT8", "WNT5A", "FZD1"]


def study(sizes=None, seed=0):
    """Group s10 sends TGFB1 in the control arm and s2 in the treated one; gene MARKn marks group n."""
    sizes = sizes or {"s1": 160, "s2": 160, "s10": 160}
    rng = np.random.default_rng(seed)
    group = np.repeat(list(sizes), list(sizes.values()))
    cells = pd.DataFrame(
        {
            "edge": group,
            "position": rng.random(len(group)),
            "arm": np.resize(["control", "treated"], len(group)),
        },
        index=[f"cell{number}" for number in range(len(group))],
    )
    genes = [*PATHWAY_GENES, *(f"MARK{number}" for number in range(len(sizes)))]
    values = rng.gamma(2, 0.5, (len(group), len(genes))) * (rng.random((len(group), len(genes))) < 0.7)
    sends = group == np.where(cells.arm == "control", "s10", "s2")
    values[:, 0] *= sends | (rng.random(len(group)) < 0.2)
    values[:, len(PATHWAY_GENES) :] += 3 * (group[:, None] == list(sizes))
    return anndata.AnnData(values.astype(np.float32), cells, pd.DataFrame(index=genes))


def said(result, kind):
    return {note["code"]: note["message"] for note in result.provenance[kind]}


@pytest.fixture(scope="module")
def signal(client):
    def run(data, **options):
        return client.signal(data, **{"groupby": "edge", "scale": "log", "report": False} | options)

    return run


@pytest.mark.parametrize("variant", ["sha2021", "wang2019"])
def test_the_users_own_files_give_the_original_programs_numbers(signal, variant):
    table = reference("expression").set_index("cell")
    data = anndata.AnnData(table.drop(columns="cluster").astype(float), table[["cluster"]])

    result = signal(
        data,
        groupby="cluster",
        resource=reference("pairs"),
        targets=reference("targets"),
        soptsc_variant=variant,
        between_cells=table.reset_index()[["cell"]],
    )

    expected = reference(f"{variant}_cluster").query("targets == 'both' and pair == 'consensus'")[:4]
    np.testing.assert_allclose(result.signalling.probability, expected.filter(like="to_").stack(), atol=1e-5)
    cells = (
        reference(f"{variant}_cell_both").query("pair == 'consensus'").set_index("sender").iloc[:, 1:].stack()
    )
    found = result.signalling_cells.set_index(["source_cell", "target_cell"]).probability
    assert list(found.index) == list(cells[cells > 0].index)
    np.testing.assert_allclose(found, cells[cells > 0], atol=1e-6)
    assert "LIG0 > REC1" in said(result, "notes")["SILENT_PAIRS"]


@pytest.mark.parametrize(("n_receivers", "doubted"), [(3, True), (30, False)])
def test_signalling_that_rests_on_a_few_cells_is_doubted(signal, n_receivers, doubted):
    data = study()
    data.X[:, PATHWAY_GENES.index("TGFBR1")] = np.arange(data.n_obs) < n_receivers

    result = signal(data, resource=PAIRS)

    assert ("RARE_PAIRS" in said(result, "warnings")) == doubted


def test_a_planted_sender_is_named_and_markers_join_their_states(signal):
    result = signal(study(), pathway="TGF-beta", subset="arm=control")

    assert result.centrality.group.tolist() == ["s1", "s2", "s10"]
    assert "sender is 's10'" in said(result, "findings")["TOP_SENDER"]
    assert result.centrality.sender_share.tolist() == [0, 0, 1]
    assert result.signalling.eval("probability_low <= probability <= probability_high").all()
    assert result.circos_cells.groupby(["side", "group"]).size().max() == 10
    assert result.circos_chords.probability.between(0.1, 1).all()
    markers = result.multilayer_nodes.query("role == 'marker'").set_index("name").marker_of.to_dict()
    assert markers.items() >= {"MARK0": "s1", "MARK1": "s2", "MARK2": "s10"}.items()
    graph = Graph.Read_GraphML(str(result.folder / "multilayer.graphml"))
    assert (graph.vcount(), graph.ecount()) == (len(result.multilayer_nodes), len(result.multilayer_edges))


def test_the_published_list_skips_aliases_and_the_corrected_one_does_not(signal):
    down = [
        set(signal(study(), pathway=name).multilayer_nodes.query("role == 'down'").name)
        for name in ("tgfb", "tgfb-corrected")
    ]

    assert down == [{"CDH1"}, {"CDH1", "KRT8"}]


@pytest.mark.parametrize("name", PATHWAYS)
def test_every_bundled_pathway_has_pairs_and_targets(name):
    pathway = find_pathway(name.upper(), 100)

    assert len(pathway.pairs) >= 2 and 60 <= len(pathway.targets) <= 100
    assert set(pathway.targets.direction) <= {"up", "down"}


def test_a_pathway_takes_only_its_own_ligands_from_a_resource(signal):
    resource = pd.DataFrame({"ligand": ["TGFB1", "WNT5A"], "receptor": ["VIM_FN1", "FZD1"]})

    pairs = signal(study(), pathway="tgfb", resource=resource, multilayer=False).signalling_pairs

    assert set(pairs.ligand_complex + " " + pairs.receptor_complex) == {"TGFB1 VIM_FN1"}


def test_a_whole_run_takes_the_trajectorys_edges_as_states(client):
    data = study()
    data.obs["day"] = pd.cut(data.obs.position, 3, labels=["d2", "d5", "d10"]).astype(str)
    options = {"edge_key": "edge", "pseudotime_key": "position", "time_key": "day", "scale": "log"}

    result = client.analyze(data, **options, pathway="tgfb", resource=PAIRS, n_perms=20, report=False)

    assert set(result.multilayer_nodes.state) == set(result.grn.group) == set(result.edges.edge)
    assert result.synchrony.time.tolist() == ["d2", "d5", "d10"] and result.synchrony.spearman[0] > 0.9


def test_treatments_are_analysed_apart_and_compared(signal):
    result = signal(study(), pathway="tgfb", split_by="arm")

    top = result.treatment_centrality.query("top_sender")
    assert dict(zip(top.split, top.group, strict=True)) == {"control": "s10", "treated": "s2"}
    assert result.treatment_overlap.set_index("gene_set").jaccard["up targets"] == 1


def test_a_state_of_five_cells_has_signalling_but_no_gene_network(signal):
    result = signal(study({"s2": 100, "s10": 100, "few": 5, "fewer": 2}), pathway="tgfb")

    warnings = said(result, "warnings")
    assert "'few'" in warnings["NO_GENE_NETWORK"] and "'fewer'" in warnings["SMALL_GROUPS"]
    assert result.centrality.n_cells.tolist() == [5, 100, 100]
    assert np.isfinite(result.signalling.probability).all()


def test_a_single_state_is_scored_but_not_ranked(signal):
    result = signal(study({"s2": 100}), pathway="tgfb")

    assert result.signalling.probability.tolist() == [1]
    assert "ONE_GROUP" in said(result, "notes") and "TOP_HUB" not in said(result, "findings")


def test_a_network_with_no_edges_and_no_genes_in_its_layers_says_so(signal):
    data = study()[:, ["TGFB1", "TGFBR1", "MARK0"]].copy()
    data.X[:, 0] = 0

    result = signal(data, pathway="tgfb", layer_markers=0)

    assert not result.signalling.probability.any()
    assert result.multilayer_edges.empty and result.circos_chords.empty
    assert {"NO_EDGES", "NO_TARGETS", "SILENT_PAIRS"} <= said(result, "warnings").keys()


def test_a_sender_that_is_sequenced_deeper_draws_a_warning(signal):
    data = study()
    data.X = np.random.default_rng(0).poisson(np.where(data.obs.edge == "s1", 3, 0.5)[:, None], data.shape)

    assert "'s1'" in said(signal(data, resource=PAIRS, scale="counts"), "warnings")["SENDER_DEPTH"]


def targets(*rows):
    return {"targets": pd.DataFrame(rows, columns=["gene", "direction"]), "resource": PAIRS}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"pathway": "notch"}, "not bundled.*'WNT'"),
        ({"pathway": "VEGF"}, "No pair of the pathway VEGF.*'VEGFA'"),
        ({"pathway": "WNT", "resource": PAIRS}, "has a ligand of WNT"),
        ({"groupby": None}, "--groupby, such as 'edge'"),
        ({"groupby": "position"}, "No group in 'position' has 5 cells"),
        ({"groupby": "position", "min_cells": 1}, "480 groups, past the limit"),
        (targets(("VIM", "up"), ("FN1", "sideways")), "Row 2.*'sideways'"),
        (targets(("VIM", "up"), ("vim", "Down")), "'VIM' as both up and down"),
        (targets(("ABSENT", "up")), "No target in"),
        ({"between_cells": pd.DataFrame({"cell": ["stranger"]})}, "No cell in"),
        ({"between_cells": pd.DataFrame({"cell": range(2001)})}, "past the limit of 2,000"),
    ],
)
def test_bad_input_is_refused_with_its_cause(signal, options, words):
    with pytest.raises(InputError, match=words):
        signal(study(), **options)


def test_a_bad_pathway_is_found_without_reading_the_matrix(client):
    checked = client.validate(study(), **OPTIONS, scale="log", pathway="VEGF")

    assert [problem.reason for problem in checked.problems] == ["NO_PAIRS"]
