"""A library's samples as candidates for a batch."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from compsieve.query.scoring import Scoring
from compsieve.store.model.composition import Floats, Ints, Vectors
from compsieve.store.model.library import FAINT, Library
from compsieve.store.model.method import Mode

from .candidates import Candidates


def candidates_of(pool: Library, scoring: Scoring, elements: tuple[str, ...] | None = None) -> Candidates:
    """The pool under its own elements or under more. Samples whose composition is only noise are barred."""
    elements = elements or pool.elements
    fractions = pool.fractions if elements == pool.elements else stacked([pool], elements)
    concepts = scoring.concept_vectors()

    def prompt_vectors(positions: Ints) -> Vectors:
        return scoring.composition_vectors(pool.take(positions))

    if scoring.mode is Mode.PROMPT:
        return Candidates(elements, fractions, prompt_vectors, concepts, pool.marked(FAINT))
    return Candidates(elements, fractions, _element_vectors(scoring, elements), concepts, pool.marked(FAINT))


def _element_vectors(scoring: Scoring, elements: tuple[str, ...]) -> Vectors:
    """An element that the text model lacks gets the mean of the others' vectors, and so goes by its chemistry."""
    unknown = scoring.model.unknown_elements(elements)
    known = [element for element in elements if element not in unknown]
    known_vectors = scoring.model.element_vectors(known or unknown)  # with none known, the model gives its reason
    vectors = np.tile(known_vectors.mean(axis=0), (len(elements), 1))
    vectors[np.isin(elements, known)] = known_vectors
    return vectors


def stacked(libraries: Sequence[Library], elements: tuple[str, ...]) -> Floats:
    """The libraries' fractions under one set of columns."""
    blocks = [np.zeros((len(library), len(elements))) for library in libraries]
    for block, library in zip(blocks, libraries, strict=True):
        block[:, [elements.index(element) for element in library.elements]] = library.fractions
    return np.vstack([np.empty((0, len(elements))), *blocks])


def one_thread() -> threadpool_limits:
    """These matrices are too small to gain from threads, whose waiting makes a busy machine many times slower."""
    return threadpool_limits(1, "blas")
