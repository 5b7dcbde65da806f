"""Whether a process variable helped: the same compositions, compared between its settings."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from compsieve.api.results.fit_wording import quantity
from compsieve.query.composition_keys import keys
from compsieve.query.surrogate.effects import SettingMean, setting_means
from compsieve.store.errors import InputError
from compsieve.store.model.objective import Goal
from compsieve.store.model.readings import Kind
from compsieve.store.model.variables import Setting, as_settings, written

from . import style
from .inexact import draw_bounds, draw_failures
from .scene import Scene, Subject, scene_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_VARIABLES, _MOST_ANSWERS, _MOST_LINES, _MOST_TICKS = 3, 4, 200, 12
_LINE_WIDTH = 78  # in characters


class Outcome(NamedTuple):
    """The least and the most that a value can be. They are equal for an exact value, and NaN for a failure."""

    least: float
    most: float

    @property
    def kind(self) -> Kind:
        if np.isnan(self.least):
            return Kind.FAILED
        if self.least == self.most:
            return Kind.VALUE
        return Kind.ABOVE if np.isfinite(self.least) else Kind.BELOW

    @property
    def height(self) -> float:
        """The value or the bound, or NaN."""
        return next((end for end in self if np.isfinite(end)), np.nan)

    def merits(self, goal: Goal) -> tuple[float, float]:
        """The worst and the best that it can be. A merit turns only at the goal's target, or at 0."""
        merits = goal.merit(np.array([*self, np.clip(goal.target or 0.0, *self)]))
        return merits.min(), merits.max()


Series = dict[Setting, Outcome]
"""The outcomes of samples that differ in one process variable alone, by their setting."""


def process_comparison(subject: Subject) -> "Figure":
    """The measurements at each setting of each process variable, under a sentence that compares it with the first.

    Batches go to better compositions as a campaign goes on, so the settings' own means would mislead. Only a
    composition that is measured at both counts or, without one, the predictions for the same compositions.
    """
    scene = scene_of(subject)
    names = compared_variables(scene)
    if not names:
        raise InputError(f"{scene.library} has no measurements at two values of a process variable")
    predicted = setting_means(scene.predicted.surrogate) if scene.predicted else {}
    figure = style.canvas(height=1.2 + 3.8 * len(names))
    for place, name in enumerate(names, 1):
        axes = style.axes(figure, len(names), 1, place, x=style.text(name), y=scene.metric_label)
        _draw_variable(axes, scene, name, [one for one in predicted.get(name, []) if one.is_measured])
    style.legend(figure)
    style.title(figure, f"{style.text(scene.title)}: the effect of {style.text(' and '.join(names))}")
    return figure


def compared_variables(scene: Scene) -> list[str]:
    """The process variables that have values, bounds or failures at two settings or more."""
    measured = scene.samples.take(scene.is_tried)
    names = [name for name in measured.process if len(set(as_settings(measured.columns[name])) - {""}) > 1]
    return names[:_MOST_VARIABLES]


def _draw_variable(axes: style.Axes, scene: Scene, name: str, predicted: Sequence[SettingMean]) -> None:
    all_series = _series(scene, name)
    settings = sorted({setting for series in all_series for setting in series})
    spellings = {_folded(cell): written(cell) for cell in scene.samples.columns[name].unique().to_pylist()}
    labels = {setting: style.text(spellings[setting], 16) for setting in settings}
    places = {setting: place for place, setting in enumerate(settings)}

    _draw_outcomes(axes, all_series, places)
    means = {setting: one.mean for one in predicted for setting in settings if written(setting) == written(one.setting)}
    if len(means) > 1:
        look = {"color": style.VERMILION, "marker": "D", "mfc": "none", "ms": 9, "ls": "--", "zorder": 4}
        axes.plot([places[one] for one in means], list(means.values()), label="predicted, on average", **look)
    ticks = settings[:: len(settings) // _MOST_TICKS + 1]
    axes.set_xticks(
        [places[one] for one in ticks], [f"{labels[one]}\n{_failures(all_series, one)}".strip() for one in ticks]
    )
    axes.set_xlim(-0.4, len(settings) - 0.6)

    first, *others = settings
    most_measured = sorted(others, key=lambda one: -sum(one in series for series in all_series))[:_MOST_ANSWERS]
    answers = [
        f"{labels[other]} against {labels[first]}: {_answer(scene, all_series, means, labels, first, other)}"
        for other in sorted(most_measured)
    ]
    lines = [textwrap.fill(answer, _LINE_WIDTH, subsequent_indent="    ") for answer in answers]
    axes.set_title("\n".join(lines), fontsize=9, loc="left", pad=16)


def _draw_outcomes(axes: style.Axes, all_series: Sequence[Series], places: dict[Setting, int]) -> None:
    """A mark for each outcome, and a line through those of each composition."""
    outcomes = [(places[setting], one) for series in all_series for setting, one in series.items()]
    points = np.array([(place, one.height) for place, one in outcomes])
    kinds = np.array([one.kind for _, one in outcomes], np.int8)
    if np.isfinite(points[:, 1]).any() and style.spans_decades(points[:, 1]):
        style.logarithmic(axes)
    exact = points[style.thinned(np.flatnonzero(kinds == Kind.VALUE))]
    axes.scatter(*exact.T, color=style.BLUE, alpha=0.7, label="measured", zorder=3, **style.dots(len(exact)))
    draw_bounds(axes, points, kinds, size=60)
    draw_failures(axes, points[kinds == Kind.FAILED, 0])
    for series in [one for one in all_series if len(one) > 1][:_MOST_LINES]:
        own = sorted(series)
        line = {"color": style.GREY, "lw": 0.8, "alpha": 0.7, "label": "the same composition"}
        axes.plot([places[setting] for setting in own], [series[setting].height for setting in own], **line)


def _failures(all_series: Sequence[Series], setting: Setting) -> str:
    """How many of the compositions that were tried at a setting failed there. Empty if none did."""
    kinds = [series[setting].kind for series in all_series if setting in series]
    return f"{kinds.count(Kind.FAILED):,} of {len(kinds):,} failed" if Kind.FAILED in kinds else ""


def _series(scene: Scene, name: str) -> list[Series]:
    """A series for each composition that was tried, under each setting of the other variables."""
    is_tried, values = scene.is_tried, scene.trusted
    ranges = np.where(np.isnan(values), scene.bounds.possible_values(len(values)), values).T[is_tried]
    samples = scene.samples.take(is_tried)
    others = [as_settings(samples.columns[other]) for other in samples.process if other != name]
    kinds = zip(keys(samples.elements, samples.fractions).tolist(), *others, strict=True)
    found: dict[tuple[object, ...], dict[Setting, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for kind, cell, ends in zip(kinds, samples.columns[name].to_pylist(), ranges.tolist(), strict=True):
        if cell not in (None, ""):
            found[kind][_folded(cell)].append(Outcome(*ends))
    return [{setting: _mean(replicates) for setting, replicates in one.items()} for one in found.values()]


def _mean(replicates: Sequence[Outcome]) -> Outcome:
    """That of the replicates that did not fail, or a failure if all did."""
    measured = [one for one in replicates if one.kind is not Kind.FAILED]
    return Outcome(*np.mean(measured, axis=0).tolist()) if measured else replicates[0]


def _folded(cell: Setting) -> Setting:
    return cell.casefold() if isinstance(cell, str) else cell


def _answer(
    scene: Scene,
    all_series: Sequence[Series],
    means: dict[Setting, float],
    labels: dict[Setting, str],
    first: Setting,
    other: Setting,
) -> str:
    """How the other setting compares with the first, by what was tried at both, or else as predicted."""
    unit = scene.samples.units.get(scene.metric or "")
    pairs = [(one[first], one[other]) for one in all_series if first in one and other in one]
    if pairs:
        return _tally(pairs, scene.goal, unit, (labels[first], labels[other]))
    said = "not known, as no composition is measured at both"
    if first in means and other in means:
        before, after = means[first], means[other]
        verdict = _verdict(Outcome(before, before), Outcome(after, after), scene.goal)
        change = _signed(after - before, unit)
        said = f"predicted to be {verdict} on average ({change}), but no composition is measured at both"
    failures = {one: _failures(all_series, one) for one in (first, other)}
    return "; ".join([said, *(f"{words} at {labels[one]}" for one, words in failures.items() if words)])


def _tally(pairs: Sequence[tuple[Outcome, Outcome]], goal: Goal | None, unit: str | None, at: tuple[str, str]) -> str:
    """Each verdict with its count, from the commonest, and the median change. `at` names the two settings."""
    verdicts: Counter[str] = Counter()
    measured = []
    for pair in pairs:
        failed_at = [label for label, one in zip(at, pair, strict=True) if one.kind is Kind.FAILED]
        if failed_at:
            verdicts[f"failed at {' and '.join(failed_at)}"] += 1
        else:
            verdicts[_verdict(*pair, goal)] += 1
            measured.append(pair)
    (commonest, most), *rest = verdicts.most_common()
    has_failures = len(measured) < len(pairs)
    both = "tried at both" if has_failures else "measured at both"
    change = _median_change(measured, unit) if measured else ""
    if len(pairs) == 1:
        return f"{commonest} for the only composition {both}" + (f" ({change})" if change else "")
    said = f"{commonest} for {most:,} of the {len(pairs):,} compositions {both}"
    said += "".join(f", {verdict} for {count:,}" for verdict, count in rest)
    return f"{said} (median {change}{' without the failures' if has_failures else ''})" if change else said


def _verdict(before: Outcome, after: Outcome, goal: Goal | None) -> str:
    """The change in a word, if it holds for all values that bounds allow. Without a goal, nothing is better."""
    (worst_before, best_before), (worst_after, best_after) = (one.merits(goal or Goal.MAX) for one in (before, after))
    is_up, is_down = worst_after >= best_before, best_after <= worst_before
    if is_up == is_down:
        return "no different" if is_up else "undecided"
    up, down = ("better", "worse") if goal else ("higher", "lower")
    return up if is_up else down


def _median_change(pairs: Sequence[tuple[Outcome, Outcome]], unit: str | None) -> str:
    """As closely as bounds tell it. Empty if they leave it open both ways."""
    least = float(np.median([after.least - before.most for before, after in pairs]))
    most = float(np.median([after.most - before.least for before, after in pairs]))
    if least == most:
        return _signed(least, unit)
    ends = [f"{side} {_signed(end, unit)}" for side, end in (("above", least), ("below", most)) if np.isfinite(end)]
    return " and ".join(ends)


def _signed(change: float, unit: str | None) -> str:
    return style.text(f"{'+' if change > 0 else ''}{quantity(change, unit, 3)}")
