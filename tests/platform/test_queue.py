"""The job queue, on SQLite and on PostgreSQL."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from chronotalk.v1.analyses_pb2 import Analysis
from chronotalk_server.analyses.queue import Queue, enqueue, find_analysis
from chronotalk_server.core.database import Database
from chronotalk_server.core.database.catalogue import project_of
from chronotalk_server.core.database.schema import datasets
from chronotalk_server.core.settings import Settings

LEASE_SECONDS = 100


@pytest.fixture
def database(database_url):
    database = Database(Settings(database_url=database_url))
    database.migrate()
    yield database
    database.engine.dispose()


@pytest.fixture
def jobs(database):
    return Queue(database, LEASE_SECONDS)


@pytest.fixture
def skip_ahead(monkeypatch):
    def skip_ahead(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return skip_ahead


def submit(database, project="lab"):
    dataset, name = (f"projects/{project}/{kind}/{uuid.uuid4().hex}" for kind in ("datasets", "analyses"))
    with database.transaction() as transaction:
        transaction.execute(
            datasets.insert().values(
                name=dataset, project=project, display_name="", labels={}, created=0, used=0
            )
        )
        enqueue(transaction, Analysis(name=name, dataset=dataset), {}, "", "")
    return name


def stored(database, name):
    with database.transaction() as transaction:
        return find_analysis(transaction, name)


def test_one_projects_analyses_start_in_the_order_of_their_submission(database, jobs):
    names = [submit(database) for _ in range(4)]

    assert [jobs.claim(but=[]).analysis.name for _ in names] == names
    assert jobs.claim(but=[]) is None


@pytest.mark.parametrize("one_at_a_time", [True, False])
def test_a_project_with_a_backlog_takes_turns_with_latecomers(database, jobs, one_at_a_time):
    for project in "aaaaabbc":
        submit(database, project)

    order = ""
    while claim := jobs.claim(but=[]):
        order += project_of(claim.analysis.name)
        if one_at_a_time:
            jobs.finish(claim, Analysis.STATE_SUCCEEDED)

    assert order == "abcabaaa"


def test_a_free_slot_goes_to_the_project_with_the_fewest_running(database, jobs):
    for project in "aabb":
        submit(database, project)
    jobs.claim(but=[])
    jobs.finish(jobs.claim(but=[]), Analysis.STATE_SUCCEEDED)

    assert project_of(jobs.claim(but=[]).analysis.name) == "b"


def test_claimers_that_race_get_each_analysis_once(database, database_url):
    names = [submit(database, project) for project in "abc" * 15]

    def claim_all(_):
        own = Queue(Database(Settings(database_url=database_url)), LEASE_SECONDS)
        return [claim.analysis.name for claim in iter(lambda: own.claim(but=[]), None)]

    with ThreadPoolExecutor(5) as pool:
        claimed = [name for names in pool.map(claim_all, range(5)) for name in names]

    assert sorted(claimed) == sorted(names)


def test_a_lease_holds_while_it_is_renewed_and_then_passes_on(database, jobs, skip_ahead):
    name = submit(database)
    first = jobs.claim(but=[])
    skip_ahead(0.7 * LEASE_SECONDS)
    assert jobs.renew(first)
    skip_ahead(0.7 * LEASE_SECONDS)
    assert jobs.claim(but=[]) is None

    skip_ahead(0.7 * LEASE_SECONDS)

    assert jobs.claim(but=[name]) is None
    second = jobs.claim(but=[])
    assert (second.analysis.name, second.analysis.attempts, second.interruptions) == (name, 2, 1)


def test_whoever_lost_a_lease_can_change_nothing(database, jobs, skip_ahead):
    name = submit(database)
    stale = jobs.claim(but=[])
    skip_ahead(2 * LEASE_SECONDS)
    current = jobs.claim(but=[])
    before = stored(database, name)
    stale.analysis.problems.add(reason="STALE")

    assert not jobs.renew(stale)
    assert not jobs.report(stale)
    assert not jobs.release(stale, 0)
    assert not jobs.finish(stale, Analysis.STATE_FAILED)

    assert stored(database, name) == before
    assert jobs.finish(current, Analysis.STATE_SUCCEEDED)


def test_an_analysis_that_is_given_back_waits_and_is_not_counted_as_interrupted(database, jobs, skip_ahead):
    submit(database)
    claim = jobs.claim(but=[])
    claim.crashes = 1
    jobs.release(claim, 50)
    assert jobs.claim(but=[]) is None
    assert jobs.count_waiting() == 1

    skip_ahead(51)

    again = jobs.claim(but=[])
    assert (again.interruptions, again.crashes) == (0, 1)


def test_cancelling_is_final_and_spares_what_has_ended(database, jobs, skip_ahead):
    ended, running, waiting = (submit(database) for _ in range(3))
    jobs.finish(jobs.claim(but=[]), Analysis.STATE_SUCCEEDED)
    claim = jobs.claim(but=[])

    states = [jobs.cancel(name).state for name in (ended, running, waiting)]

    assert states == [Analysis.STATE_SUCCEEDED, Analysis.STATE_CANCELLED, Analysis.STATE_CANCELLED]
    assert not jobs.finish(claim, Analysis.STATE_SUCCEEDED)
    skip_ahead(2 * LEASE_SECONDS)
    assert jobs.claim(but=[]) is None
