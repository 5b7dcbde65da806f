"""An in-memory DuckDB database with views over the tables and files that it is given."""

import glob
import tempfile
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from .scripts import sql_script
from .views import definition, is_view, with_dependencies

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NO_ROW = "FROM range(1) WHERE hash(range) = 1"
"""Empty, but the planner cannot know it and counts one row."""


@dataclass(frozen=True)
class ParquetFiles:
    """Files that are read as one table, whose columns are matched by name."""

    paths: Sequence[str]
    schema: pa.Schema
    """The first columns of the table, which it has even if no file does."""


@dataclass(frozen=True)
class ArrowFunction:
    """An SQL function that Python computes, from Arrow columns to an Arrow column. Its types are given in SQL."""

    name: str
    compute: Callable[..., Any]
    parameters: tuple[str, ...]
    returns: str


@dataclass(frozen=True)
class LazyTable:
    """Rows that are computed only when a query reads them. DuckDB takes it through Arrow's PyCapsule interface."""

    schema: pa.Schema
    parts: Callable[[], Iterable[pa.Table]]
    functions: tuple[ArrowFunction, ...] = ()
    """For costly columns. A table is always read whole, but a function is called only for the rows that need it."""

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches = (batch for part in self.parts() for batch in part.cast(self.schema).to_batches())
        return pa.RecordBatchReader.from_batches(self.schema, batches).__arrow_c_stream__(requested_schema)


class Sources(Protocol):
    def __call__(self, name: str, /) -> "pa.Table | ParquetFiles | LazyTable":
        """What the table `stored.<name>` holds."""


def empty_database(sealed: bool = False) -> "DuckDBPyConnection":
    import duckdb

    # DuckDB would otherwise fetch extensions from the network, and spill into the current folder.
    spill_folder = "" if sealed else f"{tempfile.gettempdir()}/compsieve-{uuid.uuid4().hex}"
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": spill_folder})


def open_database(views: Iterable[str], sources: Sources, sealed: bool = False) -> "DuckDBPyConnection":
    """A database with these views and the macros. `sources` is asked only for the tables that they are built on.

    With `sealed`, Arrow reads the files in DuckDB's place, so that the caller can deny DuckDB every file.
    """
    connection = empty_database(sealed)
    connection.execute("SET GLOBAL TimeZone = 'UTC'")  # that of the views' times, so that they compare with now()
    connection.execute("SET parquet_metadata_cache = true; CREATE SCHEMA stored;" + sql_script("fronts"))
    for name in with_dependencies(views):
        if is_view(name):
            connection.execute(definition(name))
            continue
        table = name.removeprefix("stored.")
        source = sources(table)
        if isinstance(source, ParquetFiles):
            _store_files(connection, table, source, sealed)
        else:
            _store_arrow(connection, table, source)
        if isinstance(source, LazyTable):
            _add_functions(connection, source.functions)
    return connection


def _add_functions(connection: "DuckDBPyConnection", functions: Iterable[ArrowFunction]) -> None:
    options: dict[str, Any] = {"type": "arrow", "null_handling": "special"}  # which lets a function return NULL
    for function in functions:
        connection.create_function(function.name, function.compute, [*function.parameters], function.returns, **options)


def _store_arrow(connection: "DuckDBPyConnection", name: str, source: Any) -> None:
    """Make Arrow data `stored.<name>`. A table is copied, which lets DuckDB plan by its size and values."""
    relation = connection.from_arrow(source)
    if isinstance(source, pa.Table):
        relation.create(f"stored.{name}")
    else:
        connection.execute("USE stored")  # `create_view` takes no schema
        relation.create_view(name)
        connection.execute("USE main")


def _store_files(connection: "DuckDBPyConnection", name: str, files: ParquetFiles, sealed: bool) -> None:
    from duckdb import ConstantExpression

    _store_arrow(connection, f"{name}_columns", files.schema.empty_table())
    parts = [f"FROM stored.{name}_columns"]
    if files.paths and sealed:
        dataset = _dataset(files.paths)
        _store_arrow(connection, f"{name}_files", dataset)
        parts.append(f"FROM stored.{name}_files")
        # DuckDB takes Arrow data for one row, and would put it into a join's hash table, which returns rows backwards.
        # This part has no rows, but is estimated at the files' size, so joins are planned as for `read_parquet`.
        parts.append(f"SELECT NULL AS {files.schema.names[0]} FROM range({dataset.count_rows()}), ({_NO_ROW})")
    elif files.paths:
        paths = ConstantExpression([glob.escape(path) for path in files.paths])
        parts.append(f"FROM read_parquet({paths}, union_by_name = true, hive_partitioning = false)")
    connection.execute(f"CREATE VIEW stored.{name} AS {' UNION ALL BY NAME '.join(parts)}")


def _dataset(paths: Sequence[str]) -> Any:
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    schema = pa.unify_schemas([pq.read_schema(path) for path in paths])
    return ds.dataset(paths, schema=schema, format="parquet")
