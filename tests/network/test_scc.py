"""The skin carcinoma of Sha et al. 2021, against the authors' own result."""

import numpy as np
import pytest
from igraph import Graph

from chronotalk import Result
from tests.reference.scc import AUTHORS_MATRIX
from tests.shared import shared_file

SCC = "data/sets/scc_emt_pastushenko2018.h5ad"


def test_the_authors_clusters_give_their_matrix_and_the_intermediate_states_send_most(client):
    result = client.signal(
        shared_file(SCC), groupby="quantc_cluster", scale="linear", pathway="tgfb", report=False
    )

    # The authors' I1 is the larger of the two intermediate clusters, which these labels call I2.
    order = ["E", "I2", "I1", "M"]
    matrix = result.signalling.pivot(index="source", columns="target", values="probability").loc[order, order]
    np.testing.assert_allclose(matrix, AUTHORS_MATRIX, rtol=0, atol=0.045)
    assert set(result.centrality.nlargest(2, "out_strength").group) == {"I1", "I2"}


@pytest.mark.long
def test_one_command_goes_from_counts_to_the_multilayer_network(cli, tmp_path):
    options = "--scale linear --infer quantc --n-states 4 --pathway tgfb --n-perms 100 --no-report"

    cli("run", shared_file(SCC), *options.split(), "--out", tmp_path)

    result = Result(tmp_path)
    assert result.centrality.group.tolist() == result.states.state.tolist()
    assert result.states.role[result.centrality.out_strength.idxmax()] not in ("start", "end")
    graph = Graph.Read_GraphML(str(tmp_path / "multilayer.graphml"))
    assert len(set(graph.es["kind"])) == 5 and set(graph.vs["layer"]) == {1, 2, 3}
