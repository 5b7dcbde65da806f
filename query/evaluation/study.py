"""The papers' experiment: the dual fronts of many descriptor pairs on one library, each judged by its measurements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from compsieve.query.fronts.dual import dual_front
from compsieve.query.scoring import Scoring
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Goal, Objective

from .chance import chance, evaluate

CURVE_PCT = np.geomspace(0.5, 100, 24)
"""The retained fractions at which a chance curve is taken."""

_POINTS_IN_MEMORY = 2_000_000


class Origin(StrEnum):
    """Where a pair of descriptors comes from."""

    EXPERT = "expert"
    GIVEN = "given"
    LITERATURE = "literature"
    RANDOM = "random"


@dataclass(frozen=True)
class Pair:
    words: tuple[str, ...]
    origin: Origin
    chosen_for: str | None = None
    seed: int | None = None


@dataclass(frozen=True)
class Trial:
    """One pair's selection, judged by one objective."""

    pair: Pair
    objective: Objective
    candidates: int
    selected: int
    evaluation: Evaluation | None
    """None if no selected sample has been measured."""


def random_pairs(words: Sequence[str], count: int) -> list[Pair]:
    """One pair of different words for each of the seeds 0 to count − 1."""
    draws = (np.random.default_rng(seed).choice(len(words), 2, replace=False) for seed in range(count))
    return [Pair((words[a], words[b]), Origin.RANDOM, seed=seed) for seed, (a, b) in enumerate(draws)]


def change_pct(before: Floats, after: Floats) -> Floats:
    """Paper 2's measure of stability, 100 × |after − before| / |before|. NaN where that is undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        change = 100 * np.abs(after - before) / np.abs(before)
    return np.where(np.isfinite(change), change, np.nan)


def trials(
    library: Library, scoring: Scoring, pairs: Sequence[Pair], objectives: Sequence[Objective]
) -> Iterator[Trial]:
    """One for each pair and objective. The scoring's own concepts play no part."""
    for pair, selected in zip(pairs, _selections(library, scoring, pairs), strict=True):
        for objective in objectives:
            yield Trial(pair, objective, len(library), int(selected.sum()), evaluate(library, selected, objective))


def chance_curve(values: Floats, goal: Goal) -> list[float] | None:
    """The expected error of random picks, in %, at each of CURVE_PCT. None where `Evaluation` has no %."""
    merits = np.sort(goal.merit(values[np.isfinite(values)]))
    if not merits[-1] or goal.target is not None:
        return None
    wanted = CURVE_PCT / 100 * len(merits)
    sizes = np.unique(np.rint(np.append(wanted, 1)).clip(1))
    errors = [100 * chance(merits, int(size)) / abs(merits[-1]) for size in sizes]
    return np.interp(np.log(wanted), np.log(sizes), errors).round(4).tolist()


def _selections(library: Library, scoring: Scoring, pairs: Sequence[Pair]) -> Iterator[Mask]:
    """What `screen` would select with each pair, worked out for many pairs at once."""
    step = max(1, _POINTS_IN_MEMORY // len(library))
    for start in range(0, len(pairs), step):
        block = pairs[start : start + step]
        words = tuple(dict.fromkeys(word for pair in block for word in pair.words))
        similarities = replace(scoring, concepts=words).similarities(library)
        scores = dict(zip(words, similarities.T, strict=True))
        points = np.vstack([np.column_stack([scores[word] for word in pair.words]) for pair in block])
        codes = dual_front(points, np.repeat(np.arange(len(block)), len(library)))
        yield from codes.reshape(len(block), -1) > 0
