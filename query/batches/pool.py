"""A library's samples as candidates for a batch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from threadpoolctl import threadpool_limits

from compsieve.query.process import Variable, encoded
from compsieve.query.scoring import Scoring
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Ints, Vectors
from compsieve.store.model.library import FAINT, Library
from compsieve.store.model.method import Mode

from .candidates import Candidates


def candidates_of(pool: Library, others: Sequence[Library] = ()) -> Candidates:
    """The pool, with columns for the elements and settings of the others too. Faint samples are barred."""
    libraries = (pool, *others)
    elements = tuple(dict.fromkeys(element for library in libraries for element in library.elements))
    variables = tuple(Variable.of(name, libraries) for name in pool.process)
    samples = _samples(pool, elements, variables)
    return Candidates(
        elements,
        samples.fractions,
        barred=pool.marked(FAINT),
        numbers=samples.numbers,
        categories=samples.categories,
        variables=variables,
    )


def with_vectors(candidates: Candidates, pool: Library, scoring: Scoring) -> Candidates:
    """The candidates of this pool with the text model's vectors, which a first batch does without."""

    def prompt_vectors(positions: Ints) -> Vectors:
        return scoring.composition_vectors(pool.take(positions))

    is_by_prompt = scoring.mode is Mode.PROMPT
    vectors = prompt_vectors if is_by_prompt else _element_vectors(scoring, candidates.elements)
    return replace(candidates, vectors=vectors)


def samples_like(like: Samples, libraries: Sequence[Library]) -> Samples:
    """The libraries' samples, one after another, under the elements and the process variables of others."""
    parts = [_samples(library, like.elements, like.variables) for library in libraries]
    return reduce(Samples.followed_by, parts) if parts else like.take(slice(0))


def _samples(library: Library, elements: tuple[str, ...], variables: tuple[Variable, ...]) -> Samples:
    fractions = library.fractions if elements == library.elements else library.fractions_under(elements)
    return Samples(elements, fractions, *encoded(library, variables), variables)


def _element_vectors(scoring: Scoring, elements: tuple[str, ...]) -> Vectors:
    """An element that the text model lacks gets the mean of the others' vectors, and so goes by its chemistry."""
    unknown = scoring.model.unknown_elements(elements)
    known = [element for element in elements if element not in unknown]
    known_vectors = scoring.model.element_vectors(known or unknown)  # with none known, the model gives its reason
    vectors = np.tile(known_vectors.mean(axis=0), (len(elements), 1))
    vectors[np.isin(elements, known)] = known_vectors
    return vectors


def one_thread() -> threadpool_limits:
    """These matrices are too small to gain from threads, whose waiting makes a busy machine many times slower."""
    return threadpool_limits(1, "blas")
