"""What the report costs, against the permutations that it reports on, and how fast its page answers."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

import chronotalk
from benchmarks.measure import print_table, workload
from tests.browser import launch_chromium

N_PERMS = 10_000
OPTIONS = {"edge_key": "edge", "position_key": "position", "time_key": "time", "scale": "log", "expr_prop": 0}
ACTIONS = {
    "click a square of the heatmap": "q('#heatmap rect[role]').dispatchEvent(new MouseEvent('click'))",
    "reset the filters": "q('#reset').click()",
    "search": "type('#search', 'lig0')",
    "clear the search": "type('#search', '')",
    "sort all rows by score": "q('#rows th:nth-child(5) button').click()",
    "sort all rows by ligand": "q('#rows th:nth-child(3) button').click()",
    "click a row": "q('#rows tbody tr:nth-child(3)').click()",
    "look up a gene": "type('#gene', 'REC001')",
}
UNTIL_PAINTED = """async () => {
    const q = (selector) => document.querySelector(selector);
    const type = (selector, value) => Object.assign(q(selector), { value }).dispatchEvent(new Event("input"));
    const start = performance.now();
    %s;
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now() - start;
}"""

Row = tuple[str, str, str]


def analyse(client: chronotalk.Client, study: Path, **options: object) -> tuple[chronotalk.Job, float, float]:
    """The finished job, its wall seconds and its CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    job = client.submit(study / "study.h5ad", resource=study / "pairs.csv", **OPTIONS, **options).wait()
    return job, time.perf_counter() - wall, time.process_time() - cpu


def cost_rows(client: chronotalk.Client, out: Path) -> Iterator[Row]:
    study = workload()
    analyse(client, study, n_perms=100, report=False)  # compiles the kernel, and stores the earlier stages
    _, scoring_wall, scoring_cpu = analyse(client, study, n_perms=N_PERMS, report=False)
    _, tables_wall, tables_cpu = analyse(client, study, n_perms=N_PERMS, report=False)
    job, report_wall, report_cpu = analyse(client, study, n_perms=N_PERMS)
    n_tests = job.save(out).edge_pairs["n_tested"].sum()
    for clock, report, scoring in (
        ("wall", report_wall - tables_wall, scoring_wall - tables_wall),
        ("CPU", report_cpu - tables_cpu, scoring_cpu - tables_cpu),
    ):
        figure = f"{report / scoring:.2f} ({report:.1f} s / {scoring:.1f} s)"
        yield f"report, figures and workbook / {N_PERMS:,} permutations, {clock}", figure, "1 or less"
    yield f"report.html with {n_tests:,} tests", megabytes(out), "under 15 MB"


def page_rows(out: Path) -> Iterator[Row]:
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto((out / "report.html").as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        yield "open the page", f"{page.evaluate('performance.now()'):.0f} ms", ""
        rounds = [[page.evaluate(UNTIL_PAINTED % action) for action in ACTIONS.values()] for _ in range(3)]
        for name, times in zip(ACTIONS, zip(*rounds, strict=True), strict=True):
            yield f"{name}, until painted (median of 3)", f"{sorted(times)[1]:.0f} ms", "under 200 ms"


def megabytes(out: Path) -> str:
    return f"{(out / 'report.html').stat().st_size / 1e6:.2f} MB"


def rows(folder: Path, large: bool) -> Iterator[Row]:
    with chronotalk.connect() as client:
        yield from cost_rows(client, folder / "out")
        yield from page_rows(folder / "out")
        if large:
            analyse(client, workload(scale=90.25), n_perms=100)[0].save(folder / "large")
            yield (
                "report.html at a million cells (100 permutations)",
                megabytes(folder / "large"),
                f"{megabytes(folder / 'out')} or less",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also measure the file at a million cells")
    large = parser.parse_args().large
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CHRONOTALK_HOME"] = folder
        print_table(("Measure", "Figure", "Target"), rows(Path(folder), large))


if __name__ == "__main__":
    main()
