"""The commands that choose samples."""

from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import Output, prints_rows

if TYPE_CHECKING:
    from compsieve.api.results.screen import Screen

_SHARED = options.together(
    options.target,
    options.model,
    options.mode,
    options.concepts,
    click.option("--all", "everything", is_flag=True, help="List every candidate, not only the selected."),
    prints_rows,
    options.constraints,
    options.source,
    options.prompts,
    options.ray,
)


@click.command()
@click.argument("source")
@click.option("--budget", type=int, metavar="N", help="Choose exactly N samples, ranked. [default: the Pareto fronts]")
@click.option("--for", "for_metric", metavar="PHRASE", help="Take the two concepts that the literature gives a metric.")
@click.option("--confidence", is_flag=True, help="Say how often each sample of the fronts stays selected.")
@click.option(
    "--systems", type=int, metavar="K", help="Screen every K-element system of SOURCE; --all lists their own fronts."
)
@_SHARED
def screen(source: str, everything: bool, output: Output, **keywords: Any) -> None:
    """Select the samples worth measuring, using no measurement.

    SOURCE is a file (- for standard input), a stored library, or a system such as Ag-Pd-Pt.

    \b
    compsieve screen Ag-Pd-Pt --step 5 --budget 20
    compsieve screen wafer.csv --metric Resistance --goal min
    """
    _show(options.workspace().screen(options.file_or_stdin(source), **keywords), everything, output)


@click.command()
@click.argument("source")
@click.option("--batch", type=int, required=True, metavar="N", help="How many samples to measure next.")
@click.option("--learn-from", multiple=True, metavar="SOURCE", help="Another file or library with measurements.")
@click.option("--pending", multiple=True, metavar="SAMPLES", help="Being measured now: a file, rows, ids or a formula.")
@_SHARED
def suggest(source: str, everything: bool, output: Output, **keywords: Any) -> None:
    """Choose the next batch from the measurements so far.

    The rows of SOURCE without a value are the candidates.

    \b
    compsieve suggest wafer.csv --metric Resistance --goal min --batch 5
    compsieve suggest Ag-Pd-Pt --step 1 --learn-from wafer.csv --batch 5
    """
    _show(options.workspace().suggest(options.file_or_stdin(source), **keywords), everything, output)


def _show(result: "Screen", everything: bool, output: Output) -> None:
    if output.format == "json":
        output.json(result.to_json(everything), result.summary)
    else:
        output.rows(result.to_arrow(everything, brief=output.format == "table"), result.summary)


COMMANDS = [screen, suggest]
