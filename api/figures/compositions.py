"""A screen's selection in composition space."""

import math
from typing import TYPE_CHECKING

import numpy as np

from compsieve.query.surrogate.chemistry import mixing_entropy
from compsieve.store.model.composition import Floats, Ints

from . import marks, style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from compsieve.api.results.screen import Screen

_MOST_PANELS = 12


def composition_plot(screen: "Screen") -> "Figure":
    """A binary plot for two elements, a ternary one for three, and for more a polygon with an element at each corner.

    In a polygon a sample lies at the mean of the corners, weighted by its fractions, so unlike samples can coincide.
    """
    samples, present = screen.selection.samples, elements_present(screen)
    if len(present) < 3:
        return element_trends(screen)
    angles = np.pi / 2 + 2 * np.pi * np.arange(len(present)) / len(present)
    corners = np.column_stack([np.cos(angles), np.sin(angles)])
    figure = style.canvas()
    axes = style.axes(figure, aspect="equal")
    axes.set_axis_off()
    axes.fill(*corners.T, fill=False, edgecolor=style.GREY, lw=1)
    for column, corner in zip(present, corners, strict=True):
        axes.text(*1.17 * corner, samples.elements[column], ha="center", va="center", fontsize=12, weight="bold")
    axes.update_datalim(1.17 * corners)
    if len(present) == 3:
        _ternary_scales(axes, corners, [samples.elements[column] for column in present])
    else:
        for corner in corners:
            axes.plot(*np.array([(0, 0), corner]).T, color=style.PALE, lw=0.6, zorder=0)
    marks.draw_samples(axes, screen, samples.fractions[:, present] @ corners)
    return marks.finish(figure, screen, "the compositions" + " (projected)" * (len(present) > 3))


def element_trends(screen: "Screen") -> "Figure":
    """The measurement, or without one the similarity to the first concept, against each element's share."""
    samples, present = screen.selection.samples, elements_present(screen)
    spreads = samples.fractions[:, present].std(axis=0)
    shown = present[-1:] if len(present) < 3 else present[np.sort(np.argsort(-spreads)[:_MOST_PANELS])]
    values, label, dots = _heights(screen)
    across = min(len(shown), 2 if len(shown) == 4 else 3)
    down = math.ceil(len(shown) / across)
    figure = style.canvas(height=max(4.8, 1.8 * down))
    for index, column in enumerate(shown):
        rest = f", the rest {samples.elements[present[0]]}" * (len(present) == 2)
        axes = style.axes(figure, down, across, index + 1, x=f"{samples.elements[column]} (at.%{rest})")
        axes.tick_params(labelleft=index % across == 0)
        points = np.column_stack([100 * samples.fractions[:, column], values])
        marks.draw_samples(axes, screen, points, grey_as=dots, numbered=across == 1, size=6 if across > 1 else None)
    figure.supylabel(label, fontsize=10, multialignment="center")
    return marks.finish(figure, screen, "the compositions" if across == 1 else "element by element")


def elements_present(screen: "Screen") -> Ints:
    """The columns of the elements that some candidate holds."""
    samples = screen.selection.samples
    if len(samples) < screen.candidates:
        return np.arange(len(samples.elements))
    return np.flatnonzero(samples.fractions.max(axis=0) > 0)


def _heights(screen: "Screen") -> tuple[Floats, str, str]:
    """A value that the picks have too, or they could not be drawn, with the labels of its axis and of its dots."""
    values, picks, positions = marks.measured(screen), screen.selection.picks, screen.selection.positions
    if values is not None and np.isfinite(values[positions]).any():
        return values, marks.metric_label(screen), "measured"
    if values is not None and "predicted" in picks.column_names:
        values = values.copy()
        values[positions] = picks["predicted"].to_numpy()
        return values, f"{marks.metric_label(screen)}\nas measured or, for the batch, as predicted", "measured"
    if not screen.concepts:
        return mixing_entropy(screen.selection.samples.fractions), "Mixing entropy (k per atom)", "candidates"
    return screen.selection.scores[:, 0], marks.similarity_label(screen.concepts[0]), "candidates"


def _ternary_scales(axes: style.Axes, corners: Floats, elements: list[str]) -> None:
    """Each element's scale runs along the edge that ends in its corner, and its ticks continue its grid lines."""
    for index, element in enumerate(elements):
        own, start, other = np.roll(corners, -index, axis=0)
        outward = (start - other) / np.linalg.norm(start - other)
        for share in (0.2, 0.4, 0.6, 0.8):
            near, far = (share * own + (1 - share) * end for end in (start, other))
            axes.plot(*np.array([near, far]).T, color=style.PALE, lw=0.6, zorder=0)
            axes.plot(*np.array([near, near + 0.05 * outward]).T, color=style.GREY, lw=0.8)
            axes.text(
                *near + 0.125 * outward, f"{100 * share:.0f}", ha="center", va="center", fontsize=8, color=style.GREY
            )
        place, angle = -0.78 * other, (math.degrees(math.atan2(*(own - start)[::-1])) + 90) % 180 - 90
        axes.text(*place, f"{element} (at.%)", ha="center", va="center", rotation=angle, fontsize=10)
        axes.update_datalim([1.05 * place])
