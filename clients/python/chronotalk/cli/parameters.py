"""Command-line options, made from the protos, and help that lists them by group."""

from itertools import groupby
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from chronotalk.comments import comment
from chronotalk.options import GOALS, OPTIONS, Option


class GroupedOption(click.Option):
    def __init__(self, *declarations: str, section: str, **settings: Any) -> None:
        super().__init__(declarations, **settings)
        self.section = section


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, parameters in groupby(
            self.params, lambda parameter: getattr(parameter, "section", None)
        ):
            records = [record for parameter in parameters if (record := parameter.get_help_record(ctx))]
            if section:
                with formatter.section(section):
                    formatter.write_dl(records)


def analysis_options(goal: str) -> list[click.Parameter]:
    return [
        _declare(option)
        for option in OPTIONS.values()
        if GOALS[goal] in option.goals and option.name != "expression"
    ]


def _declare(option: Option) -> click.Parameter:
    traits = option.traits
    default = f"  [default: {traits.default}]" if traits.HasField("default") else ""
    bundled = f" Bundled: {', '.join(traits.bundled)}." if traits.bundled else ""
    described: dict[str, Any] = {
        "section": comment(option.group.full_name),
        "help": comment(option.field.full_name) + bundled + default,
    }
    if option.value_type is bool:
        return GroupedOption(f"{option.flag}/--no-{option.flag[2:]}", option.name, **described)
    is_list = option.field.is_repeated and not traits.repeatable
    kind = (
        click.Choice(option.choices, case_sensitive=False)
        if option.choices and not is_list
        else option.value_type
    )
    metavar = (
        "NAME|FILE" if traits.bundled else "FILE" if traits.file else "COLUMN" if traits.column else None
    )
    if is_list:
        kind, metavar = str, f"{metavar or '|'.join(option.choices) or 'A'},..."
    return GroupedOption(
        option.flag, option.name, type=kind, metavar=metavar, multiple=traits.repeatable, **described
    )


def server_option(*, required: bool = False) -> click.Parameter:
    text = "A server's gRPC address. The key and project come from CHRONOTALK_TOKEN and CHRONOTALK_PROJECT."
    return GroupedOption(
        "--server",
        section="Where it runs",
        metavar="URL",
        envvar="CHRONOTALK_SERVER",
        required=required,
        help=text,
    )


def placement_options() -> list[click.Parameter]:
    section = "Where it runs"
    return [
        server_option(),
        GroupedOption(
            "--threads",
            section=section,
            type=click.IntRange(1),
            help="Threads to use; by default, one for each core granted.",
        ),
        GroupedOption(
            "--ray", section=section, metavar="local|ADDRESS", help="Run the permutations on Ray actors."
        ),
    ]


def job_options() -> list[click.Parameter]:
    section = "The job"
    return [
        GroupedOption(
            "--out",
            section=section,
            type=click.Path(path_type=Path),
            metavar="DIR",
            help="The folder for the result.",
        ),
        GroupedOption(
            "--validate-only",
            section=section,
            is_flag=True,
            help="Report every input problem and an estimate, and run nothing.",
        ),
        GroupedOption(
            "--detach",
            section=section,
            is_flag=True,
            help="With --server: print the job's name, and do not wait for it.",
        ),
        GroupedOption(
            "--label",
            "labels",
            section=section,
            multiple=True,
            metavar="KEY=VALUE",
            help="An id of your own; repeatable.",
        ),
        GroupedOption(
            "--request-id",
            section=section,
            help="Makes the command safe to repeat: the same id gives the same job.",
        ),
        GroupedOption(
            "--webhook-uri",
            section=section,
            metavar="URL",
            help=comment("chronotalk.v1.Analysis.webhook_uri"),
        ),
        GroupedOption(
            "--stop-after",
            section=section,
            metavar="STAGE",
            help=comment("chronotalk.v1.Analysis.stop_after"),
        ),
    ]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Only what the user set; the server fills in the rest."""
    source_of = click.get_current_context().get_parameter_source
    return {name: value for name, value in values.items() if source_of(name) is not ParameterSource.DEFAULT}
