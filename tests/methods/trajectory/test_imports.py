"""Slingshot's lineages, dynverse's progressions and Monocle 3's principal graph."""

import numpy as np
import pandas as pd
import pytest
from numpy import inf, nan

from chronotalk_server.methods.feedback import InputError, Notes
from chronotalk_server.methods.trajectory.columns import Keys, from_columns
from chronotalk_server.methods.trajectory.dynverse import from_progressions
from chronotalk_server.methods.trajectory.lineages import from_lineages
from chronotalk_server.methods.trajectory.monocle import from_principal_graph


def lineages(pseudotimes, weights=None):
    frame = pd.DataFrame(pseudotimes).rename(columns=dict(enumerate("ABC")))
    weights = None if weights is None else pd.DataFrame(weights)
    return from_lineages(frame, weights, stretch="rank", min_cells=1, notes=Notes())


def links(*pairs, **columns):
    return pd.DataFrame([tuple(pair) for pair in pairs], columns=["from", "to"]).assign(**columns)


def progressions(*rows):
    return pd.DataFrame(rows, columns=["cell_id", "from", "to", "percentage"])


def test_two_lineages_are_a_trunk_and_two_branches():
    placement = lineages([[0, 0], [1, 2], [3, nan], [nan, 4], [nan, nan]])

    assert placement.parents == {"trunk": None, "A": "trunk", "B": "trunk"}
    assert list(placement.cells["edge"]) == ["trunk", "trunk", "A", "B", None]
    assert list(placement.cells["pseudotime"][:4]) == [0, 1.5, 3, 4]


def test_of_two_shared_branches_that_cross_the_fuller_becomes_an_edge():
    pseudotimes = [[0, 0, 0], [1, nan, 1], [2, nan, 2], [3, 4, nan], [5, nan, nan]]
    weights = [[1, 1, 1], [1, 0, 1], [1, 0, 1], [1, 0.6, 0], [1, 0, 0]]

    placement = lineages(pseudotimes)

    assert placement.parents == {"trunk": None, "A+C": "trunk", "B": "trunk", "A": "A+C", "C": "A+C"}
    assert placement.cells.loc[3, ["edge", "pseudotime"]].tolist() == ["B", 4]
    assert lineages(pseudotimes, weights).cells.loc[3, ["edge", "pseudotime"]].tolist() == ["A", 3]


def test_weights_tell_the_branches_apart_where_every_cell_has_every_pseudotime():
    pseudotimes = [[0, 0], [1, 1], [2, 2]]

    assert list(lineages(pseudotimes, [[1, 0.9], [1, 0.2], [0, 1]]).cells["edge"]) == ["trunk", "A", "B"]
    with pytest.raises(InputError, match="--weight-keys"):
        lineages(pseudotimes)
    with pytest.raises(InputError, match="WEIGHTS_MISMATCH"):
        lineages(pseudotimes, [[1], [1], [1]])


def test_a_single_lineage_is_a_single_edge():
    assert lineages([[0], [1], [nan]]).parents == {"A": None}


def test_clusters_with_lineages_are_ordered_by_the_mean_pseudotime():
    cells = pd.DataFrame({"type": list("xxx"), "A": [1, 9, nan], "B": [5, nan, 2]})

    placement = from_columns(
        cells, Keys(edge="type", lineages=["A", "B"]), stretch="rank", min_cells=1, notes=Notes()
    )

    assert list(placement.cells["position"]) == [0.5, 1, 0]


def test_progressions_keep_their_percentages_and_a_divided_cell_goes_where_it_came_furthest():
    rows = progressions(("x", "a", "b", 0.5), ("y", "b", "c", 0.1), ("y", "b", "d", 0.25))

    placement = from_progressions(rows, links("ab", "bc", "bd", length=[10, 1, 4]), notes=Notes())

    assert placement.parents == {"a->b": None, "b->c": "a->b", "b->d": "a->b"}
    assert placement.cells.sort_index().to_numpy().tolist() == [["a->b", 0.5, 5], ["b->d", 0.25, 11]]


def test_a_root_turns_round_the_links_that_point_toward_it():
    rows = progressions(("x", "a", "b", 0.25), ("y", "b", "c", 0.25), ("z", "b", "d", 0.25))

    placement = from_progressions(rows, root="c", notes=Notes())

    assert placement.parents == {"c->b": None, "b->a": "c->b", "b->d": "c->b"}
    assert placement.cells["position"].to_dict() == {"x": 0.75, "y": 0.75, "z": 0.25}


def test_an_undirected_trajectory_without_a_root_is_flagged():
    notes = Notes()

    from_progressions(progressions(("x", "a", "b", 0.5)), links("ab", directed=False), notes=notes)

    assert [(note.kind, note.code) for note in notes] == [("warning", "UNDIRECTED_TRAJECTORY")]


@pytest.mark.parametrize(
    ("network", "root", "percentage", "reason"),
    [
        (["ab", "bc", "ca"], None, 0.5, "TREE_CYCLE"),
        (["ab", "bc", "ca"], "a", 0.5, "TREE_CYCLE"),
        (["ab", "ac", "bd", "cd"], None, 0.5, "SEVERAL_PARENTS"),
        (["bc"], None, 0.5, "UNREACHABLE_EDGE"),
        (["ab"], None, 50, "POSITION_OUT_OF_RANGE"),
    ],
)
def test_progressions_that_are_not_on_a_tree_are_refused(network, root, percentage, reason):
    with pytest.raises(InputError, match=reason):
        from_progressions(
            progressions(("x", "a", "b", percentage)), links(*network), root=root, notes=Notes()
        )


def principal_graph(pairs, vertices, pseudotime):
    graph = links(*((f"Y_{one}", f"Y_{other}") for one, other in pairs))
    return from_principal_graph(pd.Series(list(vertices)), pd.Series(pseudotime), graph, stretch="rank")


def test_a_principal_graph_is_cut_at_its_branch_points_starting_from_the_earliest_cell():
    loop_in_another_partition = ["78", "89", "97"]

    placement = principal_graph(
        ["12", "23", "34", "35", "56", *loop_in_another_partition], "6532147", [0, 1, 2, 3, 4, 3, inf]
    )

    assert placement.parents == {"Y_6->Y_3": None, "Y_2->Y_1": "Y_6->Y_3", "Y_4": "Y_6->Y_3"}
    np.testing.assert_array_equal(placement.cells["position"], [0, 0.5, 1, 0, 1, 0.5, nan])


@pytest.mark.parametrize(("pairs", "message"), [(["12", "23", "31"], "close_loop"), (["13"], "'Y_2'")])
def test_a_principal_graph_with_a_loop_or_from_other_cells_is_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        principal_graph(pairs, "123", [0.0, 1, 2])
