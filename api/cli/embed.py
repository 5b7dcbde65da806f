"""`compsieve embed`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from compsieve.api.requests.vectors import EmbedRequest
from compsieve.api.results.files import writing_output
from compsieve.store.errors import InputError
from compsieve.store.model.method import OnError
from compsieve.store.wording import option

from . import options
from .output import Format, Output, check_output

if TYPE_CHECKING:
    from compsieve.api.results.embedded import Embedded

_FILE_FORMATS = ("parquet", "csv", "json", "npy")
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(cls=options.Command)
@click.argument("source")
@options.options_of(EmbedRequest)
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", *_FILE_FORMATS], case_sensitive=False),
    help="How to write the result. [default: table, or by FILE's ending]",
)
@click.option("-o", "--output", type=_FILE, metavar="FILE", help="Write to a file.")
def embed(source: str, style: str | None, output: Path | None, **keywords: Any) -> None:
    """Write each composition's vector, as features for your own model.

    SOURCE is a file, a stored library, a system such as Ag-Pd-Pt, or one formula. Nothing is stored.

    \b
    compsieve embed formulas.csv -o vectors.parquet
    compsieve embed wafer.csv --model properties --pool mean,std,min,max -o features.csv
    """
    from compsieve.api.commands.embed import embedded

    file = None if output == Path("-") else output
    if file:
        check_output(file, [source, *keywords.values()])
    style = _format(style, file)
    if keywords["on_error"] is None and style != "npy":  # every other format numbers its rows
        keywords["on_error"] = OnError.SKIP
    result = embedded(options.stores(), options.file_or_stdin(source), EmbedRequest(**keywords))
    if style == "table":
        sentence = f"{result.summary} -o FILE.parquet, .csv, .json or .npy gets all."
        Output(Format.TABLE, None).rows(result.preview(), sentence)
        return
    if file:
        with writing_output(file) as opened:
            _write(result, style, opened, is_file=True)
    else:
        _write(result, style, sys.stdout.buffer, is_file=False)
        sys.stdout.flush()
    click.echo(result.summary, err=True)


def _format(asked: str | None, file: Path | None) -> str:
    if file is None and asked in ("parquet", "npy") and sys.stdout.isatty():
        raise InputError(f"{option('format', asked)} is not text: name a file with -o")
    if file is None:
        return asked or "table"
    style = asked or file.suffix.lower().removeprefix(".")
    if style not in _FILE_FORMATS:
        raise InputError(f"vectors are written to a file that ends in .parquet, .csv, .json or .npy, not {file.name}")
    return style


def _write(result: "Embedded", style: str, target: BinaryIO, is_file: bool) -> None:
    match style:
        case "parquet":
            result.write_parquet(target)
        case "csv":
            target.writelines(result.csv_chunks(for_excel=is_file))
        case "json":
            target.writelines(result.json_chunks())
        case "npy":
            target.writelines(result.npy_chunks())


COMMANDS = [embed]
