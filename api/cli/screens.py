"""The commands that choose samples."""

from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import Output, prints_rows

if TYPE_CHECKING:
    from ..result import Screen

_ALL = click.option("--all", "everything", is_flag=True, help="List every candidate, not only the selected.")


@click.command()
@click.argument("source")
@options.together(options.model, options.mode, options.concepts, options.target, _ALL)
@prints_rows
@options.together(options.constraints, options.source, options.prompts)
def screen(source: str, everything: bool, output: Output, **keywords: Any) -> None:
    """Select the samples worth measuring.

    SOURCE is a file (- for standard input), a stored library, or a system such as Ag-Pd-Pt.

    \b
    compsieve screen Ag-Pd-Pt --step 5
    compsieve screen wafer.csv --metric Resistance --goal min
    """
    _show(options.workspace().screen(options.file_or_stdin(source), **keywords), everything, output)


def _show(result: "Screen", everything: bool, output: Output) -> None:
    if output.format == "json":
        output.json(result.to_json(everything), result.summary)
    else:
        output.rows(result.to_arrow(everything, brief=output.format == "table"), result.summary)


COMMANDS = [screen]
