"""What the measurements have shown: how well they are predicted, what each element does, and the best by round."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.api.results.fit_wording import quantity
from compsieve.api.results.predictions import PredictedMap, Predictions
from compsieve.api.results.progress import Round, progress
from compsieve.query.surrogate.effects import setting_means
from compsieve.query.surrogate.slopes import EFFECT_STEP
from compsieve.store.errors import InputError
from compsieve.store.model.variables import written
from compsieve.store.wording import counted, option

from . import style
from .inexact import left_out, without
from .scene import Scene, Subject, first_map, scene_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 100  # samples whose intervals can be told apart
_MOST_ELEMENTS = 24


def predicted_against_measured(predictions: Predictions | PredictedMap) -> "Figure":
    """Each measured sample against what the others predict for it."""
    one = first_map(predictions)
    checked, unit = one.surrogate.validation, one.fit.unit
    if checked is None:
        raise InputError(f"{one.library} needs three samples with differing values before predictions can be checked")
    label = style.quantity(one.fit.metric, unit)
    figure = style.canvas(height=5.4)
    axes = style.axes(figure, x=f"Measured {label}", y="Predicted from the other samples")
    drawn = style.thinned(np.arange(len(checked.measured)), 5_000)
    measured, predicted = checked.measured[drawn], checked.prediction.predicted[drawn]
    is_logarithmic = one.fit.scale == "log" or style.spans_decades(measured)
    if is_logarithmic and min(measured.min(), predicted.min()) > 0:
        style.logarithmic(axes, "xy")
    axes.scatter(measured, predicted, color=style.BLUE, alpha=0.8, zorder=3, **style.dots(len(drawn)))
    axes.margins(0.08)
    ends = [*axes.get_xlim(), *axes.get_ylim()]
    limits = (min(ends), max(ends))
    if len(drawn) <= _MOST_BARS:
        low, high = checked.prediction.low[drawn], checked.prediction.high[drawn]
        axes.vlines(measured, low, high, color=style.SKY, lw=1, label="90% interval")
    axes.plot(limits, limits, color=style.GREY, ls="--", lw=1, label="as measured")
    axes.set(xlim=limits, ylim=limits, box_aspect=1)
    style.legend(figure)
    errors = f"mean error {quantity(checked.error, unit, 3)}; guessing the mean: {checked.error_of_mean:.3g}"
    if one.fit.validation and (factor := one.fit.validation.factor):
        errors = f"off by a factor of {factor:.3g}; guessing the mean: {one.fit.validation.factor_of_mean:.3g}"
    whose = " in one other library" if one.fit.is_checked_elsewhere else ""
    caveat = f"{style.text(errors, 70)} {'' if whose else without(left_out(scene_of(one)))}"
    style.title(figure, f"{style.text(one.title)}: predicted against measured{whose}", caveat)
    return figure


def element_effects(predictions: Predictions | PredictedMap) -> "Figure":
    """How the predicted value changes, over all candidates, with more of each element and by process setting."""
    one = first_map(predictions)
    effects = one.effects
    if not effects:
        raise InputError(f"{one.library} needs samples that differ in composition and in value to show any effect")
    unmeasured = effects.keys() - one.surrogate.measured_elements()
    by_strength = sorted(effects, key=lambda element: -abs(effects[element]))
    if len(effects) > _MOST_ELEMENTS:  # guesses at elements that were never measured would crowd out the findings
        by_strength = [element for element in by_strength if element not in unmeasured] or by_strength
    elements = sorted(by_strength[:_MOST_ELEMENTS], key=effects.__getitem__)
    settings = _setting_bars(one)

    figure = style.canvas(height=max(3.2, 1.6 + 0.22 * len(elements)) + 0.3 * len(settings))
    change = f"Change in {style.quantity(one.fit.metric, one.fit.unit)}"
    cause = f"when the element replaces {100 * EFFECT_STEP:g} at.% of the average sample"
    if settings:
        cause = f"when the element replaces {100 * EFFECT_STEP:g} at.%\nof the average sample, or the process changes"
    axes = style.axes(figure, x=f"{change}\n{cause}")
    names = [f"{element} (never measured)" if element in unmeasured else element for element in elements]
    colours = [style.PALE if element in unmeasured else style.BLUE for element in elements]
    axes.barh(names, [effects[element] for element in elements], color=colours, height=0.6)
    for name, effect, is_measured in settings:
        axes.barh(name, effect, color=style.ORANGE if is_measured else style.PALE, height=0.6)
    axes.axvline(0, color=style.INK, lw=0.8)
    axes.locator_params("x", nbins=6)
    axes.margins(y=0.03)
    caveat = f"({len(elements)} of {len(effects)} elements)" if len(elements) < len(effects) else ""
    subject = "the effects of elements and process" if settings else "each element's effect"
    style.title(figure, f"{style.text(one.title)}: {subject}, as predicted", caveat)
    return figure


def _setting_bars(predicted: PredictedMap) -> list[tuple[str, float, bool]]:
    """For each process setting: its label, its change from the first measured one, and whether it was measured."""
    bars = []
    for name, means in setting_means(predicted.surrogate).items():
        first = next((one for one in means if one.is_measured), means[0])
        for one in means:
            if one is not first:
                label = style.text(f"{name} {written(first.setting)} → {written(one.setting)}", 32)
                label += "" if one.is_measured else "\n(never measured)"
                bars.append((label, one.mean - first.mean, one.is_measured))
    return bars


def best_by_round(subject: Subject) -> "Figure":
    """Each round's values, and the best so far. Where no batches are known, each addition of values is a step."""
    scene = scene_of(subject)
    if scene.goal is None:
        raise InputError(f"say which values of {scene.library} are best, with {option('goal')}")
    rounds = rounds_of(scene)
    if not rounds:
        raise InputError(f"{scene.library} has no measurements of its own yet")
    figure = style.canvas(height=4.2)
    step = "addition" if scene.stages is None else "round"
    axes = style.axes(figure, x=f"{step.capitalize()} of measurements", y=scene.metric_label)
    if style.spans_decades(np.concatenate([[*one.values, *one.below, *one.above] for one in rounds])):
        style.logarithmic(axes)
    for one in rounds:
        _draw_round(axes, one.number, one.values, color=style.SKY, label="measured")
        _draw_round(axes, one.number, one.below, color=style.GREY, marker="v", label="below this value")
        _draw_round(axes, one.number, one.above, color=style.GREY, marker="^", label="above this value")
    numbers = [one.number for one in rounds]
    best = [one.best_so_far for one in rounds]
    look: dict[str, Any] = {"color": style.VERMILION, "marker": "o", "mfc": "none", "ms": 9}
    axes.step(numbers, best, where="post", label="best so far of all samples", **look)
    ticks = numbers[:: len(numbers) // 15 + 1]
    axes.set_xticks(ticks, [_stage_name(scene, number) for number in ticks])
    axes.set_xlim(numbers[0] - 0.5, numbers[-1] + 0.5)
    style.legend(figure)
    lacking = ["wild readings"] if any(one.library == scene.library for one in scene.wild) else []
    if scene.failed.any():
        lacking.append(counted(int(scene.failed.sum()), "failure"))
    style.title(figure, f"{style.text(scene.title)}: the best value by {step}", without(lacking))
    return figure


def _stage_name(scene: Scene, number: int) -> str:
    name = scene.stage_names[number - 1] if scene.stage_names else str(number)
    return style.text(name, 16).replace(" ", "\n", 1)


def _draw_round(axes: "Axes", number: int, values: Sequence[float], **look: Any) -> None:
    """Draw the values side by side over the round's number."""
    if not values:
        return
    drawn = np.array(values)[style.thinned(np.arange(len(values)), 500)]
    side_by_side = number + np.linspace(-0.15, 0.15, len(drawn) + 2)[1:-1]
    axes.scatter(side_by_side, drawn, **look, **style.dots(len(drawn)))


def rounds_of(scene: Scene) -> Sequence[Round]:
    """Those of the scene's own samples."""
    if scene.metric is None or scene.goal is None:
        return []
    return progress(scene.samples, scene.metric, scene.goal, scene.wild, scene.stages)
