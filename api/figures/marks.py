"""A screen's samples on any plane: the candidates, coloured by their measurement, and the selection on top."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...query.target import merit
from ...store.composition import Floats, Ints
from . import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..result import Screen

_MOST_NUMBERED, _MOST_HALOS = 30, 60
_OUTLIERS = 2  # % of the values at each end, which would otherwise use up the colour scale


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
    coloured: bool = True,
    size: float | None = None,
) -> None:
    """`points` has an x and a y for each sample. `among` limits the drawing to some, and `size` is a dot's area."""
    visible, picks = np.isfinite(points.sum(axis=1)), screen.selection.positions
    if among is not None:
        visible &= np.isin(np.arange(len(points)), among)
    values = measured(screen)
    if len(points) == screen.candidates:
        _draw_candidates(axes, screen, points, np.flatnonzero(visible), values if coloured else None, size)
    ring = float(np.clip(5000 / screen.selected, 12, 80)) if size is None else 1.7 * size + 10
    for label, group, look in _groups(screen):
        _draw_picks(axes, points[style.thinned(picks[group][visible[picks[group]]])], ring, label=label, **look)
    numbered = picks[: _MOST_NUMBERED if screen.method != "fronts" and (coloured or size is None) else 0]
    for rank, position in enumerate(numbered, 1):
        if visible[position]:
            _draw_rank(axes, points[position], rank)
    if values is not None and screen.evaluation:
        best = np.nanargmax(merit(values, screen.evaluation.goal))
        if visible[best]:
            star = {"marker": "*", "color": "white", "edgecolors": style.INK, "lw": 0.9, "zorder": 5, "clip_on": False}
            axes.scatter(*points[best], s=750 if best in numbered else 130, label="best measured", **star)


def finish(figure: "Figure", screen: "Screen", subject: str) -> "Figure":
    """Add the colour bar, the legend and the title."""
    panels = list(figure.axes)
    scaled = [drawn for axes in panels for drawn in axes.collections if drawn.get_array() is not None]
    if scaled:
        figure.colorbar(scaled[0], ax=panels, label=metric_label(screen), extend="both", shrink=0.8, aspect=25)
    style.legend(figure)
    only = f", only the selected of {screen.candidates:,} drawn" * (len(screen.selection.samples) < screen.candidates)
    style.title(figure, f"{style.text(screen.library)}: {subject}{only}")
    return figure


def _draw_candidates(
    axes: style.Axes, screen: "Screen", points: Floats, every: Ints, values: Floats | None, size: float | None
) -> None:
    has_value = np.zeros(len(points), dtype=np.bool_) if values is None else np.isfinite(values)
    plain, known = style.thinned(every[~has_value[every]]), style.thinned(every[has_value[every]])
    look = style.dots(len(plain) + len(known)) | ({"s": size} if size else {})
    if len(plain):
        sampled = f" ({len(plain):,} drawn)" * (len(plain) + len(known) < len(every))
        label, shrunk = ("candidates", 1.0) if values is None else ("not measured", 0.35)
        axes.scatter(*points[plain].T, color=style.PALE, label=label + sampled, **look | {"s": shrunk * look["s"]})
    if values is not None and len(known):
        # The best values are the darkest, and where samples coincide they lie on top.
        least_is_best = _least_is_best(screen, values)
        known = known[np.argsort(values[known])[:: -1 if least_is_best else 1]]
        low, high = np.nanpercentile(values, [_OUTLIERS, 100 - _OUTLIERS])
        look = style.dots(len(known)) | ({"s": size} if size else {})
        axes.scatter(*points[known].T, c=values[known], cmap=style.scale(least_is_best), vmin=low, vmax=high, **look)


def _groups(screen: "Screen") -> list[tuple[str, Ints, dict[str, Any]]]:
    """The picks by kind, each with its label and look."""
    if screen.method != "fronts":
        label = f"{'chosen' if screen.method == 'budget' else 'to measure next'} ({screen.selected:,})"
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
    if len(points) <= _MOST_HALOS:  # a halo sets a ring off from any colour, but in a crowd hides the neighbours
        axes.scatter(*points.T, **ring | {"edgecolors": "white"}, lw=width + 1.2, zorder=3)
    axes.scatter(*points.T, **ring, lw=width, label=label, zorder=4)


def _draw_rank(axes: style.Axes, point: Floats, rank: int) -> None:
    """A numbered disc. Where discs overlap, the higher rank lies on top."""
    layer = 6 + 2 * (_MOST_NUMBERED - rank)
    axes.scatter(*point, s=170, color="white", edgecolors=style.VERMILION, lw=1.8, zorder=layer, clip_on=False)
    axes.text(*point, str(rank), ha="center", va="center_baseline", fontsize=7.5, weight="bold", zorder=layer + 1)


def _least_is_best(screen: "Screen", values: Floats) -> bool:
    """Without an evaluation, a suggested batch shows the direction: it is predicted to beat the typical sample."""
    if screen.evaluation:
        return bool(screen.evaluation.best == np.nanmin(values))
    picks = screen.selection.picks
    return "predicted" in picks.column_names and bool(picks["predicted"][0].as_py() < np.nanmedian(values))
