"""A library's next batch, from measurements that may be of other libraries too."""

from collections.abc import Sequence
from dataclasses import replace

from compsieve.query.scoring import Scoring
from compsieve.store.model.library import FAINT, Library
from compsieve.store.model.objective import Goal

from .measured import Learning, among
from .next_batch import Suggestion, suggest
from .pool import one_thread, stacked
from .select_first import select_first


def select_next(
    pool: Library,
    scoring: Scoring,
    size: int,
    goal: Goal,
    learning: Learning,
    pending: Sequence[Library] = (),
    barred: Sequence[Library] = (),
    margin: float | None = None,
) -> Suggestion:
    """The `size` samples to measure next.

    `pending` holds the samples under way, and `barred` those not to try again, such as the failed ones. `margin` is the
    gain over the best so far that is worth going on for.
    """
    if not (learning.measured or pending or barred):
        return Suggestion(select_first(pool, scoring, size, learning.literature))
    candidates = learning.candidates(pool, scoring, *pending)
    is_barred = pool.marked(FAINT)
    for samples in barred:
        is_barred |= among(pool, samples)
    candidates = replace(candidates, barred=is_barred)
    observations = learning.observations(candidates.elements)
    under_way = stacked(pending, candidates.elements)
    with one_thread():
        return suggest(candidates, observations, goal.merit, size, under_way, learning.scale, learning.limits, margin)
