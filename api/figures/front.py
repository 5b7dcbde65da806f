"""The trade-off between a batch's metrics: the measured front, the predicted one, and the picks."""

import math
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.objective import MOST_OBJECTIVES, Goal
from compsieve.store.model.readings import Kind
from compsieve.store.model.trade_offs import Role, TradeOffs
from compsieve.store.wording import option

from . import style
from .ranks import add_rank, spread_ranks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.screen import Screen

_MOST_PICKS = 30  # that get a number and an interval
_COLUMNS = 3
_PANEL_WIDTH = 4.1  # inches
_PANEL_HEIGHT = 3.7
_ARROW = 14  # points long


def front_metrics(screen: "Screen") -> list[str]:
    """The metrics to draw, of which a figure takes two. A known one that only has a limit tells least."""
    points = screen.selection.trade_offs
    if points is None:
        return []
    objectives = [objective.metric for objective in screen.objectives]
    drawable = [name for name in points.metrics if np.isfinite(points.figures(Role.PICK, name)).all()]
    telling = [name for name in drawable if name in objectives or not points.is_known(name)]
    return (telling if len(telling) > 1 else drawable)[:MOST_OBJECTIVES]


def pareto_front(screen: "Screen", library: Library | Grid | None = None) -> "Figure":
    """A panel for each pair of the objectives and limited metrics.

    The fronts are those from which the batch was chosen. If measurements have changed since, the title says so and
    today's values are marked. The `library` gives those, and tells which figures are bounds. Without it, both are
    known only of the screen's candidates.
    """
    points = screen.selection.trade_offs
    pairs = list(combinations(front_metrics(screen), 2))
    if points is None or not pairs:
        raise InputError(
            f"screen {screen.id} has no front: that comes from `suggest` with a second {option('metric')}, "
            f"{option('prices')} or {option('within')}, once they are measured"
        )
    rows = math.ceil(len(pairs) / _COLUMNS)
    columns = min(len(pairs), _COLUMNS)
    figure = style.canvas() if len(pairs) == 1 else style.canvas(_PANEL_WIDTH * columns, _PANEL_HEIGHT * rows + 0.8)
    goals = {objective.metric: objective.goal for objective in screen.objectives}
    samples = library if isinstance(library, Library) else screen.selection.samples
    for place, pair in enumerate(pairs, start=1):
        x, y = (_label(points, metric, goals.get(metric)) for metric in pair)
        axes = style.axes(figure, rows, columns, place, x=x, y=y)
        # With a target, the front has a branch on either side of it.
        is_line = len(goals) == 2 and all(goals.get(metric) in (Goal.MIN, Goal.MAX) for metric in pair)
        _draw_fronts(axes, points, pair, is_line)
        _draw_bounds(axes, points, pair, samples)
        if screen.is_outdated:
            _draw_later_values(axes, points, pair, samples)
        for metric, side in zip(pair, "xy", strict=True):
            if style.spans_decades(np.concatenate([points.figures(role, metric) for role in Role])):
                style.logarithmic(axes, side)
        _draw_picks(axes, points, pair)
        _draw_aims(axes, screen, pair)
    style.legend(figure, columns=2 if len(pairs) == 1 else 5)
    shown = "the fronts when the batch was chosen" if screen.is_outdated else "the measured and the predicted front"
    style.title(figure, f"{style.text(screen.title)}: {shown}")
    spread_ranks(figure)
    return figure


def _label(points: TradeOffs, metric: str, goal: Goal | None) -> str:
    name = style.text(style.with_unit(metric, points.unit(metric)), 36)
    return f"{name}\n{goal.best_is} is best" if goal else name


def _places(points: TradeOffs, role: Role, pair: tuple[str, str], figure: str = "value") -> Floats:
    """2 × points."""
    return np.array([points.figures(role, metric, figure) for metric in pair])


def _draw_fronts(axes: style.Axes, points: TradeOffs, pair: tuple[str, str], is_line: bool) -> None:
    measured, is_unbeaten = _places(points, Role.MEASURED, pair), points.on_front(Role.MEASURED)
    others = measured[:, style.thinned(np.flatnonzero(~is_unbeaten))]
    if others.size:
        axes.scatter(*others, color=style.GREY, alpha=0.6, label="measured", **style.dots(others.shape[1]))
    fronts = [
        (_places(points, Role.PREDICTED, pair), "predicted front", {"color": style.SKY, "marker": "D", "ms": 3.5}),
        (measured[:, is_unbeaten], "measured front", {"color": style.BLUE, "marker": "o", "ms": 6}),
    ]
    for front, label, look in fronts:
        if front.size:
            axes.plot(*front[:, np.argsort(front[0])], ls=":" if is_line else "none", lw=1, label=label, **look)


def _draw_later_values(axes: style.Axes, points: TradeOffs, pair: tuple[str, str], library: Library) -> None:
    """The samples whose values today are not among the recorded points."""
    if not set(pair) <= set(library.metrics):
        return
    today = np.array([library.values(metric) for metric in pair])
    # A mean may differ in its last digits from the recorded one.
    recorded = set(zip(*_places(points, Role.MEASURED, pair).astype(np.float32), strict=True))
    is_new = np.array([point not in recorded for point in zip(*today.astype(np.float32), strict=True)])
    later = today[:, style.thinned(np.flatnonzero(is_new & np.isfinite(today).all(axis=0)))]
    if later.size:
        axes.plot(*later, ls="none", marker="s", ms=4.5, color=style.INK, zorder=2.5, label="also measured by now")


def _draw_bounds(axes: style.Axes, points: TradeOffs, pair: tuple[str, str], library: Library) -> None:
    """An arrow from each bound, towards the side on which the true value lies."""
    from matplotlib.path import Path

    measured = _places(points, Role.MEASURED, pair)
    is_drawn = np.isfinite(measured).all(axis=0)
    to_the_right = np.array([[0, 0], [1, 0], [0.7, 0.2], [1, 0], [0.7, -0.2]])
    look = {"ls": "none", "mfc": "none", "mec": style.INK, "mew": 0.9}
    has_bounds = False
    for metric, rising in zip(pair, (to_the_right, to_the_right[:, ::-1]), strict=True):
        kinds = points.kinds(metric, library)
        for kind, arrow in ((Kind.ABOVE, rising), (Kind.BELOW, -rising)):
            if (is_bound := is_drawn & (kinds == kind)).any():
                axes.plot(*measured[:, is_bound], marker=Path(arrow), ms=2 * _ARROW, label="_bounds", **look)
                has_bounds = True
    if has_bounds:  # in the legend, an upright arrow would reach into the next line
        centred = Path(to_the_right - [0.5, 0])
        axes.plot([], [], marker=centred, ms=_ARROW, label="bound: the value lies that way", **look)


def _draw_picks(axes: style.Axes, points: TradeOffs, pair: tuple[str, str]) -> None:
    picks, low, high = (_places(points, Role.PICK, pair, figure) for figure in ("value", "low", "high"))
    has_intervals = picks.shape[1] <= _MOST_PICKS
    label = "picks, with 90% intervals" if has_intervals else "picks"
    axes.scatter(*picks, s=55, facecolors="none", edgecolors=style.VERMILION, lw=1.4, zorder=3, label=label)
    if has_intervals:
        x_bars, y_bars = np.nan_to_num(np.abs(np.stack([picks - low, high - picks], axis=1)))
        with style.clipping(axes):
            axes.errorbar(*picks, y_bars, x_bars, fmt="none", color=style.VERMILION, lw=0.8, alpha=0.45)
        for rank, point in enumerate(picks.T, start=1):
            add_rank(axes, point, rank)


def _draw_aims(axes: style.Axes, screen: "Screen", pair: tuple[str, str]) -> None:
    """A line at each axis's target, and a shade over what lies outside its limit."""
    targets = {objective.metric: objective.goal.target for objective in screen.objectives}
    limits = {limit.metric: limit for limit in screen.limits}
    sides = [("x", axes.axvline, axes.axvspan), ("y", axes.axhline, axes.axhspan)]
    for metric, (side, line, shade) in zip(pair, sides, strict=True):
        if targets.get(metric) is not None:
            line(targets[metric], color=style.GREY, lw=0.8, ls="--", zorder=0)
        if metric not in limits:
            continue
        least, most = getattr(axes, f"get_{side}lim")()
        for start, end in ((least, min(limits[metric].low, most)), (max(limits[metric].high, least), most)):
            if start < end:
                shade(start, end, color=style.PALE, alpha=0.45, lw=0, zorder=0, label="outside the limit")
        axes.set(**{f"{side}lim": (least, most)})
