"""Options that several commands share, under the names of the Python API's keywords."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def workspace() -> "Workspace":
    from compsieve.api.workspace import Workspace

    given = click.get_current_context().find_root().params
    return Workspace(given["workspace"], given["cache"])


def file_or_stdin(source: str) -> Any:
    from compsieve.store.reading import Upload

    return Upload("-", sys.stdin.buffer.read()) if source == "-" else source


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


MODES = click.Choice(["elements", "prompt"], case_sensitive=False)

model = click.option(
    "--model",
    default="w2v",
    show_default=True,
    help="w2v, matscibert, qwen, a name that you added, a hub id or a path.",
)
mode = click.option(
    "--mode", type=MODES, default="elements", show_default=True, help="Mix element vectors, or embed each composition."
)
concepts = click.option("--concepts", nargs=2, metavar="A B", help="[default: conductivity dielectric]")
target = together(
    click.option(
        "--metric", metavar="COLUMN", help="The measurement that matters. [default: a lone Current_at_* column]"
    ),
    click.option("--goal", type=click.Choice(["min", "max", "max-abs"], case_sensitive=False), help="Which is best."),
)
ray = click.option("--ray", metavar="ADDRESS", help="Run on a Ray cluster: auto or HOST:PORT.")
constraints = together(
    click.option("--bound", "bounds", multiple=True, metavar="EL=LOW:HIGH", help="In at.%, as in Pt=10:40 or Pt=:40."),
    click.option("--require", multiple=True, metavar="EL,...", help="Elements that must be present."),
    click.option("--max-elements", type=int, metavar="N", help="The most elements in one composition."),
)
prompts = together(
    click.option("--template", help='For prompts. [default: "material composition: {composition}"]'),
    click.option("--digits", type=int, metavar="N", help="Decimals of a fraction in a prompt. [default: 3]"),
    click.option("--tag", "tags", multiple=True, metavar="KEY=VALUE", help="A process tag for every prompt."),
    click.option("--tag-column", "tag_columns", multiple=True, metavar="COLUMN", help="A column of tags for prompts."),
)
source = together(
    click.option("--step", type=float, metavar="PCT", help="A grid's step in at.%. [default: 5]"),
    click.option("--name", help="What to store the file as. [default: its stem]"),
    click.option("--measurements", multiple=True, metavar="FILE", help="Measurements to join to the samples."),
    click.option(
        "--join", metavar="KEY", help="Match them by row, id, position, composition, order, source-order or a column."
    ),
    click.option(
        "--remeasured",
        type=click.Choice(["replace", "repeat", "withdraw"]),
        help="The values correct earlier ones, repeat them, or are to be taken back.",
    ),
    click.option("--tolerance", type=float, help="How far a measurement may lie from its sample, in x and y."),
    click.option("--elements", multiple=True, metavar="EL,...", help="The element columns, if they are not plain."),
    click.option("--exclude", multiple=True, metavar="EL,...", help="Elements to leave out of the mix, such as O."),
    click.option("--formula-column", metavar="COLUMN", help="The column of formulas to use."),
    click.option("--balance", metavar="EL", help="The element that makes up the rest, such as Fe in a steel."),
    click.option("--weight-percent", is_flag=True, help="The amounts are by weight."),
    click.option("--sheet", help="A workbook's sheet. [default: the first]"),
    click.option("--decimal", metavar=".|,", help="The decimal mark, where the file leaves it open."),
    click.option("--encoding", help="The text encoding, where the file leaves it open."),
)
