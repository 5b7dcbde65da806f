"""Vectors of texts, through the cache: hash first, load the model last, commit each batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from compsieve.store.cache.model_record import Backend, ModelRecord
from compsieve.store.cache.vectors import SHORTCUT_KINDS, VectorCache
from compsieve.store.errors import InputError, ModelError, NotFoundError, StoreError
from compsieve.store.model.composition import SYMBOLS, Floats, Vectors
from compsieve.store.model.text_kind import TextKind
from compsieve.store.progress import progress

from .encoders.base import Encoder
from .encoders.word2vec.model import BUNDLED, WordVectors
from .prompts import CONCEPT_PHRASE, ELEMENT_SENTENCE
from .ray import Cluster

MAX_TEXT = 20_000  # characters

Batch = tuple[list[str], Vectors]


class Model:
    """A resolved model, for the length of one job. `encoded` counts the texts that the job has sent to it."""

    def __init__(self, record: ModelRecord, cache: VectorCache, load: Callable[[], Encoder]) -> None:
        self.record = record
        self.name = record.name
        self.fingerprint = record.fingerprint
        self.is_word_model = record.backend == Backend.WORD2VEC
        """Whether it has a vocabulary to read, which a word model behind an endpoint has not."""
        self.has_concepts = record.backend != Backend.ELEMENT_TABLE
        """Whether it has vectors for words, and not for elements alone."""
        self.has_prompts = record.has_prompts
        self.encoded = 0
        self.cluster: Cluster | None = None
        """Where the job's long parts run, if not here."""
        self._cache = cache
        self._load = load

    def word_vectors(self) -> WordVectors:
        """The whole vocabulary of a word model."""
        return cast(WordVectors, self._load())

    def known_elements(self) -> list[str]:
        """The elements that have a vector."""
        if not self.is_word_model:
            served = self.record.served_elements
            return [symbol for symbol in SYMBOLS if served is None or symbol in served]
        vocabulary = self.word_vectors()
        return [symbol for symbol in SYMBOLS if vocabulary.knows(symbol)]

    def unknown_elements(self, elements: Sequence[str]) -> list[str]:
        """Those of the elements that have no vector. Loads no model if all have one in the cache's shortcuts."""
        if not self.is_word_model:
            served = self.record.served_elements
            return [] if served is None else [element for element in elements if element not in served]
        cached = self._cache.shortcuts(self.fingerprint)
        doubtful = [element for element in elements if element not in cached]
        if not doubtful:
            return []
        try:
            vocabulary = self.word_vectors()
        except (ModelError, NotFoundError):  # the model is not here, but its cached or imported vectors may be
            if len(self._cache.missing(self.fingerprint, SYMBOLS)) == len(SYMBOLS):
                raise
            return self._cache.missing(self.fingerprint, doubtful)  # a word model's elements are cached all at once
        return [element for element in doubtful if not vocabulary.knows(element)]

    def element_vectors(self, elements: Sequence[str]) -> Vectors:
        """One row for each element symbol."""
        return self.embed([self._worded(ELEMENT_SENTENCE, element) for element in elements], TextKind.ELEMENT)

    def element_features(self, elements: Sequence[str]) -> dict[str, Floats]:
        """The unscaled vectors of those elements that can be had without running a model or writing to the cache."""
        texts = {element: self._worded(ELEMENT_SENTENCE, element) for element in elements}
        found = self._cache.shortcuts(self.fingerprint)
        lacking = [text for text in texts.values() if text not in found]
        if lacking and self.is_word_model:
            with suppress(ModelError, NotFoundError):  # the model is not here, but its cached vectors may be
                vocabulary = self.word_vectors()
                found |= {element: vocabulary.encode([element])[0] for element in lacking if vocabulary.knows(element)}
                lacking = []
        found |= self._cache.table(self.fingerprint).vectors(lacking)
        return {element: found[text].astype(np.float64) for element, text in texts.items() if text in found}

    def cache_elements(self, elements: Sequence[str]) -> None:
        """Have the cache hold what the model knows of these elements, unless looking them up costs nothing."""
        if self.has_concepts and self.record.source not in ("", str(BUNDLED)):
            unknown = self.unknown_elements(elements)
            self.element_vectors([element for element in elements if element not in unknown])

    def dimensions(self) -> int:
        """The length of a text's vector. Loads no model if the cache has any of its vectors."""
        _, dimensions = self._cache.table(self.fingerprint).shape()
        return dimensions or self.element_vectors(SYMBOLS[:1]).shape[1]

    def concept_vectors(self, concepts: Sequence[str], kind: TextKind = TextKind.CONCEPT) -> Vectors:
        """One row for each concept. Pass the kind WORD for a whole vocabulary."""
        return self.embed([self._worded(CONCEPT_PHRASE, concept) for concept in concepts], kind)

    def embed(self, texts: Sequence[str], kind: TextKind = TextKind.PROMPT) -> Vectors:
        """One row for each text. Only those that the cache lacks are encoded."""
        distinct = list(dict.fromkeys(texts))
        found = self._weighted(distinct) if self.is_word_model and kind == TextKind.PROMPT else {}
        found |= self._cache.get(self.fingerprint, kind, [text for text in distinct if text not in found])
        missing = [text for text in distinct if text not in found]
        if missing:
            if kind == TextKind.ELEMENT and self.record.looks_up_words:
                # Looking up the other elements costs nothing, and spares later screens the import of LanceDB.
                other_elements = self._cache.missing(self.fingerprint, self.known_elements())
                missing = list(dict.fromkeys(missing + other_elements))
            self._encode(missing, kind)
            # Read back, so that writers who raced for a text all go on with the one vector that was kept.
            found |= self._cache.get(self.fingerprint, kind, missing)
            if not found.keys() >= set(missing):
                raise StoreError(f"the vectors of {self.name} were removed from the cache meanwhile: run this again")
        return np.array([found[text] for text in texts], dtype=np.float32)

    def precompute(self, texts: Iterable[str], kind: TextKind = TextKind.PROMPT) -> None:
        """Cache the texts' vectors without holding them in memory."""
        distinct = list(dict.fromkeys(texts))
        self._encode(self._cache.missing(self.fingerprint, distinct), kind)

    def _weighted(self, texts: list[str]) -> dict[str, Vectors]:
        """A word model's vectors of those texts that state amounts.

        They pass the cache by, which may hold vectors of these texts that were made with the amounts dropped.
        """
        from .encoders.word2vec.amounts import mentions_amounts, weighted_vector, without_compounds

        with_amounts = [text for text in texts if len(text) <= MAX_TEXT and mentions_amounts(text)]
        # Amounts within one word, as in Fe2O3, were never dropped, so the cache is right about those texts.
        compounds = [text for text in with_amounts if not mentions_amounts(without_compounds(text))]
        cached = set(compounds).difference(self._cache.missing(self.fingerprint, compounds))
        return {text: weighted_vector(self.word_vectors(), text) for text in with_amounts if text not in cached}

    def _encode(self, texts: list[str], kind: TextKind) -> None:
        """Send texts to the model, and commit each batch of vectors to the cache."""
        if not texts:
            return
        for text in texts:
            if not text.strip() or len(text) > MAX_TEXT:
                raise InputError(f"a text to embed must have 1 to {MAX_TEXT:,} characters, not {len(text.strip()):,}")
        with progress(len(texts), f"{self.name}: encoding {kind}s", "texts", quiet=kind in SHORTCUT_KINDS) as bar:
            for done, vectors in self._batches(sorted(texts)):  # sorted, so that neighbours share prefixes
                self._cache.put(self.record, kind, done, self._checked(done, vectors))
                self.encoded += len(done)
                bar.update(len(done))

    def _batches(self, texts: list[str]) -> Iterator[Batch]:
        """Texts with their vectors, as the cluster or the model finishes them."""
        if self.cluster and self.record.backend == Backend.TRANSFORMER and self.record.source:
            yield from self.cluster.encode(self.record, _chunks(texts))
            return
        encoder = self._load()
        for chunk in _chunks(texts, getattr(encoder, "texts_at_once", 0)):
            if hasattr(encoder, "encode_batches"):
                yield from encoder.encode_batches(chunk)
            else:
                yield chunk, encoder.encode(chunk)

    def _checked(self, texts: list[str], vectors: Vectors) -> Vectors:
        """The vectors to store: refused if useless, and scaled to unit length unless they are word vectors."""
        lengths = np.linalg.norm(vectors.astype(np.float64), axis=1)
        useless = np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))
        if useless.size:
            raise ModelError(f'{self.name} gave a NaN, infinite or zero vector for "{texts[useless[0]][:100]}"')
        if self.record.looks_up_words:
            return vectors
        return (vectors / lengths[:, None]).astype(np.float32)

    def _worded(self, template: str, word: str) -> str:
        """The text that stands for a word: the word itself for a word model, and a sentence for any other."""
        return word if self.record.looks_up_words else template.format(word)


def _chunks(texts: list[str], least: int = 0) -> list[list[str]]:
    """Cut texts into what is committed at a time. The size is fixed, so a resumed run repeats the same batches."""
    size = max(least, 512 if len(texts) <= 100_000 else 4096)
    return [texts[start : start + size] for start in range(0, len(texts), size)]
