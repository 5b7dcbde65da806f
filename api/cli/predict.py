"""The command that predicts every candidate."""

from typing import Any

import click

from compsieve.api.requests.choosing import PredictRequest

from . import options
from .output import Format, Output, prints_rows


@click.command(cls=options.Command)
@click.argument("source")
@options.options_of(PredictRequest)
@click.option("--all", "everything", is_flag=True, help="Print every row of a long table. A file always has them all.")
@prints_rows
def predict(source: str, everything: bool, output: Output, **keywords: Any) -> None:
    """Predict every sample's value, with a 90% interval.

    Nine measurements in ten should fall between low and high. The error is checked on the measured samples.

    \b
    compsieve predict wafer.csv --metric Resistance -o map.csv
    compsieve predict Ag-Pd-Pt --step 1 --learn-from wafer.csv --metric Resistance
    """
    from compsieve.api.commands import predict as command

    result = command.predict(options.stores(), options.file_or_stdin(source), **keywords)
    if output.format is Format.JSON:
        output.json(result.to_json(), result.summary)
    elif output.is_sheet:
        output.rows(result.to_arrow(), result.summary)
    elif everything or output.file:
        output.text(f"{result.printed(most=None)}\n\n{result.summary}", result.summary if output.file else "")
    else:
        output.text(repr(result))


COMMANDS = [predict]
