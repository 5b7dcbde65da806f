"""Whether a process variable helped: the same compositions, compared between its settings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from compsieve.api.results.fit_wording import quantity
from compsieve.query.composition_keys import keys
from compsieve.query.surrogate.effects import SettingMean, setting_means
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.variables import Setting, as_settings, written

from . import style
from .scene import Scene, Subject, scene_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_VARIABLES, _MOST_ANSWERS, _MOST_LINES, _MOST_TICKS = 3, 4, 200, 12
_LINE_WIDTH = 78  # in characters

Series = dict[Setting, float]
"""The measured values of samples that differ in one process variable alone, by their setting."""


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
    """The process variables that have measurements at two settings or more."""
    measured = scene.samples.take(np.isfinite(scene.trusted))
    names = [name for name in measured.process if len(set(as_settings(measured.columns[name])) - {""}) > 1]
    return names[:_MOST_VARIABLES]


def _draw_variable(axes: style.Axes, scene: Scene, name: str, predicted: Sequence[SettingMean]) -> None:
    all_series = _series(scene, name)
    settings = sorted({setting for series in all_series for setting in series})
    spellings = {_folded(cell): written(cell) for cell in scene.samples.columns[name].unique().to_pylist()}
    labels = {setting: style.text(spellings[setting], 16) for setting in settings}
    places = {setting: place for place, setting in enumerate(settings)}

    points = np.array([(places[setting], value) for series in all_series for setting, value in series.items()])
    points = points[style.thinned(np.arange(len(points)))]
    if style.spans_decades(points[:, 1]):
        style.logarithmic(axes)
    axes.scatter(*points.T, color=style.BLUE, alpha=0.7, label="measured", zorder=3, **style.dots(len(points)))
    for series in [one for one in all_series if len(one) > 1][:_MOST_LINES]:
        own = sorted(series)
        line = {"color": style.GREY, "lw": 0.8, "alpha": 0.7, "label": "the same composition"}
        axes.plot([places[setting] for setting in own], [series[setting] for setting in own], **line)
    means = {setting: one.mean for one in predicted for setting in settings if written(setting) == written(one.setting)}
    if len(means) > 1:
        look = {"color": style.VERMILION, "marker": "D", "mfc": "none", "ms": 9, "ls": "--", "zorder": 4}
        axes.plot([places[one] for one in means], list(means.values()), label="predicted, on average", **look)
    ticks = settings[:: len(settings) // _MOST_TICKS + 1]
    axes.set_xticks([places[one] for one in ticks], [labels[one] for one in ticks])
    axes.set_xlim(-0.4, len(settings) - 0.6)

    first, *others = settings
    most_measured = sorted(others, key=lambda one: -sum(one in series for series in all_series))[:_MOST_ANSWERS]
    answers = [
        f"{labels[other]} against {labels[first]}: {_answer(scene, all_series, means, first, other)}"
        for other in sorted(most_measured)
    ]
    lines = [answer if len(answer) <= _LINE_WIDTH else "\n    (".join(answer.rsplit(" (", 1)) for answer in answers]
    axes.set_title("\n".join(lines), fontsize=9, loc="left")


def _series(scene: Scene, name: str) -> list[Series]:
    """A series for each measured composition, under each setting of the other variables. Replicates are averaged."""
    is_measured = np.isfinite(scene.trusted)
    samples = scene.samples.take(is_measured)
    others = [as_settings(samples.columns[other]) for other in samples.process if other != name]
    kinds = zip(keys(samples.elements, samples.fractions).tolist(), *others, strict=True)
    found: dict[tuple[object, ...], dict[Setting, list[float]]] = defaultdict(lambda: defaultdict(list))
    for kind, cell, value in zip(kinds, samples.columns[name].to_pylist(), scene.trusted[is_measured], strict=True):
        if cell not in (None, ""):
            found[kind][_folded(cell)].append(value)
    return [{setting: float(np.mean(values)) for setting, values in one.items()} for one in found.values()]


def _folded(cell: Setting) -> Setting:
    return cell.casefold() if isinstance(cell, str) else cell


def _answer(scene: Scene, all_series: Sequence[Series], means: Series, first: Setting, other: Setting) -> str:
    """How the other setting compares with the first, by what was measured at both, or else as predicted."""
    unit = scene.samples.units.get(scene.metric or "")
    pairs = np.array([(one[first], one[other]) for one in all_series if first in one and other in one])
    if len(pairs):
        before, after = pairs.T
        verdict, count = _verdict(scene, before, after)
        change = _signed(float(np.median(after - before)), unit)
        if len(pairs) == 1:
            return f"{verdict} for the only composition measured at both ({change})"
        return f"{verdict} for {count:,} of the {len(pairs):,} compositions measured at both (median {change})"
    if first in means and other in means:
        verdict, _ = _verdict(scene, np.array([means[first]]), np.array([means[other]]))
        change = _signed(means[other] - means[first], unit)
        return f"predicted to be {verdict} on average ({change}), but no composition is measured at both"
    return "not known, as no composition is measured at both"


def _verdict(scene: Scene, before: Floats, after: Floats) -> tuple[str, int]:
    """The commonest outcome in a word, and how often it occurs. Without a goal, nothing is better or worse."""
    gains = scene.goal.merit(after) - scene.goal.merit(before) if scene.goal else after - before
    up, down = ("better", "worse") if scene.goal else ("higher", "lower")
    counts = {up: int(np.sum(gains > 0)), down: int(np.sum(gains < 0)), "no different": int(np.sum(gains == 0))}
    return max(counts.items(), key=lambda item: item[1])


def _signed(change: float, unit: str | None) -> str:
    return style.text(f"{'+' if change > 0 else ''}{quantity(change, unit, 3)}")
