"""`descriptors`: the two concepts that the literature suggests for a performance metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import pyarrow as pa

from compsieve.api.results.tables import render
from compsieve.indexer.embedder import Model
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.descriptors.pairs import Pairs, check_rule, pair_front, ranked
from compsieve.query.descriptors.vocabulary import WordFilter, word_vectors
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Vectors

if TYPE_CHECKING:
    import pandas as pd

    from compsieve.api.workspace import Workspace

ANCHOR = "performance"
RUNNERS_UP = 9


class WordKeywords(TypedDict, total=False):
    """Which words may be descriptors. docs/descriptors.md explains each."""

    min_count: int | None
    max_words: int | None
    vocabulary: Sequence[str] | None
    avoid: Sequence[str] | None


@dataclass(frozen=True, repr=False, eq=False)
class Descriptors:
    """The Pareto front of word pairs, best first. `pair` is the choice, and the others are its runners-up."""

    metric: str
    anchor: str
    rule: str
    model: str
    fingerprint: str
    encoded: int
    """How many texts this call sent to a model."""
    front: Pairs
    scores: Floats
    words: list[str]
    """The filtered vocabulary."""
    vectors: Vectors
    metric_vector: Vectors
    anchor_vector: Vectors

    @property
    def pair(self) -> tuple[str, str]:
        """The word that is nearer to the metric comes first."""
        near, far = self.front.words[0]
        return self.words[near], self.words[far]

    @property
    def summary(self) -> str:
        count = len(self.words)
        return (
            f'Chose {" and ".join(self.pair)} for "{self.metric}": {len(self.scores):,} of the '
            f"{count * (count - 1) // 2:,} pairs of {count:,} words are on the front, and this one is nearest to "
            f'"{self.anchor}".'
        )

    def to_json(self) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it."""
        front = self.front
        columns = (column.tolist() for column in (front.words, front.low, front.high, front.cosine, self.scores))
        named = ("anchor", "rule", "model", "fingerprint", "encoded", "summary")
        return {
            "metric": self.metric,
            "descriptors": list(self.pair),
            **{name: getattr(self, name) for name in named},
            "words": len(self.words),
            "front": [
                {"pair": [self.words[near], self.words[far]], "low": low, "high": high, "cosine": cos, "score": score}
                for (near, far), low, high, cos, score in zip(*columns, strict=True)
            ],
        }

    def to_arrow(self) -> pa.Table:
        front = self.front
        near, far = ([self.words[position] for position in column] for column in front.words.T)
        objectives = {"high": front.high, "low": front.low, "cosine": front.cosine, "score": self.scores}
        return pa.table({"rank": range(1, len(near) + 1), "near": near, "far": far, **objectives})

    def to_frame(self) -> "pd.DataFrame":
        """The whole front, best first."""
        return self.to_arrow().to_pandas()

    def __repr__(self) -> str:
        return f"{render(self.to_arrow(), most=1 + RUNNERS_UP)}\n\n{self.summary}"


def descriptors(
    workspace: "Workspace",
    phrase: str,
    *,
    model: str = DEFAULT_MODEL,
    anchor: str = ANCHOR,
    rule: str = "mean",
    **words: Unpack[WordKeywords],
) -> Descriptors:
    """Choose two descriptors for a performance metric such as "current density".

    The front holds the pairs of one word near the metric and one far from it that are least like each other. From it,
    the pair is chosen whose similarities to `anchor` are highest, by their `mean`, `min` or `max`.
    """
    return describe(workspace, workspace.catalogue.resolve(model), phrase, word_filter(**words), anchor, rule)


def describe(
    workspace: "Workspace", model: Model, phrase: str, among: WordFilter, anchor: str = ANCHOR, rule: str = "mean"
) -> Descriptors:
    check_rule(rule)
    phrase, anchor = phrase.strip(), anchor.strip()
    if not phrase or not anchor:
        raise InputError('the metric and the anchor must each be a word or phrase, such as "current density"')
    metric_vector, anchor_vector = word_vectors(model, [phrase, anchor], "concept")
    # A metric is no descriptor of itself, and the anchor would win the second stage by definition.
    own = [phrase, anchor, *(word for text in (phrase, anchor) for word in _spellings(model, text))]
    words = vocabulary(workspace, model, replace(among, avoid=[*among.avoid, *own]))
    vectors = word_vectors(model, words)
    front, scores = ranked(pair_front(vectors, metric_vector), vectors, anchor_vector, rule)
    return Descriptors(
        metric=phrase,
        anchor=anchor,
        rule=rule,
        model=model.name,
        fingerprint=model.fingerprint,
        encoded=model.encoded,
        front=front,
        scores=scores,
        words=words,
        vectors=vectors,
        metric_vector=metric_vector,
        anchor_vector=anchor_vector,
    )


def word_filter(**words: Unpack[WordKeywords]) -> WordFilter:
    given: dict[str, Any] = {name: value for name, value in words.items() if value is not None}
    if "vocabulary" in given:
        given["vocabulary"] = listed(given["vocabulary"])
    given["avoid"] = listed(given.get("avoid"), split=True)
    return WordFilter(**given)


def vocabulary(workspace: "Workspace", model: Model, among: WordFilter) -> list[str]:
    """A transformer has no vocabulary of whole words, so it takes the bundled model's."""
    corpus = model if model.is_word_model else workspace.catalogue.resolve(DEFAULT_MODEL)
    words = among.apply(corpus.word_vectors())
    if len(words) < 2:
        raise InputError(
            f"fewer than two words of {corpus.name} pass the filter: lower --min-count, or list more in --vocabulary"
        )
    return words


def _spellings(model: Model, phrase: str) -> list[str]:
    """A phrase's words as the vocabulary has them. Only an unknown word is worth loading the dictionary for."""
    from compsieve.indexer.literature.text.tokens import terms

    known = set(model.word_vectors().words) if model.is_word_model else set()
    return [term for word in phrase.split() for term in ([word] if word in known else [word, *terms(word)])]
