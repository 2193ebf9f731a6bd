"""Many clients at once, each sending every request twice, against two replicas of the analyses service."""

import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from tests.platform.callers import PROJECT
from tests.platform.receiver import receiving
from tests.platform.stack import running_stack
from tests.servers import wait_until
from tests.studies import OPTIONS, write_planted_study

REPLICAS = "analyses", "analyses-2"
STATUS_PAUSE_SECONDS = 0.02


@dataclass(frozen=True)
class Outcome:
    n_twins_that_differ: int
    analyses: list
    """Every analysis on the server."""
    n_run_by_replica: list
    announced: set
    """The analyses whose webhook arrived."""
    seconds: float
    idle_ms: np.ndarray
    loaded_ms: np.ndarray
    """Times of a status call."""

    @property
    def allowed_ms(self):
        return 10 * np.median(self.idle_ms) + 100


def run_load(folder, n_clients=20, n_each=10):
    study, pairs = write_planted_study(folder)
    options = {"resource": pairs, "n_perms": 1000, "report": False, **OPTIONS}
    with receiving() as lims:
        projects = {PROJECT: {"webhook_origins": [lims.origin], "webhook_secret": "secret"}}
        with (
            running_stack(folder, with_ray=False, replicas={"analyses": 2}, projects=projects) as stack,
            # A process of its own, or its timings would include the wait for the clients' interpreter.
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as observer,
            ThreadPoolExecutor(n_clients) as clients,
        ):
            gateway, observed = stack.gateway, stack.gateway_for("observer")
            with observed.connect() as client:
                probe = client.submit(study, **options).wait().name
            idle_ms = observer.submit(_time_status_calls, observed, probe, folder).result()
            n_run_before = _n_run(stack)

            def work(first_seed):
                with gateway.connect() as client, ThreadPoolExecutor(2) as both:

                    def submit(seed):
                        own = {"seed": seed, "request_id": f"run-{seed}", "webhook_uri": lims.origin}
                        return client.submit(study, **own, **options)

                    twins = [list(both.map(submit, [first_seed + i] * 2)) for i in range(n_each)]
                    return sum(first.wait().name != second.name for first, second in twins)

            timing = observer.submit(_time_status_calls, observed, probe, folder / "done")
            started = time.perf_counter()
            try:
                n_twins_that_differ = sum(clients.map(work, range(0, n_clients * n_each, n_each)))
            finally:
                (folder / "done").touch()
            seconds = time.perf_counter() - started

            wait_until(lambda: len(lims.deliveries) >= n_clients * n_each, what="the webhooks")
            with gateway.connect() as client:
                analyses = [job.analysis for job in client.jobs()]
            return Outcome(
                n_twins_that_differ,
                analyses,
                (_n_run(stack) - n_run_before).tolist(),
                {json.loads(delivery.body)["name"] for delivery in lims.deliveries},
                seconds,
                idle_ms,
                timing.result(),
            )


def _time_status_calls(gateway, name, last):
    """Milliseconds of each call: a hundred, and more until the file `last` exists."""
    with gateway.connect() as client:
        job, times = client.job(name), []
        while len(times) < 100 or not last.exists():
            time.sleep(STATUS_PAUSE_SECONDS)
            started = time.perf_counter()
            job.refresh()
            times.append(1000 * (time.perf_counter() - started))
    return np.array(times)


def _n_run(stack):
    return np.array([stack.metric(name, "chronotalk_analyses_ended_total") for name in REPLICAS], dtype=int)
