"""The papers' experiment: the dual fronts of many descriptor pairs on one library, each judged by its measurements."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.query.fronts.dual import dual_front
from compsieve.query.scoring import CONCEPTS, Method, similarities
from compsieve.query.target import Target, find_metric, merit
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.library import Library

from .chance import chance, evaluate

CURVE_PCT = np.geomspace(0.5, 100, 24)
"""The retained fractions at which a chance curve is taken."""

_POINTS_IN_MEMORY = 2_000_000


@dataclass(frozen=True)
class Pair:
    words: tuple[str, ...]
    origin: str
    """`expert`, `given`, `literature` or `random`."""
    chosen_for: str | None = None
    seed: int | None = None

    @classmethod
    def given(cls, words: Sequence[str]) -> "Pair":
        pair = () if isinstance(words, str) else tuple(word.strip() for word in words)
        if len(pair) != 2 or len(set(pair)) != 2:
            raise InputError(f"a pair is two different concepts, such as {CONCEPTS}, not {words!r}")
        return cls(pair, "expert" if set(pair) == set(CONCEPTS) else "given")


def random_pairs(words: Sequence[str], count: int) -> list[Pair]:
    """One pair of different words for each of the seeds 0 to count − 1."""
    draws = (np.random.default_rng(seed).choice(len(words), 2, replace=False) for seed in range(count))
    return [Pair((words[a], words[b]), "random", seed=seed) for seed, (a, b) in enumerate(draws)]


def with_change(library: Library, before: str, after: str) -> tuple[Library, Target]:
    """Add paper 2's stability as a metric: 100 × |after − before| / |before|, where less is more stable."""
    before, after = find_metric(library, before), find_metric(library, after)
    if before == after:
        raise InputError(f'a change needs two different columns, not "{before}" twice')
    start, end = library.values(before), library.values(after)
    with np.errstate(divide="ignore", invalid="ignore"):
        change = 100 * np.abs(end - start) / np.abs(start)
    name = f"change from {before} to {after}"
    column = pa.chunked_array([pa.array(change, mask=~np.isfinite(change))])
    changed = replace(library, columns={**library.columns, name: column}, units={**library.units, name: "%"})
    return changed, (name, "min")


def results(
    library: Library, method: Method, pairs: Sequence[Pair], targets: Sequence[Target]
) -> Iterator[dict[str, Any]]:
    """A row for each pair and target. The method's own concepts play no part."""
    for pair, selected in zip(pairs, _selections(library, method, pairs), strict=True):
        chosen = {"origin": pair.origin, "chosen_for": pair.chosen_for, "seed": pair.seed}
        chosen |= {"concept_a": pair.words[0], "concept_b": pair.words[1]}
        counts = {
            "candidates": len(library),
            "selected": int(selected.sum()),
            "retained_pct": 100 * float(selected.mean()),
        }
        for metric, goal in targets:
            evaluation = evaluate(library, selected, metric, goal)
            judged = asdict(evaluation) if evaluation else {"metric": metric, "goal": goal}
            yield {**method.describe(), **chosen, **counts, **judged}


def chance_curve(values: Floats, goal: str) -> list[float] | None:
    """The expected error of random picks, in %, at each of CURVE_PCT. None when the best value is 0."""
    merits = np.sort(merit(values[np.isfinite(values)], goal))
    if not merits[-1]:
        return None
    wanted = CURVE_PCT / 100 * len(merits)
    sizes = np.unique(np.rint(np.append(wanted, 1)).clip(1))
    errors = [100 * chance(merits, int(size), "max") / abs(merits[-1]) for size in sizes]
    return np.interp(np.log(wanted), np.log(sizes), errors).round(4).tolist()


def _selections(library: Library, method: Method, pairs: Sequence[Pair]) -> Iterator[Mask]:
    """What `screen` would select with each pair, worked out for many pairs at once."""
    step = max(1, _POINTS_IN_MEMORY // len(library))
    for start in range(0, len(pairs), step):
        block = pairs[start : start + step]
        words = tuple(dict.fromkeys(word for pair in block for word in pair.words))
        scores = dict(zip(words, similarities(library, replace(method, concepts=words)).T, strict=True))
        points = np.vstack([np.column_stack([scores[word] for word in pair.words]) for pair in block])
        yield from dual_front(points, np.repeat(np.arange(len(block)), len(library))).reshape(len(block), -1) > 0
