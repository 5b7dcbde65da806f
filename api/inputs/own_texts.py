"""Which of the cache's rows are this workspace's. The texts of the other projects that it serves are not handed on."""

from dataclasses import dataclass

from compsieve.indexer.prompts import CONCEPT_PHRASE, ELEMENT_SENTENCE
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.workspace import WorkspaceFiles
from compsieve.store.workspace.catalog import Catalog


@dataclass(frozen=True)
class OwnTexts:
    """A row of the cache is the workspace's if both its fingerprint and its text are among these."""

    fingerprints: frozenset[str]
    texts: frozenset[str]


def own_texts(files: WorkspaceFiles) -> OwnTexts:
    """The workspace's elements, concepts and prompts, and the models that it has scores or screens from."""
    catalog = Catalog.of(files)
    scores = catalog.entries("scores")
    concepts = set(scores["concept"].to_pylist())
    # A word model's rows hold every symbol that it knows, so those tell nothing of other projects.
    texts = {*SYMBOLS, *concepts, *catalog.prompt_texts()}
    texts.update(ELEMENT_SENTENCE.format(element) for element in catalog.elements())
    texts.update(CONCEPT_PHRASE.format(concept) for concept in concepts)
    fingerprints = scores["fingerprint"].to_pylist() + catalog.entries("screens")["fingerprint"].to_pylist()
    return OwnTexts(frozenset(fingerprints), frozenset(texts))
