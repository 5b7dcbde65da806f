"""The cached vectors that are nearest to a given one: exactly, or in a large table through an IVF_RQ index."""

import logging
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError, StoreError
from compsieve.store.model.composition import Vectors
from compsieve.store.model.text_kind import TextKind

from .rows import each_vector
from .snapshot import Snapshot, checked
from .table import BLOCK, VectorTable

INDEXED_FROM = 200_000  # rows
MAX_TOP = 1000
_SHORTLIST = 1000  # rows that the index proposes, to be ranked by their full vectors


def nearest(table: VectorTable, vector: Vectors, top: int, kind: str | None) -> pa.Table:
    """The `top` nearest rows, best first, with the columns `text`, `kind` and `similarity`, which is the cosine."""
    if kind not in (None, *TextKind):
        raise InputError(f'the kind must be one of {", ".join(TextKind)}, not "{kind}"')
    rows, dimension = table.shape()
    needs_index = rows >= INDEXED_FROM and dimension % 8 == 0  # IVF_RQ takes no other dimensions
    if needs_index and not table.read(is_indexed, True):
        with suppress(StoreError):  # a read-only cache is searched exactly
            _build_index(table)
    found = table.read(lambda snapshot: checked(search(snapshot, vector, top, kind)), None)
    if not found:
        return pa.schema({"text": pa.string(), "kind": pa.string(), "similarity": pa.float64()}).empty_table()
    vectors = np.array(list(each_vector(found)), np.float64)
    query = vector.astype(np.float64)
    cosines = vectors @ query / (np.linalg.norm(vectors, axis=1) * np.linalg.norm(query))
    ranked = found.select(["text", "kind"]).append_column("similarity", [cosines])
    return ranked.sort_by([("similarity", "descending"), ("text", "ascending")])


def is_indexed(snapshot: Snapshot) -> bool:
    return bool(list(snapshot.table.list_indices()))


def search(snapshot: Snapshot, vector: Vectors, top: int, kind: str | None) -> pa.Table:
    """LanceDB's nearest rows by cosine, of one kind or of all."""
    query: Any = snapshot.table.search(vector, "vector").distance_type("cosine").limit(top)
    if is_indexed(snapshot):
        # Every partition is probed: at three bits a dimension that is quick, and recall does not rest on clustering.
        query = query.nprobes(snapshot.table.count_rows()).refine_factor(max(_SHORTLIST // top, 10))
    if kind:
        query = query.where(f"kind = '{kind}'", prefilter=True)
    return query.to_arrow()


def _build_index(table: VectorTable) -> None:
    from lancedb.index import IvfRq

    with table.lock(), table.writing():
        snapshot = Snapshot(table.open())
        if not is_indexed(snapshot):
            rows = snapshot.table.count_rows()
            logging.getLogger("compsieve").info(f"Indexing {rows:,} vectors for this and later searches.")
            index = IvfRq(distance_type="cosine", num_bits=3, target_partition_size=BLOCK)
            snapshot.table.create_index("vector", config=index)
