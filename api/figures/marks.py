"""A screen's samples on any plane: the candidates, coloured by their measurement, and the selection on top."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...query.evaluation import merit
from ...store.composition import Floats, Ints
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..result import Screen

_MOST_NUMBERED = 30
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
    axes: "Axes", screen: "Screen", points: Floats, among: Ints | None = None, coloured: bool = True, **dots: Any
) -> None:
    """`points` has an x and a y for each sample. `among` limits the drawing to some of their positions."""
    visible = np.isfinite(points).all(axis=1)
    if among is not None:
        visible &= np.isin(np.arange(len(points)), among)
    values = measured(screen)
    if len(points) == screen.candidates:
        _draw_candidates(axes, points, np.flatnonzero(visible), values if coloured else None, dots)
    picks = screen.selection.positions
    for label, group, look in _groups(screen):
        _draw_picks(axes, points[style.thinned(picks[group][visible[picks[group]]])], label, look, screen.selected)
    if screen.method != "fronts" and coloured:
        for rank, position in enumerate(picks[:_MOST_NUMBERED], 1):
            if visible[position]:
                tag = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.85}
                axes.annotate(str(rank), points[position], (5, 5), textcoords="offset points", fontsize=8, bbox=tag)
    if values is not None and screen.evaluation:
        best = np.nanargmax(merit(values, screen.evaluation.goal))
        if visible[best]:
            star = {"marker": "*", "s": 130, "color": "white", "edgecolors": style.INK, "lw": 0.9, "zorder": 5}
            axes.scatter(*points[best], label="best measured", **star)


def finish(figure: "Figure", screen: "Screen", subject: str) -> "Figure":
    """Add the colour bar, the legend and the title."""
    panels = list(figure.axes)
    scaled = [drawn for axes in panels for drawn in axes.collections if drawn.get_array() is not None]
    if scaled:
        figure.colorbar(scaled[0], ax=panels, label=metric_label(screen), extend="both", shrink=0.8, aspect=25)
    style.legend(figure)
    only = f" (the selected of {screen.candidates:,})" * (len(screen.selection.samples) < screen.candidates)
    style.title(figure, f"{style.text(screen.library)}: {subject}{only}")
    return figure


def _draw_candidates(axes: "Axes", points: Floats, every: Ints, values: Floats | None, dots: dict[str, Any]) -> None:
    has_value = np.zeros(len(points), dtype=np.bool_) if values is None else np.isfinite(values)
    plain, known = style.thinned(every[~has_value[every]]), style.thinned(every[has_value[every]])
    look = style.dots(len(plain) + len(known)) | dots
    if len(plain):
        sampled = f" ({len(plain):,} drawn)" * (len(plain) + len(known) < len(every))
        label = ("candidates" if values is None else "not measured") + sampled
        axes.scatter(*points[plain].T, color=style.PALE, label=label, **look)
    if values is not None and len(known):
        low, high = np.nanpercentile(values, [_OUTLIERS, 100 - _OUTLIERS])
        look = style.dots(len(known)) | dots
        axes.scatter(*points[known].T, c=values[known], cmap=style.SCALE, vmin=low, vmax=high, **look)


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


def _draw_picks(axes: "Axes", points: Floats, label: str, look: dict[str, Any], count: int) -> None:
    size = float(np.clip(4000 / count, 10, 70))
    ring = {"s": size, "facecolors": "none", "rasterized": style.dots(count)["rasterized"], **look}
    width = 0.6 + size / 70
    if count <= 100:  # a halo keeps a ring visible on any colour, but in a crowd it would hide the neighbours
        axes.scatter(*points.T, **ring | {"edgecolors": "white"}, lw=width + 1.4, zorder=3)
    axes.scatter(*points.T, **ring, lw=width, label=label, zorder=4)
