"""How far to trust a screen: its selection against chance, and the uncertainty of a suggested batch."""

from typing import TYPE_CHECKING

import numpy as np

from compsieve.query.evaluation.chance import chance
from compsieve.store.errors import InputError
from compsieve.store.model.bounds import values_or_bounds
from compsieve.store.model.composition import Floats
from compsieve.store.model.method import Method
from compsieve.store.model.trade_offs import Role
from compsieve.store.wording import counted, option

from . import style
from .inexact import draw_inexact, without
from .scene import Scene, is_finished, scene_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.screen import Screen

_MOST_PREDICTIONS = 50


def against_chance(screen: "Screen") -> "Figure":
    """The selection's shortfall from the best value, on the curve of what as many random picks would give."""
    scene = scene_of(screen)
    result = screen.evaluation
    if result is None:
        raise InputError(
            f"screen {screen.id} has no evaluation: screen measured samples "
            f"with {option('metric')} and {option('goal')}"
        )
    merits = result.goal.merit(values_or_bounds(scene.samples, result.metric, result.goal))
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
    failures = [counted(int(scene.failed.sum()), "failure")] if scene.failed.any() else []
    style.title(figure, f"{style.text(screen.title)}: {style.text(result.metric)} against chance", without(failures))
    return figure


def predictions(subject: "Screen | Scene") -> "Figure":
    """A suggested batch's predicted values with their intervals, beside the values measured so far."""
    scene = scene_of(subject)
    screen = scene.screen
    assert screen is not None
    predicted, low, high, interval = _forecast(screen, scene.metric)
    ranks = np.arange(1, len(predicted) + 1)
    figure = style.canvas()
    axes = style.axes(figure, x="Rank in the batch", y=scene.metric_label)
    axes.set_xticks(ranks[:: len(ranks) // 13 + 1])
    known = scene.trusted[np.isfinite(scene.trusted)]
    if len(known):
        drawn = known[style.thinned(np.arange(len(known)), 500)]
        axes.scatter(np.zeros(len(drawn)), drawn, marker="_", s=200, color=style.BLUE, lw=1, label="measured so far")
        axes.axhspan(known.min(), known.max(), color=style.BLUE, alpha=0.07, lw=0)
    draw_inexact(axes, scene, np.zeros(len(scene.samples)))
    values = np.concatenate([known, scene.bounds.values, predicted])
    if style.spans_decades(values):
        style.logarithmic(axes)
    axes.update_datalim(np.column_stack([ranks, predicted]))
    look = {"fmt": "o", "color": style.VERMILION, "capsize": 3, "label": f"predicted, with {interval}"}
    with style.clipping(axes):
        axes.errorbar(ranks, predicted, np.abs([predicted - low, high - predicted]), **look)
    style.legend(figure)
    shown = "what was expected of the batch" if is_finished(screen) else "what to expect of the next batch"
    style.title(figure, f"{style.text(screen.title)}: {shown}")
    return figure


def _forecast(screen: "Screen", metric: str | None) -> tuple[Floats, Floats, Floats, str]:
    """The first picks' predictions of a metric, the ends of their intervals, and what those intervals are."""
    picks, trade_offs = screen.selection.picks[:_MOST_PREDICTIONS], screen.selection.trade_offs
    if trade_offs and metric and any(fit.metric == metric for fit in screen.fits):
        part = trade_offs.part(Role.PICK, metric)[:_MOST_PREDICTIONS]
        if not part["value"].null_count:
            return part["value"].to_numpy(), part["low"].to_numpy(), part["high"].to_numpy(), "90% interval"
    if "predicted" not in picks.column_names:
        raise InputError(f"screen {screen.id} has no predictions: those come from `suggest`, given measurements")
    if metric != screen.metric:
        others = ", ".join(fit.metric for fit in screen.fits if fit.metric != metric) or screen.metric
        raise InputError(f"screen {screen.id} has no predictions of {metric}, only of {others}")
    predicted, uncertainty = picks["predicted"].to_numpy(), picks["uncertainty"].to_numpy()
    if "low" not in picks.column_names:  # as format version 1 recorded a batch
        return predicted, predicted - uncertainty, predicted + uncertainty, "1 standard deviation"
    return predicted, picks["low"].to_numpy(), picks["high"].to_numpy(), "90% interval"
