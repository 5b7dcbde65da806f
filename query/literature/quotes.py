"""The sentence of an abstract that best shows why the paper counts for a composition."""

from collections.abc import Collection

from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.mentions.phrases import words_of
from compsieve.indexer.literature.text.chemistry import elements_in, lower_lookalikes
from compsieve.indexer.literature.text.sentences import sentences
from compsieve.indexer.literature.text.tokens import written_words


def telling_sentence(index: LiteratureIndex, phrase: str, elements: Collection[str], abstract: str) -> str | None:
    """The sentence with most of the elements and of the phrase's words, both if possible. None if none has any."""
    words = words_of(index, phrase)

    def support(sentence: str) -> float:
        terms = _terms(index, sentence)
        of_elements = sum(element in terms for element in elements) / len(elements)
        of_phrase = sum(not terms.isdisjoint(word.terms) for word in words) / max(len(words), 1)
        return of_elements + of_phrase + of_elements * of_phrase

    best = max(sentences(abstract), key=support, default=None)
    return best if best and support(best) else None


def _terms(index: LiteratureIndex, sentence: str) -> set[str]:
    """The sentence's words, with their lemmas, long forms and elements."""
    terms = set()
    for word in written_words(lower_lookalikes(sentence)):
        lemma = index.lemmas.get(word.lower(), word.lower())
        terms.update([word, lemma, index.element_names.get(lemma, lemma)])
        terms.update(index.abbreviations.get(word, ()))
        terms.update(elements_in(word))
    return terms
