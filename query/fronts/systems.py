"""Which systems of a few elements a palette has."""

import math
from itertools import combinations

from compsieve.query.refusals import ManySystemsError, SystemSizeError
from compsieve.store.model.grid import Grid
from compsieve.store.model.lattice import Lattice

MAX_SYSTEMS = 60_000


def check_system_size(palette: Grid, size: int) -> None:
    if not 2 <= size <= len(palette.elements):
        raise SystemSizeError(palette.system, len(palette.elements), size)


def systems_of(lattice: Lattice, size: int) -> list[list[int]]:
    """Every set of `size` elements, by position, that has the required ones. Too many are refused."""
    required = [element for element, low in enumerate(lattice.low) if low]
    optional = [element for element, low in enumerate(lattice.low) if not low]
    free_places = size - len(required)
    if free_places < 0:
        return []
    count = math.comb(len(optional), free_places)
    if count > MAX_SYSTEMS:
        raise ManySystemsError(len(lattice.low), size, count, MAX_SYSTEMS)
    return [sorted([*required, *chosen]) for chosen in combinations(optional, free_places)]
