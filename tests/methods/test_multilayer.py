from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from igraph import Graph
from scipy import sparse
from scipy.spatial.distance import pdist

from chronotalk_server.methods.multilayer import (
    Thresholds,
    build_multilayer,
    choose_markers,
    to_graph,
    weigh_genes,
)
from chronotalk_server.methods.multilayer.layout import spectral_layout
from chronotalk_server.methods.multilayer.network import top_fraction
from chronotalk_server.methods.pidc import pidc
from tests.reference.scc import AUTHORS_MATRIX, STATES

PAPER = Thresholds(0.5, 0.3, 0.3, 0.2, 0.015)
TARGETS = pd.DataFrame({"gene": [f"t{i}" for i in range(14)], "direction": ["up"] * 9 + ["down"] * 5})
MARKERS = pd.DataFrame({"state": np.repeat(STATES, 5)[:19], "gene": [f"m{i}" for i in range(19)]})


def cells(seed, n_cells=300, n_genes=33):
    return np.random.default_rng(seed).lognormal(size=(n_cells, n_genes))


def build(values, targets=TARGETS, markers=MARKERS, states=STATES, thresholds=PAPER):
    genes = [weigh_genes(sparse.csc_array(each), len(targets), pidc) for each in values]
    return build_multilayer(states, AUTHORS_MATRIX, targets, markers, genes, thresholds)


@pytest.fixture(scope="module")
def planted():
    values = [cells(seed) for seed in range(4)]
    values[1][:, 14 + 6] = 2 * values[1][:, 3]
    return values, build(values)


@pytest.mark.parametrize(
    ("values", "fraction", "kept"),
    [
        ([9, 7, 7, 6, 5, 4, 3, 2, 1, 0], 0.2, [9, 7, 7]),
        (range(9, -1, -1), 0.25, [9, 8, 7]),
        ([3, 2, 1], 0.015, [3]),
        ([3, 2, 1], 0, []),
    ],
)
def test_the_top_fraction_keeps_ties_and_rounds_halves_up(values, fraction, kept):
    assert [value for value in top_fraction(np.array(values), fraction) if value] == kept


def test_rounding_up_is_not_fooled_by_floating_point():
    assert np.count_nonzero(top_fraction(np.arange(1, 101), 0.07, round_up=True)) == 7


def test_the_papers_sizes_give_the_papers_numbers_of_edges(planted):
    edges = planted[1].edges

    counts = edges.groupby(["kind", "state"]).size()
    assert (counts["signalling"].sum(), counts["state_target"].sum()) == (13, 11)
    assert counts["target_target"].tolist() == [28] * 4
    assert counts["target_marker"].tolist() == [4] * 4
    assert counts["marker_marker"].tolist() == [52] * 4
    largest = edges.groupby(["kind", "state"]).weight.max()
    np.testing.assert_allclose(largest[["target_target", "marker_marker"]], 2)
    np.testing.assert_allclose(largest["target_marker"], 1)
    assert (largest["state_target"] > 1 - 1e-12).sum() == 1


def test_the_stricter_threshold_keeps_five_links_between_states(planted):
    edges = build(planted[0], thresholds=Thresholds(0.7, 0, 0, 0, 0)).edges

    assert edges.kind.tolist() == ["signalling"] * 5


def test_a_planted_link_appears_in_its_state_between_the_right_nodes(planted):
    network = planted[1]

    best = network.edges.query("kind == 'target_marker' and state == 'I1'").nlargest(1, "weight").iloc[0]

    ends = network.nodes.loc[[best.source, best.target], ["name", "layer", "state"]]
    assert ends.to_numpy().tolist() == [["t3", 2, "I1"], ["m6", 3, "I1"]]


def test_target_weights_come_from_the_targets_alone_and_the_summary_from_all_genes(planted):
    values, network = planted
    alone, joint = pidc(values[2][:, :14]).weights, pidc(values[2]).weights

    edges = network.edges.query("kind == 'target_target' and state == 'I2'")
    summary = network.target_marker.set_index(["state", "direction", "marker_of"]).mean_weight

    np.testing.assert_allclose(np.sort(edges.raw_weight), np.sort(alone[np.triu_indices(14, 1)])[-28:])
    assert summary["I2", "down", "I1"] == pytest.approx(joint[9:14, 19:24].mean())


def test_a_target_that_is_a_marker_has_two_nodes_and_no_edge_to_itself():
    markers = pd.DataFrame({"state": ["E", "E", "M"], "gene": ["m0", "t2", "m1"]})

    network = build(
        [cells(i, n_genes=16) for i in range(4)], markers=markers, thresholds=Thresholds(*[1] * 5)
    )

    twice = network.nodes.query("name == 't2' and state == 'E'")
    assert twice.layer.tolist() == [2, 3] and twice.mean_expression.nunique() == 1
    assert network.edges.query("kind != 'signalling' and source_name == target_name").empty


def test_a_tiny_state_and_a_constant_gene_keep_their_nodes_without_pidc_edges():
    values = [cells(0, n_cells=5), cells(1), cells(2), cells(3)]
    values[1][:, 0] = 0

    network = build(values)

    from_pidc = network.edges[~network.edges.directed]
    assert set(from_pidc.state) == set(network.target_marker.state) == {"I1", "I2", "M"}
    assert from_pidc.query("state == 'I1' and 't0' in source_name").empty
    assert len(network.nodes) == 4 + 4 * 33 and np.isfinite(network.nodes[["x", "y"]]).all(axis=None)


def test_without_genes_only_the_first_layer_is_left():
    network = build([cells(0, n_genes=0)] * 4, TARGETS[:0], MARKERS[:0])

    assert network.nodes.name.tolist() == STATES and set(network.edges.kind) == {"signalling"}


def test_graphml_keeps_awkward_names_and_every_weight(tmp_path):
    states = ['<a & "b">', "β/2", "=1+1", "bell\x07"]
    network = build([cells(i, n_genes=14) for i in range(4)], markers=MARKERS[:0], states=states)
    path = str(tmp_path / "network.graphml")

    to_graph(network.nodes, network.edges).write_graphml(path)

    assert ElementTree.parse(path).getroot().tag == "{http://graphml.graphdrawing.org/xmlns}graphml"
    graph = Graph.Read_GraphML(path)
    assert graph.vs["name"][:4] == [*states[:3], "bell\ufffd"]
    assert graph.get_edgelist() == list(zip(network.edges.source, network.edges.target, strict=True))
    np.testing.assert_allclose(graph.es["weight"], network.edges.weight)


def test_a_shared_marker_goes_where_it_ranks_higher_or_to_the_earlier_state():
    ranked = pd.DataFrame({"state": list("MMMEEE"), "gene": ["x", "tie", "late", "e", "tie", "x"]})

    chosen = choose_markers(ranked, ["E", "M"], 3)

    assert chosen.to_numpy().tolist() == [["E", "e"], ["E", "tie"], ["M", "x"], ["M", "late"]]


def test_the_layout_separates_components_and_nodes():
    weights = np.zeros((12, 12))
    weights[:8, :8] = 1 - np.eye(8)
    weights[8, 9] = weights[9, 8] = 1

    places = spectral_layout(weights)

    assert places[:8, 0].max() < places[8:10, 0].min()
    assert pdist(places).min() > 0.05
    radii = np.linalg.norm(places, axis=1)
    assert radii[:10].max() < 1 and np.allclose(radii[10:], 1)
