"""What the terminal shows while an analysis runs, and when it ends."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from chronotalk.job import Job
    from chronotalk.v1.analyses_pb2 import Analysis, Estimate

LOG_LINE_SECONDS = 30
DOING = {
    "survey": "Reading the input",
    "pairs": "Matching pairs",
    "pathway": "Matching the pathway",
    "design": "Checking the design",
    "matrix": "Reading the matrix",
    "trajectory": "Building the trajectory",
    "profiling": "Building profiles",
    "scoring": "Permuting",
    "network": "Building networks",
    "comparison": "Comparing",
    "results": "Writing the result",
}


def fetch_and_summarise(job: "Job", out: Path) -> None:
    follow(job)
    result = job.save(out)
    click.echo(printable(result.summary()))
    report = out / "report.html"
    explore = f" Open {report} to explore them." if report.exists() else ""
    click.echo(printable(f"\nThe tables are in {out}.{explore}"))


def follow(job: "Job") -> None:
    """Wait for a job, showing its progress on standard error."""
    warned: set[str] = set()

    def on_change(analysis: "Analysis") -> None:
        for warning in _warnings_in_time(analysis):
            if warning not in warned:
                warned.add(warning)
                # Named, so that a progress bar, which takes over sys.stderr, can make room for the line.
                click.echo(f"Warning: {printable(warning)}", file=sys.stderr)
        show(analysis)

    with _progress_bar() if sys.stderr.isatty() else _progress_lines() as show:
        job.wait(on_change)


def printable(text: str) -> str:
    """Names from a file must not act as commands to the terminal."""
    return "".join(
        character if character.isprintable() or character == "\n" else ascii(character)[1:-1]
        for character in text
    )


def describe_estimate(estimate: "Estimate") -> str:
    seconds = estimate.cpu_seconds
    span = (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
        if seconds < 7200
        else f"{seconds / 3600:.1f} h"
    )
    return f"Expect roughly {span} of one core's time, and {estimate.memory_bytes / 1e9:.1f} GB of memory."


def _warnings_in_time(analysis: "Analysis") -> list[str]:
    """The warnings so far, once the input has been accepted and while there is still a long wait to save."""
    if analysis.progress.stage != "scoring" or analysis.progress.done >= analysis.progress.total:
        return []
    notes = [*(note for run in analysis.stages for note in run.notes), *analysis.progress.warnings]
    return [note.message for note in notes if note.kind == "warning"]


def _doing(analysis: "Analysis") -> str:
    if analysis.state == analysis.STATE_QUEUED:
        return f"Waiting to try again ({analysis.problems[0].reason})" if analysis.problems else "Queued"
    return DOING.get(analysis.progress.stage, "Working")


@contextmanager
def _progress_bar() -> Iterator[Callable[["Analysis"], None]]:
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        "{task.description}",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:

        def show(analysis: "Analysis") -> None:
            doing, total = _doing(analysis), analysis.progress.total or None
            if (
                not bar.tasks or bar.tasks[0].description != doing
            ):  # each stage has its own speed and time left
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(doing, total=total)
            bar.update(bar.task_ids[0], completed=analysis.progress.done, total=total)

        yield show


@contextmanager
def _progress_lines() -> Iterator[Callable[["Analysis"], None]]:
    """For a log file: a line now and then, in long stages only."""
    since, stage, done_then = time.monotonic(), "", 0

    def show(analysis: "Analysis") -> None:
        nonlocal since, stage, done_then
        now, progress = time.monotonic(), analysis.progress
        if progress.stage == stage:
            if now - since < LOG_LINE_SECONDS or not done_then < progress.done <= progress.total:
                return
            left = timedelta(
                seconds=round((progress.total - progress.done) * (now - since) / (progress.done - done_then))
            )
            click.echo(f"{_doing(analysis)}: {progress.done / progress.total:.0%}, {left} left", err=True)
        since, stage, done_then = now, progress.stage, progress.done

    yield show
