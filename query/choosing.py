"""Selections of a set size: a first batch chosen without measurements, and later ones chosen by them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import FAINT, Library
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored

from .batches.candidates import Candidates, keys
from .batches.confidence import confidence, front_confidence
from .batches.first_batch import Picks, choose
from .batches.next_batch import suggest
from .scoring import Method, composition_vectors, score
from .selection import STORED_GRID, Selection, allowed


def select_budget(project: Project, stored: Stored, method: Method, constraints: Constraints, size: int) -> Selection:
    pool = allowed(stored.data, constraints, method.mode)
    candidates = replace(_candidates(pool, method, pool.elements), barred=pool.marked(FAINT))
    with _one_thread():
        picks = choose(candidates, size)
        shares = confidence(candidates, picks.positions)
    return _selection(project, stored, method, pool, picks, confidence=shares)


def select_batch(
    project: Project,
    stored: Stored,
    method: Method,
    constraints: Constraints,
    size: int,
    goal: str,
    measured: Sequence[tuple[Library, Floats]],
    pending: Sequence[Library],
    failed: Sequence[Library],
) -> Selection:
    """`measured` holds samples with their values, `pending` those under way, and `failed` those not to try again.

    All may be of other libraries.
    """
    if not (measured or pending or failed):
        return select_budget(project, stored, method, constraints, size)
    pool = allowed(stored.data, constraints, method.mode)
    known = [samples for samples, _ in measured]
    elements = tuple(dict.fromkeys(element for one in (pool, *known, *pending, *failed) for element in one.elements))
    values = np.concatenate([np.empty(0), *(values for _, values in measured)])
    candidates, barred = _candidates(pool, method, elements), pool.marked(FAINT)
    if failed:
        barred = barred | np.isin(keys(elements, candidates.fractions), keys(elements, _stacked(failed, elements)))
    candidates = replace(candidates, barred=barred)
    with _one_thread():
        picks = suggest(candidates, _stacked(known, elements), values, goal, size, _stacked(pending, elements))
    forecast = {"predicted": picks.predicted, "uncertainty": picks.uncertainty} if measured else {}
    return _selection(project, stored, method, pool, picks, **forecast)


def with_confidence(selection: Selection, stored: Stored, method: Method, constraints: Constraints) -> Selection:
    """A selection of fronts, with how often each of its samples stays selected."""
    pool = allowed(stored.data, constraints, method.mode)
    positions: Ints = np.searchsorted(pool.rows, selection.picks["row"].to_numpy())
    shares = front_confidence(_candidates(pool, method, pool.elements), positions)
    return replace(selection, picks=selection.picks.append_column("confidence", [shares]))


def _one_thread() -> threadpool_limits:
    """These matrices are too small to gain from threads, whose waiting makes a busy machine many times slower."""
    return threadpool_limits(1, "blas")


def _candidates(pool: Library, method: Method, elements: tuple[str, ...]) -> Candidates:
    model = method.model
    fractions = pool.fractions if elements == pool.elements else _stacked([pool], elements)
    concepts = model.concept_vectors(method.concepts)
    if method.mode == "elements":
        return Candidates(elements, fractions, model.element_vectors(elements), concepts)
    return Candidates(elements, fractions, lambda at: composition_vectors(pool.take(at), method), concepts)


def _stacked(libraries: Sequence[Library], elements: tuple[str, ...]) -> Floats:
    """The libraries' fractions under one set of columns."""
    blocks = [np.zeros((len(library), len(elements))) for library in libraries]
    for block, library in zip(blocks, libraries, strict=True):
        block[:, [elements.index(element) for element in library.elements]] = library.fractions
    return np.vstack([np.empty((0, len(elements))), *blocks])


def _selection(
    project: Project, stored: Stored, method: Method, pool: Library, picks: Picks, **figures: Floats
) -> Selection:
    ranks = np.arange(1, len(picks.positions) + 1)
    table = pa.table({"row": pool.rows[picks.positions], "rank": ranks, **figures, "reason": picks.reasons})
    too_many = isinstance(stored.data, Grid) and len(pool) > STORED_GRID
    samples = pool.take(np.sort(picks.positions)) if too_many else pool
    scores, items = score(project, stored, samples, method)
    return Selection(samples, len(pool), scores, table, items)
