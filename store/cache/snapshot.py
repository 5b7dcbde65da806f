"""One version of a model's table, which no writer changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints, Mask, Vectors

from .layout import ROW_ID
from .rows import checksums, each_vector, sound, text_keys

_BUCKETS = 1 << 20


@dataclass(frozen=True)
class _KeyIndex:
    """What is kept in memory of each row: 20 bytes, and quicker than a BTREE index to build and to ask."""

    keys: Ints
    buckets: Ints
    """The lowest bits of each key."""
    checksums: Ints


class Snapshot:
    def __init__(self, table: Any) -> None:
        self.table = table
        """LanceDB's table."""

    def columns(self, names: list[str]) -> pa.Table:
        return self.table.search().select(names).limit(None).to_arrow()

    def row_ids(self) -> Ints:
        """LanceDB's id of each row. Reads no data file."""
        return self.columns([ROW_ID])[ROW_ID].to_numpy()

    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of dimensions."""
        return self.table.count_rows(), self.table.schema.field("vector").type.list_size

    def distinct_keys(self) -> Ints:
        return self.columns(["key"])["key"].unique().to_numpy()

    def has(self, keys: Ints) -> Mask:
        """Which of the keys are stored."""
        _, positions = self.locate(keys)
        return np.isin(keys, keys[positions])

    def locate(self, keys: Ints) -> tuple[Ints, Ints]:
        """The offsets of the rows that have these keys, ascending, and where each stands among the keys."""
        # One pass over the buckets leaves few rows to compare, so that no new version has to be sorted.
        wanted_buckets = np.zeros(_BUCKETS, np.bool_)
        wanted_buckets[keys % _BUCKETS] = True
        candidates = np.flatnonzero(wanted_buckets.take(self._index.buckets))
        _, matches, positions = np.intersect1d(self._index.keys[candidates], keys, return_indices=True)
        order = np.argsort(matches)
        return candidates[matches[order]], positions[order]

    def vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        """The vectors of those texts that are stored, checked against their checksums."""
        offsets, positions = self.locate(text_keys(texts))
        if not len(offsets):
            return {}
        found = [texts[position] for position in positions.tolist()]
        vectors = list(each_vector(self.take(offsets, ["vector"])))
        if not np.array_equal(checksums(found, vectors), self._index.checksums[offsets]):
            raise ValueError("a vector does not match its checksum")
        return dict(zip(found, vectors, strict=True))

    def rows(self, keys: Ints) -> pa.Table:
        """The whole rows that have these keys, checked against their checksums."""
        offsets, _ = self.locate(keys)
        if not len(offsets):
            return self.table.schema.empty_table()
        return checked(self.take(offsets, self.table.schema.names))

    def take(self, offsets: Ints, columns: list[str]) -> pa.Table:
        return self.table.take_offsets(offsets.tolist(), preserve_order=True).select(columns).to_arrow()

    @cached_property
    def _index(self) -> _KeyIndex:
        rows = self.columns(["key", "crc32"])
        keys = rows["key"].to_numpy()
        return _KeyIndex(keys, keys & (_BUCKETS - 1), rows["crc32"].to_numpy())


def checked(rows: pa.Table) -> pa.Table:
    """The rows themselves. Raises ValueError if one is damaged."""
    if not sound(rows).all():
        raise ValueError("a vector does not match its checksum")
    return rows
