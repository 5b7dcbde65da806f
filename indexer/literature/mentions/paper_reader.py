"""What each paper of a corpus mentions, and what the corpus teaches about its own words."""

from collections import Counter
from collections.abc import Sequence

from compsieve.indexer.literature.records import Record
from compsieve.indexer.literature.text import tokens
from compsieve.indexer.literature.text.sentences import sentences

from .abbreviations import definitions
from .index import Kind, pair_name
from .materials import materials_in

TITLE_WEIGHT = 3  # a title says what the paper is about; an abstract also says what else there is


class PaperReader:
    """Reads one paper after another, and keeps their inflected words and their definitions of abbreviations."""

    def __init__(self) -> None:
        self.lemmas: dict[str, str] = {}
        self.definitions: Counter[tuple[str, tuple[str, ...]]] = Counter()

    def mentions(self, record: Record) -> dict[Kind, Counter[str]]:
        """How often the paper mentions each name of each kind."""
        found: dict[Kind, Counter[str]] = {kind: Counter() for kind in Kind}
        for text, weight in ((record.title, TITLE_WEIGHT), (record.abstract, 1)):
            for sentence in sentences(text):
                terms = self._terms(sentence)
                elements, formulas = materials_in(sentence, terms)
                found[Kind.WORD].update(terms * weight)
                found[Kind.PAIR].update(pairs_of(terms) * weight)
                found[Kind.ELEMENT].update(elements * weight)
                found[Kind.FORMULA].update(formulas * weight)
                self.definitions.update(definitions(sentence))
        if not found[Kind.ELEMENT]:  # such a paper is on no topic, and pairs are the largest part of the index
            found[Kind.PAIR].clear()
        return found

    def _terms(self, sentence: str) -> list[str]:
        spelled = tokens.spelled_terms(sentence)
        for word, term in spelled:
            if word != term and term.islower() and word.lower() != term:
                self.lemmas[word.lower()] = term
        return [term for _, term in spelled]


def pairs_of(terms: Sequence[str]) -> list[str]:
    """The names of the pairs of terms with at most one other between them, as in `low lattice thermal`."""
    return [pair_name(first, second) for gap in (1, 2) for first, second in zip(terms, terms[gap:], strict=False)]
