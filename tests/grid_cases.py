"""Small random grids and constraints, with the brute force that they are held to."""

import pickle
from itertools import combinations

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from compsieve.query.fronts.dual import dual_front
from compsieve.query.similarity import mixed_cosines
from compsieve.store.errors import InputError
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid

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
    summed = st.lists(element, min_size=2, max_size=4, unique=True).map("+".join)
    for name, (low, width) in draw(st.dictionaries(summed, ranges, max_size=3)).items():
        bounds[name] = (low, low + width + draw(st.sampled_from([0, 5])))
    try:
        constraints = Constraints.parse(
            bounds, draw(st.lists(element, max_size=2)), draw(st.none() | st.integers(1, len(elements)))
        )
        constraints.check(elements)
    except InputError:
        assume(False)
    return constraints


@st.composite
def vectors_for(draw, elements):
    """Element and concept vectors: unrelated, nearly parallel down to float32's last digits, or with duplicates."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    vectors = random.normal(size=(len(elements) + 2, draw(st.sampled_from([16, 3, 64, 2]))))
    basis, concepts = vectors[:-2], vectors[-2:]
    basis[:] = basis * draw(st.sampled_from([1, 0.3, 1e-2, 1e-6])) + draw(st.sampled_from([0, 1]))
    basis *= random.lognormal(sigma=draw(st.sampled_from([0, 0.3, 2])), size=(len(basis), 1))
    concepts[1] += concepts[0] * draw(st.sampled_from([0, 1, 10, 1e5, -3]))
    basis[: draw(st.sampled_from([1, 1, 1, 2, 3]))] = basis[0]
    return basis.astype(np.float32), concepts.astype(np.float32)


def brute_front(grid, element_vectors, concepts, rows):
    """The front codes of these rows, with every one of them scored."""
    return dual_front(mixed_cosines(grid.elements, grid.fractions_at(rows), element_vectors, concepts))


def map_elsewhere(function, pieces):
    """As on a cluster: work and results are pickled, and the order is not kept."""
    for piece in reversed(pieces):
        copied_function, copied_piece = pickle.loads(pickle.dumps((function, piece)))
        yield pickle.loads(pickle.dumps(copied_function(copied_piece)))
