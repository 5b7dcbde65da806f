"""The commands that choose samples."""

from typing import TYPE_CHECKING, Any

import click

from compsieve.api.notes import tell
from compsieve.api.requests.choosing import ScreenRequest, SuggestRequest

from . import options
from .output import Format, Output, prints_rows

if TYPE_CHECKING:
    from compsieve.api.results.screen import Screen
    from compsieve.api.results.systems import SystemBatch

_ALL = click.option("--all", "everything", is_flag=True, help="List every candidate, not only the selected.")


@click.command(cls=options.Command)
@click.argument("source")
@options.options_of(ScreenRequest)
@_ALL
@prints_rows
def screen(source: str, everything: bool, output: Output, **keywords: Any) -> None:
    """Choose the first samples, before anything is measured.

    SOURCE is a file (- for standard input), a stored library, or a system such as Ag-Pd-Pt. Say how many samples
    you can measure with --budget, and what the material is for with --for.

    Without --budget, you get the Pareto fronts of the similarity to two words, and --for chooses those words.

    \b
    compsieve screen Co-Fe-Mn-Ni --budget 20 --for "oxygen evolution"
    compsieve screen wafer.csv --budget 8 --for "oxygen reduction" -o batch.csv
    """
    from compsieve.api.commands import screen as command

    _show(command.screen(options.stores(), options.file_or_stdin(source), **keywords), everything, output)
    if output.format is Format.TABLE and keywords["budget"] is None and keywords["systems"] is None:
        tell("These are the Pareto fronts. To choose what to measure, --budget N with --for PHRASE does better.")


@click.command(cls=options.Command)
@click.argument("source")
@options.options_of(SuggestRequest)
@_ALL
@prints_rows
def suggest(source: str, everything: bool, output: Output, **keywords: Any) -> None:
    """Choose the next batch from the measurements so far.

    SOURCE is a file, a stored library, or a system such as Ag-Pd-Pt. Its unmeasured samples are the candidates.

    \b
    compsieve suggest wafer.csv --metric Resistance --goal min --batch 5
    compsieve suggest wafer.csv --metric Current --goal max --metric Drift --goal min-abs --batch 5
    compsieve suggest Ag-Pd-Pt --step 1 --learn-from wafer.csv --batch 5
    compsieve suggest Ni-Fe-Co-Mn-Ce-La --systems 3 --for "oxygen evolution" --batch 3
    """
    from compsieve.api.commands import suggest as command

    _show(command.suggest(options.stores(), options.file_or_stdin(source), **keywords), everything, output)


def _show(result: "Screen | SystemBatch", everything: bool, output: Output) -> None:
    if output.format is Format.JSON:
        output.json(result.to_json(everything), result.summary)
    else:
        output.rows(result.to_arrow(everything, brief=output.format is Format.TABLE), result.summary)


COMMANDS = [screen, suggest]
