"""``chronotalk inspect``: what a file holds, and a command that would analyse it."""

import shlex
from collections.abc import Iterator
from typing import Any

import click

import chronotalk
from chronotalk.cli import parameters
from chronotalk.cli.display import describe_estimate, printable
from chronotalk.options import OPTIONS

SCALES = {"counts": "counts", "linear": "normalised, but not logged", "log": "on a log scale"}
MOST_LEVELS = 6


def inspect(expression: str, server: str | None, **values: Any) -> None:
    options = parameters.given(values)
    with chronotalk.connect(server) as client:
        job = client.submit(expression, "inspect", **options)
        result = job.result()
    survey = result.provenance["stages"][0]["summary"]
    given = [word for name, value in options.items() for word in (OPTIONS[name].flag, value)]
    lines = [
        *(note["message"] for note in result.provenance["notes"] + result.provenance["warnings"]),
        *_contents(survey),
        f"\nWith the default options: {describe_estimate(job.analysis.estimate)}",
        *_commands(["chronotalk", "run", expression, *given], survey),
    ]
    click.echo(printable("\n".join(lines)))


def _contents(survey: dict[str, Any]) -> Iterator[str]:
    yield f"The first values look to be {SCALES[survey['likely_scale']]}."
    if survey["layers"]:
        yield f"Layers: {', '.join(survey['layers'])}"
    yield "\nColumns" if survey["columns"] else "\nThe cells have no columns; give a table with --cells."
    width = max(map(len, survey["columns"]), default=0)
    for name, column in survey["columns"].items():
        roles = [role for role, names in survey["guesses"].items() if name in names]
        yield f"  {name:{width}}  {_values(column)}" + (f"  <- {' or '.join(roles)}?" if roles else "")
    yield "\nPairs whose genes are all in the file"
    for name, pairs in survey["coverage"].items():
        yield f"  {name:16}  {pairs['n_covered']:5,} of {pairs['n_pairs']:,}"


def _values(column: dict[str, Any]) -> str:
    levels = column.get("levels")
    if levels is None or (column["kind"] == "number" and len(levels) > MOST_LEVELS):
        return column["kind"]
    return ", ".join(levels[:MOST_LEVELS]) + (
        f", ... ({len(levels)} values)" if len(levels) > MOST_LEVELS else ""
    )


def _commands(start: list[str], survey: dict[str, Any]) -> Iterator[str]:
    if not any(pairs["n_covered"] for pairs in survey["coverage"].values()):
        yield "\nNo bundled pair has its genes here. Give all genes, or add --resource with a list of your own."
        start = [*start, "--resource", "pairs.csv"]
    yield "\nCommands that fit, likeliest first (check the columns: they are guessed from their names)"
    for options in survey["suggestions"]:
        yield "  " + shlex.join([*start, *options, "--out", "results"])
