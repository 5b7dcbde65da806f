"""How far to trust a screen: its selection against chance, and the uncertainty of a suggested batch."""

from typing import TYPE_CHECKING

import numpy as np

from compsieve.query.evaluation.chance import chance
from compsieve.store.errors import InputError
from compsieve.store.model.method import Method
from compsieve.store.wording import option

from . import style
from .scene import Scene, is_finished, scene_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.screen import Screen

_MOST_PREDICTIONS = 50


def against_chance(screen: "Screen") -> "Figure":
    """The selection's shortfall from the best value, on the curve of what as many random picks would give."""
    scene = scene_of(screen)
    result, values = screen.evaluation, scene.measured
    if result is None or values is None:
        raise InputError(
            f"screen {screen.id} has no evaluation: screen measured samples "
            f"with {option('metric')} and {option('goal')}"
        )
    merits = result.goal.merit(values)
    known = np.sort(merits[np.isfinite(merits)])
    picked = merits[screen.selection.positions]
    picked = picked[np.isfinite(picked)]
    relative = result.error_pct is not None
    scale = 100 / abs(result.best) if relative else 1.0
    figure = style.canvas()
    shortfall = "Shortfall from the best (%)" if relative else f"Shortfall in {scene.metric_label}"
    axes = style.axes(figure, x=f"Samples measured (of {len(known):,})", y=shortfall)
    style.logarithmic(axes, "x")
    even_steps = np.rint(np.geomspace(1, len(known), 30)).astype(np.int64)
    sizes = np.union1d(even_steps, [len(picked)])
    expected = [scale * chance(known, int(size)) for size in sizes]
    axes.plot(sizes, expected, color=style.GREY, ls="--", label="random picks, on average")
    if screen.method is not Method.FRONTS:
        so_far = scale * (known[-1] - np.maximum.accumulate(picked))
        axes.step(np.arange(len(picked)) + 1, so_far, where="post", color=style.VERMILION, label="picks in rank order")
    point = {"color": style.VERMILION, "s": 70, "zorder": 3, "clip_on": False}
    axes.scatter(len(picked), scale * result.error_abs, label=f"this selection ({len(picked):,})", **point)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(lambda count, _: f"{count:,.0f}" if round(count, 6) % 1 == 0 else "")
    style.legend(figure)
    style.title(figure, f"{style.text(screen.title)}: {style.text(result.metric)} against chance")
    return figure


def predictions(subject: "Screen | Scene") -> "Figure":
    """A suggested batch's predicted values with their intervals, beside the values measured so far."""
    scene = scene_of(subject)
    screen = scene.screen
    assert screen is not None
    picks = screen.selection.picks[:_MOST_PREDICTIONS]
    if "predicted" not in picks.column_names:
        raise InputError(f"screen {screen.id} has no predictions: those come from `suggest`, given measurements")
    figure = style.canvas()
    axes = style.axes(figure, x="Rank in the batch", y=scene.metric_label)
    ranks, predicted, uncertainty = (picks[name].to_numpy() for name in ("rank", "predicted", "uncertainty"))
    if "low" in picks.column_names:
        bars, label = [predicted - picks["low"].to_numpy(), picks["high"].to_numpy() - predicted], "90% interval"
    else:  # as format version 1 recorded a batch
        bars, label = [uncertainty, uncertainty], "1 standard deviation"
    look = {"fmt": "o", "color": style.VERMILION, "capsize": 3}
    axes.errorbar(ranks, predicted, np.abs(bars), label=f"predicted, with {label}", **look)
    axes.set_xticks(ranks[:: len(ranks) // 13 + 1])
    known = scene.trusted[np.isfinite(scene.trusted)]
    if len(known):
        drawn = known[style.thinned(np.arange(len(known)), 500)]
        axes.scatter(np.zeros(len(drawn)), drawn, marker="_", s=200, color=style.BLUE, lw=1, label="measured so far")
        axes.axhspan(known.min(), known.max(), color=style.BLUE, alpha=0.07, lw=0)
    values = np.concatenate([known, predicted])
    with_bars = np.concatenate([values, predicted - bars[0], predicted + bars[1]])
    if style.spans_decades(values) or style.spans_decades(with_bars):
        style.logarithmic(axes)
    style.legend(figure)
    shown = "what was expected of the batch" if is_finished(screen) else "what to expect of the next batch"
    style.title(figure, f"{style.text(screen.title)}: {shown}")
    return figure
