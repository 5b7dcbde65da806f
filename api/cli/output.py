"""`--format` and `-o`, for every command that prints rows."""

import itertools
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from compsieve.store.errors import InputError
from compsieve.store.files.local import is_local, replace_file

if TYPE_CHECKING:
    import pyarrow as pa

_BY_SUFFIX = {".csv": "csv", ".json": "json", ".txt": "table", ".xlsx": "xlsx"}


@dataclass(frozen=True)
class Output:
    format: str
    file: Path | None
    keeps_earlier: bool = False
    """For a file that people type measurements into."""

    @property
    def is_sheet(self) -> bool:
        return self.format in ("csv", "xlsx")

    def rows(self, table: "pa.Table", sentence: str = "") -> None:
        """A sentence follows a printed table. Beside anything that a program will read, it goes to stderr."""
        from compsieve.api.results.tables import csv_chunks, records, render, workbook

        if self.format == "json":
            self.json(records(table), sentence)
        elif self.format == "csv":
            self._write(map(str.encode, csv_chunks(table)), sentence)
        elif self.format == "xlsx":
            self._write([workbook({"compsieve": table})], sentence)
        else:
            text = f"{render(table)}\n\n{sentence}".rstrip()
            self._write([f"{text}\n".encode()], sentence if self.file else "")

    def json(self, value: Any, sentence: str = "") -> None:
        self._write([json.dumps(value, allow_nan=False).encode(), b"\n"], sentence)

    def _write(self, chunks: Iterable[bytes], aside: str) -> None:
        if self.file:
            data = b"".join(chunks)
            if self.keeps_earlier and self.file.is_file() and self.file.read_bytes() != data:
                names = (self.file.with_stem(f"{self.file.stem}.old{number}") for number in itertools.count(1))
                kept = self.file.rename(next(name for name in names if not name.exists()))
                click.echo(f"Note: the earlier {self.file.name} is now {kept.name}.", err=True)
            replace_file(self.file, data)
        else:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.flush()
        if aside:
            click.echo(aside, err=True)


def prints_rows(command: Callable[..., None]) -> Callable[..., None]:
    """Add the two options, and pass them on as `output`."""

    @click.option(
        "--format",
        "style",
        type=click.Choice(["table", "csv", "json"], case_sensitive=False),
        help="[default: table, or by FILE's ending]",
    )
    @click.option(
        "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write to a file."
    )
    @wraps(command)
    def run(style: str | None, output: Path | None, **arguments: Any) -> None:
        if output == Path("-"):
            output = None
        if output:
            check_output(output, arguments.values())
            if style and output.suffix.lower() == ".xlsx":
                raise InputError(f"{output.name} is to be a workbook, which --format {style} contradicts")
            style = style or _BY_SUFFIX.get(output.suffix.lower())
            if style is None:
                raise InputError(
                    f"{output.name} does not end in .csv, .xlsx, .json or .txt: say what to write with --format"
                )
        command(output=Output(style or "table", output), **arguments)

    return run


def check_output(output: Path, arguments: Iterable[Any]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input."""
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}")
    named = [str(item) for value in arguments for item in (value if isinstance(value, tuple) else [value])]
    if output.exists() and any(is_local(name, output.samefile) for name in named):
        raise InputError(
            f"{output} is an input of this command, and writing to it would destroy it: choose another name"
        )
