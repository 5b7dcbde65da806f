"""Samples in composition space."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from compsieve.api.results.screen import Screen
from compsieve.query.surrogate.chemistry import mixing_entropy
from compsieve.store.model.composition import Floats

from . import marks, style
from .geometry import TERNARY_SHARES, polygon_corners, principal_plane, ternary_line
from .inexact import draw_inexact
from .scene import Colouring, Scene, Subject, scene_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CORNERS = 12
"""With more elements, a polygon shows nothing."""

_MOST_PANELS = 12
_TERNARY_AREA = 14_000  # in square points, the share of the triangle that dots may cover


def composition_plot(subject: Subject) -> "Figure":
    """A binary plot for two elements, a ternary one for three, and for more a polygon with an element at each corner.

    In a polygon a sample lies at the mean of the corners, weighted by its fractions, so unlike samples can coincide.
    Too many elements for a polygon are drawn by their principal components.
    Predictions get a second panel for their uncertainty, or in a binary plot a band.
    """
    scene = scene_of(subject)
    present = scene.elements_present
    if len(present) < 3:
        return element_trends(scene) if scene.predicted is None else _predicted_binary(scene)
    if len(present) > MOST_CORNERS:
        return _overview(scene)
    elements = [scene.samples.elements[column] for column in present]
    corners = polygon_corners(len(present))
    points = scene.samples.fractions[:, present] @ corners
    size = float(np.clip(_TERNARY_AREA / len(points), 3, 45)) if scene.predicted else None

    def draw(part: Any, colouring: Colouring | None) -> None:
        axes = style.axes(part, aspect="equal")
        _draw_polygon(axes, corners, elements)
        marks.draw_samples(axes, scene, points, colouring, size=size)

    title = "the compositions (projected)" if len(present) > 3 else "the compositions"
    if scene.samples.process and (scene.predicted or scene.measured is not None):
        title += f", each at its darkest {style.text(' and '.join(scene.samples.process))}"
    return marks.panels(scene, draw, title)


def _overview(scene: Scene) -> "Figure":
    """Similar compositions close together, along the principal components of their fractions' square roots."""
    points, (x, y) = principal_plane(np.sqrt(scene.samples.fractions[:, scene.elements_present]))

    def draw(part: Any, colouring: Colouring | None) -> None:
        marks.draw_samples(style.axes(part, x=x, y=y), scene, points, colouring)

    return marks.panels(scene, draw, "the compositions (projected)")


def element_trends(subject: Subject) -> "Figure":
    """The measurement, or without one the similarity to the first concept, against each element's share."""
    scene = scene_of(subject)
    samples, present = scene.samples, scene.elements_present
    values, label, dots = _heights(scene)
    has_height = np.isfinite(values)
    spreads = samples.fractions[has_height if has_height.any() else ~has_height][:, present].std(axis=0)
    most_varied = np.argsort(-spreads)[: np.clip(np.count_nonzero(spreads), 2, _MOST_PANELS)]
    shown = present[-1:] if len(present) < 3 else present[np.sort(most_varied)]
    across = min(len(shown), 2 if len(shown) == 4 else 3)
    down = math.ceil(len(shown) / across)
    size = 6 if across > 1 else None

    figure = style.canvas(height=max(4.8, 1.8 * down))
    for index, column in enumerate(shown):
        axes = style.axes(figure, down, across, index + 1, x=_share_label(scene, column))
        if style.spans_decades(values):
            style.logarithmic(axes)
        axes.tick_params(labelleft=index % across == 0)
        points = np.column_stack([100 * samples.fractions[:, column], values])
        draw_dots = marks.draw_by_setting if dots == "measured" else marks.draw_grey
        draw_dots(axes, scene, points, dots, size)
        if dots == "measured":
            draw_inexact(axes, scene, points[:, 0])
        marks.draw_selection(axes, scene, points, size, numbered=across == 1)
    figure.supylabel(label, fontsize=10, multialignment="center")
    return marks.finish(figure, scene, "the compositions" if across == 1 else "element by element")


def _predicted_binary(scene: Scene) -> "Figure":
    """The predicted curve within its 90% band, with the measurements."""
    assert scene.predicted is not None
    prediction, column = scene.predicted.prediction, scene.elements_present[-1]
    shares = 100 * scene.samples.fractions[:, column]
    order = np.argsort(shares)
    figure = style.canvas()
    axes = style.axes(figure, x=_share_label(scene, column), y=scene.metric_label)
    if style.spans_decades(prediction.predicted):
        style.logarithmic(axes)
    axes.plot(shares[order], prediction.predicted[order], color=style.BLUE, label="predicted")
    heights = prediction.predicted.copy()
    heights[scene.bounds.samples] = scene.bounds.values
    if scene.measured is not None:
        marks.draw_grey(axes, scene, np.column_stack([shares, scene.measured]), "measured")
        heights = np.where(np.isnan(scene.measured), heights, scene.measured)
    draw_inexact(axes, scene, shares)
    band = {"color": style.SKY, "alpha": 0.3, "lw": 0, "label": "90% interval", "zorder": 0}
    with style.clipping(axes):
        axes.fill_between(shares[order], prediction.low[order], prediction.high[order], **band)
    marks.draw_selection(axes, scene, np.column_stack([shares, heights]))
    return marks.finish(figure, scene, "the compositions, as predicted")


def _share_label(scene: Scene, column: int) -> str:
    elements, present = scene.samples.elements, scene.elements_present
    rest = f", the rest {elements[present[0]]}" if len(present) == 2 else ""
    return f"{elements[column]} (at.%{rest})"


def _heights(scene: Scene) -> tuple[Floats, str, str]:
    """Each sample's height, with the labels of that axis and of the dots. If it can be, the picks have one too."""
    values, screen = scene.measured, scene.screen
    if values is not None and (screen is None or np.isfinite(values[scene.picks]).any()):
        return values, scene.metric_label, "measured"
    if values is not None and screen and "predicted" in screen.selection.picks.column_names:
        predicted = _predicted_for_picks(screen, scene.metric)
        if predicted is None:
            return values, scene.metric_label, "measured"
        values = values.copy()
        values[scene.picks] = predicted
        return values, f"{scene.metric_label}\nas measured or, for the batch, as predicted", "measured"
    if screen and screen.concepts and scene.samples is screen.selection.samples:
        return screen.selection.scores[:, 0], marks.similarity_label(screen.concepts[0]), "candidates"
    return mixing_entropy(scene.samples.fractions), "Mixing entropy (k per atom)", "candidates"


def _predicted_for_picks(screen: Screen, metric: str | None) -> Floats | None:
    """What the batch predicted of this metric, or None. Its column `predicted` is of the first metric only."""
    picks = screen.selection.about_picks()
    column = "predicted" if metric == screen.metric else f"predicted_{metric}"
    return picks[column].to_numpy() if column in picks.column_names else None


def _draw_polygon(axes: style.Axes, corners: Floats, elements: list[str]) -> None:
    """The frame, with an element at each corner. A triangle gets scales, and any other polygon spokes."""
    axes.set_axis_off()
    axes.fill(*corners.T, fill=False, edgecolor=style.GREY, lw=1)
    for element, corner in zip(elements, corners, strict=True):
        axes.text(*1.17 * corner, element, ha="center", va="center", fontsize=12, weight="bold")
    axes.update_datalim(1.17 * corners)
    if len(elements) == 3:
        _ternary_scales(axes, corners, elements)
        return
    for corner in corners:
        axes.plot([0, corner[0]], [0, corner[1]], color=style.PALE, lw=0.6, zorder=0)


def _ternary_scales(axes: style.Axes, corners: Floats, elements: list[str]) -> None:
    """Each element's scale runs along the edge that ends in its corner, and its ticks continue its grid lines."""
    for index, element in enumerate(elements):
        own, start, other = np.roll(corners, -index, axis=0)
        outward = (start - other) / np.linalg.norm(start - other)
        for share in TERNARY_SHARES:
            near, far = ternary_line(corners, index, share)
            axes.plot(*np.array([near, far]).T, color=style.PALE, lw=0.6, zorder=0)
            axes.plot(*np.array([near, near + 0.05 * outward]).T, color=style.GREY, lw=0.8)
            axes.text(
                *near + 0.125 * outward, f"{100 * share:.0f}", ha="center", va="center", fontsize=8, color=style.GREY
            )
        run, rise = own - start
        angle = (math.degrees(math.atan2(rise, run)) + 90) % 180 - 90  # along the edge, and never upside down
        place = -0.78 * other
        axes.text(*place, f"{element} (at.%)", ha="center", va="center", rotation=angle, fontsize=10)
        axes.update_datalim([1.05 * place])
