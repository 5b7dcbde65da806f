"""The commands that explain and compare: descriptors, neighbours, studies, figures and the report."""

import shlex
from pathlib import Path
from typing import Any

import click

from compsieve.api.requests.analysis import DescriptorsRequest, SimilarRequest, StudyRequest
from compsieve.store.errors import InputError

from . import options
from .output import Format, Output, check_output, prints_rows

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(cls=options.Command)
@click.argument("phrase", nargs=-1, required=True, metavar="PHRASE")
@options.options_of(DescriptorsRequest)
@click.option("--all", "everything", is_flag=True, help="Print every good pair. A file always has them all.")
@prints_rows
def descriptors(phrase: tuple[str, ...], everything: bool, output: Output, **keywords: Any) -> None:
    """Let the literature choose the two words of the Pareto fronts, for a metric.

    \b
    compsieve descriptors "current density"
    compsieve screen wafer.csv --for "current density"
    """
    from compsieve.api.commands import descriptors as command
    from compsieve.api.results.descriptors import RUNNERS_UP

    found = command.descriptors(options.stores(), " ".join(phrase), **keywords)
    if output.format is Format.JSON:
        output.json(found.to_json(), found.summary)
    else:
        most = None if everything or output.is_sheet else 1 + RUNNERS_UP
        output.rows(found.to_arrow()[:most], found.summary)


@click.command(cls=options.Command)
@click.argument("formula")
@options.options_of(SimilarRequest)
@prints_rows
def similar(output: Output, **keywords: Any) -> None:
    """List the stored samples and the words nearest to a composition.

    \b
    compsieve similar Ag20Pd50Pt30
    compsieve similar CdTe --without Cd,Pb --within gap=1:2
    """
    from compsieve.api.commands import similar as command

    found = command.similar(options.stores(), **keywords)
    if output.format is Format.JSON:
        output.json(found.to_json(), found.summary)
    else:
        output.rows(found.to_arrow(), found.summary)


@click.command(cls=options.Command)
@click.argument("libraries", nargs=-1, metavar="[SOURCE]...")
@options.options_of(StudyRequest)
@click.option("--summary", is_flag=True, help="Give only the means and spreads over the libraries.")
@click.option(
    "--table",
    type=click.Choice(["errors", "replays", "fronts"]),
    help="Which table to write to CSV or a workbook. [default: the first that the study has]",
)
@prints_rows
def study(summary: bool, table: str | None, output: Output, **keywords: Any) -> None:
    """Compare models and methods on your measured libraries.

    Repeat an option to add to the comparison. Without a SOURCE, the stored libraries are used.

    \b
    compsieve study wafer1.csv wafer2.csv --for "current density" --random 100
    compsieve study --model w2v --model matscibert --mode elements --mode prompt -o table1.csv
    compsieve study gaps.csv --metric gap --model w2v --model properties --by-system
    """
    from compsieve.api.commands import study as command

    done = command.study(options.stores(), **keywords)
    views = {"studies": done.results, "study_summaries": done.summaries}
    views |= {"model_errors": done.errors, "replays": done.replays}
    filled = ", ".join(f"`{view}`" for view, rows in views.items() if len(rows))
    recorded = f"Recorded as study {done.id}. In SQL: {filled}."
    if output.format is Format.JSON:
        output.json({key: part for key, part in done.to_json().items() if not summary or key != "results"}, recorded)
    elif output.is_sheet:
        tables = {"errors": done.errors, "replays": done.replays, "fronts": done.summaries if summary else done.results}
        output.rows(tables[table] if table else next(filter(len, tables.values())), recorded)
    else:
        output.text(f"{done.printed(summary)}\n\n{recorded}", recorded if output.file else "")


@click.command(cls=options.Command)
@click.argument("kind")
@click.argument("of", required=False)
@click.option("-o", "--output", required=True, type=_FILE, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option("--model", help="The text model, for pairs and words. [default: w2v]")
@click.option("--metric", metavar="COLUMN", help="The measurement to show. [default: the one used last]")
@click.option("--goal", metavar="GOAL", help="Which value is best, such as min or max. [default: the one used last]")
def figure(kind: str, of: str | None, output: Path, model: str | None, metric: str | None, goal: str | None) -> None:
    """Draw a map or another figure, as PNG, SVG or PDF.

    After `predict` or `suggest`, wafer and composition show the predicted map and its uncertainty.

    \b
    If OF is a library or a screen's id (by default the latest), KIND may be
      wafer        the samples at their x and y
      composition  the samples on a line, a triangle or a polygon
      progress     each round's values, and the best so far
      elements     the measurement against each element's share
      process      whether annealing, or another process variable, helped
      effects      the predicted effect of 10 at.% more of each element, and of the process
      validation   predicted against measured values
      predictions  a suggested batch's intervals
      front        the trade-off between several objectives
      chance       a selection's error beside that of random picks
      plane        the similarity to the two concepts, with the fronts or the picks
      embedding    the first two principal components of the samples' vectors

    \b
    If OF is a study's id (by default the latest):
      errors       each method's error on each library
      retained     the share of the samples that each method keeps
      trade-off    the error against that share

    \b
    If OF is a metric's phrase:
      pairs        the pairs of words that `descriptors` chose among
      words        a map of the vocabulary

    \b
    compsieve figure composition -o ternary.pdf
    compsieve figure pairs "current density" -o pairs.png
    """
    from compsieve.api import figures

    check_output(output, [])
    stores = options.stores()
    try:
        figures.figure(stores, kind, of, output, model=model, metric=metric, goal=goal)
    except InputError as error:
        if of is not None or not stores.project.key_of(kind):
            raise
        raise InputError(
            f'{error}\n"{kind}" was taken as the kind of figure. For the library of that name, give both, '
            f"as in `compsieve figure wafer {shlex.quote(kind)}`"
        ) from error
    click.echo(f"Wrote {output}.", err=True)


@click.command(cls=options.Command)
@click.argument("screens", nargs=-1, metavar="[SCREEN|LIBRARY]...")
@click.option("-o", "--output", required=True, type=_FILE, metavar="FILE.html", help="The file to write.")
def report(screens: tuple[str, ...], output: Path) -> None:
    """Write one HTML file: what to measure, and how far to trust it.

    It presents the screens or libraries that you name, or else the six libraries that you chose from last.

    \b
    compsieve report -o report.html
    """
    from compsieve.api.report import report as write_report

    check_output(output, [])
    click.echo(f"Wrote {write_report(options.stores(), output, screens=screens)}.", err=True)


COMMANDS = [descriptors, similar, study, figure, report]
