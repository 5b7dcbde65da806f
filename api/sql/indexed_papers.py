"""The rows of the views `papers` and `mentions`. An index is opened only when a query reads them."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from compsieve.indexer.corpora import Corpora
from compsieve.indexer.literature.links import link_to
from compsieve.indexer.literature.mentions.index import Kind, LiteratureIndex
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.sql.database import ArrowFunction, LazyTable

_TEXT = pa.string()
_PAPER = {"literature": _TEXT, "paper": pa.int32()}
_PAPERS = pa.schema(_PAPER | {"id": _TEXT, "year": pa.int32(), "title": _TEXT, "abstract": _TEXT})
_MENTIONS = pa.schema(_PAPER | {"name": _TEXT, "count": pa.int32()})
_PAPERS_AT_A_TIME = 8192
_MENTIONS_AT_A_TIME = 500_000


class IndexedPapers:
    """With `own`, the rows are for others: only of the bundled corpus and of those named, and with no abstract."""

    def __init__(self, corpora: Corpora, own: Callable[[], Collection[str]] | None = None) -> None:
        self._corpora = corpora
        self._own = own

    def papers(self) -> LazyTable:
        """Each corpus's papers, numbered from 1, and the function that gives their addresses."""
        return LazyTable(_PAPERS, self._papers, (ArrowFunction("paper_url", _urls, ("VARCHAR",), "VARCHAR"),))

    def mentions(self, kind: Kind) -> LazyTable:
        return LazyTable(_MENTIONS, partial(self._mentions, kind))

    def _indexes(self) -> Iterator[tuple[str, LiteratureIndex]]:
        shown = None if self._own is None else {DEFAULT_MODEL, *self._own()}
        for name in self._corpora.names():
            if shown is None or name in shown:
                yield name, self._corpora.open(name)

    def _papers(self) -> Iterator[pa.Table]:
        has_abstracts = self._own is None
        for name, index in self._indexes():
            for first in range(0, len(index), _PAPERS_AT_A_TIME):
                positions = range(first, min(first + _PAPERS_AT_A_TIME, len(index)))
                records = index.records(positions)
                columns = {
                    "literature": [name] * len(records),
                    "paper": [position + 1 for position in positions],
                    "id": [record.id or None for record in records],
                    "year": [record.year for record in records],
                    "title": [record.title or None for record in records],
                    "abstract": [record.abstract if has_abstracts and record.abstract else None for record in records],
                }
                yield pa.table(columns, schema=_PAPERS)

    def _mentions(self, kind: Kind) -> Iterator[pa.Table]:
        for name, index in self._indexes():
            mentions = getattr(index, f"{kind}s")
            names = pa.array(mentions.names, _TEXT)
            for first in range(0, len(mentions.papers), _MENTIONS_AT_A_TIME):
                part = slice(first, first + _MENTIONS_AT_A_TIME)
                papers = mentions.papers[part].astype(np.int32) + 1
                rows = np.searchsorted(mentions.starts, first + np.arange(len(papers)), side="right") - 1
                columns = [pa.repeat(name, len(papers)), papers, names.take(rows), mentions.counts[part]]
                yield pa.table(columns, names=_MENTIONS.names)


def _urls(ids: pa.ChunkedArray) -> pa.Array:
    return pa.array([link_to(identifier or "") for identifier in ids.to_pylist()], _TEXT)
