"""A scene's samples on any plane: the candidates, coloured by a value, and the selection on top."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.api.results.screen import Screen
from compsieve.api.results.shading import shades
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.method import Method
from compsieve.store.model.variables import written

from . import style
from .inexact import draw_bounds
from .ranks import add_rank, spread_ranks
from .scene import Colouring, Scene, is_finished

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NUMBERED = 30
_SHADES = 128
_SETTING_SERIES = (0, 3, 2, 4, 5, 6)  # without the one in the picks' colour
_FEW = 60  # marks that do not crowd each other
_MOST_DOTTED = 400  # more measured samples than this would cover a predicted map


@dataclass(frozen=True)
class _PickGroup:
    label: str
    ranks: Ints
    """0-based."""
    marker: str
    colour: str


def similarity_label(concept: str) -> str:
    return f"Cosine similarity to “{style.text(concept, 28)}”"


def panels(
    scene: Scene, draw: Callable[[Any, Colouring | None], None], subject: str, size: tuple[float, float] = style.SIZE
) -> "Figure":
    """A figure with a part for each of the scene's colourings, which `draw` fills with its axes."""
    colourings = scene.colourings()
    width, height = size
    figure = style.canvas(width * len(colourings), height)
    parts: Any = [figure] if len(colourings) == 1 else figure.subfigures(1, len(colourings))
    for part, colouring in zip(parts, colourings, strict=True):
        draw(part, colouring)
        coloured = [drawn for axes in part.axes for drawn in axes.collections if drawn.get_array() is not None]
        if colouring and coloured:
            part.colorbar(coloured[0], ax=part.axes, label=colouring.label, extend="both", shrink=0.8, aspect=25)
    return finish(figure, scene, subject if scene.predicted is None else f"{subject}, as predicted")


def finish(figure: "Figure", scene: Scene, subject: str) -> "Figure":
    """Add the legend and the title, and move the picks' numbers clear of each other."""
    style.legend(figure, columns=2 if figure.get_figwidth() < 8 else 4)
    caveat = ""
    if scene.has_only_picks:
        caveat = f"(of {scene.candidates:,} candidates, only the selected)"
    elif scene.candidates > style.MOST_DRAWN:
        caveat = f"(a random sample of the {scene.candidates:,} candidates)"
    style.title(figure, f"{style.text(scene.title + _setting(scene))}: {subject}", caveat)
    spread_ranks(figure)
    return figure


def _setting(scene: Scene) -> str:
    """The process values that all drawn samples share, as when a batch was kept to one temperature."""
    values = {name: scene.samples.columns[name].unique().to_pylist() for name in scene.samples.process}
    shared = [f"{name} {written(only[0])}" for name, only in values.items() if len(only) == 1 and only[0] is not None]
    return f" at {', '.join(shared)}" if shared else ""


def draw_samples(
    axes: style.Axes,
    scene: Scene,
    points: Floats,
    colouring: Colouring | None,
    among: Ints | None = None,
    size: float | None = None,
) -> None:
    """`points` has an x and a y for each sample. `among` limits the drawing to some, and `size` is a dot's area."""
    visible = np.isfinite(points.sum(axis=1))
    if among is not None:
        visible &= np.isin(np.arange(len(points)), among)
    bounds = scene.bounds.take(visible[scene.bounds.samples])
    if colouring is None:
        draw_grey(axes, scene, points, "candidates", size, visible)
    elif not scene.has_only_picks:
        _draw_coloured(axes, points, visible & ~(scene.is_tried & np.isnan(colouring.values)), colouring, size)
    if scene.predicted and scene.measured is not None:
        measured = points[visible & np.isfinite(scene.measured)]
        if 0 < len(measured) <= _MOST_DOTTED:
            axes.scatter(*measured.T, s=9, color=style.INK, edgecolors="white", lw=0.5, label="measured", zorder=2)
    draw_bounds(axes, points[bounds.samples], bounds.kinds, "a bound", 45 if len(bounds) <= _FEW else 14)
    failed = points[style.thinned(np.flatnonzero(visible & scene.failed))]
    if len(failed):
        cross = {"marker": "X", "s": 55 if len(failed) <= _FEW else 14, "edgecolors": "white", "lw": 0.6}
        axes.scatter(*failed.T, **cross, color=style.INK, label="failed", zorder=4)
    draw_selection(axes, scene, points, size, visible)


def draw_grey(
    axes: style.Axes,
    scene: Scene,
    points: Floats,
    label: str,
    size: float | None = None,
    among: Mask | None = None,
    look: dict[str, Any] | None = None,
) -> None:
    """The samples as plain dots, unless a `look` is given. A suggested batch has only its rings."""
    if scene.has_only_picks:
        return
    visible = np.isfinite(points.sum(axis=1)) if among is None else among.copy()
    if scene.screen and scene.screen.method is Method.SUGGEST:
        visible[scene.picks[scene.picks >= 0]] = False
    points = points[style.thinned(np.flatnonzero(visible))]
    colour = style.GREY if len(points) <= _FEW else style.PALE
    if look is None or len(points):
        axes.scatter(*points.T, **(look or {"color": colour}), label=label, **style.dots(len(points), size))


def draw_by_setting(axes: style.Axes, scene: Scene, points: Floats, label: str, size: float | None = None) -> None:
    """Like `draw_grey`, but with a shape and a colour for each process setting, if there are a few."""
    samples = scene.samples
    drawn = np.flatnonzero(np.isfinite(points.sum(axis=1)))
    cells = [samples.columns[name].take(drawn).to_pylist() for name in samples.process]
    settings = list(zip(*cells, strict=True))
    distinct = sorted(set(settings), key=lambda setting: [(cell is None, cell) for cell in setting])
    if not 1 < len(distinct) <= len(_SETTING_SERIES):
        draw_grey(axes, scene, points, label, size)
        return
    for series, setting in zip(_SETTING_SERIES, distinct, strict=False):
        among = np.isin(np.arange(len(points)), drawn[[one == setting for one in settings]])
        names = [f"{name} {written(cell) or 'not stated'}" for name, cell in zip(samples.process, setting, strict=True)]
        larger = 3 * size if size and len(drawn) <= _FEW else size  # so that the shapes can be told apart
        named = f"{label} at {style.text(', '.join(names), 30)}"
        draw_grey(axes, scene, points, named, larger, among, style.series(series))


def draw_selection(
    axes: style.Axes,
    scene: Scene,
    points: Floats,
    size: float | None = None,
    among: Mask | None = None,
    numbered: bool = True,
) -> None:
    """A ring round each pick, with its rank beside it, and a star on the best measured sample. None is filled."""
    visible = np.isfinite(points.sum(axis=1)) if among is None else among
    if scene.screen:
        picks = scene.picks
        is_drawn = (picks >= 0) & visible[picks]
        ring = float(np.clip(5000 / len(picks), 12, 80)) if size is None else 1.7 * size + 10
        for group in _groups(scene.screen):
            ranks = style.thinned(group.ranks[is_drawn[group.ranks]])
            _draw_rings(axes, points[picks[ranks]], ring, group)
        if numbered and scene.screen.method is not Method.FRONTS:
            for rank in np.flatnonzero(is_drawn[:_MOST_NUMBERED]).tolist():
                add_rank(axes, points[picks[rank]], rank + 1)
    best = scene.best
    if best is not None and visible[best.position]:
        label = scene.best_label + style.text(_setting(scene))
        star = {"marker": "*", "s": 300, "facecolors": "none", "clip_on": False}
        axes.scatter(*points[best.position], **star, edgecolors="white", lw=2.6, zorder=3)
        axes.scatter(*points[best.position], **star, edgecolors=style.INK, lw=1.1, zorder=5, label=label)


def _draw_coloured(axes: style.Axes, points: Floats, visible: Mask, colouring: Colouring, size: float | None) -> None:
    values = colouring.values
    unknown = style.thinned(np.flatnonzero(visible & np.isnan(values)))
    known = style.thinned(np.flatnonzero(visible & ~np.isnan(values)))
    if len(unknown):
        look = style.dots(int(visible.sum()), size)
        axes.scatter(*points[unknown].T, color=style.PALE, label="not measured", **look | {"s": 0.35 * look["s"]})
    if len(known):
        order = np.argsort(colouring.goal.merit(values[known]))
        known = known[order]  # where samples coincide, the darkest lies on top
        low, high = colouring.ends
        is_logarithmic = style.spans_decades(values)
        colours = {
            "cmap": style.scale(shades(colouring.goal, low, high, is_logarithmic, _SHADES), colouring.palette),
            "norm": "log" if is_logarithmic else "linear",
        }
        axes.scatter(*points[known].T, c=values[known], vmin=low, vmax=high, **colours, **style.dots(len(known), size))


def _groups(screen: Screen) -> list[_PickGroup]:
    """A batch is one group, and each Pareto front is one."""
    if screen.method is not Method.FRONTS:
        is_next = screen.method is not Method.BUDGET and not is_finished(screen)
        label = f"{'to measure next' if is_next else 'chosen'} ({screen.selected:,})"
        return [_PickGroup(label, np.arange(screen.selected), "o", style.VERMILION)]
    fronts = screen.selection.picks["front"].to_numpy()
    groups = []
    for concept, marker, colour in zip(screen.concepts, "os", (style.VERMILION, style.INK), strict=True):
        members = np.flatnonzero((fronts == concept) | (fronts == "both"))
        groups.append(_PickGroup(f"front of “{style.text(concept, 18)}” ({len(members):,})", members, marker, colour))
    return groups


def _draw_rings(axes: style.Axes, points: Floats, size: float, group: _PickGroup) -> None:
    ring = {"s": size, "marker": group.marker, "facecolors": "none", "clip_on": False}
    ring["rasterized"] = style.dots(len(points))["rasterized"]
    width = min(0.7 + size / 70, 1.8)
    if len(points) <= _FEW:  # a halo sets a ring off from any colour, but in a crowd hides the neighbours
        axes.scatter(*points.T, **ring, edgecolors="white", lw=width + 1.2, zorder=3)
    axes.scatter(*points.T, **ring, edgecolors=group.colour, lw=width, label=group.label, zorder=4)
