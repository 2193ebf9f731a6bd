"""The multilayer network: choose its genes, run PIDC in each state, and publish it."""

from dataclasses import fields

import numpy as np
import pandas as pd

from chronotalk.v1.network_pb2 import BuildNetworkRequest
from chronotalk_server.core.dataset import Dataset
from chronotalk_server.core.variable_genes import variable_genes
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods.feedback import listing
from chronotalk_server.methods.markers import find_markers
from chronotalk_server.methods.multilayer import (
    Thresholds,
    build_multilayer,
    choose_markers,
    to_graph,
    weigh_genes,
)
from chronotalk_server.network.gene_networks import edge_table, note_gaps, pidc_as_asked
from chronotalk_server.network.states import States

_MARKER_FDR = 0.05
_LISTED_MARKERS = 100


def build_layers(
    request: BuildNetworkRequest, work: Workspace, dataset: Dataset, states: States, signalling: np.ndarray
) -> None:
    """Publish the network's nodes and edges, its GraphML, and the gene networks behind it."""
    options = request.network
    if states.source == "quantc":
        trajectory = work.inputs["trajectory"]
        informative = trajectory.table("selected_genes").sort_values("rank")["gene"].to_numpy()
        ranked = trajectory.table("markers").sort_values("rank", kind="stable")
    else:
        informative, ranked = _test_markers(request, work, dataset, states)
    targets = _layer_targets(work, informative, options.layer_targets)
    markers = choose_markers(ranked, states.names, options.layer_markers)
    if options.layer_markers and (unmarked := [s for s in states.names if s not in set(markers["state"])]):
        work.notes.warn("NO_MARKERS", f"No gene of the marker layer sets {listing(unmarked)} apart.")

    genes = pd.Index([*targets["gene"], *markers["gene"]], dtype=object).unique().to_numpy()
    expression = dataset.expression(pd.Index(dataset.genes.names).get_indexer(genes), states.rows)
    infer = pidc_as_asked(options, work)
    weighed = {
        state: weigh_genes(expression[states.codes == code], len(targets), infer)
        for code, state in enumerate(states.names)
    }
    note_gaps({state: own.joint.informative for state, own in weighed.items()}, genes, work.notes)
    thresholds = Thresholds(**{field.name: getattr(options, field.name) for field in fields(Thresholds)})
    network = build_multilayer(states.names, signalling, targets, markers, list(weighed.values()), thresholds)

    work.publish("multilayer_nodes", network.nodes)
    work.publish("multilayer_edges", network.edges)
    work.publish("target_marker", network.target_marker)
    to_graph(network.nodes, network.edges).write_graphml(str(work.published_file("multilayer.graphml")))
    grn = (edge_table(own.joint, genes).assign(group=state) for state, own in weighed.items())
    work.publish("grn", pd.concat(grn))
    work.notes.info(
        "MULTILAYER",
        f"The multilayer network has {len(states.names)} states, each with {len(targets)} targets and "
        f"{len(markers)} markers, and {len(network.edges):,} edges.",
    )


def _test_markers(
    request: BuildNetworkRequest, work: Workspace, dataset: Dataset, states: States
) -> tuple[np.ndarray, pd.DataFrame]:
    """The most variable genes, and each state's significant markers among them."""
    sample = states.sample(request.seed)
    rows = states.rows[sample]
    columns = variable_genes(dataset, rows, request.network.informative_genes, work.progress)
    genes = dataset.genes.names[columns]
    if len(states.names) == 1 or not len(genes):
        return genes, pd.DataFrame(columns=["state", "gene"])
    tests = find_markers(
        dataset.expression(columns, rows), genes, states.codes[sample], progress=work.progress
    )
    tests = tests[tests["padj"] <= _MARKER_FDR].groupby("group").head(_LISTED_MARKERS)
    ranked = tests.assign(group=np.array(states.names, object)[tests["group"]])
    work.publish("group_markers", ranked)
    work.save_table("selected_genes", pd.DataFrame({"gene": genes}))
    return genes, ranked.rename(columns={"group": "state"})


def _layer_targets(work: Workspace, informative: np.ndarray, most: int) -> pd.DataFrame:
    """The targets that are among the informative genes, in the pathway's order."""
    targets = work.inputs["pathway"].table("targets")
    ranks = pd.Series(pd.Index(informative).get_indexer(targets["gene"]))
    chosen = targets.loc[ranks[ranks >= 0].nsmallest(most).index.sort_values()]
    if len(chosen) < len(targets):
        say = work.notes.info if len(chosen) else work.notes.warn
        say(
            "LAYER_TARGETS",
            f"The target layer holds {len(chosen)} of the {len(targets)} targets: those among the "
            f"{len(informative):,} most informative genes, up to --layer-targets. Signalling uses them all.",
        )
    return chosen.reset_index(drop=True)
