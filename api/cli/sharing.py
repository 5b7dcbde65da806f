"""The commands that open a workspace to other tools."""

from typing import Any

import click

from compsieve.api.http.limits import Limits

from . import options


@click.command()
@click.option(
    "-o", "--output", "path", required=True, metavar="PATH", help="A .duckdb, .csv or .xlsx file, or a folder."
)
@click.option(
    "--screen",
    "screens",
    multiple=True,
    metavar="ID",
    help="The one batch to put in a .csv or .xlsx file. [default: all]",
)
@click.option("--overwrite", is_flag=True, help="Write although PATH exists. A spreadsheet is kept as NAME.old1.")
def export(**keywords: Any) -> None:
    """Write the batches for Excel, or all tables for other programs.

    \b
    compsieve export -o project.duckdb
    compsieve export -o parquet-folder
    compsieve export -o selections.xlsx
    """
    from compsieve.api.commands import export as command

    click.echo(f"Wrote {command.export(options.stores(), **keywords)}", err=True)


@click.command()
@click.option("--open", "open_page", is_flag=True, help="Open the page in your browser.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="N", help="The port to listen on."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Give 0.0.0.0 to let other computers in. That needs $COMPSIEVE_TOKEN.",
)
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="A further name by which clients may call this computer.",
)
@click.option("--no-token", is_flag=True, help="Let in every user of this computer, without a token.")
@click.option(
    "--sql-seconds",
    type=click.FloatRange(min=0.1),
    default=Limits.sql_seconds,
    show_default=True,
    metavar="N",
    help="The most time for a query.",
)
@click.option(
    "--sql-memory",
    type=click.IntRange(min=256),
    default=Limits.sql_memory_bytes // 2**20,
    show_default=True,
    metavar="MIB",
    help="The most memory for a query.",
)
def serve(
    port: int, host: str, hosts: tuple[str, ...], no_token: bool, open_page: bool, sql_seconds: float, sql_memory: int
) -> None:
    """Work in the browser, or let other programs call over HTTP.

    Clients need a token: $COMPSIEVE_TOKEN, or else the new one in the printed link.

    \b
    compsieve serve --open
    compsieve serve --port 8000
    """
    from compsieve.api.http import server
    from compsieve.api.workspace import Workspace

    limits = Limits(sql_seconds=sql_seconds, sql_memory_bytes=sql_memory * 2**20)
    server.serve(Workspace(*options.locations()), host, port, hosts, limits, no_token, open_page)


COMMANDS = [export, serve]
