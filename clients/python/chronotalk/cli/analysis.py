"""The commands that analyse a file: demo, run, trajectory, signal, grn and inspect."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

import chronotalk
from chronotalk.cli import parameters
from chronotalk.cli.display import describe_estimate, fetch_and_summarise
from chronotalk.cli.inspection import inspect
from chronotalk.comments import comment
from chronotalk.errors import ChronotalkError
from chronotalk.folder import check_writable
from chronotalk.options import OPTIONS

USUAL_FILES = "interactions.csv", "edge_pairs.csv", "edges.csv", "cells.csv", "provenance.json"
DEMO_DATA = Path(chronotalk.__file__).with_name("demo") / "myoblasts.h5ad"
DEMO_OPTIONS = {
    "edge_key": "monocle_state",
    "pseudotime_key": "monocle_pseudotime",
    "trajectory": DEMO_DATA.with_name("edges.csv"),
    "time_key": "hours",
}


def analysis_commands() -> Iterator[click.Command]:
    def command(name: str, goal: str, callback: Any, text: str, *arguments: click.Parameter) -> click.Command:
        options = [
            *parameters.job_options(),
            *parameters.analysis_options(goal),
            *parameters.placement_options(),
        ]
        return parameters.GroupedCommand(name, params=[*arguments, *options], callback=callback, help=text)

    yield command("demo", "run", _demo, "Run the whole flow on a bundled time course of human myoblasts.")
    for goal in "run", "trajectory", "signal", "grn":
        text = comment(f"chronotalk.v1.Goal.GOAL_{goal.upper()}")
        text += f"\n\nEXPRESSION: {comment(OPTIONS['expression'].field.full_name)}"
        yield command(goal, goal, partial(_run, goal), text, click.Argument(["expression"]))
    options = [
        click.Argument(["expression"]),
        *parameters.analysis_options("inspect"),
        parameters.server_option(),
    ]
    yield parameters.GroupedCommand(
        "inspect", params=options, callback=inspect, help=comment("chronotalk.v1.Goal.GOAL_INSPECT")
    )


def _run(goal: str, /, **values: Any) -> None:
    _analyse(goal, **parameters.given(values))


def _demo(**values: Any) -> None:
    given = parameters.given(values)
    preset = {"time_key": DEMO_OPTIONS["time_key"]} if "infer" in given else DEMO_OPTIONS
    _analyse("run", **{"expression": DEMO_DATA, "out": Path("chronotalk-demo"), **preset, **given})


def _analyse(
    goal: str,
    /,
    expression: str | Path,
    out: Path | None = None,
    server: str | None = None,
    threads: int | None = None,
    ray: str | None = None,
    validate_only: bool = False,
    detach: bool = False,
    labels: Sequence[str] = (),
    request_id: str | None = None,
    **options: Any,
) -> None:
    if detach and not server:
        raise click.UsageError("--detach needs --server: without one, the job ends with this command.")
    if detach and out and not validate_only:
        raise click.UsageError(
            "--detach saves nothing. Leave out --out, and use `chronotalk jobs fetch` later."
        )
    if not (validate_only or detach):
        if out is None:
            raise click.UsageError("Missing option '--out': name a folder for the result.")
        check_writable(out, USUAL_FILES if goal in ("run", "trajectory") else ["provenance.json"])
    if not all("=" in label for label in labels):
        raise click.UsageError("--label takes KEY=VALUE.")
    options["labels"] = dict(label.split("=", 1) for label in labels)
    if options.get("report") is False:
        # Nothing will draw, yet igraph loads all of pyplot if it can find it.
        sys.modules.setdefault("matplotlib", None)  # type: ignore[arg-type]

    with chronotalk.connect(server, threads=threads, ray=ray) as client:
        if validate_only:
            checked = client.validate(expression, goal, **options)
            if checked.problems:
                raise ChronotalkError.from_problems(checked.problems)
            click.echo(f"No problem found. {describe_estimate(checked.estimate)}")
            return
        job = client.submit(expression, goal, request_id=request_id, **options)
        if out is None:
            click.echo(job.name)
            return
        with job.cancelled_on_interrupt():
            fetch_and_summarise(job, out)
