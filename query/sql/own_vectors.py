"""The SQL view `vectors` for HTTP and exports. The cache serves other projects too, whose texts are not handed on."""

from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from compsieve.indexer.prompts import CONCEPT_PHRASE, ELEMENT_SENTENCE
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.workspace.manifest import WorkspaceFiles

from .cached_vectors import CachedVectors


class OwnVectors(CachedVectors):
    """Filtered before DuckDB sees a row, because a query could name whatever a filtering view is built on."""

    def __init__(self, files: WorkspaceFiles, cache: VectorCache) -> None:
        super().__init__(cache)
        self._files = files

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> Any:
        own = self._used_here()
        return super().scanner(columns, own if filter is None else own & filter)

    def _used_here(self) -> Any:
        """The workspace's elements, concepts and prompts, under the models that it has scores from."""
        manifest = self._files.manifest()
        scores = manifest["scores"].values()
        elements = {element for entry in manifest["libraries"].values() for element in entry["elements"]}
        concepts = {entry["concept"] for entry in scores}
        # A word model's rows hold every symbol that it knows, so those tell nothing of other projects.
        texts = [*SYMBOLS, *concepts, *map(ELEMENT_SENTENCE.format, elements), *map(CONCEPT_PHRASE.format, concepts)]
        for entry in manifest["prompts"].values():
            if prompts := self._files.read(entry):
                texts += prompts["text"].to_pylist()
        fingerprints = pa.array({entry["fingerprint"] for entry in scores}, pa.string())
        return ds.field("fingerprint").isin(fingerprints) & ds.field("text").isin(texts)
