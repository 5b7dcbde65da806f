"""The `compsieve` command. Each module here lists its COMMANDS: a few lines each over the Python API."""

import atexit
import gc
import importlib
import logging
import pkgutil
import sys

import click

from compsieve.store.errors import CompsieveError, InputError
from compsieve.store.version import VERSION
from compsieve.store.wording import spelling_options

from .console import prepare_streams
from .overview import CommandsByPurpose
from .spelling import as_flag


@click.group(cls=CommandsByPurpose, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "--workspace", metavar="DIR", help="The project's folder. [default: $COMPSIEVE_WORKSPACE or ./compsieve-data]"
)
@click.option(
    "--cache",
    metavar="DIR|URI",
    help="The folder that all projects share. [default: $COMPSIEVE_CACHE or your data folder]",
)
@click.version_option(VERSION, prog_name="compsieve")
def cli(workspace: str | None, cache: str | None) -> None:
    """Choose which compositions to measure, and know how far to trust the choice.

    \b
    compsieve screen wafer.csv --budget 8 --for "oxygen reduction" -o batch.csv
    compsieve add wafer --measurements batch.csv
    compsieve suggest wafer --metric Current --goal min --batch 4

    To do the same in the browser, run `compsieve serve --open`. Each command has its own --help.
    """


for _module in pkgutil.iter_modules(__path__):
    for _command in getattr(importlib.import_module(f".{_module.name}", __name__), "COMMANDS", ()):
        cli.add_command(_command)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(("Note: " if record.levelno >= logging.WARNING else "") + record.getMessage(), err=True)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 2 for anything that has a message, and with 130 after Ctrl-C."""
    # Imports make many objects and no garbage. Searching them, now and at exit, would take a sixth of a small command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    prepare_streams()
    log = logging.getLogger("compsieve")
    log.handlers = [_ToStderr()]
    log.propagate = False
    log.setLevel(logging.INFO)
    try:
        for argument in sys.argv[1:] if arguments is None else arguments:
            if argument.encode(errors="ignore").decode() != argument:
                raise InputError(f"the argument {argument!a} is not valid UTF-8 text")
        with spelling_options(as_flag):
            sys.exit(cli.main(arguments, "compsieve", standalone_mode=False) or 0)
    except click.ClickException as error:
        if isinstance(error, click.NoSuchOption) and error.option_name in ("--workspace", "--cache"):
            error = click.UsageError(
                f"{error.option_name} goes before the command: compsieve {error.option_name} DIR …"
            )
        error.show()
        sys.exit(2)
    except (CompsieveError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except click.Abort:
        click.echo("Interrupted. What had finished is kept; run the command again to go on.", err=True)
        sys.exit(130)
