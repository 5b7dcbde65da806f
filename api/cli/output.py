"""`--format` and `-o`, for every command that prints rows."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from compsieve.api.results.files import check_writable, write_output
from compsieve.store.errors import InputError
from compsieve.store.files.local import is_local
from compsieve.store.wording import option

if TYPE_CHECKING:
    import pyarrow as pa


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    XLSX = "xlsx"
    PARQUET = "parquet"


_BY_SUFFIX = {
    ".csv": Format.CSV,
    ".json": Format.JSON,
    ".txt": Format.TABLE,
    ".xlsx": Format.XLSX,
    ".parquet": Format.PARQUET,
}
_ENDINGS = ".csv, .xlsx, .parquet, .json or .txt"


@dataclass(frozen=True)
class Output:
    format: Format
    file: Path | None

    @property
    def is_sheet(self) -> bool:
        return self.format in (Format.CSV, Format.XLSX, Format.PARQUET)

    def rows(self, table: "pa.Table", sentence: str = "") -> None:
        """A sentence follows a printed table. Beside anything that a program will read, it goes to stderr."""
        from compsieve.api.results.printed import render
        from compsieve.api.results.spreadsheets import csv_chunks, csv_file, workbook
        from compsieve.api.results.tables import records

        if self.format is Format.JSON:
            self.json(records(table), sentence)
        elif self.format is Format.CSV and self.file:
            self._write([csv_file(table)], sentence)
        elif self.format is Format.CSV:
            self._write(map(str.encode, csv_chunks(table)), sentence)
        elif self.format is Format.XLSX:
            self._write([workbook({"compsieve": table})], sentence)
        elif self.format is Format.PARQUET:
            self._write([_parquet(table)], sentence)
        else:
            self.text(f"{render(table)}\n\n{sentence}".rstrip(), sentence if self.file else "")

    def text(self, text: str, aside: str = "") -> None:
        self._write([f"{text}\n".encode()], aside)

    def json(self, value: Any, sentence: str = "") -> None:
        self._write([json.dumps(value, allow_nan=False).encode(), b"\n"], sentence)

    def _write(self, chunks: Iterable[bytes], aside: str) -> None:
        if self.file:
            write_output(self.file, b"".join(chunks))
        else:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.flush()
        if aside:
            click.echo(aside, err=True)


def _parquet(table: "pa.Table") -> bytes:
    """The table as a file that any program reads: no name is repeated, and an interval is text, as in CSV."""
    import pyarrow as pa
    from pyarrow import parquet

    from compsieve.api.results.tables import python_values, table_of

    columns = [
        pa.array(python_values(column), pa.string()) if pa.types.is_interval(column.type) else column
        for column in table.columns
    ]
    data = io.BytesIO()
    try:
        parquet.write_table(table_of(list(zip(table.column_names, columns, strict=True))), data)
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"Parquet cannot hold a column of this result: cast it to VARCHAR ({error})") from None
    return data.getvalue()


def prints_rows(command: Callable[..., None]) -> Callable[..., None]:
    """Add the two options, and pass them on as `output`."""

    @click.option(
        "--format",
        "style",
        type=click.Choice(["table", "csv", "json"], case_sensitive=False),
        help="How to write the result. [default: table, or by FILE's ending]",
    )
    @click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE",
        help=f"Write to a {_ENDINGS} file.",
    )
    @wraps(command)
    def run(style: str | None, output: Path | None, **arguments: Any) -> None:
        asked = Format(style) if style else None
        if output is None or output == Path("-"):
            command(output=Output(asked or Format.TABLE, None), **arguments)
        else:
            check_output(output, arguments.values())
            command(output=Output(_format_of(output, asked), output), **arguments)

    return run


def check_output(output: Path, arguments: Iterable[Any]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input."""
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(is_local(name, output.samefile) for name in _texts(arguments)):
        raise InputError(
            f"{output} is an input of this command, and writing to it would destroy it: choose another name"
        )
    check_writable(output)


def _texts(arguments: Iterable[Any]) -> Iterator[str]:
    """Each value of a command's arguments, those of repeated options included."""
    for argument in arguments:
        values = argument if isinstance(argument, tuple | list) else [argument]
        yield from map(str, values)


def _format_of(file: Path, asked: Format | None) -> Format:
    """The format that was asked for, or else that of the file's ending."""
    by_ending = _BY_SUFFIX.get(file.suffix.lower())
    if asked and by_ending in (Format.XLSX, Format.PARQUET):
        raise InputError(f"{file.name} is to be a {file.suffix} file, which {option('format', asked)} contradicts")
    style = asked or by_ending
    if style is None:
        raise InputError(f"{file.name} does not end in {_ENDINGS}: say what to write with {option('format')}")
    return style
