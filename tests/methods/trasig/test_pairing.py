import numpy as np
import pandas as pd
import pytest

from chronotalk_server.methods import trasig
from chronotalk_server.methods.feedback import InputError

EDGES = pd.DataFrame(
    {
        "edge": list("rabcd"),  # r has the children a and b; c is a's child, and d is b's
        "time": ["day5", "day11", "day11", None, None],
        "start": [0, 1, 1, 2, 4],
        "end": [1, 2, 4, 3, 4],
    }
)
THEMSELVES = {"rr", "aa", "bb", "cc", "dd"}


def meetings(edges, pairing):
    source, target = trasig.pair_edges(edges, pairing)
    return {edges["edge"][a] + edges["edge"][b] for a, b in zip(source, target, strict=True)}


def test_edges_of_one_sampling_time_meet_and_unknown_times_are_not_alike():
    assert meetings(EDGES, "time") == THEMSELVES | {"ab", "ba"}


def test_siblings_and_cousins_overlap_but_parent_and_child_do_not():
    assert meetings(EDGES, "overlap") == THEMSELVES | {"ab", "ba", "bc", "cb"}


def test_every_ordered_pair_meets_in_a_snapshot():
    assert len(meetings(EDGES, "all")) == 25


@pytest.mark.parametrize(("pairing", "mend"), [("time", "--time-key"), ("overlap", "--pseudotime-key")])
def test_a_pairing_that_lacks_its_input_names_the_mend(pairing, mend):
    with pytest.raises(InputError, match=mend):
        trasig.pair_edges(EDGES.assign(time=None, start=np.nan, end=np.nan), pairing)
