from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from grid_cases import ELEMENTS, brute_front, constraints_for, grids, map_elsewhere, vectors_for
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from compsieve.api.results.refusals import worded_refusals
from compsieve.query.fronts import palette
from compsieve.query.fronts.palette import palette_fronts
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid


@settings(max_examples=30)
@given(grids().filter(lambda grid: len(grid.elements) <= 5), st.data())
def test_each_system_has_its_own_front_and_together_they_hold_the_palettes(grid, data):
    size = data.draw(st.integers(2, len(grid.elements)))
    constraints = data.draw(st.just(Constraints()) | constraints_for(grid.elements))
    element_vectors, concepts = data.draw(vectors_for(grid.elements))
    everything = grid.library()
    allowed = constraints.allows(grid.elements, everything.fractions)
    everything = everything.take(allowed & (np.count_nonzero(everything.fractions, axis=1) <= size))
    assume(len(everything))
    with patch.object(palette, "_PIECE_SYSTEMS", 4):
        found = palette_fronts(grid, element_vectors, concepts, size, constraints, map_elsewhere)

    expected = {}
    for members in map(list, combinations(range(len(grid.elements)), size)):
        inside = everything.take(~np.delete(everything.fractions, members, axis=1).any(axis=1))
        if len(inside):
            alone = Grid(tuple(grid.elements[member] for member in members), grid.divisions)
            own_rows = alone.rows_of(np.rint(inside.fractions[:, members] * grid.divisions).astype(int))
            codes = brute_front(alone, element_vectors[members], concepts, own_rows)
            expected[alone.system] = inside.rows[codes > 0].tolist(), codes[codes > 0].tolist()
    assert expected == {
        name: (found.rows[found.system == index].tolist(), found.codes[found.system == index].tolist())
        for index, name in enumerate(found.systems)
    }
    codes = brute_front(grid, element_vectors, concepts, everything.rows)
    assert np.isin(everything.rows[codes > 0], found.rows).all()
    assert found.candidates == len(everything)


@pytest.mark.parametrize(
    ("elements", "size", "step", "error", "message"),
    [
        (4, 5, 5, InputError, "2 to 4 elements, not 5"),
        (4, 1, 5, InputError, "2 to 4 elements, not 1"),
        (40, 5, 10, LimitError, "658,008 systems"),
        (40, 2, 1, LimitError, "too many to number: a step of 4 at.% would fit"),
    ],
)
def test_an_impossible_or_oversized_palette_is_refused_at_once(elements, size, step, error, message):
    vectors = np.eye(elements, dtype=np.float32)
    with pytest.raises(error, match=message), worded_refusals():
        palette_fronts(Grid(SYMBOLS[:elements], 100 // step), vectors, vectors[:2], size)


def test_fronts_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(palette, "MAX_SELECTED", 10)
    vectors = np.eye(5, dtype=np.float32)
    with pytest.raises(LimitError, match="coarser step"), worded_refusals():
        palette_fronts(Grid(ELEMENTS[:5], 10), vectors, vectors[:2], 3)
