"""The commands that store, index, query and remove a project's data."""

import sys
from dataclasses import asdict
from typing import Any

import click

from compsieve.api.notes import tell
from compsieve.api.requests.choosing import SourceRequest
from compsieve.api.requests.vectors import IndexRequest
from compsieve.store.errors import InputError

from . import options
from .output import Format, Output, prints_rows


@click.command(cls=options.Command)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@prints_rows
@options.options_of(SourceRequest)
def add(files: tuple[str, ...], output: Output, **keywords: Any) -> None:
    """Add measurements to a library, or store a file as a new one.

    \b
    compsieve add wafer1.csv wafer2.xlsx
    compsieve add wafer1 --measurements resistance.csv
    """
    import pyarrow as pa

    from compsieve.api.commands.add import add_all
    from compsieve.api.inputs.sources import is_named
    from compsieve.store.model.grid import is_system

    if len(files) > 1 and (keywords["name"] or keywords["measurements"]):
        raise InputError("--name and --measurements go with one library at a time")
    stores = options.stores()
    if len(files) > 1 and is_named(files[0]) and (stores.project.key_of(files[0]) or is_system(files[0])):
        raise InputError(f"to join {files[1]} to {files[0]}, put --measurements before it; to store it, add it alone")
    added = add_all(stores, [options.file_or_stdin(file) for file in files], SourceRequest(**keywords))
    shown = ("library", "samples", "elements", "metrics")
    output.rows(pa.table({name: [getattr(one, name) for one in added] for name in shown}))


@click.command(cls=options.Command)
@click.option("--model", "models", multiple=True, help="A model to cover. [default: w2v and those used here]")
@options.options_of(IndexRequest)
@prints_rows
def index(output: Output, **keywords: Any) -> None:
    """Encode elements, concepts and prompts ahead of time.

    Only missing texts are encoded, so an interrupted run resumes.

    \b
    compsieve index --model w2v --model matscibert
    """
    import pyarrow as pa

    from compsieve.api.commands import index as command

    indexed = command.index(options.stores(), **keywords)
    table = pa.Table.from_pylist([asdict(one) for one in indexed])
    unknown = [
        f"{one.model} does not know {', '.join(one.unknown_elements)}." for one in indexed if one.unknown_elements
    ]
    output.rows(table.drop_columns("unknown_elements") if output.format is Format.TABLE else table, "\n".join(unknown))


@click.command()
@click.argument("query")
@prints_rows
def sql(query: str, output: Output) -> None:
    """Query the samples, measurements and batches in DuckDB's SQL.

    With - as QUERY, it is read from standard input.

    \b
    compsieve sql "SHOW TABLES"
    compsieve sql "FROM selections JOIN measurements USING (library, row)"
    """
    from compsieve.api.commands.sql import running

    try:
        query = sys.stdin.buffer.read().decode("utf-8-sig") if query == "-" else query
    except UnicodeDecodeError as error:
        raise InputError("the query on standard input is not valid UTF-8 text") from error
    stores = options.stores()
    if not stores.files.path.exists():
        tell("", [f"There is no workspace at {stores.files.path} yet, so the project's views are empty."])
    with running(stores, query) as result:
        table = result.to_arrow_table()
    output.rows(table)


@click.command()
@click.argument("library")
def undo(library: str) -> None:
    """Take back the measurements that were last added to a library.

    \b
    compsieve undo wafer
    """
    from compsieve.api.commands import undo as command

    click.echo(command.undo(options.stores(), library), err=True)


@click.command()
@click.argument("library")
def redo(library: str) -> None:
    """Bring back the measurements that the last undo took off.

    \b
    compsieve redo wafer
    """
    from compsieve.api.commands import undo as command

    click.echo(command.redo(options.stores(), library), err=True)


COMMANDS = [add, undo, redo, index, sql]
