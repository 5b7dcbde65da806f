"""Where a library's samples lie on a map: on the wafer, or among their elements."""

import math
from dataclasses import dataclass, field

import numpy as np

from compsieve.api.figures.geometry import TERNARY_SHARES, polygon_corners, principal_plane, ternary_line, wafer_column
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library

_MOST_CORNERS = 8
_MOST_COMPONENTS = 40  # elements that a list's map is projected from


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    is_small: bool = False


@dataclass(frozen=True)
class Layout:
    title: str
    points: Floats
    """Samples × 2. NaN where a sample has no place."""
    axes: tuple[str, str] | None = None
    """Their titles. None where the coordinates mean nothing to the reader."""
    outline: list[list[float]] = field(default_factory=list)
    rules: list[list[list[float]]] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    note: str = ""


def layouts(library: Library) -> list[Layout]:
    """The wafer, if there is one, and the compositions."""
    present = np.flatnonzero(library.fractions.max(axis=0) > 0)
    elements = [library.elements[column] for column in present]
    fractions = library.fractions[:, present]
    if len(elements) <= 2:
        compositions = _line(elements, fractions)
    elif len(elements) <= _MOST_CORNERS:
        compositions = _polygon(elements, fractions)
    else:
        compositions = _projection(fractions)
    return [_wafer(library, library.position), compositions] if library.position else [compositions]


def _wafer(library: Library, position: tuple[str, str]) -> Layout:
    """A file that holds several wafers has them side by side."""
    points = np.column_stack([library.values(name) for name in position])
    column = wafer_column(library)
    if column is None:
        return Layout("Wafer", points, axes=position)
    cells = library.columns[column].cast("string").fill_null("").to_numpy()
    names, wafers = np.unique(cells, return_inverse=True)
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    pitch = 1.25 * max((high - low).max(), 1e-9)
    across = math.ceil(math.sqrt(len(names)))
    order = np.arange(len(names))
    offsets = pitch * np.column_stack([order % across, -(order // across)])
    texts = [
        Text(x + (low[0] + high[0]) / 2, y + high[1] + 0.08 * pitch, f"{column} {name}"[:24], is_small=True)
        for name, (x, y) in zip(names, offsets.tolist(), strict=True)
    ]
    return Layout("Wafers", points + offsets[wafers], texts=texts)


def _line(elements: list[str], fractions: Floats) -> Layout:
    shares = np.linspace(0, 1, 6).tolist()
    texts = [Text(share, -0.08, f"{100 * share:.0f}", is_small=True) for share in shares]
    texts += [Text(0, 0.09, elements[0]), Text(1, 0.09, elements[-1])]
    points = np.column_stack([fractions[:, -1], np.zeros(len(fractions))])
    return Layout("Composition", points, outline=[[0, 0], [1, 0]], texts=texts, note=f"In at.% of {elements[-1]}.")


def _polygon(elements: list[str], fractions: Floats) -> Layout:
    """An element at each corner, and each sample at the mean of the corners, weighted by its fractions."""
    corners = polygon_corners(len(elements))
    texts = [Text(x, y, element) for element, (x, y) in zip(elements, (1.13 * corners).tolist(), strict=True)]
    outline = [*corners.tolist(), corners[0].tolist()]
    if len(elements) > 3:
        spokes = [[[0.0, 0.0], corner] for corner in corners.tolist()]
        note = "The nearer to a corner, the more of that element. Unlike samples can coincide."
        return Layout("Composition", fractions @ corners, None, outline, spokes, texts, note)
    rules = [ternary_line(corners, element, share).tolist() for element in range(3) for share in TERNARY_SHARES]
    return Layout("Ternary", fractions @ corners, None, outline, rules, texts, "The lines are 20 at.% apart.")


def _projection(fractions: Floats) -> Layout:
    commonest = np.argsort(-fractions.sum(axis=0), kind="stable")[:_MOST_COMPONENTS]
    points, _ = principal_plane(np.sqrt(fractions[:, commonest]))
    return Layout("Overview", points, note="Samples with similar compositions lie close together.")
