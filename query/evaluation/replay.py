"""A measured library played again with its values hidden: what would a budget, or rounds of `suggest`, have found?"""

from dataclasses import dataclass

import numpy as np

from compsieve.query.batches.first_batch import choose
from compsieve.query.batches.measured import Learning, Measured
from compsieve.query.batches.pool import candidates_of, one_thread
from compsieve.query.batches.select_next import select_next
from compsieve.query.composition_keys import keys
from compsieve.query.scoring import Scoring
from compsieve.store.model.composition import Mask
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.library import FAINT, Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Objective
from compsieve.store.model.readings import Readings

from .chance import evaluate

ROUNDS = 3
REPEATS = 5
_KEPT = 0.8  # of the compositions in each repeat, since one run on one library is mostly luck


@dataclass(frozen=True)
class Replay:
    """Means over the repeats. The errors are as in `Evaluation`."""

    method: Method
    error_abs: float
    error_pct: float | None
    chance_error_abs: float
    chance_error_pct: float | None
    least_error_abs: float
    most_error_abs: float


def pools(library: Library, metric: str) -> list[Library]:
    """For each repeat, a seeded share of the measured compositions, whatever the order of their rows."""
    measured = library.take(np.isfinite(library.values(metric)) & ~library.marked(FAINT))
    distinct, composition_of = np.unique(keys(measured.elements, measured.fractions), return_inverse=True)
    draws = (np.random.default_rng(seed).permutation(len(distinct)) for seed in range(REPEATS))
    return [measured.take(draw[composition_of] < _KEPT * len(distinct)) for draw in draws]


def distinct_compositions(pool: Library) -> int:
    return len(np.unique(keys(pool.elements, pool.fractions)))


def replay(repeats: list[Library], scoring: Scoring, objective: Objective, budget: int, method: Method) -> Replay:
    """The whole budget at once, or in `ROUNDS` batches of which each learns from those before."""
    batches = [budget] if method is Method.BUDGET else [len(one) for one in np.array_split(range(budget), ROUNDS)]
    judged = [evaluate(pool, _campaign(pool, scoring, objective, batches), objective) for pool in repeats]
    return _averaged(method, [one for one in judged if one is not None])


def _campaign(pool: Library, scoring: Scoring, objective: Objective, batches: list[int]) -> Mask:
    """The samples that are measured in the end."""
    first, *later = batches
    picked = np.zeros(len(pool), np.bool_)
    with one_thread():
        picked[choose(candidates_of(pool), first).positions] = True
    for size in later:
        seen = Readings.of_column(np.where(picked, pool.values(objective.metric), np.nan))
        suggestion = select_next(pool, scoring, size, objective.goal, Learning([Measured(pool, seen)]))
        picked[suggestion.picks.positions] = True
    return picked


def _averaged(method: Method, judged: list[Evaluation]) -> Replay:
    def mean_pct(shares: list[float | None]) -> float | None:
        return None if None in shares else float(np.mean(np.array(shares)))

    errors = [one.error_abs for one in judged]
    return Replay(
        method=method,
        error_abs=float(np.mean(errors)),
        error_pct=mean_pct([one.error_pct for one in judged]),
        chance_error_abs=float(np.mean([one.chance_error_abs for one in judged])),
        chance_error_pct=mean_pct([one.chance_error_pct for one in judged]),
        least_error_abs=min(errors),
        most_error_abs=max(errors),
    )
