"""A library's next batch, from measurements that may be of other libraries too."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from compsieve.query.scoring import Scoring
from compsieve.store.model.library import FAINT, Library
from compsieve.store.model.objective import Goal

from .measured import Learning, among
from .next_batch import Suggestion, suggest
from .pool import one_thread, samples_like
from .select_first import select_first


def select_next(
    pool: Library,
    scoring: Scoring,
    size: int,
    goal: Goal,
    learning: Learning,
    pending: Sequence[Library] = (),
    failed: Sequence[Library] = (),
    margin: float | None = None,
    ruled_out: Collection[str] = (),
) -> Suggestion:
    """The `size` samples to measure next.

    `pending` holds the samples under way, and `failed` those that gave no reading. `margin` is the
    gain over the best so far that is worth going on for. A sample with a `ruled_out` element is no reason to stop.
    """
    if not (learning.measured or pending or failed):
        return Suggestion(select_first(pool, size, learning.literature))
    candidates = learning.candidates(pool, scoring, *pending, *failed)
    barred = [pool.marked(FAINT), *(among(pool, samples) for samples in (*pending, *failed))]
    candidates = replace(candidates, barred=np.any(barred, axis=0))
    observations = learning.observations(candidates.samples)
    under_way, lost = (samples_like(candidates.samples, libraries) for libraries in (pending, failed))
    with one_thread():
        return suggest(
            candidates,
            observations,
            goal.merit,
            size,
            under_way,
            learning.scale,
            learning.limits,
            margin,
            lost,
            ruled_out,
        )
