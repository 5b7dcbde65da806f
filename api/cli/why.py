"""The command that shows the literature's evidence."""

from typing import Any

import click

from compsieve.api.requests.purpose import WhyRequest

from . import options
from .output import Format, Output, prints_rows


@click.command(cls=options.Command)
@click.argument("formula")
@options.options_of(WhyRequest)
@prints_rows
def why(formula: str, output: Output, **keywords: Any) -> None:
    """Show what the literature has for a composition, with the papers.

    A lift of 2 means that the element has twice the share of the topic's mentions that it has of all. It is not the
    ratio of the counts: a paper is shared among the elements that it names, and few papers give a lift near 1.

    \b
    compsieve why Ni0.7Fe0.3 --for "oxygen evolution"
    """
    from compsieve.api.commands import why as command

    result = command.why(options.stores(), formula, **keywords)
    if output.format is Format.JSON:
        output.json(result.to_json(), result.summary)
    elif output.is_sheet:
        output.rows(result.to_arrow(), result.summary)
    else:
        output.text(repr(result))


COMMANDS = [why]
