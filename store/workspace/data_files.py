"""Tables as the bytes of a workspace's Parquet files."""

import atexit
import uuid
import zlib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.errors import StoreError

_SAMPLED = 256


def as_parquet(key: str, table: pa.Table) -> tuple[memoryview, dict[str, Any]]:
    """A file's bytes, and what the manifest records of them."""
    import pyarrow.parquet as pq

    table = table.add_column(0, "entry", pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int8), [key]))
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        use_dictionary=[field.name for field in table.schema if pa.types.is_dictionary(field.type)],
        compression={name: "snappy" if _compresses(table[name]) else "none" for name in table.column_names},
        write_statistics=["entry", "row"],
        store_schema=False,
        row_group_size=262_144,
    )
    data = sink.getvalue()
    return memoryview(data), {"bytes": data.size, "crc32": zlib.crc32(data), "rows": len(table)}


def _compresses(column: pa.ChunkedArray) -> bool:
    """Measured values barely do, and trying takes longer than reading the user's file. A list's zeros do."""
    if not pa.types.is_floating(column.type):
        return True
    first = column[:_SAMPLED].to_pylist()
    return 2 * first.count(0.0) > len(first)


def write_to_scratch(key: str, table: pa.Table) -> dict[str, Any]:
    """Like `WorkspaceFiles.write`, but outside the workspace, and only for as long as this process lives."""
    data, facts = as_parquet(key, table)
    path = Path(_scratch_folder().name, f"{uuid.uuid4().hex}.parquet")
    try:
        path.write_bytes(data)
    except OSError as error:
        raise StoreError(f"cannot write to the temporary folder {path.parent}: {error.strerror}") from error
    return {"file": str(path), **facts}


@cache
def _scratch_folder() -> "TemporaryDirectory[str]":
    folder = TemporaryDirectory(prefix="compsieve-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder
