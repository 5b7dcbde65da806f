"""Samples as the model sees them: coordinates to measure distances in, and trends that the property may follow."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask, alphabetical

from .chemistry import Chemistry, mixing_entropy
from .conditions import Conditions
from .observations import Samples

_DIGITS = 6
_DIRECTIONS = 12  # principal directions that are kept of the element vectors
_LIST_BELOW = 0.5  # the share of the elements that a typical sample holds
_NO_SPREAD = 1e-4  # a trend that differs by less over a library says nothing about it


@dataclass(frozen=True, eq=False)
class Trend:
    """A score that the property may follow, such as the literature's. The readings decide whether it does."""

    score: Callable[[Samples], Floats]
    """In any unit."""
    correlation: float = 0.0
    """With the metric's value, as expected before any reading: negative if a high score promises a low value."""


@dataclass(frozen=True, eq=False)
class Knowledge:
    """What is known without any reading."""

    element_vectors: Floats | None = None
    """A row for each of the samples' elements, from a text model or any other."""
    literature: Trend | None = None
    physical: bool = True
    """Whether the elements' physical properties are used."""


class Part(IntEnum):
    """Where a coordinate comes from."""

    FRACTION = 0
    ROOT = 1
    """The square root of a fraction, which magnifies small additions."""
    TEXT = 2
    PHYSICAL = 3
    PROCESS = 4


@dataclass(frozen=True, eq=False)
class Points:
    coordinates: Floats
    """For Euclidean distances, centred on the library."""
    views: tuple[Floats, ...]
    """For city-block distances, each scaled so that two samples are typically 1 apart. Only a list has them."""
    trends: Floats
    """Mixing entropy, and then each `Trend` in standard deviations over the library."""

    def __len__(self) -> int:
        return len(self.coordinates)

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)(self.coordinates[rows], tuple(view[rows] for view in self.views), self.trends[rows])

    def columns(self) -> Floats:
        """Everything side by side."""
        return np.hstack([*self.views, self.coordinates, self.trends])


@dataclass(frozen=True, eq=False)
class Description:
    """What is said of a sample, before it is scaled to a library."""

    columns: Ints
    """Of the elements that occur, in alphabetical order."""
    mixes: dict[Part, Floats]
    """Element vectors, which are mixed by the fractions."""
    chemistry: Chemistry | None
    conditions: Conditions
    trends: tuple[Trend, ...]
    is_list: bool
    """Whether the samples are unrelated formulas, and not mixtures of the same few elements."""

    @classmethod
    def of(cls, library: Samples, present: Mask, knowledge: Knowledge, trends: tuple[Trend, ...]) -> Self:
        columns = np.array([column for column in alphabetical(library.elements) if present[column]])
        fractions = _rounded(library.fractions[:, columns])
        is_list = bool(np.mean(fractions[:, fractions.any(axis=0)] > 0) < _LIST_BELOW)
        chemistry = Chemistry.of([library.elements[column] for column in columns]) if knowledge.physical else None
        mixes = {}
        if knowledge.element_vectors is not None:
            vectors = knowledge.element_vectors[columns].astype(np.float64)
            lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
            mixes[Part.TEXT] = _principal(vectors / lengths)
        if chemistry is not None:
            mixes[Part.PHYSICAL] = _principal(chemistry.properties)
        return cls(columns, mixes, chemistry, Conditions.of(library), trends, is_list)

    @property
    def parts(self) -> Ints:
        """The `Part` of each coordinate."""
        widths = dict.fromkeys((Part.FRACTION, Part.ROOT), len(self.columns))
        widths |= {part: vectors.shape[1] for part, vectors in self.mixes.items()}
        widths[Part.PROCESS] = len(self.conditions.variables)
        return np.repeat(list(widths), list(widths.values()))

    def points(self, samples: Samples) -> Points:
        fractions = _rounded(samples.fractions[:, self.columns])
        roots = np.sqrt(fractions)
        mixed = [fractions @ vectors for vectors in self.mixes.values()]
        coordinates = np.hstack([fractions, roots, *mixed, self.conditions.coordinates(samples)])
        trends = np.column_stack([mixing_entropy(fractions), *(trend.score(samples) for trend in self.trends)])
        if not self.is_list:
            return Points(coordinates, (), trends)
        return Points(coordinates, (roots, *(self.chemistry.views(fractions) if self.chemistry else ())), trends)


@dataclass(frozen=True, eq=False)
class Features:
    """The map from samples to points, scaled to one library."""

    description: Description
    centre: Floats
    view_units: tuple[Floats, ...]
    trend_centre: Floats
    trend_units: Floats

    @classmethod
    def of(cls, description: Description, library: Points) -> Self:
        """`library` describes a fair sample, in shuffled order."""
        view_units = []
        for place, view in enumerate(library.views):
            # The roots of the fractions keep one unit, or a rare element would count for as much as oxygen.
            deviations = view.std(axis=0) + 0.01 if place else np.ones(view.shape[1])
            view_units.append(deviations * max(_typical_distance(view / deviations), 0.1))
        trend_units = np.append(1, np.maximum(library.trends[:, 1:].std(axis=0), _NO_SPREAD))
        centre, trend_centre = library.coordinates.mean(axis=0), library.trends.mean(axis=0)
        return cls(description, centre, tuple(view_units), trend_centre, trend_units)

    def locate(self, samples: Samples) -> Points:
        return self.scaled(self.description.points(samples))

    def scaled(self, points: Points) -> Points:
        views = tuple(view / units for view, units in zip(points.views, self.view_units, strict=True))
        return Points(points.coordinates - self.centre, views, (points.trends - self.trend_centre) / self.trend_units)


def _typical_distance(shuffled: Floats) -> float:
    """The mean city-block distance between two rows."""
    return float(np.abs(shuffled - np.roll(shuffled, 1, axis=0)).sum(axis=1).mean())


def _principal(vectors: Floats) -> Floats:
    """The elements' places along their main directions, as far apart on average as pure elements are in fractions."""
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    places = (left * sizes)[:, : min(_DIRECTIONS, len(vectors) - 1)]
    return places * np.sqrt((len(vectors) - 1) / max(np.sum(places**2), 1e-12))


def _rounded(fractions: Floats) -> Floats:
    return np.ascontiguousarray(np.round(fractions, _DIGITS))
