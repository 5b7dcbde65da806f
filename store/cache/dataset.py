"""The SQL view `vectors`: the cache's rows, handed to DuckDB through Arrow. Only reading it imports LanceDB."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.vectors import VectorCache

_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("model", "fingerprint", "kind", "text")] + [("vector", pa.list_(pa.float32()))]
)


class CachedVectors(ds.Dataset):  # type: ignore[misc]
    """Reads only the columns and rows that a query needs, and its vectors a block at a time."""

    schema = _SCHEMA

    def __init__(self, cache: VectorCache, own: Any = None) -> None:
        self._cache = cache
        self._own = own

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> "_Scanner":
        if self._own is not None:
            own = self._own()
            allowed = ds.field("fingerprint").isin(pa.array(own.fingerprints, pa.string()))
            allowed &= ds.field("text").isin(pa.array(own.texts, pa.string()))
            filter = allowed if filter is None else allowed & filter
        names = _SCHEMA.names if columns is None else columns
        schema = pa.schema([_SCHEMA.field(name) for name in names])
        tables = (table for record in self._matching(filter) for table in self._rows(record, names, filter))
        return _Scanner(schema, (batch for table in tables for batch in table.select(names).cast(schema).to_batches()))

    def _matching(self, condition: Any) -> Iterator[ModelRecord]:
        for record in self._cache.fingerprints():
            if condition is None or _may_match(record, condition):
                yield record

    def _rows(self, record: ModelRecord, names: list[str], condition: Any) -> Iterator[pa.Table]:
        def narrowed(rows: pa.Table, condition: Any) -> pa.Table:
            for name, label in (("model", record.name), ("fingerprint", record.fingerprint)):
                rows = rows.append_column(name, pa.repeat(label, len(rows)))
            return rows if condition is None else rows.filter(condition)

        table = self._cache.table(record.fingerprint)
        needed = [name for name in ("kind", "text", "vector") if name in names or _names(condition, name)]
        labels = table.columns(["key", *(name for name in needed if name != "vector")])
        if labels is None:
            return
        labels = narrowed(labels, None if _names(condition, "vector") else condition)
        if "vector" in needed:
            yield from (narrowed(rows, condition) for rows in table.rows(labels["key"].to_numpy()))
        else:
            yield labels


class _Scanner(NamedTuple):
    projected_schema: pa.Schema
    batches: Iterator[pa.RecordBatch]

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(*self)


def _names(condition: Any, column: str) -> bool:
    """Whether an Arrow expression refers to a column, which it will tell only by failing without it."""
    if condition is None:
        return False
    try:
        _SCHEMA.empty_table().drop_columns(column).filter(condition)
    except pa.ArrowInvalid:
        return True
    return False


def _may_match(record: ModelRecord, condition: Any) -> bool:
    """Arrow's pruning of partitions decides it, and opens no file to do so."""
    known = (ds.field("model") == record.name) & (ds.field("fingerprint") == record.fingerprint)
    part = ds.FileSystemDataset.from_paths(["-"], _SCHEMA, ds.IpcFileFormat(), LocalFileSystem(), [known])
    return any(True for _ in part.get_fragments(condition))
