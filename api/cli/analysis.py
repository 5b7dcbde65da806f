"""The commands that explain and compare: descriptors, neighbours, studies, figures and the report."""

from pathlib import Path
from typing import Any

import click

from compsieve.store.errors import InputError

from . import options
from .output import Output, check_output, prints_rows

_FILE = click.Path(dir_okay=False, path_type=Path)

_WORDS = options.together(
    click.option("--min-count", type=int, metavar="N", help="Mentions that a word needs in the corpus. [default: 200]"),
    click.option("--max-words", type=int, metavar="N", help="Keep the N most frequent words. [default: 20000]"),
    click.option("--vocabulary", type=_FILE, metavar="FILE", help="Your own words to choose from, one on each line."),
    click.option("--avoid", multiple=True, metavar="WORD,...", help="Words that must not be chosen."),
)


def _with_words_read(keywords: dict[str, Any]) -> dict[str, Any]:
    file = keywords["vocabulary"]
    try:
        return keywords | {"vocabulary": file and file.read_text(encoding="utf-8-sig").splitlines()}
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text with one word or phrase on each line") from error


@click.command()
@click.argument("phrase", nargs=-1, required=True, metavar="PHRASE")
@options.model
@click.option("--anchor", default="performance", show_default=True, help="The word that decides within the front.")
@click.option(
    "--rule",
    type=click.Choice(["mean", "min", "max"], case_sensitive=False),
    default="mean",
    show_default=True,
    help="How a pair's two similarities to the anchor make its score.",
)
@_WORDS
@click.option("--all", "everything", is_flag=True, help="Print the whole front, as the other formats do.")
@prints_rows
def descriptors(phrase: tuple[str, ...], everything: bool, output: Output, **keywords: Any) -> None:
    """Choose two concepts for a performance metric from the literature.

    \b
    compsieve descriptors "current density"
    compsieve screen wafer.csv --for "current density"
    """
    from compsieve.api.commands import descriptors as describing

    found = describing.descriptors(options.workspace(), " ".join(phrase), **_with_words_read(keywords))
    if output.format == "json":
        output.json(found.to_json(), found.summary)
    else:
        most = None if everything or output.is_sheet else 1 + describing.RUNNERS_UP
        output.rows(found.to_arrow()[:most], found.summary)


@click.command()
@click.argument("formula")
@options.together(options.model, options.mode)
@click.option("--top", type=int, default=10, show_default=True, metavar="N", help="How many samples to list.")
@click.option("--words", type=int, default=10, show_default=True, metavar="N", help="How many words to list.")
@click.option("--library", "libraries", multiple=True, help="[default: all but the grids]")
@click.option("--exclude", multiple=True, metavar="EL,...", help="Elements to leave out of FORMULA, such as O.")
@prints_rows
@options.prompts
def similar(output: Output, **keywords: Any) -> None:
    """List the stored samples and the words nearest to a composition.

    \b
    compsieve similar Ag20Pd50Pt30
    """
    from compsieve.api.commands.similar import similar as nearest

    found = nearest(options.workspace(), **keywords)
    if output.format == "json":
        output.json(found.to_json(), found.summary)
    else:
        output.rows(found.to_arrow(), found.summary)


@click.command()
@click.argument("libraries", nargs=-1, metavar="[SOURCE]...")
@click.option("--model", "models", multiple=True, help="[default: w2v]")
@click.option("--mode", "modes", multiple=True, type=options.MODES, help="[default: elements]")
@click.option("--concepts", "pairs", nargs=2, multiple=True, metavar="A B", help="[default: conductivity dielectric]")
@click.option("--for", "for_metrics", multiple=True, metavar="PHRASE", help="Add the descriptors for this metric.")
@click.option("--random", type=int, default=0, metavar="N", help="Add N seeded random pairs of words.")
@options.target
@click.option("--change", "changes", nargs=2, multiple=True, metavar="BEFORE AFTER", help="Judge by stability.")
@click.option("--summary", is_flag=True, help="Give only the means and spreads over the libraries.")
@prints_rows
@options.together(_WORDS, options.prompts)
def study(summary: bool, output: Output, **keywords: Any) -> None:
    """Compare models, modes and descriptors on measured libraries.

    Repeat an option to add to the comparison. Without a SOURCE, the stored libraries are used.

    \b
    compsieve study wafer1.csv wafer2.csv --for "current density" --random 100
    compsieve study --model w2v --model matscibert --mode elements --mode prompt -o table1.csv
    """
    from compsieve.api.commands.study import study as run_study
    from compsieve.api.results.tables import render

    done = run_study(options.workspace(), **_with_words_read(keywords))
    recorded = f"Recorded as study {done.id}, in the SQL views `studies` and `study_summaries`."
    if output.format == "json":
        output.json({key: part for key, part in done.to_json().items() if not summary or key != "results"}, recorded)
    elif output.is_sheet:
        output.rows(done.summaries if summary else done.results, recorded)
    else:
        output.rows(done.brief(summary), recorded if summary else f"{render(done.brief(summary=True))}\n\n{recorded}")


@click.command()
@click.argument("kind")
@click.argument("of", required=False)
@click.option("-o", "--output", required=True, type=_FILE, metavar="FILE", help="Ends in .png, .svg or .pdf.")
@click.option("--model", help="For pairs and words. [default: w2v]")
def figure(kind: str, of: str | None, output: Path, model: str | None) -> None:
    """Export a figure of a screen, a study or a choice of descriptors.

    \b
    KIND                                        OF
    plane, wafer, composition, elements,        a screen's id or a library [default: the latest screen]
      embedding, chance, predictions
    errors, retained, trade-off                 a study's id [default: the latest]
    pairs, words                                a metric's phrase

    \b
    compsieve figure composition -o ternary.pdf
    compsieve figure pairs "current density" -o pairs.png
    """
    from compsieve.api import figures

    check_output(output, [])
    figures.figure(options.workspace(), kind, of, output, model=model)
    click.echo(f"Wrote {output}.", err=True)


@click.command()
@click.argument("screens", nargs=-1, metavar="[SCREEN|LIBRARY]...")
@click.option("-o", "--output", required=True, type=_FILE, metavar="FILE.html")
def report(screens: tuple[str, ...], output: Path) -> None:
    """Write one HTML file: what to measure, and how far to trust it.

    It presents the screens or libraries that you name, or else each library's latest screen.

    \b
    compsieve report -o report.html
    """
    from compsieve.api.report import report as write_report

    check_output(output, [])
    click.echo(f"Wrote {write_report(options.workspace(), output, screens=screens)}.", err=True)


COMMANDS = [descriptors, similar, study, figure, report]
