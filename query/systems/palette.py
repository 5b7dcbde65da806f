"""A palette's systems, and an even sample of each one's compositions."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from compsieve.query.fronts.systems import check_system_size, systems_of
from compsieve.query.refusals import FineStepError
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.lattice import Lattice
from compsieve.store.model.library import Library

_SAMPLE = 1024
_MOST_LISTED = 2_000_000  # compositions of one system


@dataclass(frozen=True, eq=False)
class Palette:
    """Every element of a system is present in all of its compositions, so that each is judged by what it adds."""

    elements: tuple[str, ...]
    """In alphabetical order, so that the order in which they were typed changes nothing."""
    lattice: Lattice
    systems: Ints
    """Systems × the positions of their elements. Each has a composition that the constraints allow."""

    @classmethod
    def of(cls, grid: Grid, size: int, constraints: Constraints) -> Self:
        """All systems of `size` of the grid's elements."""
        check_system_size(grid, size)
        elements = tuple(sorted(grid.elements))
        lattice = Grid(elements, grid.divisions).lattice(constraints)
        possible = [members for members in systems_of(lattice, size) if _count(_inside(lattice, members))]
        return cls(elements, lattice, np.array(possible, dtype=np.int64).reshape(-1, size))

    def compositions(self, system: int, most: int) -> Floats:
        """Up to `most` of one system's compositions, evenly drawn, under all of the palette's elements."""
        members = self.systems[system]
        steps = _sampled_steps(_inside(self.lattice, members.tolist()), most)
        fractions = np.zeros((len(steps), len(self.elements)))
        fractions[:, members] = steps / self.lattice.total
        return fractions

    def sample(self) -> Library:
        """Compositions that stand for all of the systems."""
        systems = np.random.default_rng(0).permutation(len(self.systems))[:_SAMPLE]
        fractions = np.vstack([self.compositions(system, _SAMPLE // len(systems)) for system in systems])
        return Library("", self.elements, fractions, np.arange(1, len(fractions) + 1))

    def names(self, system: int) -> tuple[str, ...]:
        return tuple(self.elements[position] for position in self.systems[system])


def _inside(lattice: Lattice, members: list[int]) -> Lattice:
    """The compositions that hold every one of these elements and no other."""
    own = lattice.among(members)
    return replace(own, low=tuple(max(low, 1) for low in own.low))


@lru_cache(maxsize=4096)  # most systems of a palette share a lattice
def _count(lattice: Lattice) -> int:
    return lattice.count()


@lru_cache(maxsize=256)
def _sampled_steps(lattice: Lattice, most: int) -> Ints:
    count = _count(lattice)
    if count > _MOST_LISTED:
        raise FineStepError(count, _MOST_LISTED)
    return lattice.steps()[np.random.default_rng(0).permutation(count)[:most]]
