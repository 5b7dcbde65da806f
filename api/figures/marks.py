"""A screen's samples on any plane: the candidates, coloured by their measurement, and the selection on top."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Goal

from . import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.screen import Screen

_MOST_NUMBERED = 30
_FEW = 60  # marks that do not crowd each other
_OUTLIERS = 2  # % of the values at each end, which would otherwise use up the colour scale


class _Colours(NamedTuple):
    low: float
    high: float
    least_is_darkest: bool


def measured(screen: "Screen") -> Floats | None:
    """Each sample's value of the screen's metric, NaN where there is none. None if no sample has one."""
    samples = screen.selection.samples
    if screen.metric is None or screen.metric not in samples.columns:
        return None
    values = samples.values(screen.metric)
    return values if np.isfinite(values).any() else None


def metric_label(screen: "Screen") -> str:
    metric = screen.metric or ""
    return style.quantity(metric, screen.selection.samples.units.get(metric))


def similarity_label(concept: str) -> str:
    return f"Cosine similarity to “{style.text(concept, 28)}”"


def draw_samples(
    axes: style.Axes,
    screen: "Screen",
    points: Floats,
    among: Ints | None = None,
    grey_as: str | None = None,
    numbered: bool = True,
    size: float | None = None,
) -> None:
    """`points` has an x and a y for each sample. `among` limits the drawing to some, and `size` is a dot's area.

    With the label `grey_as`, the samples are not coloured by their measurement.
    """
    visible, picks = np.isfinite(points.sum(axis=1)), screen.selection.positions
    if among is not None:
        visible &= np.isin(np.arange(len(points)), among)
    values = measured(screen)
    if len(points) == screen.candidates:
        if grey_as or values is None:
            pending = screen.selection.mask & (screen.method is Method.SUGGEST)  # these have only their ring
            _draw_grey(axes, points[visible & ~pending], grey_as or "candidates", size)
        else:
            _draw_coloured(axes, points[visible], values[visible], _colours(screen, values), size)
    ring = float(np.clip(5000 / screen.selected, 12, 80)) if size is None else 1.7 * size + 10
    for label, group, look in _groups(screen):
        _draw_picks(axes, points[style.thinned(picks[group][visible[picks[group]]])], ring, label=label, **look)
    ranked = picks[: _MOST_NUMBERED if numbered and screen.method is not Method.FRONTS else 0]
    for rank, position in enumerate(ranked, 1):
        if visible[position]:
            _draw_rank(axes, points[position], rank)
    if values is not None and screen.goal:
        best = screen.goal.best(values)
        if visible[best]:
            _draw_best(axes, points[best], best in ranked)


def finish(figure: "Figure", screen: "Screen", subject: str) -> "Figure":
    """Add the colour bar, the legend and the title."""
    panels = list(figure.axes)
    scaled = [drawn for axes in panels for drawn in axes.collections if drawn.get_array() is not None]
    if scaled:
        figure.colorbar(scaled[0], ax=panels, label=metric_label(screen), extend="both", shrink=0.8, aspect=25)
    style.legend(figure)
    caveat = ""
    if len(screen.selection.samples) < screen.candidates:
        caveat = f"(of {screen.candidates:,} candidates, only the selected)"
    elif screen.candidates > style.MOST_DRAWN:
        caveat = f"(a random sample of the {screen.candidates:,} candidates)"
    style.title(figure, f"{style.text(screen.library)}: {subject}", caveat)
    return figure


def _draw_grey(axes: style.Axes, points: Floats, label: str, size: float | None) -> None:
    points = points[style.thinned(np.arange(len(points)))]
    colour = style.GREY if len(points) <= _FEW else style.PALE
    axes.scatter(*points.T, color=colour, label=label, **style.dots(len(points), size))


def _draw_coloured(axes: style.Axes, points: Floats, values: Floats, colours: _Colours, size: float | None) -> None:
    unknown, known = (style.thinned(np.flatnonzero(mask)) for mask in (np.isnan(values), ~np.isnan(values)))
    if len(unknown):
        look = style.dots(len(points), size)
        axes.scatter(*points[unknown].T, color=style.PALE, label="not measured", **look | {"s": 0.35 * look["s"]})
    if len(known):
        # Where samples coincide, the darkest lies on top.
        known = known[np.argsort(values[known])[:: -1 if colours.least_is_darkest else 1]]
        scale = {"cmap": style.scale(colours.least_is_darkest), "vmin": colours.low, "vmax": colours.high}
        axes.scatter(*points[known].T, c=values[known], **scale, **style.dots(len(known), size))


def _colours(screen: "Screen", values: Floats) -> _Colours:
    """The best values are the darkest."""
    low, high = np.nanpercentile(values, [_OUTLIERS, 100 - _OUTLIERS])
    best = values[(screen.goal or Goal.MAX).best(values)]
    return _Colours(low, high, bool(best == np.nanmin(values)))


def _groups(screen: "Screen") -> list[tuple[str, Ints, dict[str, Any]]]:
    """The picks by kind, each with its label and look."""
    if screen.method is not Method.FRONTS:
        label = f"{'chosen' if screen.method is Method.BUDGET else 'to measure next'} ({screen.selected:,})"
        return [(label, np.arange(screen.selected), {"marker": "o", "edgecolors": style.VERMILION})]
    fronts = screen.selection.picks["front"].to_numpy()
    groups = []
    for concept, marker, colour in zip(screen.concepts, "os", (style.VERMILION, style.INK), strict=True):
        group = np.flatnonzero((fronts == concept) | (fronts == "both"))
        label = f"front of “{style.text(concept, 18)}” ({len(group):,})"
        groups.append((label, group, {"marker": marker, "edgecolors": colour}))
    return groups


def _draw_picks(axes: style.Axes, points: Floats, size: float, label: str, **look: Any) -> None:
    ring = {"s": size, "facecolors": "none", "rasterized": style.dots(len(points))["rasterized"], **look}
    width = min(0.7 + size / 70, 1.8)
    if len(points) <= _FEW:  # a halo sets a ring off from any colour, but in a crowd hides the neighbours
        axes.scatter(*points.T, **ring | {"edgecolors": "white"}, lw=width + 1.2, zorder=3)
    axes.scatter(*points.T, **ring, lw=width, label=label, zorder=4)


def _draw_rank(axes: style.Axes, point: Floats, rank: int) -> None:
    """A numbered disc. Where discs overlap, the higher rank lies on top."""
    layer = 6 + 2 * (_MOST_NUMBERED - rank)
    axes.scatter(*point, s=170, color="white", edgecolors=style.VERMILION, lw=1.8, zorder=layer, clip_on=False)
    axes.text(*point, str(rank), ha="center", va="center_baseline", fontsize=7.5, weight="bold", zorder=layer + 1)


def _draw_best(axes: style.Axes, point: Floats, has_rank: bool) -> None:
    """A star that shows round its own disc, and over those of its neighbours."""
    size, layer = (750, 5) if has_rank else (130, 6 + 2 * _MOST_NUMBERED)
    look = {"marker": "*", "color": "white", "edgecolors": style.INK, "lw": 0.9, "clip_on": False}
    axes.scatter(*point, s=size, zorder=layer, label="best measured", **look)
