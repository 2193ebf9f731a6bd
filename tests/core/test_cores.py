import os

import pytest

from chronotalk_server.core.cores import granted_cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux binds a process to cores")
def test_a_process_bound_to_one_core_has_one():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert granted_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_scheduler_can_narrow_the_grant_but_not_widen_it(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert granted_cores() == 1

    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "100000")
    assert granted_cores() <= os.cpu_count()
