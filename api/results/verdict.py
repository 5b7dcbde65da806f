"""A screen's verdict in one sentence."""

import numpy as np

from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Objective
from compsieve.store.wording import option

from .fit_wording import quantity
from .reasons import percent
from .selection import Selection

_VERBS = {Method.FRONTS: "Kept", Method.BUDGET: "Chose", Method.SUGGEST: "Suggested"}


def verdict(method: Method, selection: Selection, objective: Objective | None, evaluation: Evaluation | None) -> str:
    """How much was selected, and how that compares with random picks or what a comparison would need."""
    selected, candidates = len(selection.picks), selection.candidates
    kept = f"{_VERBS[method]} {selected:,} of {candidates:,} samples ({_decimal(100 * selected / candidates)})"
    if method is Method.SUGGEST:
        return f"{kept} to measure next."
    if evaluation:
        return f"{kept}; {_against_chance(evaluation, selected, candidates)}."
    if objective:
        return f"{kept}; none of them has a measured {objective.metric} yet."
    metric, goal = option("metric"), option("goal")
    samples = selection.samples
    metrics = [name for name in samples.metrics if np.isfinite(samples.values(name)).any()]
    if metrics:
        listed = ", ".join(metrics if len(metrics) <= 5 else [*metrics[:5], "…"])
        return f"{kept}; to compare them with random picks, give {metric} ({listed}) and {goal} min, max or max-abs."
    return f"{kept}; with measurements, {metric} and {goal} compare them with random picks."


def mostly_unmeasured(result: Evaluation, candidates: int) -> bool:
    """Whether under half are measured. Those were then probably chosen, so picks among them are not random."""
    return 2 * result.measured < candidates


def _against_chance(result: Evaluation, selected: int, candidates: int) -> str:
    """How close the selection came to the best sample, and how close as many random picks come."""
    picks = result.measured_selected
    best = quantity(result.best, result.unit)
    if picks == result.measured:
        return f"the best {result.metric} is {best}, and no other candidate is measured to compare with"
    whose = "their best" if picks == selected else f"of the {picks:,} measured, the best"
    found = f"{whose} {result.metric}, {quantity(result.best_selected, result.unit)}, is "
    if result.error_abs == 0:
        found += f"the best of all {result.measured:,} measured candidates"
    else:
        found += f"{_gap(result.error_pct, result.error_abs, result.unit)} short of the best candidate ({best})"
    if mostly_unmeasured(result, candidates):
        return f"{found}, but {result.measured:,} measured samples are too few to stand for random picks"
    often = percent(result.chance_probability)
    gap = _gap(result.chance_error_pct, result.chance_error_abs, result.unit)
    random, do = (f"{picks:,} random picks fall", "do") if picks > 1 else ("a random pick falls", "does")
    return f"{found}, while {random} {gap} short on average and {do} at least as well {often} of the time"


def _gap(relative: float | None, absolute: float, unit: str | None) -> str:
    """In percent where there is such a figure, and otherwise in the metric's unit."""
    return quantity(absolute, unit) if relative is None else _decimal(relative)


def _decimal(value: float) -> str:
    return "under 0.1%" if 0 < value < 0.1 else f"{value:.1f}%"
