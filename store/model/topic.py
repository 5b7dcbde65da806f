"""A phrase as one corpus knows it."""

from collections.abc import Sequence
from dataclasses import dataclass

_HARDLY_KNOWN = 0.5


@dataclass(frozen=True)
class TopicRecord:
    phrase: str
    literature: str
    """The name of the model whose papers were asked."""
    fingerprint: str
    """Of their index, and of the version that scored with it."""
    all_papers: int
    papers: int
    """Those that count as on the topic."""
    confidence: float
    """How well the corpus knows the phrase, from 0 to 1."""
    unknown_words: Sequence[str] = ()
    similar_words: Sequence[str] = ()
    """Those of the corpus that the unknown ones may be misspellings of."""

    @property
    def is_hardly_known(self) -> bool:
        return self.confidence < _HARDLY_KNOWN

    @property
    def fills_the_corpus(self) -> bool:
        """Whether too few other papers are left to compare the topic's with."""
        return 2 * self.papers > self.all_papers
