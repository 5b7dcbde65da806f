"""A workspace's data in files that open without compsieve."""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from compsieve.api.results.files import keeping_earlier
from compsieve.api.results.spreadsheets import csv_file, workbook
from compsieve.api.results.tables import distinct_names
from compsieve.api.stores import Stores
from compsieve.query.sql.scripts import sql_script
from compsieve.query.sql.views import VIEWS
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.files.local import expanded
from compsieve.store.wording import option
from compsieve.store.workspace.catalog import Catalog

from .batch_names import BatchName, batch_names
from .recorded import recorded
from .sql import sql_errors

_LOADER = "load.sql"
_TITLE_LENGTH = 31  # the most that Excel allows a sheet
# A corpus is far larger than a project, so only what bears on this one is exported.
_ASKED = "literature IN (SELECT literature FROM literature_scores)"
_ROWS = {"papers": f"FROM papers WHERE {_ASKED}", "mentions": f"FROM mentions WHERE kind <> 'word' AND {_ASKED}"}


def export(
    stores: Stores,
    path: str | os.PathLike[str],
    *,
    screens: Sequence[str] | str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write every view and the macro to a `.duckdb` file or a folder of Parquet files, by the path's ending.

    A `.csv` or `.xlsx` file gets the selected samples with the source's own columns, of all screens or those named.
    """
    target = expanded(path).resolve()
    write = {".duckdb": _database, "": _parquet_folder, ".csv": _csv, ".xlsx": _xlsx}.get(target.suffix.lower())
    if write is None:
        raise InputError(f"{target.name} must end in .duckdb, .csv or .xlsx, or have no ending for a Parquet folder")
    if screens and write in (_database, _parquet_folder):
        raise InputError("screens can be chosen only for a .csv or .xlsx file")
    _check_target(target, overwrite)
    if not Catalog.of(stores.files).keys("libraries"):
        raise InputError(f"there is nothing to export in {stores.files.path}")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".compsieve-") as scratch, sql_errors():
        draft = Path(scratch, f"export{target.suffix}")
        write(stores, draft, listed(screens))
        if target.is_dir():
            shutil.move(target, Path(scratch, "replaced"))
        with keeping_earlier(target, draft):
            draft.replace(target)
    return target


def _check_target(target: Path, overwrite: bool) -> None:
    """Refuse a folder that is not an earlier export, and anything that exists unless it may be overwritten."""
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: there is no folder {target.parent}")
    contents = list(target.iterdir()) if target.is_dir() else []
    our_names = {_LOADER, *(f"{view}.parquet" for view in VIEWS)}
    only_ours = all(file.name in our_names and file.is_file() for file in contents)
    if contents and not (only_ours and target / _LOADER in contents):
        raise InputError(f"{target} holds files that are not an export's: choose an empty or a new folder")
    if (contents or target.is_file()) and not overwrite:
        raise InputError(f"{target} exists: choose another name, or replace it with {option('overwrite')}")


def _database(stores: Stores, draft: Path, screens: list[str]) -> None:
    """Write every view as a table, with the macros, in the format that every DuckDB since 1.0 opens."""
    from duckdb import ConstantExpression

    with stores.connections.whole(for_others=True) as connection:
        connection.execute(f"ATTACH {ConstantExpression(str(draft))} AS export (STORAGE_VERSION 'v1.0.0')")
        for view in VIEWS:
            connection.execute(f"CREATE TABLE export.main.{view} AS {_rows_of(view)}")
        connection.execute("USE export;" + sql_script("fronts"))


def _parquet_folder(stores: Stores, draft: Path, screens: list[str]) -> None:
    """Write a Parquet file for each view, and a script that defines the views and the macros over them."""
    draft.mkdir()
    lines = ["-- In this folder: duckdb -init load.sql\n"]
    with stores.connections.whole(for_others=True) as connection:
        for view in VIEWS:
            connection.sql(_rows_of(view)).to_parquet(str(draft / f"{view}.parquet"))
            lines.append(f"CREATE VIEW {view} AS FROM '{view}.parquet';")
    (draft / _LOADER).write_text("\n".join([*lines, "", sql_script("fronts")]), encoding="utf-8")


def _rows_of(view: str) -> str:
    return _ROWS.get(view, f"FROM {view}")


def _selections(stores: Stores, screens: list[str]) -> list[pa.Table]:
    """A table of selected samples for each of these screens, or for each screen there is."""
    tables = []
    for key in screens or Catalog.of(stores.files).keys("screens"):
        screen = recorded(stores, key)
        samples = screen.to_arrow()
        labels = {"screen": key, "library": screen.library, "model": screen.model, "mode": screen.mode}
        label_columns = [pa.repeat(label, len(samples)) for label in labels.values()]
        names = distinct_names([*labels, *samples.column_names])
        tables.append(pa.table([*label_columns, *samples.columns], names=names))
    if not tables:
        raise InputError("there is no screen to export yet")
    return tables


def _csv(stores: Stores, draft: Path, screens: list[str]) -> None:
    """Write all selections as one table."""
    tables = _selections(stores, screens)
    # A header may stand over numbers in one library and text in another.
    as_text = [table.cast(pa.schema(dict.fromkeys(table.column_names, pa.string()))) for table in tables]
    draft.write_bytes(csv_file(pa.concat_tables(as_text, promote_options="default")))


def _xlsx(stores: Stores, draft: Path, screens: list[str]) -> None:
    """Write a sheet for each screen, with a title such as `wafer round 2`."""
    tables = _selections(stores, screens)
    names = batch_names(stores, [table["screen"][0].as_py() for table in tables])
    sheets: dict[str, pa.Table] = {}
    for name, table in zip(names, tables, strict=True):
        sheets[_sheet_title(name, sheets)] = table
    draft.write_bytes(workbook(sheets))


def _sheet_title(name: BatchName, taken: Iterable[str]) -> str:
    """A title that Excel allows, and that differs in more than capitals from those taken."""
    library = re.sub(r"[^\w .@-]", "_", name.library)
    endings = (f" {name.part}" if copy == 1 else f" {name.part} ({copy})" for copy in itertools.count(1))
    titles = (library[: _TITLE_LENGTH - len(ending)] + ending for ending in endings)
    lowered = {title.lower() for title in taken}
    return next(title for title in titles if title.lower() not in lowered)
