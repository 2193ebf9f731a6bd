import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from chronotalk_server.methods import trasig
from chronotalk_server.methods.feedback import InputError, Notes
from tests.methods.trasig.studies import even_cells, noise, plan_of, results


def message(notes, code):
    (found,) = (note.message for note in notes if note.code == code)
    return found


def detected_in(n_cells, counts):
    """One edge, where each gene is in so many of the cells."""
    cells = even_cells(np.random.default_rng(0), n_cells, "A")
    return pd.DataFrame({gene: 1.0 * (np.arange(n_cells) < n) for gene, n in counts.items()}), cells


@pytest.mark.parametrize(
    ("n_cells", "n_detected", "expr_prop", "tested"),
    [(70, 7, 0.1, True), (71, 7, 0.1, False), (20, 5, 0.1, True), (20, 4, 0.1, False), (20, 0, 0, True)],
)
def test_every_subunit_must_be_in_a_share_of_the_cells_and_in_five(n_cells, n_detected, expr_prop, tested):
    expression, cells = detected_in(n_cells, {"RARE": n_detected, "L": n_cells, "R": n_cells})

    plan = plan_of(expression, cells, [("RARE", "R"), ("L", "R_RARE"), ("L", "R")], expr_prop=expr_prop)

    assert plan.tested.tolist() == [[tested, tested, True]]


def test_the_filter_looks_at_the_ligand_on_the_sender_and_the_receptor_on_the_receiver():
    cells = even_cells(np.random.default_rng(0), 50)
    expression = pd.DataFrame({"L": 1.0 * (cells["edge"] == "A"), "R": 1.0 * (cells["edge"] == "B")})

    table = results(plan_of(expression, cells, [("L", "R")], expr_prop=0.1), n_perms=10)

    assert table.index[table["status"] == "tested"].tolist() == [("A", "B", "L", "R")]


def test_a_run_in_which_nothing_passes_the_filter_says_so_and_ends():
    expression, cells = detected_in(50, {"L": 2, "R": 50})
    notes = Notes()

    table = results(plan_of(expression, cells, [("L", "R")], notes=notes, expr_prop=0.1))

    assert "--expr-prop" in message(notes, "NOTHING_TESTED")
    assert table[["status", "pvalue", "significant"]].to_numpy().tolist() == [["low_expression", 1, False]]


def test_a_list_with_no_whole_pair_is_refused():
    with pytest.raises(InputError, match="--resource"):
        plan_of(*detected_in(10, {"L": 10}), [("L", "ABSENT")])


@pytest.mark.parametrize("metric", ["dot", "cov"])
@pytest.mark.parametrize(("span", "empty"), [(0.0, "78%"), (0.2, "57%")])
def test_an_edge_with_many_empty_windows_is_flagged_and_its_pvalues_stay_valid(span, empty, metric):
    rng = np.random.default_rng(0)
    cells = even_cells(rng, 150)
    cells.loc[cells["edge"] == "B", "position"] = 0.5 + span * np.linspace(0, 1, 150)
    expression, pairs = noise(rng, cells, 300)
    notes = Notes()

    table = results(plan_of(expression, cells, pairs, notes=notes, metric=metric), n_perms=199)

    assert f"'B' ({empty})" in message(notes, "EMPTY_WINDOWS")
    assert 0.03 < (table["pvalue"] <= 0.05).mean() < 0.07
    assert (table["pvalue_timing"] <= 0.05).mean() < 0.07


def test_planning_reports_rising_progress_and_stops_when_told():
    rng = np.random.default_rng(0)
    cells = even_cells(rng, 20)
    expression, pairs = noise(rng, cells, 5)
    shares = []

    def give_up(done, total):
        raise KeyboardInterrupt

    plan = plan_of(
        expression, cells, pairs, expr_prop=0.1, progress=lambda done, total: shares.append(done / total)
    )

    assert shares == sorted(shares)
    assert len(shares) >= expression.shape[1] + len(plan.source)
    with pytest.raises(KeyboardInterrupt):
        plan_of(expression, cells, pairs, progress=give_up)
    with pytest.raises(KeyboardInterrupt):
        trasig.align(plan, "fixed", "cosine", Notes(), give_up)


def test_a_plan_does_not_depend_on_the_threads_of_blas():
    rng = np.random.default_rng(0)
    cells = even_cells(rng, 100, "ABC")
    expression, pairs = noise(rng, cells, 301)

    def plan_with(threads):
        with threadpool_limits(threads, "blas"):
            return plan_of(expression, cells, pairs).to_arrays()

    np.testing.assert_equal(plan_with(1), plan_with(2))
