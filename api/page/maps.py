"""What the browser needs to draw a library's map: points, their words, and values to colour them by."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from compsieve.api.results.screen import Screen
from compsieve.api.results.shading import shades
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.library import Library, failure_name
from compsieve.store.model.objective import Goal
from compsieve.store.model.readings import BOUND_SIGNS

from .layouts import Layout, layouts
from .samples import described

_ALL_DRAWN = 2500
_CELLS = (50, 100, 200, 400)  # across the map; a larger library is drawn with one sample in each
_ENOUGH_DRAWN = _ALL_DRAWN // 4  # cells of half the width then hold at most about `_ALL_DRAWN`
_MOST_ELEMENT_LAYERS = 8
_SHADES = 65


@dataclass(frozen=True)
class Layer:
    title: str
    values: Floats
    """One for each sample, or NaN."""
    kind: Literal["predicted", "measured", "element"]
    is_logarithmic: bool = False
    """Whether the colours go by the values' logarithms."""
    goal: Goal | None = None
    """The better a value, the darker its colour."""


def map_of(
    library: Library,
    screen: Screen | None,
    metric: str | None,
    first_layers: Sequence[Layer] = (),
    also: Sequence[int] = (),
    fit: FitRecord | None = None,
    goal: Goal | None = None,
) -> dict[str, Any]:
    """The samples with a screen's picks and a metric's values. The rows `also` are drawn however many there are.

    The values are coloured on the scale of `fit`, or else of the screen's own model.
    """
    layers = list(first_layers)
    is_failed = is_valued = np.zeros(len(library), bool)
    bounds: dict[int, str] = {}
    if metric in library.metrics:
        values = library.values(metric)
        fit = fit or (screen.fit if screen else None)
        is_logarithmic = fit is not None and fit.metric == metric and suits_logarithms(fit, values)
        layers.append(Layer(f"Measured {metric}", values, "measured", is_logarithmic, goal))
        is_failed = library.marked(failure_name(metric))
        is_valued = np.isfinite(values)
        bounded = library.readings(metric).bounds_without_value(values)
        for position, cell in zip(bounded.samples.tolist(), bounded.cells(), strict=True):
            bounds[position] = f"{BOUND_SIGNS[cell.kind]}{cell.value:.4g}"
    if len(library.elements) <= _MOST_ELEMENT_LAYERS:
        layers += [
            Layer(f"{name} (at.%)", 100 * library.fractions[:, i], "element") for i, name in enumerate(library.elements)
        ]
    picks = np.searchsorted(library.rows, screen.rows) if screen else np.empty(0, np.int64)
    kept = np.union1d(picks, np.searchsorted(library.rows, also))
    is_ranked = screen is not None and "rank" in screen.selection.picks.column_names
    return {
        "samples": len(library),
        "ranks": {row: rank if is_ranked else "" for rank, row in enumerate(library.rows[picks].tolist(), start=1)},
        "layers": [_about(layer) for layer in layers],
        "isColoured": bool(first_layers) or bool(is_valued.any()),
        "views": [_view(library, one, layers, kept, is_valued, is_failed, bounds) for one in layouts(library)],
    }


def suits_logarithms(fit: FitRecord, values: Floats) -> bool:
    """Whether the metric is modelled on a logarithmic scale, and these values, NaN aside, can be drawn on one."""
    return fit.scale == "log" and not np.any(values <= 0)


def _about(layer: Layer) -> dict[str, Any]:
    """A layer's words, and its colour bar: the values at its ends, and the darkness at even steps between."""
    known = layer.values[np.isfinite(layer.values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (1.0, 1.0)
    return {
        "title": layer.title,
        "kind": layer.kind,
        "logarithmic": layer.is_logarithmic,
        "ends": [low, high],
        "shades": shades(layer.goal, low, high, layer.is_logarithmic, _SHADES).round(3).tolist(),
        "darkest": layer.goal and layer.goal.best_is,
    }


def _view(
    library: Library,
    layout: Layout,
    layers: list[Layer],
    kept: Ints,
    is_valued: Mask,
    is_failed: Mask,
    bounds: dict[int, str],
) -> dict[str, Any]:
    """One layout's points, with their words and their values in each layer. The `kept` positions are all drawn."""
    placed = np.flatnonzero(np.isfinite(layout.points).all(axis=1))
    # Each group is thinned apart, so that few measured or failed samples are not lost among many others.
    groups = [placed, placed[is_valued[placed]], placed[is_failed[placed]], placed[np.isin(placed, list(bounds))]]
    thinned = [_thinned(layout.points, group) for group in groups]
    drawn = np.union1d(np.concatenate(thinned), np.intersect1d(kept, placed))
    samples = described(library, drawn)
    return {
        "title": layout.title,
        "axes": layout.axes,
        "outline": layout.outline,
        "rules": layout.rules,
        "texts": [asdict(text) for text in layout.texts],
        "note": layout.note,
        "rows": library.rows[drawn].tolist(),
        "x": numbers(layout.points[drawn, 0]),
        "y": numbers(layout.points[drawn, 1]),
        "names": [", ".join(filter(None, (sample.name, sample.place))) for sample in samples],
        "compositions": [sample.composition for sample in samples],
        "failed": np.flatnonzero(is_failed[drawn]).tolist(),
        "bounds": {point: bounds[position] for point, position in enumerate(drawn.tolist()) if position in bounds},
        "values": [numbers(layer.values[drawn]) for layer in layers],
    }


def _thinned(points: Floats, positions: Ints) -> Ints:
    """All of these samples or, of many, one in each cell of the map. Samples that crowd together get finer cells."""
    if len(positions) <= _ALL_DRAWN:
        return positions
    for across in _CELLS:
        drawn = _one_in_each_cell(points, positions, across)
        if len(drawn) >= _ENOUGH_DRAWN:
            break
    return drawn


def _one_in_each_cell(points: Floats, positions: Ints, across: int) -> Ints:
    """The sample nearest to the middle of each cell, with so many cells `across` the map."""
    shifted = points[positions] - points[positions].min(axis=0)
    scaled = shifted * across / (shifted.max() or 1.0)
    cells = np.rint(scaled)
    nearest_first = np.argsort(((scaled - cells) ** 2).sum(axis=1), kind="stable")
    _, firsts = np.unique(cells[nearest_first] @ [across + 1, 1], return_index=True)
    return positions[nearest_first[firsts]]


def numbers(values: Floats) -> list[float | None]:
    """For JSON, with the digits that a plot needs."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values.tolist()]
