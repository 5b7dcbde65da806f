"""One model's vectors: a LanceDB table, keyed by the SHA-256 of each text."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from .composition import Vectors
from .errors import StoreError
from .folder import Folder
from .keys import text_key

T = TypeVar("T")

_KEYS_PER_QUERY = 50_000
_SMALL_FRAGMENTS = 32  # tidy up once this many writes have piled up
_ROWS_PER_FRAGMENT = 65_536  # full fragments are never rewritten
_KEEP_VERSIONS = timedelta(minutes=10)  # open readers need the files of the version that they started on


def as_matrix(column: pa.ChunkedArray) -> Vectors:
    """A column of fixed-size lists as rows of a matrix."""
    return column.combine_chunks().flatten().to_numpy().reshape(len(column), column.type.list_size)


def as_column(vectors: Vectors) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(np.ascontiguousarray(vectors, np.float32).ravel(), vectors.shape[1])


def vector_rows(kind: str, texts: Sequence[str], vectors: Vectors) -> pa.Table:
    """Distinct texts with their vectors, as the table stores them."""
    columns = [[text_key(text) for text in texts], list(texts), [kind] * len(texts), as_column(vectors)]
    return pa.table(columns, schema=_schema(vectors.shape[1]))


def _schema(dimension: int) -> pa.Schema:
    # Without the primary key, concurrent merge_inserts each store their own copy of a row.
    key = pa.field("key", pa.string(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"})
    return pa.schema([key, ("text", pa.string()), ("kind", pa.string()), ("vector", pa.list_(pa.float32(), dimension))])


class VectorTable:
    def __init__(self, folder: Folder, fingerprint: str) -> None:
        self._folder = folder
        self._fingerprint = fingerprint
        self._table: Any = None

    def exists(self) -> bool:
        return bool(self._folder.names(f"vectors/{self._fingerprint}.lance/_versions"))

    def find(self, keys: Sequence[str], columns: list[str]) -> pa.Table:
        """The rows that have these keys, in no particular order."""

        def read(table: Any) -> pa.Table:
            blocks = (keys[start : start + _KEYS_PER_QUERY] for start in range(0, len(keys), _KEYS_PER_QUERY))
            return pa.concat_tables(
                table.search().where(_among(block)).select(columns).limit(None).to_arrow() for block in blocks
            )

        return self._using(read)

    def scan(self, columns: list[str]) -> pa.RecordBatchReader:
        return self._using(lambda table: table.search().select(columns).limit(None).to_batches())

    def count(self) -> int:
        return self._using(lambda table: table.count_rows())

    def insert(self, rows: pa.Table) -> None:
        """Add the rows whose keys are new. A key's first vector stays for good."""
        with self._folder.lock(self._fingerprint):
            if not self.exists():
                self._guarded(
                    lambda: self._connect().create_table(self._fingerprint, schema=rows.schema, exist_ok=True)
                )
            self._using(lambda table: table.merge_insert("key").when_not_matched_insert_all().execute(rows))
            self._using(self._tidy)

    def set_kind(self, keys: Sequence[str], kind: str) -> None:
        with self._folder.lock(self._fingerprint):
            self._using(lambda table: table.update(where=_among(keys), values={"kind": kind}))

    def _tidy(self, table: Any) -> None:
        """Merge small writes and index their keys, which keeps look-ups quick and the table small."""
        stats = table.stats()
        if stats["fragment_stats"]["num_fragments"] - stats["num_rows"] // _ROWS_PER_FRAGMENT < _SMALL_FRAGMENTS:
            return
        table.optimize(
            cleanup_older_than=_KEEP_VERSIONS, compaction_options={"target_rows_per_fragment": _ROWS_PER_FRAGMENT}
        )
        table.create_scalar_index("key", replace=False, exist_ok=True)

    def _connect(self) -> Any:
        import lancedb

        return lancedb.connect(f"{self._folder.uri}/vectors", read_consistency_interval=timedelta(0))

    def _using(self, action: Callable[[Any], T]) -> T:
        if self._table is None:
            self._table = self._guarded(lambda: self._connect().open_table(self._fingerprint))
        return self._guarded(lambda: action(self._table))

    def _guarded(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except (OSError, RuntimeError, ValueError) as error:  # LanceDB has no error types of its own
            raise StoreError(
                f"cannot use the vectors of {self._fingerprint} in the cache at {self._folder.uri}: {error}"
            ) from error


def _among(keys: Sequence[str]) -> str:
    return "key IN ('" + "','".join(keys) + "')"  # keys are hexadecimal, so they need no escaping
