import numpy as np
import pandas as pd
import pytest

from tests.methods.trasig.studies import REFERENCE, reference_plan, results

KEYS = ["source", "target", "ligand_complex", "receptor_complex"]
SCORES = dict(list(pd.read_csv(REFERENCE / "scores.csv").groupby(["window", "start", "metric"])))


@pytest.mark.parametrize(("window", "start", "metric"), SCORES)
def test_scores_match_the_reference(window, start, metric):
    expected = SCORES[window, start, metric].set_index(KEYS)["score"].sort_index()

    found = results(reference_plan(window=window, start=start, metric=metric), n_perms=1)["score"]

    pd.testing.assert_series_equal(found, expected, rtol=0, atol=1e-6)


def test_pvalues_match_the_reference_within_binomial_error():
    expected = pd.read_csv(REFERENCE / "pvalues.csv").set_index(KEYS)["pvalue"].sort_index()
    n_perms = 100_000

    found = results(reference_plan(), n_perms=n_perms, timing=False)["pvalue"]

    error = np.sqrt(expected * (1 - expected) * (1 / n_perms + 1 / 200_000))
    assert ((found - expected).abs() <= 4 * error + 2 / n_perms).all()
    constant = expected.index.isin(["L14", "L15"], level="ligand_complex")
    assert (found[constant & (expected == 1)] == 1).all()
