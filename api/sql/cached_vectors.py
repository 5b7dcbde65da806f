"""The cache's rows for the view `vectors`. Only reading them imports LanceDB."""

from collections.abc import Callable, Iterator
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from compsieve.api.inputs.own_texts import OwnTexts
from compsieve.query.sql.database import ArrowFunction, LazyTable
from compsieve.store.cache.rows import text_keys
from compsieve.store.cache.vectors import VectorCache

_LABELS = pa.schema(dict.fromkeys(["model", "fingerprint", "kind", "text"], pa.string()))
_VECTOR = pa.list_(pa.float32())


class CachedVectors:
    """With `own`, other projects' rows never reach DuckDB, since a query can name whatever a view is built on."""

    def __init__(self, cache: VectorCache, own: Callable[[], OwnTexts] | None = None) -> None:
        self._cache = cache
        self._find_own = own

    def source(self) -> LazyTable:
        """The cached texts, and the function that gives their vectors."""
        function = ArrowFunction("cached_vector", self._vectors, ("VARCHAR", "VARCHAR"), "FLOAT[]")
        return LazyTable(_LABELS, self._labels, (function,))

    def _labels(self) -> Iterator[pa.Table]:
        """A table of texts for each model."""
        for record in self._cache.fingerprints():
            if self._own is not None and record.fingerprint not in self._own.fingerprints:
                continue
            rows = self._cache.table(record.fingerprint).columns(["kind", "text"])
            if rows is None:
                continue
            if self._own is not None:
                rows = rows.filter(pc.is_in(rows["text"], pa.array(self._own.texts, pa.string())))
            model = pa.repeat(record.name, len(rows))
            fingerprint = pa.repeat(record.fingerprint, len(rows))
            yield pa.table([model, fingerprint, rows["kind"], rows["text"]], names=_LABELS.names)

    def _vectors(self, fingerprints: pa.ChunkedArray, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """The vector of each text under its model, or null if there is none to show."""
        pairs = list(zip(fingerprints.to_pylist(), texts.to_pylist(), strict=True))
        positions: dict[tuple[str, str], int] = {}
        blocks = []
        for fingerprint in {record.fingerprint for record in self._cache.fingerprints()}:
            wanted = {text for model, text in pairs if model == fingerprint and self._may_show(model, text)}
            for rows in self._cache.table(fingerprint).rows(text_keys(wanted)):
                for text in rows["text"].to_pylist():
                    positions[fingerprint, text] = len(positions)
                blocks += rows["vector"].cast(_VECTOR).chunks
        order = pa.array([positions.get(pair) for pair in pairs], pa.int64())
        return pa.chunked_array(blocks, _VECTOR).take(order)

    def _may_show(self, fingerprint: str, text: str | None) -> bool:
        if self._own is None:
            return text is not None
        return fingerprint in self._own.fingerprints and text in self._own.texts

    @cached_property
    def _own(self) -> OwnTexts | None:
        return None if self._find_own is None else self._find_own()
