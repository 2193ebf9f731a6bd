from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.direct import direct_soptsc
from chronotalk_server.methods.feedback import InputError
from chronotalk_server.methods.soptsc import (
    cell_signalling,
    gather_signals,
    group_signalling,
    strongest_cells,
)

REFERENCE = Path(__file__).parents[1] / "reference" / "soptsc"
MODES = ["none", "up", "down", "both"]
VARIANTS = ["sha2021", "wang2019"]
ONE_PAIR = [((0,), (1,))]


@cache
def reference(name):
    return pd.read_csv(REFERENCE / f"{name}.csv.gz")


def reference_case(mode, variant, name="expression"):
    table = reference(name)
    genes = table.columns[2:]
    pairs = [
        ((genes.get_loc(pair.ligand),), (genes.get_loc(pair.receptor),))
        for pair in reference("pairs").itertuples()
    ]
    targets = reference("targets")
    up, down = (
        genes.get_indexer(targets.gene[targets.direction == way]) if mode in (way, "both") else []
        for way in ("up", "down")
    )
    signals = gather_signals(table[genes].to_numpy(), pairs, up, down, variant=variant)
    return signals, table.cluster.to_numpy() - 1


def cell_matrices(signals):
    everyone = np.arange(signals.n_cells)
    alone = [replace(signals, pairs=pair[None]) for pair in signals.pairs]
    names = [*reference("pairs").pair, "consensus"]
    return {
        name: cell_signalling(each, everyone, everyone)
        for name, each in zip(names, [*alone, signals], strict=True)
    }


def group_matrices(result):
    names = [*reference("pairs").pair, "consensus"]
    return dict(zip(names, [*result.per_pair, result.consensus], strict=True))


def scaled_block_means(matrix, groups):
    members = np.eye(groups.max() + 1)[groups] / np.bincount(groups)
    means = members.T @ matrix @ members
    return means / (means.max() or 1)


def assert_matches(found, expected, atol):
    assert expected.pair.nunique() >= 5
    for name, rows in expected.groupby("pair"):
        np.testing.assert_allclose(found[name], rows.filter(regex=r"^(to_|c)\d"), rtol=0, atol=atol)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("mode", MODES)
def test_cell_matrices_match_the_original_programs(mode, variant):
    found = cell_matrices(reference_case(mode, variant)[0])

    expected = reference(f"{variant}_cell_{mode}")
    assert_matches(found, expected, 1e-10)
    for name, rows in expected.groupby("pair"):
        np.testing.assert_array_equal(found[name] == 0, rows.iloc[:, 2:] == 0)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("variant", "cells", "table", "atol"),
    [
        ("sha2021", "expression", "sha2021_cluster", 1e-6),
        ("sha2021", "expression_1000", "sha2021_cluster_1000", 1e-6),
        ("wang2019", "expression", "wang2019_cluster", 1e-5),
    ],
)
def test_group_matrices_match_the_original_programs(mode, variant, cells, table, atol):
    result = group_signalling(*reference_case(mode, variant, cells))

    expected = reference(table).query("targets == @mode")
    assert_matches(group_matrices(result), expected[expected.t == 0] if "t" in expected else expected, atol)
    assert result.settled


@pytest.mark.parametrize("mode", MODES)
def test_cell_matrices_average_to_the_originals_cut_group_matrices(mode):
    signals, groups = reference_case(mode, "wang2019")
    for t, expected in reference("wang2019_cluster").query("targets == @mode").groupby("t"):
        found = {name: scaled_block_means(p * (p > t), groups) for name, p in cell_matrices(signals).items()}
        assert_matches(found, expected, 1e-10)

    for size in ("", "_1000"):
        signals, groups = reference_case(mode, "sha2021", f"expression{size}")
        found = {name: scaled_block_means(p, groups) for name, p in cell_matrices(signals).items()}
        expected = reference(f"sha2021_cluster{size}").query("targets == @mode and pair != 'consensus'")
        assert_matches(found, expected, 1e-10)


def test_dot_sizes_match_the_original():
    result = group_signalling(*reference_case("both", "sha2021"))

    sizes = result.n_senders[:, :, None] * result.n_receivers[:, None, :]
    assert_matches(dict(zip(reference("pairs").pair, sizes, strict=True)), reference("sha2021_dot_size"), 0)


def test_three_cells_by_hand():
    values = np.array([[1, 2, 0], [1, 0, 2], [0.5, 1, 2], [1, 0, 0]]).T

    result = group_signalling(gather_signals(values, ONE_PAIR, [2], [3]), np.arange(3))

    expected = [[0.087929, 0, 0.912071], [0.116746, 0, 0.883254], [0, 0, 0]]
    np.testing.assert_allclose(result.block_means[0], expected, atol=1e-6)


def random_cells(seed, n_cells, decades=1.0):
    rng = np.random.default_rng(seed)
    values = 3 * 10 ** rng.uniform(-decades, 0, (n_cells, 4)) * (rng.random((n_cells, 4)) < 0.7)
    return values, np.arange(n_cells) % 3


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(3, 150), st.floats(0, 4))
def test_the_series_equals_the_full_matrix_even_for_scarce_ligands(seed, n_cells, decades):
    values, groups = random_cells(seed, n_cells, decades)

    result = group_signalling(gather_signals(values, ONE_PAIR, [2], [3]), groups)

    np.testing.assert_allclose(result.consensus, direct_soptsc(*values.T, groups), atol=1e-6)


def test_every_sender_sends_one_in_all_across_many_blocks():
    values, groups = random_cells(0, 6000)

    result = group_signalling(gather_signals(values, ONE_PAIR, [2], [3]), groups)

    np.testing.assert_allclose(result.block_means[0].sum(axis=1) * 2000, result.n_senders[0] / 2000)


def test_a_bootstrap_sample_equals_the_full_matrix_of_the_redrawn_cells():
    values, groups = random_cells(1, 2400)
    rng = np.random.default_rng([7, 2])
    drawn = np.concatenate([np.flatnonzero(groups == g)[rng.integers(800, size=800)] for g in range(3)])

    result = group_signalling(gather_signals(values, ONE_PAIR, [2], [3]), groups, n_bootstrap=3, seed=7)

    np.testing.assert_allclose(
        result.replicates[2], direct_soptsc(*values[drawn].T, groups[drawn]), atol=1e-4
    )


def test_threads_do_not_change_the_result():
    case = reference_case("both", "sha2021", "expression_1000")

    one, three = (group_signalling(*case, n_bootstrap=5, threads=threads) for threads in (1, 3))

    np.testing.assert_array_equal(one.block_means, three.block_means)
    np.testing.assert_array_equal(one.replicates, three.replicates)


@pytest.mark.parametrize("silent", [0, 1, 2], ids=["ligand", "receptor", "up targets"])
def test_a_silent_gene_gives_zeros_and_no_nan(silent):
    values, groups = random_cells(0, 30)
    values[:, silent] = 0
    signals = gather_signals(values, ONE_PAIR, [2], [3])

    result = group_signalling(signals, groups, n_bootstrap=2)

    assert not result.consensus.any() and not result.replicates.any()
    assert not cell_signalling(signals, np.arange(30), np.arange(30)).any()


def test_a_complex_is_its_scarcest_subunit():
    values, groups = random_cells(0, 90)
    merged = np.column_stack([values[:, 0], values[:, 1:3].min(axis=1)])

    as_complex = group_signalling(gather_signals(values, [((0,), (1, 2))]), groups)

    np.testing.assert_array_equal(
        as_complex.consensus, group_signalling(gather_signals(merged, ONE_PAIR), groups).consensus
    )


def test_chosen_cells_are_still_normalised_over_all_receivers():
    signals, _ = reference_case("both", "wang2019")
    senders, receivers = np.array([40, 3, 0]), np.array([8, 5, 59, 20])

    block = cell_signalling(signals, senders, receivers)

    np.testing.assert_allclose(block, cell_matrices(signals)["consensus"][np.ix_(senders, receivers)])


def test_strongest_cells_are_ranked_within_groups_and_never_silent():
    values = np.array([[1, 3, 3, 2, 0, 5], [1, 1, 1, 1, 1, 1]], dtype=float).T

    cells, totals = strongest_cells(gather_signals(values, ONE_PAIR).ligands, np.array([0, 0, 0, 0, 1, 1]), 3)

    assert cells.tolist() == [1, 2, 3, 5]
    assert totals.tolist() == [3, 3, 2, 5]


@pytest.mark.parametrize("bad", [-1.0, np.nan])
def test_negative_or_missing_values_are_refused(bad):
    with pytest.raises(InputError, match="non-negative"):
        gather_signals(np.array([[1, bad]]), ONE_PAIR)


def test_a_switch_too_sharp_for_the_series_is_flagged():
    # The better receiver changes where 1 / ligand is about a million, within a few units.
    values = np.array([[1e-8, 1, 1e-6, 0], [1, 0.5, 1, 0]])

    assert not group_signalling(gather_signals(values, ONE_PAIR, [2]), np.arange(2)).settled
