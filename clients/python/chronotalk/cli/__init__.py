"""The ``chronotalk`` command: a thin layer over the client."""

import gc
import os
import signal
import sys
from importlib.metadata import entry_points
from typing import NoReturn

import click

from chronotalk import __version__
from chronotalk.cli.analysis import analysis_commands
from chronotalk.cli.display import printable
from chronotalk.cli.jobs import datasets, jobs
from chronotalk.errors import ChronotalkError, InputError

QUIET_LIBRARIES = {
    "GRPC_VERBOSITY": "NONE",
    # The work is spread by our own thread pools. BLAS would add a thread for each core of the host, granted or not.
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's usual 700, it keeps searching the libraries for garbage while they load."""


class Commands(click.Group):
    """Adds the commands that the server offers, where it is installed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *sorted(entry_points(group="chronotalk.commands").names)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        return next(
            (entry.load() for entry in entry_points(group="chronotalk.commands", name=cmd_name)), None
        )


@click.group(
    cls=Commands,
    commands=[*analysis_commands(), jobs, datasets],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__)
def chronotalk() -> None:
    """Find which cell populations signal to each other, through which ligand and receptor, and when."""


def main() -> None:
    """Exit with 0 when done, 2 for bad input or usage, and 1 for anything else."""
    os.environ.update(QUIET_LIBRARIES | os.environ)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # All is cleaned up by then. A normal exit would unload each library, and wait for threads in compiled calls.
        os._exit(chronotalk.main(prog_name="chronotalk", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except ChronotalkError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        _fail(str(error), 1)
    except UnicodeEncodeError as error:
        _fail(f"{error.object!a:.80} is not valid text in this locale.", 2)
    except click.Abort:
        _fail("Interrupted.", 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {printable(' '.join(message.splitlines()))}", err=True)
    os._exit(status)
