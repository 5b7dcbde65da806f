"""A screen in plain sentences: the verdict, and the reasons for caution."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from compsieve.query.batches.first_batch import UNLIKELY, percent
from compsieve.query.evaluation.chance import Evaluation
from compsieve.query.selection import Selection

if TYPE_CHECKING:
    from .screen import Screen

OUTDATED = "Measurements have been added or corrected since this batch was suggested: run `compsieve suggest` again."

_TINY_FRONT = 3
_HUGE_FRONT = 0.9


def verdict(screen: "Screen") -> str:
    verb = {"fronts": "Kept", "budget": "Chose", "suggest": "Suggested"}[screen.method]
    share = _decimal(100 * screen.selected / screen.candidates)
    kept = f"{verb} {screen.selected:,} of {screen.candidates:,} samples ({share})"
    if screen.method == "suggest":
        return f"{kept} to measure next."
    if screen.evaluation:
        return f"{kept}; {_against_chance(screen.evaluation, screen.selected, screen.candidates)}."
    if screen.metric:
        return f"{kept}; none of them has a measured {screen.metric} yet."
    if metrics := screen.selection.samples.metrics:
        listed = ", ".join(metrics[:5]) + ", …" * (len(metrics) > 5)
        return f"{kept}; to compare them with random picks, give --metric ({listed}) and --goal min, max or max-abs."
    return f"{kept}; with measurements, --metric and --goal compare them with random picks."


def cautions(selection: Selection, method: str, model: str, mentions: Mapping[str, int]) -> list[str]:
    samples, selected = selection.samples, len(selection.picks)
    said = []
    if rare := [f"{element} ({mentions[element]} mentions)" for element in samples.elements if element in mentions]:
        said.append(f"The corpus of {model} says too little about {', '.join(rare)} to trust what rests on them.")
    if method == "fronts" and selected >= _HUGE_FRONT * selection.candidates:
        said.append(
            f"The fronts hold {selected:,} of {selection.candidates:,} samples, so they narrow the choice little or "
            "not at all; --budget N chooses exactly N."
        )
    elif method == "fronts" and selected <= _TINY_FRONT:
        said.append(
            f"The fronts hold only {selected} sample{'s' * (selected > 1)}, too few to rely on; "
            "--budget N chooses exactly N."
        )
    elif "predicted" in selection.picks.column_names and _all_unlikely(selection):
        said.append("No pick is given a 1% chance of beating the best so far, so further rounds may gain little.")
    return said


def mostly_unmeasured(result: Evaluation, candidates: int) -> bool:
    """Then the measured ones were probably chosen, by `suggest` or by hand, and picks among them are not random."""
    return 2 * result.measured < candidates


def _all_unlikely(selection: Selection) -> bool:
    return all(UNLIKELY in reason for reason in selection.picks["reason"].to_pylist())


def _against_chance(result: Evaluation, selected: int, candidates: int) -> str:
    picks, best = result.measured_selected, _value(result.best, result)
    if picks == result.measured:
        return f"the best {result.metric} is {best}, and no other candidate is measured to compare with"
    whose = "their best" if picks == selected else f"of the {picks:,} measured, the best"
    found = f"{whose} {result.metric}, {_value(result.best_selected, result)}, is "
    if result.error_abs == 0:
        found += f"the best of all {result.measured:,} measured candidates"
    else:
        found += f"{_gap(result.error_pct, result.error_abs, result)} short of the best candidate ({best})"
    if mostly_unmeasured(result, candidates):
        return f"{found}, but {result.measured:,} measured samples are too few to stand for random picks"
    often = percent(result.chance_probability)
    gap = _gap(result.chance_error_pct, result.chance_error_abs, result)
    random, do = (f"{picks:,} random picks fall", "do") if picks > 1 else ("a random pick falls", "does")
    return f"{found}, while {random} {gap} short on average and {do} at least as well {often} of the time"


def _gap(relative: float | None, absolute: float, result: Evaluation) -> str:
    return _value(absolute, result) if relative is None else _decimal(relative)


def _decimal(value: float) -> str:
    return "under 0.1%" if 0 < value < 0.1 else f"{value:.1f}%"


def _value(value: float, result: Evaluation) -> str:
    return f"{value:.4g} {result.unit or ''}".strip()
