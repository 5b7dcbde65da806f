"""The cached vectors that are nearest to a given one: exactly, or in a large table through an IVF_RQ index."""

import logging
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError, StoreError
from compsieve.store.model.composition import Vectors

from .rows import KINDS, each_vector
from .snapshot import Snapshot, checked
from .table import BLOCK, VectorTable

INDEXED_FROM = 200_000  # rows
MAX_TOP = 1000
_SHORTLIST = 1000  # rows that the index proposes, to be ranked by their full vectors


def nearest(table: VectorTable, vector: Vectors, top: int, kind: str | None) -> pa.Table:
    """`text`, `kind` and `similarity`, the cosine, best first."""
    rows, dimension = table.shape()
    if kind not in (None, *KINDS):
        raise InputError(f'the kind must be one of {", ".join(KINDS)}, not "{kind}"')
    if rows >= INDEXED_FROM and dimension % 8 == 0 and not table.read(is_indexed, True):
        with suppress(StoreError):  # a read-only cache is searched exactly
            _build_index(table)
    found = table.read(lambda now: checked(search(now, vector, top, kind)), None)
    if not found:
        return pa.schema({"text": pa.string(), "kind": pa.string(), "similarity": pa.float64()}).empty_table()
    vectors, query = np.array(list(each_vector(found)), np.float64), vector.astype(np.float64)
    cosines = vectors @ query / (np.linalg.norm(vectors, axis=1) * np.linalg.norm(query))
    ranked = found.select(["text", "kind"]).append_column("similarity", [cosines])
    return ranked.sort_by([("similarity", "descending"), ("text", "ascending")])


def is_indexed(now: Snapshot) -> bool:
    return bool(list(now.table.list_indices()))


def search(now: Snapshot, vector: Vectors, top: int, kind: str | None) -> pa.Table:
    query: Any = now.table.search(vector, "vector").distance_type("cosine").limit(top)
    if is_indexed(now):
        # Every partition is probed: at three bits a dimension that is quick, and recall does not rest on clustering.
        query = query.nprobes(now.table.count_rows()).refine_factor(max(_SHORTLIST // top, 10))
    return (query.where(f"kind = '{kind}'", prefilter=True) if kind else query).to_arrow()


def _build_index(table: VectorTable) -> None:
    from lancedb.index import IvfRq

    with table.folder.lock(table.fingerprint), table.writing():
        now = Snapshot(table.open())
        if not is_indexed(now):
            rows = now.table.count_rows()
            logging.getLogger("compsieve").info(f"Indexing {rows:,} vectors for this and later searches.")
            index = IvfRq(distance_type="cosine", num_bits=3, target_partition_size=BLOCK)
            now.table.create_index("vector", config=index)
