"""What each table of the schema `stored` holds. A table is made only for a query whose views are built on it."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pyarrow as pa

from compsieve.api.inputs.own_texts import own_texts
from compsieve.indexer.corpora import Corpora
from compsieve.indexer.literature.mentions.index import Kind
from compsieve.indexer.registry import Models
from compsieve.query.sql.database import LazyTable, ParquetFiles
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.workspace import WorkspaceFiles
from compsieve.store.workspace.catalog import Catalog
from compsieve.store.workspace.screens import Screens

from .indexed_papers import IndexedPapers

if TYPE_CHECKING:
    from .composition_vectors import CompositionVectors


@dataclass
class Sources:
    files: WorkspaceFiles
    cache: VectorCache
    catalog: Catalog
    """Only of the libraries that the query can read."""
    whole_catalog: Catalog
    for_others: bool
    """Whether the rows are handed on, by HTTP or in an export. They then hold nothing of the cache's other projects."""
    _sections_read: list[str] = field(default_factory=list)
    _sample_vectors: "CompositionVectors | None" = None

    def __call__(self, name: str) -> pa.Table | ParquetFiles | LazyTable:
        """The table `stored.<name>`. A section of the manifest is `<section>`, and its files are `<section>_rows`."""
        match name:
            case "headers":
                return self.catalog.headers()
            case "cached_texts":
                return self._vectors()
            case "element_models":
                return self._composition_vectors()
            case "papers":
                return self._papers.papers()
            case _ if name.endswith("_mentions"):
                return self._papers.mentions(Kind(name.removesuffix("_mentions")))
            case _ if name.endswith("_rows"):
                return self._data_files(name.removesuffix("_rows"))
            case _:
                return self.catalog.entries(name)

    def refresh(self) -> None:
        """Get ready for another query. Raises StoreError if a file that was given out has been damaged since."""
        if self._sample_vectors:
            self._sample_vectors.forget_models()
        for section in self._sections_read:
            self.catalog.checked_paths(section)

    def _data_files(self, section: str) -> ParquetFiles:
        self._sections_read.append(section)
        return ParquetFiles(self.catalog.checked_paths(section), self.catalog.file_schema(section))

    @cached_property
    def _papers(self) -> IndexedPapers:
        return IndexedPapers(Corpora(Models(self.cache)), Screens(self.files).corpora if self.for_others else None)

    def _vectors(self) -> LazyTable:
        from .cached_vectors import CachedVectors

        return CachedVectors(self.cache, partial(own_texts, self.files) if self.for_others else None).source()

    def _composition_vectors(self) -> LazyTable:
        from .composition_vectors import CompositionVectors

        self._sample_vectors = CompositionVectors(self.files, Models(self.cache), self.whole_catalog, self.for_others)
        return self._sample_vectors.source()
