"""Small random grids and constraints, with the brute force that they are held to."""

from itertools import combinations

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from compsieve.store.constraints import Constraints
from compsieve.store.errors import InputError
from compsieve.store.grid import Grid

ELEMENTS = ("Ru", "Ag", "Pt", "Co", "Ni", "Fe", "Ir", "Cu", "Pd")


def every_composition(grid):
    """Stars and bars, in lexicographic order."""
    places = grid.divisions + len(grid.elements) - 1
    bars = np.array([(-1, *chosen, places) for chosen in combinations(range(places), len(grid.elements) - 1)])
    return (np.diff(bars) - 1) / grid.divisions


@st.composite
def grids(draw, max_size=3000):
    elements = tuple(draw(st.permutations(ELEMENTS))[: draw(st.integers(2, len(ELEMENTS)))])
    finest = max(divisions for divisions in range(1, 201) if Grid(elements, divisions).size <= max_size)
    return Grid(elements, finest + 1 - draw(st.integers(1, finest)))


@st.composite
def constraints_for(draw, elements):
    element = st.sampled_from(elements)
    ranges = st.tuples(st.sampled_from([0, 0, 5, 10, 100 / 3]), st.sampled_from([0, 7, 20, 35, 60]))
    bounds = {
        name: (low, low + width) for name, (low, width) in draw(st.dictionaries(element, ranges, max_size=3)).items()
    }
    try:
        constraints = Constraints.parse(
            bounds, draw(st.lists(element, max_size=2)), draw(st.none() | st.integers(1, len(elements)))
        )
        constraints.check(elements)
    except InputError:
        assume(False)
    return constraints
