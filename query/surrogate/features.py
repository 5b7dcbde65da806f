"""Samples as the model sees them: coordinates to measure distances in, and trends that the property may follow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask, alphabetical

from .chemistry import Chemistry, mixing_entropy
from .observations import Samples

_DIGITS = 6
_DIRECTIONS = 12  # principal directions that are kept of the element vectors
_LIST_BELOW = 0.5  # the share of the elements that a typical sample holds
_PAIRS = 256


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
    crowding: Trend | None = None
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
class Conditions:
    """Process variables as coordinates, in which each varies by about as much as any other."""

    middles: Floats
    ranges: Floats
    levels: Ints
    """The number of codes of each categorical variable."""

    @classmethod
    def of(cls, samples: Samples) -> Self:
        numbers = np.empty((1, 0)) if samples.numbers is None else samples.numbers
        least, most = np.nan_to_num(np.fmin.reduce(numbers)), np.nan_to_num(np.fmax.reduce(numbers))
        levels = np.empty(0, dtype=np.int64) if samples.categories is None else samples.categories.max(axis=0) + 1
        return cls((least + most) / 2, np.where(most > least, most - least, 1), levels)

    @property
    def variables(self) -> Ints:
        """The variable that each coordinate belongs to."""
        widths = np.append(np.ones(len(self.middles), dtype=np.int64), self.levels)
        return np.repeat(np.arange(len(widths)), widths)

    def coordinates(self, samples: Samples) -> Floats:
        blocks = [np.empty((len(samples), 0))]
        if samples.numbers is not None:
            blocks.append(np.nan_to_num((samples.numbers - self.middles) / self.ranges))
        if samples.categories is not None:
            for codes, count in zip(samples.categories.T, self.levels, strict=True):
                blocks.append((codes[:, None] == np.arange(count)) / 2)
        return np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class Features:
    """The map from samples to points, scaled to one library."""

    columns: Ints
    """Of the elements that occur, in alphabetical order."""
    mixes: dict[Part, Floats]
    """Element vectors, which are mixed by the fractions."""
    chemistry: Chemistry | None
    conditions: Conditions
    trends: tuple[Trend, ...]
    is_list: bool
    """Whether the samples are unrelated formulas, and not mixtures of the same few elements."""
    centre: Points | None = None
    units: Points | None = None

    @classmethod
    def of(cls, library: Samples, present: Mask, knowledge: Knowledge, trends: tuple[Trend, ...]) -> Self:
        """`library` is a fair sample in shuffled order. `present` marks all elements that may be asked about."""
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
        unscaled = cls(columns, mixes, chemistry, Conditions.of(library), trends, is_list)
        return unscaled._scaled_to(unscaled.locate(library))

    @property
    def parts(self) -> Ints:
        """The `Part` of each coordinate."""
        widths = dict.fromkeys((Part.FRACTION, Part.ROOT), len(self.columns))
        widths |= {part: vectors.shape[1] for part, vectors in self.mixes.items()}
        widths[Part.PROCESS] = len(self.conditions.variables)
        return np.repeat(list(widths), list(widths.values()))

    def locate(self, samples: Samples) -> Points:
        fractions = _rounded(samples.fractions[:, self.columns])
        roots = np.sqrt(fractions)
        mixed = [fractions @ vectors for vectors in self.mixes.values()]
        coordinates = np.hstack([fractions, roots, *mixed, self.conditions.coordinates(samples)])
        trends = np.column_stack([mixing_entropy(fractions), *(trend.score(samples) for trend in self.trends)])
        views = []
        if self.is_list:
            views = [roots, *(self.chemistry.views(fractions) if self.chemistry else [])]
        if self.centre is None or self.units is None:
            return Points(coordinates, tuple(views), trends)
        return Points(
            coordinates - self.centre.coordinates,
            tuple(view / unit for view, unit in zip(views, self.units.views, strict=True)),
            (trends - self.centre.trends) / self.units.trends,
        )

    def _scaled_to(self, library: Points) -> Self:
        centre = Points(library.coordinates.mean(axis=0), (), library.trends.mean(axis=0))
        trend_units = np.append(1, np.maximum(library.trends[:, 1:].std(axis=0), 1e-9))
        view_units = []
        for place, view in enumerate(library.views):
            # The roots of the fractions keep one unit, or a rare element would count for as much as oxygen.
            deviations = view.std(axis=0) + 0.01 if place else np.ones(view.shape[1])
            steps = np.abs(view - np.roll(view, 1, axis=0))[:_PAIRS] / deviations
            view_units.append(deviations * max(steps.sum(axis=1).mean(), 0.1))
        return replace(self, centre=centre, units=Points(np.ones(1), tuple(view_units), trend_units))


def _principal(vectors: Floats) -> Floats:
    """The elements' places along their main directions, as far apart on average as pure elements are in fractions."""
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    places = (left * sizes)[:, : min(_DIRECTIONS, len(vectors) - 1)]
    return places * np.sqrt((len(vectors) - 1) / max(np.sum(places**2), 1e-12))


def _rounded(fractions: Floats) -> Floats:
    return np.ascontiguousarray(np.round(fractions, _DIGITS))
