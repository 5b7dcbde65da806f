"""The fronts of every system of k elements from a palette."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from compsieve.query.refusals import LargeSystemFrontsError
from compsieve.query.similarity import mixed_cosines
from compsieve.store.model.composition import Ints, Vectors
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import UNCONSTRAINED, Grid
from compsieve.store.model.lattice import Lattice

from .dual import dual_front
from .grids import LISTED_CELLS, MAX_COMPOSITIONS, MapPieces, contenders, run_pieces
from .mixing import Mixing
from .systems import check_system_size, systems_of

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
class _Piece:
    """Some of the systems, and all that screening them needs."""

    grid: Grid
    element_vectors: Vectors
    concepts: Vectors
    lattice: Lattice
    first: int
    """The first one's position among all systems."""
    systems: list[list[int]]


def palette_fronts(
    grid: Grid,
    element_vectors: Vectors,
    concepts: Vectors,
    size: int,
    constraints: Constraints = UNCONSTRAINED,
    map_pieces: MapPieces = map,
) -> PaletteFronts:
    """Screen every system of `size` elements, each as `grid_front_rows` would screen it alone."""
    check_system_size(grid, size)
    constraints = replace(constraints, max_elements=min(size, constraints.max_elements or size))
    lattice = grid.lattice(constraints)
    every_system = systems_of(lattice, size)
    grid.check_size(MAX_COMPOSITIONS, "a screen", constraints)
    count_compositions = lru_cache(Lattice.count)  # most systems share a lattice
    systems = [members for members in every_system if count_compositions(lattice.among(members))]

    cells = min(size * Grid(grid.elements[:size], grid.divisions).size, LISTED_CELLS)
    per_piece = min(_PIECE_CELLS // cells, _PIECE_SYSTEMS)
    pieces = [
        _Piece(grid, element_vectors, concepts, lattice, first, systems[first : first + per_piece])
        for first in range(0, len(systems), per_piece)
    ]

    selected = {}
    count = 0
    for first, table in run_pieces(_screen_systems, pieces, map_pieces):
        selected[first] = table
        count += table.shape[1]
        if count > MAX_SELECTED:
            raise LargeSystemFrontsError(MAX_SELECTED)
    system, rows, codes = np.hstack([selected[first] for first in sorted(selected)])
    names = tuple("-".join(grid.elements[element] for element in members) for members in systems)
    return PaletteFronts(lattice.count(), names, system, rows, codes)


def _screen_systems(piece: _Piece) -> tuple[int, Ints]:
    """The piece's first system, and the systems, rows and codes of its fronts."""
    grid = piece.grid
    mixing = Mixing.of(piece.element_vectors, piece.concepts, grid.divisions)
    found = []
    for members in piece.systems:
        own = contenders(piece.lattice.among(members), mixing.among(members))
        steps = np.zeros((len(own), len(grid.elements)), dtype=np.int64)
        steps[:, members] = own
        found.append(steps)

    rows, row_index = np.unique(grid.rows_of(np.vstack(found)), return_inverse=True)
    system = piece.first + np.repeat(np.arange(len(found)), list(map(len, found)))
    distinct_pairs = np.unique(system * len(rows) + row_index)  # in order, and each once
    system, row_index = np.divmod(distinct_pairs, len(rows))
    # An absent element adds an exact zero to each sum, so these equal the scores within any one system.
    scores = mixed_cosines(grid.elements, grid.fractions_at(rows), piece.element_vectors, piece.concepts)
    codes = dual_front(scores[row_index], system)
    return piece.first, np.array([system, rows[row_index], codes])[:, codes > 0]
