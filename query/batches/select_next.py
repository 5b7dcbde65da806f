"""A library's next batch, from measurements that may be of other libraries too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compsieve.query.composition_keys import keys
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.scoring import Scoring
from compsieve.query.surrogate.observations import Observations, Samples
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import FAINT, Library
from compsieve.store.model.objective import Goal

from .next_batch import Suggestion, suggest
from .pool import candidates_of, one_thread, stacked
from .select_first import select_first


def select_next(
    pool: Library,
    scoring: Scoring,
    size: int,
    goal: Goal,
    measured: Sequence[tuple[Library, Floats]],
    pending: Sequence[Library],
    failed: Sequence[Library],
    literature: LiteratureScore | None = None,
) -> Suggestion:
    """The `size` samples to measure next.

    `measured` holds samples with their values, `pending` those under way, and `failed` those not to try again.
    """
    if not (measured or pending or failed):
        return Suggestion(select_first(pool, scoring, size, literature))
    known = [samples for samples, _ in measured]
    values = np.concatenate([np.empty(0), *(values for _, values in measured)])
    libraries = (pool, *known, *pending, *failed)
    elements = tuple(dict.fromkeys(element for library in libraries for element in library.elements))
    candidates = replace(candidates_of(pool, scoring, elements), literature=literature)
    if failed:
        has_failed = np.isin(keys(elements, candidates.fractions), keys(elements, stacked(failed, elements)))
        candidates = replace(candidates, barred=has_failed | pool.marked(FAINT))
    observations = Observations.of(Samples(elements, stacked(known, elements)), values)
    with one_thread():
        return suggest(candidates, observations, goal.merit, size, stacked(pending, elements))
