"""The words that may serve as descriptors, and their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

from compsieve.indexer.embedder import Model
from compsieve.indexer.encoders.word2vec.model import RARE_BELOW, WordVectors
from compsieve.indexer.literature.text.tokens import STOP_WORDS
from compsieve.indexer.literature.text.word_classes import can_describe
from compsieve.store.model.composition import Vectors
from compsieve.store.model.text_kind import TextKind

_ALWAYS_FREQUENT = 1_000  # words; in a small corpus nearly all are rare, and the default still needs some


@dataclass(frozen=True)
class WordFilter:
    min_count: int | None = None
    """Mentions in the corpus; the default drops what the model counts as rare. A model without counts passes all."""
    max_words: int = 20_000
    """The most frequent ones are kept."""
    vocabulary: Sequence[str] | None = None
    """The user's own words or phrases, in place of the model's."""
    avoid: Sequence[str] = ()

    def apply(self, corpus: WordVectors) -> list[str]:
        """Nouns and adjectives in lower case, which leaves out symbols, formulas and acronyms too."""
        if self.vocabulary is not None:
            words = list(dict.fromkeys(filter(None, map(str.strip, self.vocabulary))))
        else:
            frequent = corpus.words[: self._frequent(corpus)]
            words = list(filter(_is_plain, frequent))[: self.max_words]
        avoided = {word.lower() for word in self.avoid}
        return [word for word in words if word.lower() not in avoided]

    def _frequent(self, corpus: WordVectors) -> int:
        """How many of the corpus's words, which come commonest first, are frequent enough."""
        if corpus.counts is None:
            return len(corpus.words)
        if self.min_count is None:
            return max(int((corpus.counts >= RARE_BELOW).sum()), _ALWAYS_FREQUENT)
        return int((corpus.counts >= self.min_count).sum())


def word_vectors(model: Model, words: Sequence[str], kind: TextKind = TextKind.WORD) -> Vectors:
    """Concept vectors. A word model's own table is quicker to read than the cache's copy of it."""
    if not model.is_word_model:
        return model.concept_vectors(words, kind)
    table = model.word_vectors()
    if kind == TextKind.WORD:
        rows = {word: row for row, word in enumerate(table.words) if word.islower()}
        if all(word in rows for word in words):  # no phrase to split and no symbol to look for
            return table.vectors[[rows[word] for word in words]]
    return table.encode(words)


def _is_plain(word: str) -> bool:
    is_word = len(word) > 2 and word.isalpha() and word.islower()
    return is_word and word not in STOP_WORDS and can_describe(word)
