"""One version of a model's table, which no writer changes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints, Vectors

from .rows import checksums, each_vector, sound, text_keys

_BUCKETS = 1 << 20


class Snapshot:
    """Texts are found through their keys in memory: 20 bytes a row, and quicker than a BTREE to build and to ask."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def columns(self, names: list[str]) -> pa.Table:
        return self.table.search().select(names).limit(None).to_arrow()

    def locate(self, keys: Ints) -> tuple[Ints, Ints]:
        """The offsets of the rows that have these keys, ascending, and where each stands among the keys."""
        stored, buckets, _ = self._directory
        # One pass leaves few rows to compare, so that no new version has to be sorted.
        wanted = np.zeros(_BUCKETS, np.bool_)
        wanted[keys % _BUCKETS] = True
        likely = np.flatnonzero(wanted.take(buckets))
        _, rows, positions = np.intersect1d(stored[likely], keys, return_indices=True)
        order = np.argsort(rows)
        return likely[rows[order]], positions[order]

    def vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        offsets, positions = self.locate(text_keys(texts))
        if not len(offsets):
            return {}
        found = [texts[position] for position in positions.tolist()]
        vectors = list(each_vector(self.take(offsets, ["vector"])))
        if not np.array_equal(checksums(found, vectors), self._directory[2][offsets]):
            raise ValueError("a vector does not match its checksum")
        return dict(zip(found, vectors, strict=True))

    def rows(self, keys: Ints) -> pa.Table:
        offsets, _ = self.locate(keys)
        return checked(self.take(offsets, self.table.schema.names)) if len(offsets) else self.table.schema.empty_table()

    def take(self, offsets: Ints, columns: list[str]) -> pa.Table:
        return self.table.take_offsets(offsets.tolist(), preserve_order=True).select(columns).to_arrow()

    @cached_property
    def _directory(self) -> tuple[Ints, Ints, Ints]:
        rows = self.columns(["key", "crc32"])
        keys = rows["key"].to_numpy()
        return keys, keys & (_BUCKETS - 1), rows["crc32"].to_numpy()


def checked(rows: pa.Table) -> pa.Table:
    if not sound(rows).all():
        raise ValueError("a vector does not match its checksum")
    return rows
