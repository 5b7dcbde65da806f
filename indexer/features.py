"""Compositions as vectors for other people's models. Python, the command line, HTTP and SQL all get them here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Protocol, Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Vectors
from compsieve.store.model.method import Statistic
from compsieve.store.model.mixtures import ELEMENTS, Mixtures

from .embedder import Model
from .pooling import pool, unit_mean
from .prompts import PromptOptions, composition_prompts
from .table_model import TableModel

_CELLS = 1 << 21  # in a block of vectors
_PROMPTS = 200_000  # that are written out at a time


class Part(Protocol):
    """One model's share of a composition's vector."""

    @property
    def model(self) -> str: ...

    @property
    def names(self) -> list[str]: ...

    def unknown(self, elements: Sequence[str]) -> list[str]:
        """Those of the elements that it has no vector for."""

    def fill(self, mixtures: Mixtures, out: Vectors) -> None:
        """Write a row of `out` for each composition. All their elements are known."""


@dataclass(frozen=True, eq=False)
class Pooled:
    """Statistics of element vectors. It holds no model, so it pickles and works anywhere."""

    model: str
    dimensions: Sequence[str]
    element_vectors: Floats
    """A row for each of `ELEMENTS`, which is NaN for one that is not known."""
    statistics: tuple[Statistic, ...]
    """With none, the mean is scaled to length one."""

    @classmethod
    def of(cls, model: Model, elements: Sequence[str], statistics: Sequence[Statistic] = ()) -> Self:
        """For compositions of these elements, as far as their vectors are at hand: see `Model.cache_elements`.

        With no statistics it is the mean: of length one for a text model, and in its own units for a table.
        """
        vectors = model.element_features(elements)
        # If none of the elements is known, any other still shows how long a row of NaN must be.
        width = max(map(len, (vectors or model.element_features(ELEMENTS)).values()), default=1)
        matrix = np.array([vectors.get(element, np.full(width, np.nan)) for element in ELEMENTS])
        if isinstance(model, TableModel):
            return cls(model.name, model.table.names, matrix, tuple(statistics) or (Statistic.MEAN,))
        return cls(model.name, _numbered(width), matrix, tuple(statistics))

    @property
    def names(self) -> list[str]:
        pooled = [f"{statistic}_{dimension}" for statistic in self.statistics for dimension in self.dimensions]
        return pooled or list(self.dimensions)

    def unknown(self, elements: Sequence[str]) -> list[str]:
        return [element for element in elements if np.isnan(self.element_vectors[ELEMENTS.index(element), 0])]

    def fill(self, mixtures: Mixtures, out: Vectors) -> None:
        if self.statistics:
            pool(mixtures.fractions, self.element_vectors, self.statistics, out)
        else:
            unit_mean(mixtures.fractions, self.element_vectors, out)


@dataclass(frozen=True, eq=False)
class Prompted:
    """The vector of a sentence that states the composition."""

    text_model: Model
    options: PromptOptions

    @property
    def model(self) -> str:
        return self.text_model.name

    @property
    def names(self) -> list[str]:
        return _numbered(self.text_model.dimensions())

    def unknown(self, elements: Sequence[str]) -> list[str]:
        return []

    def precompute(self, mixtures: Mixtures) -> None:
        """Cache the vectors, so that the model fails now if it is going to, and not amid the output."""
        positions = np.flatnonzero(mixtures.has_composition)
        for start in range(0, len(positions), _PROMPTS):
            self.text_model.precompute(self._prompts(mixtures.take(positions[start : start + _PROMPTS])))

    def fill(self, mixtures: Mixtures, out: Vectors) -> None:
        out[:] = self.text_model.embed(self._prompts(mixtures))

    def _prompts(self, mixtures: Mixtures) -> list[str]:
        return composition_prompts(mixtures.library(), self.options)


class Featuriser:
    """The parts' vectors, side by side."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = tuple(parts)
        names = [part.names for part in parts]
        labelled = zip(_labels(parts), names, strict=True)
        self.names = [f"{label}_{name}" for label, own in labelled for name in own]
        self._ends = np.cumsum([0, *map(len, names)]).tolist()

    def faults(self, mixtures: Mixtures) -> dict[int, str]:
        """By position, why each row that gets no vector gets none."""
        empty = np.flatnonzero(~mixtures.has_composition).tolist()
        faults = {position: mixtures.reasons.get(position, "it has no composition") for position in empty}
        for part in self.parts:
            for element in part.unknown(mixtures.elements):
                entries = np.flatnonzero(mixtures.fractions.indices == ELEMENTS.index(element))
                holding = np.searchsorted(mixtures.fractions.indptr, entries, "right") - 1
                faults |= dict.fromkeys(holding.tolist(), f"{_label(part)} has no vector for {element}")
        return dict(sorted(faults.items()))

    def vectors(self, mixtures: Mixtures) -> Vectors:
        """A row for each composition, which is all NaN for each of the `faults`."""
        vectors = np.empty((len(mixtures), len(self.names)), np.float32)
        for positions, block in self.blocks(mixtures, np.arange(len(mixtures))):
            vectors[positions[0] : positions[-1] + 1] = block
        return vectors

    def blocks(self, mixtures: Mixtures, positions: Ints) -> Iterator[tuple[Ints, Vectors]]:
        """The same for the rows at these positions, some megabytes at a time."""
        is_sound = np.ones(len(mixtures), np.bool_)
        is_sound[list(self.faults(mixtures))] = False
        step = max(1, _CELLS // len(self.names))
        for start in range(0, len(positions), step):
            some = positions[start : start + step]
            sound = is_sound[some]
            block = self._of_sound(mixtures.take(some[sound]))
            if not sound.all():
                known = block
                block = np.full((len(some), len(self.names)), np.nan, np.float32)
                block[sound] = known
            yield some, block

    def _of_sound(self, mixtures: Mixtures) -> Vectors:
        block = np.empty((len(mixtures), len(self.names)), np.float32)
        if len(mixtures):
            for part, start, end in zip(self.parts, self._ends[:-1], self._ends[1:], strict=True):
                part.fill(mixtures, block[:, start:end])
        return block


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def _label(part: Part) -> str:
    """A model's name. A path is cut to its file's stem, so that names are the same on every machine."""
    path = PureWindowsPath(part.model)  # which takes either slash
    return path.stem if path.anchor else part.model


def _labels(parts: Sequence[Part]) -> list[str]:
    """The models' names, numbered where two are alike."""
    labels = [_label(part) for part in parts]
    return [f"{label}#{place + 1}" if labels.count(label) > 1 else label for place, label in enumerate(labels)]
