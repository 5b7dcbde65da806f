"""`similar`: what has been measured near a composition, and which words the model puts near it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from compsieve.api.inputs.candidates import allowed, holding, unplaced_note
from compsieve.api.inputs.sample_filters import SampleFilter
from compsieve.api.notes import warn
from compsieve.api.requests.analysis import SimilarRequest
from compsieve.api.requests.keywords import taking
from compsieve.api.results.similar import Neighbour, Similar
from compsieve.api.stores import Stores
from compsieve.indexer.embedder import Model
from compsieve.query.descriptors.vocabulary import WordFilter, word_vectors
from compsieve.query.neighbours import difference, highest, nearest
from compsieve.query.similarity import cosines
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model import composition
from compsieve.store.model.composition import Mask, Vectors
from compsieve.store.model.constraints import Constraints, element_symbol
from compsieve.store.model.library import Library
from compsieve.store.model.method import Mode
from compsieve.store.reading import parse_formula
from compsieve.store.reading.formats.records import as_formula
from compsieve.store.wording import option

from .changed_models import changed_models
from .descriptors import vocabulary
from .scores import checked_scoring, prompt_options

MAX_TOP = 10_000


@taking(SimilarRequest)
def similar(stores: Stores, formula: str | Mapping[Any, float], *, request: SimilarRequest) -> Similar:
    """The stored samples and the words that are nearest to a formula or an {element: amount} dict, by cosine.

    Grids are searched only when named, since their unmeasured compositions would crowd out the real samples.
    """
    if not isinstance(formula, str | Mapping):
        raise InputError(f"give one formula or {{element: amount}} dict, not a {type(formula).__name__}")
    if request.top < 1 or request.words < 0:
        raise InputError(f"{option('top')} must be at least 1, and {option('words')} at least 0")
    if max(request.top, request.words) > MAX_TOP:
        raise LimitError(f"at most {MAX_TOP:,} samples and words can be listed; SQL has all of them")
    asked, filters = _as_library(as_formula(formula), request.exclude), SampleFilter.of(request)
    wanted = _composition(asked, 0)
    model = stores.catalogue.resolve(request.model, request.mode)
    scoring = checked_scoring(model, request.mode, prompt_options(request))
    target = scoring.composition_vectors(asked)[0]

    libraries = _searched(stores, request.libraries, request.mode)
    filters.check(libraries)
    found = []
    notes = changed_models(stores, [model])
    for library in libraries:
        unknown = model.unknown_elements(library.elements)
        if unknown:
            notes.append(unplaced_note(library, unknown, model.name))
        among = filters.passes(library) & ~holding(library, unknown)
        notes += _still_held_notes(library, among, request.exclude)
        if among.any():
            samples, scores = nearest(library, among, scoring, target, request.top)
            found += [_neighbour(samples, position, score, wanted) for position, score in enumerate(scores.tolist())]
    if filters and libraries and not found:
        notes.append("no sample passes the filters.")
    warn(*notes)
    near_words = _nearest_words(stores, model, target, request.words) if request.words and model.has_concepts else {}
    return Similar(
        formula=composition.formula(wanted),
        composition=wanted,
        model=model.name,
        fingerprint=model.fingerprint,
        mode=request.mode,
        encoded=model.encoded,
        samples=sorted(found, key=lambda sample: -sample.similarity)[: request.top],
        words=near_words,
        notes=notes,
    )


def _as_library(formula: str, exclude: Sequence[str]) -> Library:
    left_out = set(map(element_symbol, exclude))
    amounts = {element: amount for element, amount in parse_formula(formula).items() if element not in left_out}
    if not amounts:
        raise InputError(f"nothing is left of {formula} without {', '.join(sorted(left_out))}")
    fractions = composition.normalise(tuple(amounts), np.array([list(amounts.values())]))
    return Library(formula, tuple(amounts), fractions, np.array([1]))


def _searched(stores: Stores, names: Sequence[str], mode: Mode) -> list[Library]:
    named = [stores.project.open(name) for name in dict.fromkeys(names)]
    searched = named or [one for one in stores.project.current() if isinstance(one.data, Library)]
    return [replace(allowed(stored.data, Constraints(), mode), name=stored.name) for stored in searched]


def _still_held_notes(library: Library, among: Mask, exclude: Sequence[str]) -> list[str]:
    """A caution for each element that was taken out of the formula, while the samples compared with it keep theirs."""
    return [
        f"{option('exclude')} takes {element} out of the formula only. It still counts in the samples of "
        f"{library.name}, which therefore look less alike."
        for element in dict.fromkeys(map(element_symbol, exclude))
        if (among & holding(library, [element])).any()
    ]


def _neighbour(library: Library, position: int, similarity: float, wanted: dict[str, float]) -> Neighbour:
    own = _composition(library, position)
    cells = {metric: library.columns[metric][position].as_py() for metric in library.metrics}
    measured = {metric: value for metric, value in cells.items() if value is not None}
    return Neighbour(
        library=library.name,
        row=int(library.rows[position]),
        formula=composition.formula(own),
        written=library.columns[library.formula_column][position].as_py() if library.formula_column else None,
        similarity=min(similarity, 1.0),  # rounding can pass 1, which has no arccosine
        difference_pct=difference(own, wanted),
        composition=own,
        measurements=measured,
    )


def _nearest_words(stores: Stores, model: Model, target: Vectors, count: int) -> dict[str, float]:
    words = vocabulary(stores, model, WordFilter())
    scores = cosines(word_vectors(model, words), target[None])[:, 0]
    return {words[position]: float(scores[position]) for position in highest(scores, count)}


def _composition(library: Library, position: int) -> dict[str, float]:
    return dict(zip(library.elements, library.fractions[position].tolist(), strict=True))
