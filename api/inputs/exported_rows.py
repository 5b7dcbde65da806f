"""Which models and texts an exported cache holds. The cache serves other projects too, whose texts stay here."""

from dataclasses import dataclass

import numpy as np

from compsieve.indexer.prompts import CONCEPT_PHRASE, ELEMENT_SENTENCE
from compsieve.store.cache.rows import text_keys
from compsieve.store.model.composition import SYMBOLS, Ints
from compsieve.store.workspace import WorkspaceFiles
from compsieve.store.workspace.indexed import indexed_concepts
from compsieve.store.workspace.screens import Screens

from .own_texts import own_texts


@dataclass(frozen=True)
class WorkspaceRows:
    """What a workspace has screened or indexed."""

    fingerprints: frozenset[str]
    keys: Ints
    """Of its texts."""
    corpora: frozenset[str]
    """The names of the models whose papers it has asked."""

    @classmethod
    def of(cls, files: WorkspaceFiles) -> "WorkspaceRows":
        screened = own_texts(files)
        indexed = indexed_concepts(files)
        texts = set(screened.texts)
        for concepts in indexed.values():
            texts.update(concepts)
            texts.update(CONCEPT_PHRASE.format(concept) for concept in concepts)
        return cls(screened.fingerprints.union(indexed), text_keys(texts), Screens(files).corpora())

    def among(self, cached: Ints) -> Ints:
        """Those of a model's cached keys that may be exported."""
        is_own = np.isin(cached, self.keys)
        # A few elements would tell what another project works on. The whole table, which `index` makes, tells nothing.
        elements = text_keys(ELEMENT_SENTENCE.format(symbol) for symbol in SYMBOLS)
        if np.isin(elements, cached).all():
            is_own |= np.isin(cached, elements)
        return cached[is_own]
