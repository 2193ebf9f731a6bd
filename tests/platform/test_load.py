import numpy as np
import pytest

from chronotalk.v1.analyses_pb2 import Analysis
from tests.platform.load import run_load


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_200_analyses_sent_twice_by_20_clients_run_once_each_and_are_all_announced(tmp_path, record_property):
    outcome = run_load(tmp_path)

    record_property("analyses_per_second", 200 / outcome.seconds)
    record_property("status_ms", [np.median(outcome.idle_ms), *np.percentile(outcome.loaded_ms, [50, 99])])
    assert outcome.n_twins_that_differ == 0
    assert [(found.state, found.attempts) for found in outcome.analyses] == [
        (Analysis.STATE_SUCCEEDED, 1)
    ] * 200
    assert sum(outcome.n_run_by_replica) == 200
    assert min(outcome.n_run_by_replica) > 0
    assert outcome.announced == {found.name for found in outcome.analyses}
