"""What the distributed suite adds to a small analysis, and how it answers under load.

Every service is a process of its own, with MinIO and PostgreSQL, all on this machine. ``--large`` makes the
load 200 analyses, and adds a run on Ray. ``--million`` instead measures what each service needs for a million cells.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import psutil

import chronotalk
from benchmarks.measure import print_table, workload
from tests.platform.callers import DEMO, DEMO_OPTIONS
from tests.platform.load import run_load
from tests.platform.stack import peak_mb, running_stack

REPEATS = 5
MILLION_SCALE = 90.3
Row = tuple[str, str, str]


def small_analysis(client: chronotalk.Client) -> tuple[float, float]:
    """Median seconds from upload to download with nothing to reuse, and of those, outside of any stage's call."""
    totals, waits = [], []
    for _ in range(1 + REPEATS):  # the first loads and compiles
        started = time.perf_counter()
        job = client.submit(DEMO, n_perms=1000, **DEMO_OPTIONS)
        job.result()
        totals.append(time.perf_counter() - started)
        analysis = job.analysis
        assert not any(stage.reused for stage in analysis.stages)
        life = (analysis.end_time.ToMilliseconds() - analysis.create_time.ToMilliseconds()) / 1000
        waits.append(life - sum(stage.seconds for stage in analysis.stages))
        client.delete_dataset(analysis.dataset)
    return statistics.median(totals[1:]), statistics.median(waits[1:])


def overhead(large: bool) -> Iterator[Row]:
    with chronotalk.connect() as client:
        laptop, _ = small_analysis(client)
    yield "Demo data, 1,000 permutations, in one process", f"{laptop:.2f} s", ""
    for with_ray in [False, True][: 1 + large]:
        with running_stack(with_ray=with_ray) as stack, stack.gateway.connect() as client:
            total, wait = small_analysis(client)
        where = "on Ray" if with_ray else "on threads"
        yield f"The same, distributed, {where}", f"{total:.2f} s ({total - laptop:+.2f} s)", ""
        yield "of which in the queue and between stages", f"{1000 * wait:.0f} ms", "no polling interval"


def load(folder: Path, n_each: int) -> Iterator[Row]:
    outcome, n_sent = run_load(folder, 20, n_each), 20 * n_each
    median, worst = np.percentile(outcome.loaded_ms, [50, 99])
    n_run = " + ".join(map(str, outcome.n_run_by_replica))
    yield f"Run, of {n_sent} analyses sent twice by 20 clients, on two replicas", n_run, f"{n_sent}"
    yield "Webhooks that arrived", f"{len(outcome.announced)}", f"{n_sent}"
    yield "Throughput", f"{n_sent / outcome.seconds:.1f} analyses/s", ""
    yield "Status call, idle, median", f"{np.median(outcome.idle_ms):.1f} ms", ""
    yield "Status call, under load, median", f"{median:.1f} ms", ""
    yield (
        "Status call, under load, 99th percentile",
        f"{worst:.0f} ms",
        f"at most {outcome.allowed_ms:.0f} ms",
    )


def million_cells() -> Iterator[Row]:
    """The workload at a million cells, on one thread. Two runs tell the permutations from the fixed cost."""
    options = {"edge_key": "edge", "position_key": "position", "time_key": "time", "report": False}
    with running_stack(with_ray=False, threads=1) as stack, stack.gateway.connect() as client:

        def cpu_seconds(folder: Path, n_perms: int) -> dict[str, float]:
            processes = {name: psutil.Process(process.pid) for name, process in stack.processes.items()}
            before = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
            client.analyze(folder / "study.h5ad", resource=folder / "pairs.csv", n_perms=n_perms, **options)
            return {name: sum(process.cpu_times()[:2]) - before[name] for name, process in processes.items()}

        cpu_seconds(workload(), 10)  # compiles
        folder = workload(MILLION_SCALE)
        for name, seconds in (first := cpu_seconds(folder, 20)).items():
            yield name, f"{seconds:.0f} CPU s, {peak_mb(stack.processes[name].pid) / 1024:.1f} GB", ""
        stored = sum(item.size for item in stack.minio.client.list_objects(stack.bucket, recursive=True))
        yield (
            "Stored, for a file of",
            f"{stored / 1e9:.1f} GB, {(folder / 'study.h5ad').stat().st_size / 1e9:.1f} GB",
            "",
        )
        each = (cpu_seconds(folder, 220)["scoring"] - first["scoring"]) / 200
        yield "One permutation of both tests", f"{1000 * each:.0f} CPU ms", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--million", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="chronotalk-") as folder:
        os.environ["CHRONOTALK_HOME"] = folder
        rows = chain(overhead(arguments.large), load(Path(folder), 10 if arguments.large else 3))
        print_table(["Measure", "Figure", "Target"], million_cells() if arguments.million else rows)


if __name__ == "__main__":
    main()
