import numpy as np
import pandas as pd

from chronotalk_server.methods.feedback import Notes
from chronotalk_server.network.states import states_by_column


def states_of(groups, min_cells=1):
    return states_by_column(pd.DataFrame({"group": groups}), "group", [], min_cells, Notes())


def test_labels_stay_text_in_numeric_order_and_unlabelled_cells_are_left_out():
    states = states_of(["10", "2", None, "01", "1", "a|b", "2", "10²"])

    assert states.names == ["01", "1", "2", "10", "10²", "a|b"]
    assert states.rows.tolist() == [0, 1, 3, 4, 5, 6, 7]
    assert states.codes.tolist() == [3, 2, 0, 1, 5, 2, 4]


def test_genes_are_chosen_on_a_sample_that_keeps_a_rare_state_whole():
    states = states_of(np.repeat(["common", "rare"], [50_000, 30]))

    sample = states.sample(seed=0)

    assert np.bincount(states.codes[sample]).tolist() == [10_000, 30]
    assert sample[:10_000].max() > 40_000 and (sample == states.sample(seed=0)).all()
