"""QuanTC from end to end, on planted trajectories, on noise and on public data."""

from dataclasses import fields
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

from benchmarks import quantc as benchmark
from benchmarks.quantc_simulation import default_settings, run_numbered, simulate
from chronotalk_server.methods.feedback import InputError, Notes
from chronotalk_server.methods.quantc import StartClue, blocks
from tests.shared import shared_file

CHAIN = simulate(240, 200)


def run(simulation=CHAIN, notes=None, clue=None, threads=1, **changes):
    settings = default_settings(**{"kmeans_starts": 5} | changes)
    return run_numbered(simulation.values, settings, notes, clue=clue, threads=threads)


def markers_of(state, simulation=CHAIN):
    return StartClue.from_markers(simulation.values[:, simulation.marks == state].toarray())


def true_states(result, truth=CHAIN.state):
    """The commonest true label in each state, in trajectory order."""
    commonest = pd.crosstab(benchmark.by_row(result)["state"], pd.Series(truth)).idxmax(axis=1)
    return commonest[result.states["state"]].tolist()


def codes(notes):
    return {note.code for note in notes if note.kind == "warning"}


def assert_same(first, second):
    assert_frame_equal(first.placement.cells, second.placement.cells, check_exact=True)
    for field in fields(first)[1:]:
        assert_frame_equal(getattr(first, field.name), getattr(second, field.name), check_exact=True)


@pytest.mark.parametrize("seed", range(3))
def test_recovers_a_planted_chain_with_its_order_and_genes(seed):
    simulation, notes = simulate(240, 200, seed=seed), Notes()
    depth = simulation.source + simulation.mix

    result = run(simulation, notes, markers_of(0, simulation), seed=seed)

    cells, changing = result.placement.cells, result.transition_genes
    assert true_states(result, simulation.state) == [0, 1, 2, 3]
    assert result.placement.parents == {"S1-S2": None, "S2-S3": "S1-S2", "S3-S4": "S2-S3"}
    assert cells["pseudotime"].corr(pd.Series(depth, cells.index), method="spearman") > 0.9
    assert np.corrcoef(cells["edge"].rank(method="dense") + cells["position"], depth)[0, 1] > 0.9
    best = result.markers.query("rank <= 10")
    assert simulation.marks[best["gene"].astype(int)].tolist() == np.repeat(range(4), 10).tolist()
    high_in = changing["target"].where(changing["direction"] == "up", changing["source"])
    assert (simulation.marks[changing["gene"].astype(int)] + 1 == high_in.str[1:].astype(int)).mean() > 0.9
    assert "DIRECTION_GUESSED" not in codes(notes)


def test_a_fork_becomes_a_side_branch_and_keeps_its_cells_and_markers():
    fork = simulate(240, 200, links=((0, 1), (1, 2), (1, 3)))

    result = run(fork, clue=markers_of(0, fork))

    assert result.placement.parents == {"S1-S2": None, "S2-S3": "S1-S2", "S2-S4": "S1-S2"}
    assert result.states["role"].tolist() == ["start", "intermediate", "end", "branch"]
    assert result.placement.cells.notna().all(axis=None)
    assert len(result.placement.cells) == 240
    assert result.markers["state"].unique().tolist() == ["S1", "S2", "S3", "S4"]


def test_landmarks_place_the_other_cells():
    simulation, notes = simulate(2500, 200), Notes()

    result = run(simulation, notes, markers_of(0, simulation), landmarks=240)

    assert true_states(result, simulation.state) == [0, 1, 2, 3]
    assert benchmark.agreement(benchmark.by_row(result)["state"], pd.Series(simulation.state)) > 0.9
    assert "LANDMARKS" in {note.code for note in notes}


def test_one_seed_gives_one_result_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 10_000)

    first = run(landmarks=150)

    assert_same(first, run(landmarks=150, threads=3))
    assert not first.memberships.equals(run(landmarks=150, seed=1).memberships)


def test_dense_and_sparse_input_agree():
    settings = default_settings(kmeans_starts=2)

    assert_same(run_numbered(CHAIN.values.toarray(), settings), run_numbered(CHAIN.values.tocsr(), settings))


def test_the_earliest_sampling_time_is_the_start():
    times = pd.Series(pd.Categorical.from_codes(3 - CHAIN.state, ["d2", "d5", "d10", "d11"], ordered=True))
    times[::7] = None

    assert true_states(run(clue=StartClue.from_times(times))) == [3, 2, 1, 0]


@pytest.mark.parametrize("clue", [None, StartClue.from_times(pd.Series(["d1"] * 240, dtype="category"))])
def test_without_a_clue_or_with_one_time_point_an_end_is_guessed_and_the_user_is_told(clue):
    notes = Notes()

    assert true_states(run(notes=notes, clue=clue)) in ([0, 1, 2, 3], [3, 2, 1, 0])
    assert "DIRECTION_GUESSED" in codes(notes)


@pytest.mark.parametrize("ends", [{"start_state": "S4"}, {"end_state": "s1"}])
def test_naming_an_end_turns_the_path_round_and_keeps_the_names(ends):
    notes = Notes()

    turned = run(notes=notes, **ends)

    assert turned.paths["path"][0] == "S4 > S3 > S2 > S1"
    assert turned.states["pseudotime"].is_monotonic_increasing
    assert turned.memberships["state"].equals(run().memberships["state"])
    assert "DIRECTION_GUESSED" not in codes(notes)


@pytest.mark.parametrize("n_states", [2, 7])
def test_the_user_may_fix_the_number_of_states(n_states):
    result = run(simulate(240, 200, links=list(pairwise(range(7)))), n_states=n_states)

    assert len(result.states) == n_states == len(result.placement.parents) + 1
    assert np.allclose(result.memberships.filter(regex="^p_").sum(axis=1), 1)


def test_noise_is_called_noise():
    notes = Notes()

    result = run(simulate(240, 200, fold=1), notes)

    assert "NO_CLEAR_STATES" in codes(notes)
    assert result.transition_genes.empty


def test_states_without_transition_cells_are_joined_with_a_warning():
    notes = Notes()

    result = run(notes=notes, cpi_cut=1)

    assert "NO_TRANSITION_CELLS" in codes(notes)
    assert true_states(result) in ([0, 1, 2, 3], [3, 2, 1, 0])


def test_copies_of_a_few_cells_fill_only_as_many_states():
    values, notes = sparse.vstack([CHAIN.values[:3]] * 20), Notes()

    result = run_numbered(values, default_settings(kmeans_starts=2, n_states=5), notes)

    assert len(result.states) == 3
    assert "EMPTY_STATES" in codes(notes)
    assert result.placement.cells.notna().all(axis=None)


@pytest.mark.parametrize(
    ("values", "changes", "reason"),
    [
        (CHAIN.values[:3], {"n_states": 4}, "TOO_FEW_CELLS"),
        (np.zeros((50, 50)), {}, "TOO_FEW_CELLS"),
        (np.ones((50, 50)), {}, "TOO_FEW_GENES"),
        (CHAIN.values, {"start_state": "E"}, "UNKNOWN_STATE"),
        (CHAIN.values, {"start_state": "S2", "end_state": "S2"}, "START_IS_END"),
    ],
)
def test_what_cannot_be_analysed_is_refused_by_name(values, changes, reason):
    with pytest.raises(InputError, match=reason):
        run_numbered(values, default_settings(kmeans_starts=1, **changes))


def test_progress_only_rises_and_reaches_the_end():
    seen = []

    run_numbered(
        CHAIN.values,
        default_settings(kmeans_starts=1),
        progress=lambda done, total: seen.append(done / total),
    )

    assert seen == sorted(seen)
    assert seen[-1] == 1


@pytest.mark.parametrize("n_seeds", [1, pytest.param(10, marks=pytest.mark.long)])
def test_finds_the_published_states_of_the_carcinoma_set(n_seeds):
    sets = shared_file(f"data/sets/{benchmark.CARCINOMA}").parent

    for _, n_states, ari, path, _ in benchmark.against_published(sets, n_seeds):
        assert (n_states, path) == (4, "E > I1 > I2 > M")
        assert float(ari) >= 0.8


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
def test_pancreas_runs_from_duct_through_progenitors_to_endocrine_cells(seed):
    counts, cells = benchmark.read_counts(shared_file("data/sets/pancreas_bastidas2019.h5ad"))
    kind = cells["cell_type_coarse"].to_numpy(str)

    result = run_numbered(
        benchmark.log_normalised(counts),
        default_settings(seed=seed),
        clue=StartClue(1.0 * (kind == "Ductal"), "ducts"),
    )

    assert true_states(result, kind) == ["Ductal", "Ngn3 high EP", "Endocrine"]
