"""The fronts of every system of k elements from a palette."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from compsieve.query.refusals import LargeSystemFrontsError, ManySystemsError, SystemSizeError
from compsieve.query.similarity import mixed_cosines
from compsieve.store.model.composition import Ints, Vectors
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import UNCONSTRAINED, Grid
from compsieve.store.model.lattice import Lattice

from .boxes import Mixing
from .dual import dual_front
from .grids import LISTED_CELLS, MAX_COMPOSITIONS, MapPieces, contenders, run_pieces

MAX_SYSTEMS = 60_000
MAX_SELECTED = 10_000_000
"""Selected compositions, summed over the systems."""

_PIECE_CELLS = 20_000_000  # compositions × elements, about a fifth of a second
_PIECE_SYSTEMS = 500


@dataclass(frozen=True, eq=False)
class PaletteFronts:
    """`system`, `rows` and `codes` have one entry for each selected composition of each system, in that order."""

    candidates: int
    """A composition that several systems share counts once."""
    systems: tuple[str, ...]
    """Those in which the constraints allow a composition, with their elements in the palette's order."""
    system: Ints
    """Positions in `systems`."""
    rows: Ints
    """Of the whole palette's grid."""
    codes: Ints
    """As from `dual_front`."""


@dataclass(frozen=True, eq=False)
class _Palette:
    grid: Grid
    element_vectors: Vectors
    concepts: Vectors
    lattice: Lattice


def palette_fronts(
    grid: Grid,
    element_vectors: Vectors,
    concepts: Vectors,
    size: int,
    constraints: Constraints = UNCONSTRAINED,
    map_pieces: MapPieces = map,
) -> PaletteFronts:
    """Screen every system of `size` elements, each as `grid_front_rows` would screen it alone."""
    palette = _Palette(grid, element_vectors, concepts, _lattice(grid, size, constraints))
    systems = _systems(palette.lattice, size)
    cells = min(size * Grid(grid.elements[:size], grid.divisions).size, LISTED_CELLS)
    share = min(_PIECE_CELLS // cells, _PIECE_SYSTEMS)
    pieces = [(palette, first, systems[first : first + share]) for first in range(0, len(systems), share)]

    selected, count = {}, 0
    for first, table in run_pieces(_screen_systems, pieces, map_pieces):
        selected[first] = table
        count += table.shape[1]
        if count > MAX_SELECTED:
            raise LargeSystemFrontsError(MAX_SELECTED)
    system, rows, codes = np.hstack([selected[first] for first in sorted(selected)])
    names = tuple("-".join(grid.elements[element] for element in members) for members in systems)
    return PaletteFronts(palette.lattice.count(), names, system, rows, codes)


def _lattice(grid: Grid, size: int, constraints: Constraints) -> Lattice:
    """The allowed compositions of all the systems together. A job past a limit is refused."""
    if not 2 <= size <= len(grid.elements):
        raise SystemSizeError(grid.system, len(grid.elements), size)
    constraints = replace(constraints, max_elements=min(size, constraints.max_elements or size))
    constraints.check(grid.elements)
    fixed = len(constraints.present)
    systems = math.comb(len(grid.elements) - fixed, size - fixed)
    if systems > MAX_SYSTEMS:
        raise ManySystemsError(len(grid.elements), size, systems, MAX_SYSTEMS)
    grid.check_size(MAX_COMPOSITIONS, "a screen", constraints)
    return grid.lattice(constraints)


def _systems(lattice: Lattice, size: int) -> list[list[int]]:
    """The elements, by position, of each system that holds an allowed composition."""
    fixed = [element for element, low in enumerate(lattice.low) if low]
    free = [element for element, low in enumerate(lattice.low) if not low]
    systems = (sorted([*fixed, *chosen]) for chosen in combinations(free, size - len(fixed)))
    count = lru_cache(Lattice.count)
    return [members for members in systems if count(lattice.among(members))]


def _screen_systems(piece: tuple[_Palette, int, list[list[int]]]) -> tuple[int, Ints]:
    """The piece's first system, and the systems, rows and codes of its fronts."""
    palette, first, systems = piece
    mixing = Mixing.of(palette.element_vectors, palette.concepts, palette.grid.divisions)
    found = []
    for members in systems:
        own = contenders(palette.lattice.among(members), mixing.among(members))
        steps = np.zeros((len(own), len(palette.grid.elements)), dtype=np.int64)
        steps[:, members] = own
        found.append(steps)
    distinct, where = np.unique(palette.grid.rows_of(np.vstack(found)), return_inverse=True)
    system = first + np.repeat(np.arange(len(found)), list(map(len, found)))
    system, where = np.divmod(np.unique(system * len(distinct) + where), len(distinct))  # in order, and each once
    # An absent element adds an exact zero to each sum, so these equal the scores within any one system.
    fractions = palette.grid.fractions_at(distinct)
    scores = mixed_cosines(palette.grid.elements, fractions, palette.element_vectors, palette.concepts)
    codes = dual_front(scores[where], system)
    return first, np.array([system, distinct[where], codes])[:, codes > 0]
