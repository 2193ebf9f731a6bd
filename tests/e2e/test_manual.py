"""The manual is held to the product."""

import re
import shlex
from pathlib import Path

import click
import pytest

from chronotalk.cli import chronotalk
from tests.studies import write_planted_study

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands_in(page):
    """The arguments of each ``chronotalk`` command in the page's shell blocks."""
    blocks = re.findall(r"```(?:sh|bash|console)?\n(.*?)```", page.read_text(), re.DOTALL)
    lines = "\n".join(blocks).replace("\\\n", " ").splitlines()
    found = (re.match(r"(?:\$ |scripts/)?chronotalk (.*)", line.strip()) for line in lines)
    return [shlex.split(re.split(r" [|>&]", match[1])[0], comments=True) for match in found if match]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_command_shown_is_one_that_the_cli_takes():
    shown = [arguments for page in PAGES for arguments in commands_in(page)]

    assert len(shown) > 20
    for arguments in shown:
        command, context = chronotalk, None
        while isinstance(command, click.Group):
            context = click.Context(command, context)
            _, command, arguments = command.resolve_command(context, arguments)
        command.make_context(command.name, arguments, context)


def test_the_commands_for_newcomers_from_other_tools_run(cli, tmp_path):
    write_planted_study(tmp_path)

    for arguments in commands_in(ROOT / "docs/coming-from.md"):
        assert "L0" in cli(*arguments, "--n-perms", 999, "--no-report", cwd=tmp_path).stdout
    assert (tmp_path / "compared/baselines.csv").exists()
