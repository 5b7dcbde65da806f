"""`descriptors`: the two concepts that the literature suggests for a performance metric."""

from dataclasses import replace

from compsieve.api.notes import warn
from compsieve.api.requests.analysis import DescriptorsRequest
from compsieve.api.requests.groups import WordGroup
from compsieve.api.requests.keywords import taking
from compsieve.api.results.descriptors import Descriptors
from compsieve.api.stores import Stores
from compsieve.indexer.embedder import Model
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.descriptors.pairs import pair_front, ranked
from compsieve.query.descriptors.vocabulary import WordFilter, word_vectors
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.text_kind import TextKind
from compsieve.store.wording import option

from .changed_models import changed_models

MAX_WORDS = 100_000  # 5 billion pairs


@taking(DescriptorsRequest)
def descriptors(stores: Stores, phrase: str, *, request: DescriptorsRequest) -> Descriptors:
    """Choose two descriptors for a performance metric such as "current density".

    The front holds the pairs of one word near the metric and one far from it that are least like each other. From it,
    the pair is chosen whose similarities to the anchor are highest.
    """
    model = stores.catalogue.resolve(request.model)
    warn(*changed_models(stores, [model]))
    return describe(stores, model, phrase, request)


def describe(stores: Stores, model: Model, phrase: str, request: DescriptorsRequest) -> Descriptors:
    """As `descriptors`, with a model that is already resolved."""
    phrase = phrase.strip()
    anchor = request.anchor.strip()
    among = word_filter(request)
    if not phrase or not anchor:
        raise InputError('the metric and the anchor must each be a word or phrase, such as "current density"')
    metric_vector, anchor_vector = word_vectors(model, [phrase, anchor], TextKind.CONCEPT)
    # A metric is no descriptor of itself, and the anchor would win the second stage by definition.
    own = [phrase, anchor, *(word for text in (phrase, anchor) for word in _spellings(model, text))]
    words = vocabulary(stores, model, replace(among, avoid=[*among.avoid, *own]))
    vectors = word_vectors(model, words)
    front, scores = ranked(pair_front(vectors, metric_vector), vectors, anchor_vector, request.rule)
    return Descriptors(
        metric=phrase,
        anchor=anchor,
        rule=request.rule,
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


def word_filter(request: WordGroup) -> WordFilter:
    if (request.min_count is not None and request.min_count < 1) or request.max_words < 2:
        raise InputError(f"{option('min_count')} must be at least 1, and {option('max_words')} at least 2")
    size = len(request.vocabulary or ()) or request.max_words
    if size > MAX_WORDS:
        raise LimitError(f"descriptors are chosen from at most {MAX_WORDS:,} words, not {size:,}")
    return WordFilter(request.min_count, request.max_words, request.vocabulary, request.avoid)


def vocabulary(stores: Stores, model: Model, among: WordFilter) -> list[str]:
    """The model's words that pass the filter. A transformer has no whole words, so it takes the bundled model's."""
    corpus = model if model.is_word_model else stores.catalogue.resolve(DEFAULT_MODEL)
    words = among.apply(corpus.word_vectors())
    if len(words) < 2:
        raise InputError(
            f"fewer than two words of {corpus.name} pass the filter: lower {option('min_count')}, or list "
            f"more in {option('vocabulary')}"
        )
    return words


def _spellings(model: Model, phrase: str) -> list[str]:
    """A phrase's words as the vocabulary has them. Only an unknown word is worth loading the dictionary for."""
    from compsieve.indexer.literature.text.tokens import terms

    known = set(model.word_vectors().words) if model.is_word_model else set()
    return [term for word in phrase.split() for term in ([word] if word in known else [word, *terms(word)])]
