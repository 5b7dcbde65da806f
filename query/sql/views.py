"""An in-memory DuckDB connection with the views over a workspace's files and the cache."""

import glob
import json
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from compsieve.store.cache.vectors import VectorCache
from compsieve.store.errors import InputError, StoreError
from compsieve.store.model.library import repeat_columns
from compsieve.store.workspace.manifest import WITH_ROWS, Entry, Manifest, WorkspaceFiles

from .scripts import sql_script

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def connect(files: WorkspaceFiles, cache: VectorCache, sealed: bool = False) -> "DuckDBPyConnection":
    """The workspace as it is now. Later changes need a new connection; nothing is locked meanwhile.

    With `sealed`, Arrow reads the files in DuckDB's place, so that the caller can deny DuckDB every file.
    """
    import duckdb

    manifest = files.manifest()
    # DuckDB would otherwise fetch extensions from the network, and spill into the current folder.
    spill = "" if sealed else _spill_folder()
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": spill})
    connection.execute("SET parquet_metadata_cache = true")
    connection.execute("SET VARIABLE manifest = ?", [json.dumps(manifest)])
    connection.execute(sql_script("stored"))
    for section in WITH_ROWS:
        rows = f"FROM stored.{section}_columns"
        paths = [_path(files, manifest, section, entry) for entry in manifest[section].values()]
        if paths and sealed:
            connection.register(f"_{section}", _dataset(paths))
            rows += f" UNION ALL BY NAME FROM _{section}"
        elif paths:
            listed = duckdb.ConstantExpression([glob.escape(path) for path in paths])
            rows += f" UNION ALL BY NAME FROM read_parquet({listed}, union_by_name = true, hive_partitioning = false)"
        connection.execute(f"CREATE VIEW stored.{section}_rows AS {rows}")
    connection.execute(sql_script("views") + sql_script("studies") + sql_script("fronts"))
    if slots := _repeated_slots(manifest):
        connection.execute("CREATE TABLE stored.repeats (entry VARCHAR, slot VARCHAR, metric VARCHAR)")
        connection.executemany("INSERT INTO stored.repeats VALUES (?, ?, ?)", slots)
        connection.execute(sql_script("repeats"))
    return _with_vectors(connection, cache)


class Connections:
    """Defining the views takes longer than most queries, so those that change nothing share one database."""

    def __init__(self, files: WorkspaceFiles, cache: VectorCache) -> None:
        self._files, self._cache = files, cache
        self._shared: tuple[Manifest, DuckDBPyConnection] | None = None

    def for_query(self, query: str) -> "DuckDBPyConnection":
        import duckdb

        manifest, shared = self._files.manifest(), self._shared
        if shared is None or not self._files.unchanged(shared[0]):
            shared = self._shared = manifest, connect(self._files, self._cache)
        cursor = shared[1].cursor()
        statements = cursor.extract_statements(query)
        if not statements:
            raise InputError("the query is empty")
        if all(statement.type == duckdb.StatementType.SELECT for statement in statements):
            return _with_vectors(cursor, self._cache)
        return connect(self._files, self._cache)


def _with_vectors(connection: "DuckDBPyConnection", cache: VectorCache) -> "DuckDBPyConnection":
    from .cached_vectors import CachedVectors

    return connection.register("vectors", CachedVectors(cache))


def _repeated_slots(manifest: Manifest) -> list[tuple[str, str, str]]:
    """For each column of repeats: its library's key, its slot, and its metric."""
    found = []
    for key, entry in manifest["libraries"].items():
        slots = {column["name"]: column["slot"] for column in entry["columns"]}
        metrics = [column["name"] for column in entry["columns"] if column["role"] == "metric"]
        found += [(key, slots[name], metric) for metric in metrics for name in repeat_columns(metric, slots)]
    return found


def _dataset(paths: list[str]) -> Any:
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    return ds.dataset(paths, schema=pa.unify_schemas([pq.read_schema(path) for path in paths]), format="parquet")


def _path(files: WorkspaceFiles, manifest: Manifest, section: str, entry: Entry) -> str:
    if not files.intact(entry):
        owner = manifest["screens"][entry["screen"]] if section == "systems" else entry
        name = entry.get("name") or manifest["libraries"][owner["library"]]["name"]
        raise StoreError(
            f'{files.path / entry["file"]}, which holds the {section} of "{name}", is missing or damaged: '
            "run `compsieve cache verify` to see how to mend it"
        )
    return str(files.path / entry["file"])


def _spill_folder() -> str:
    import tempfile
    import uuid

    return f"{tempfile.gettempdir()}/compsieve-{uuid.uuid4().hex}"
