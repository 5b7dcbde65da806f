"""An in-memory DuckDB connection with the views over a workspace's files and the cache."""

import glob
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ..store.cache import VectorCache
from ..store.errors import StoreError
from ..store.manifest import Entry, Manifest, WorkspaceFiles
from .scripts import sql_script

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SECTIONS_WITH_ROWS = ("libraries", "scores", "prompts", "screens", "systems", "studies")
_VECTORS = pa.schema(
    [(name, pa.string()) for name in ("model", "fingerprint", "kind", "text")] + [("vector", pa.list_(pa.float32()))]
)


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
    for section in _SECTIONS_WITH_ROWS:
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
    connection.register("vectors", CachedVectors(cache))
    return connection


def _dataset(paths: list[str]) -> Any:
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    return ds.dataset(paths, schema=pa.unify_schemas([pq.read_schema(path) for path in paths]), format="parquet")


class CachedVectors:
    """The cache's rows as an Arrow stream. LanceDB is imported only once a query reads from it."""

    def __init__(self, cache: VectorCache) -> None:
        self._cache = cache

    def __arrow_c_schema__(self) -> Any:
        return _VECTORS.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(_VECTORS, self._batches()).__arrow_c_stream__(requested_schema)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for record in self._cache.fingerprints():
            for batch in self._cache.table(record.fingerprint).scan(["kind", "text", "vector"]):
                labels = [pa.repeat(label, len(batch)) for label in (record.name, record.fingerprint)]
                yield pa.record_batch([*labels, *batch.columns], names=_VECTORS.names).cast(_VECTORS)


def _path(files: WorkspaceFiles, manifest: Manifest, section: str, entry: Entry) -> str:
    if not files.intact(entry):
        name = entry.get("name") or manifest["libraries"][entry["library"]]["name"]
        raise StoreError(
            f'{files.path / entry["file"]}, which holds the {section} of "{name}", is missing or damaged: '
            "run `compsieve cache verify` to see how to mend it"
        )
    return str(files.path / entry["file"])


def _spill_folder() -> str:
    import tempfile
    import uuid

    return f"{tempfile.gettempdir()}/compsieve-{uuid.uuid4().hex}"
