"""A workspace's data in files that open without compsieve."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from compsieve.api.results.tables import csv_chunks, distinct_names, workbook
from compsieve.query.sql.scripts import sql_script
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.files.local import expanded

from .sql import sql_errors

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace

_LOADER = "load.sql"


def export(
    workspace: "Workspace",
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
    if not workspace.files.manifest()["libraries"]:
        raise InputError(f"there is nothing to export in {workspace.files.path}")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".compsieve-") as scratch, sql_errors():
        draft = Path(scratch, f"export{target.suffix}")
        write(workspace, draft, listed(screens))
        if target.is_dir():
            shutil.move(target, Path(scratch, "replaced"))
        draft.replace(target)
    return target


def _check_target(target: Path, overwrite: bool) -> None:
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: there is no folder {target.parent}")
    held = list(target.iterdir()) if target.is_dir() else []
    if held and not (target / _LOADER in held and all(p.suffix == ".parquet" or p.name == _LOADER for p in held)):
        raise InputError(f"{target} holds files that are not an export's: choose an empty or a new folder")
    if (held or target.is_file()) and not overwrite:
        raise InputError(f"{target} exists: choose another name, or replace it with --overwrite")


def _relations(workspace: "Workspace", connection: Any) -> dict[str, Any]:
    from compsieve.query.sql.own_vectors import OwnVectors

    connection.register("vectors", OwnVectors(workspace.files, workspace.cache))
    views = connection.sql("SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal")
    return {name: connection.sql(f'FROM "{name}"') for (name,) in views.fetchall()}


def _database(workspace: "Workspace", draft: Path, screens: list[str]) -> None:
    from duckdb import ConstantExpression

    with workspace.connect() as connection:
        relations = _relations(workspace, connection)
        # In the format that every DuckDB since 1.0 opens.
        connection.execute(f"ATTACH {ConstantExpression(str(draft))} AS export (STORAGE_VERSION 'v1.0.0')")
        for name, relation in relations.items():
            relation.create(f"export.main.{name}")
        connection.execute("USE export;" + sql_script("fronts"))


def _parquet_folder(workspace: "Workspace", draft: Path, screens: list[str]) -> None:
    draft.mkdir()
    lines = ["-- In this folder: duckdb -init load.sql\n"]
    with workspace.connect() as connection:
        for name, relation in _relations(workspace, connection).items():
            relation.to_parquet(str(draft / f"{name}.parquet"))
            lines.append(f"CREATE VIEW {name} AS FROM '{name}.parquet';")
    (draft / _LOADER).write_text("\n".join([*lines, "", sql_script("fronts")]), encoding="utf-8")


def _selections(workspace: "Workspace", screens: list[str]) -> list[pa.Table]:
    tables = []
    for key in screens or workspace.files.manifest()["screens"]:
        screen = workspace.recorded(key)
        samples = screen.to_arrow()
        labels = {"screen": key, "library": screen.library, "model": screen.model, "mode": screen.mode}
        columns = [*(pa.repeat(label, len(samples)) for label in labels.values()), *samples.columns]
        tables.append(pa.table(columns, names=distinct_names([*labels, *samples.column_names])))
    if not tables:
        raise InputError("there is no screen to export yet")
    return tables


def _csv(workspace: "Workspace", draft: Path, screens: list[str]) -> None:
    tables = _selections(workspace, screens)
    # A header may stand over numbers in one library and text in another.
    as_text = [table.cast(pa.schema(dict.fromkeys(table.column_names, pa.string()))) for table in tables]
    draft.write_bytes("".join(csv_chunks(pa.concat_tables(as_text, promote_options="default"))).encode())


def _xlsx(workspace: "Workspace", draft: Path, screens: list[str]) -> None:
    tables = _selections(workspace, screens)
    names = (re.sub(r"[^\w .@-]", "_", table["library"][0].as_py())[:24] for table in tables)  # as Excel allows
    draft.write_bytes(
        workbook({f"{n} {name}": table for n, (name, table) in enumerate(zip(names, tables, strict=True), 1)})
    )
