"""The compositions to choose among, in an order and at coordinates that owe nothing to how a file lists them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from compsieve.query.composition_keys import DIGITS, keys
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.process import Variable
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Floats, Ints, Mask, Vectors, alphabetical

SAMPLE = 2048
"""Compositions that stand for a library in its means and spreads."""

_DIRECTIONS = 256
_BLOCK = 4096

_Hashes = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Candidates:
    elements: tuple[str, ...]
    fractions: Floats
    """Candidates × elements."""
    vectors: Vectors | Callable[[Ints], Vectors] | None = None
    """A text model's, for each element. In mode `prompt`, a function that embeds the candidates at some positions.
    Without them, all elements are equally unlike."""
    barred: Mask | None = None
    """Those that are never picked."""
    literature: LiteratureScore | None = None
    """What the literature says for the material's purpose, if that is known."""
    numbers: Floats | None = None
    categories: Ints | None = None
    variables: tuple[Variable, ...] = ()
    """These three are the process variables, as `Samples` has them."""

    def __len__(self) -> int:
        return len(self.fractions)

    @property
    def samples(self) -> Samples:
        return Samples(self.elements, self.fractions, self.numbers, self.categories, self.variables)


def shuffled(candidates: Candidates, taken: Floats | None = None) -> tuple[Ints, Ints]:
    """One position for each distinct composition, then those of the repeats, both without what is `taken`."""
    hashes = keys(candidates.elements, candidates.fractions)
    order = (
        np.lexsort((candidates.samples.keys(), hashes)) if candidates.variables else np.argsort(hashes, kind="stable")
    )
    return _once_each(candidates, order, hashes, None if taken is None else keys(candidates.elements, taken))


def open_samples(candidates: Candidates, taken: Samples | None = None) -> tuple[Ints, Ints]:
    """As `shuffled`, with a composition counting anew for each setting of the process variables."""
    hashes = candidates.samples.keys()
    return _once_each(candidates, np.argsort(hashes, kind="stable"), hashes, None if taken is None else taken.keys())


def _once_each(candidates: Candidates, order: Ints, hashes: _Hashes, taken: _Hashes | None) -> tuple[Ints, Ints]:
    if candidates.barred is not None:
        order = order[~candidates.barred[order]]
    if taken is not None:
        order = order[~np.isin(hashes[order], taken)]
    first = np.ones(len(order), dtype=np.bool_)
    first[1:] = hashes[order[1:]] != hashes[order[:-1]]
    return order[first], order[~first]


@dataclass(frozen=True, eq=False)
class Space:
    """A library's elements in alphabetical order, absent ones left out."""

    elements: tuple[str, ...]
    columns: Ints
    """Where the candidates have them."""
    sample: Floats
    """Compositions that stand for the library."""

    @classmethod
    def of(cls, candidates: Candidates, distinct: Ints, others: Floats | None = None) -> Self:
        """The space of the candidates at these shuffled positions, and of other compositions in shuffled order."""
        others = candidates.fractions[:0] if others is None else others
        present = candidates.fractions.sum(axis=0) + others.sum(axis=0) > 0
        columns = np.array([column for column in alphabetical(candidates.elements) if present[column]])
        sample = np.vstack([candidates.fractions[distinct[:SAMPLE]], others[:SAMPLE]])
        elements = tuple(candidates.elements[column] for column in columns)
        return cls(elements, columns, _rounded(sample[:, columns]))

    def compositions(self, fractions: Floats) -> Floats:
        """Rows with the candidates' columns, as rows of this space."""
        return _rounded(fractions[:, self.columns])

    def shortlist(self, fractions: Floats, distinct: Ints, size: int) -> Ints:
        """The first `size` shuffled positions, and the corners, edges and faces that such a sample would miss."""
        if len(distinct) <= size:
            return distinct
        # Linear in x and √x: the first alone peaks at corners, and with the second anywhere along the boundary.
        directions = np.random.default_rng(0).normal(size=(_DIRECTIONS, 2 * len(self.columns))).astype(np.float32)
        reach, farthest = np.full(_DIRECTIONS, -np.inf), np.zeros(_DIRECTIONS, dtype=np.int64)
        for start in range(0, len(distinct), _BLOCK):
            x = self.compositions(fractions[distinct[start : start + _BLOCK]])
            heights = directions @ np.hstack([x, np.sqrt(x)]).astype(np.float32).T
            top = heights.argmax(axis=1)
            height = heights[np.arange(_DIRECTIONS), top]
            farthest, reach = np.where(height > reach, start + top, farthest), np.maximum(height, reach)
        return distinct[np.union1d(np.arange(size), farthest)]


def _rounded(fractions: Floats) -> Floats:
    return np.ascontiguousarray(np.rint(fractions * DIGITS) / DIGITS)
