from unittest.mock import Mock, patch

import numpy as np
import pytest
from grid_cases import ELEMENTS, brute_front, constraints_for, grids, map_elsewhere, vectors_for
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from compsieve.api.results.refusals import worded_refusals
from compsieve.query.fronts import grids as grid_fronts
from compsieve.query.fronts.boxes import Boxes, _Bounds
from compsieve.query.fronts.grids import grid_front_rows
from compsieve.query.fronts.mixing import Mixing
from compsieve.query.fronts.staircase import Staircase
from compsieve.query.similarity import mixed_cosines
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid

NEVER_LIST = {"_listed": lambda lattice: None, "has_few_elements": lambda lattice: False}
WAYS = {
    "listed": {"_listed": grid_fronts._listed},
    "searched": NEVER_LIST,
    "system by system": NEVER_LIST | {"has_few_elements": lambda lattice: True},
    "in pieces": NEVER_LIST | {"_FAN_OUT_CELLS": 40, "_PIECES": 2, "_BATCH_CELLS": 500},
}


def random_vectors(elements, seed=0):
    vectors = np.random.default_rng(seed).normal(0.5, size=(elements + 2, 32)).astype(np.float32)
    return vectors[:-2], vectors[-2:]


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=40)
@given(grids(), st.data())
def test_the_front_is_that_of_brute_force(way, grid, data):
    constraints = data.draw(st.just(Constraints()) | constraints_for(grid.elements))
    assume(grid.count(constraints))
    vectors = data.draw(vectors_for(grid.elements))
    rows = grid.allowed_rows(constraints)
    with patch.multiple(grid_fronts, **WAYS[way]):
        found = grid_front_rows(grid, *vectors, constraints, map_elsewhere)
    assert np.array_equal(found, rows[brute_front(grid, *vectors, rows) > 0])


def test_a_grid_too_large_to_list_has_the_front_of_brute_force():
    grid, vectors = Grid(ELEMENTS[:6], 32), random_vectors(6)
    assert grid.size * 6 > grid_fronts.LISTED_CELLS
    expected = np.flatnonzero(brute_front(grid, *vectors, np.arange(1, grid.size + 1))) + 1
    assert np.array_equal(grid_front_rows(grid, *vectors), expected)


def test_a_long_search_is_handed_out_in_pieces(monkeypatch):
    grid, vectors, cluster = Grid(ELEMENTS[:6], 100), random_vectors(6), Mock(side_effect=map_elsewhere)
    expected = grid_front_rows(grid, *vectors)
    monkeypatch.setattr(grid_fronts, "_FAN_OUT_CELLS", 60)
    assert np.array_equal(grid_front_rows(grid, *vectors, map_pieces=cluster), expected)
    assert len(cluster.call_args.args[1]) >= 20


@settings(max_examples=150)
@given(grids(max_size=20_000), st.data())
def test_no_composition_in_a_box_scores_above_its_bound(grid, data):
    element_vectors, concepts = data.draw(vectors_for(grid.elements))
    random = np.random.default_rng(data.draw(st.integers(0, 2**32)))
    steps = random.multinomial(grid.divisions, random.dirichlet(np.ones(len(grid.elements)), size=500)).T
    below, above = random.integers(0, random.integers(1, 1 + grid.divisions, size=500), size=(2, *steps.shape))
    boxes = Boxes(np.maximum(steps - below, 0.0), steps + above + 0.0).tightened(grid.lattice())
    scores = mixed_cosines(grid.elements, steps.T / grid.divisions, element_vectors, concepts).T * [[1], [-1]]
    mixing = Mixing.of(element_vectors, concepts, grid.divisions)
    bounds = _Bounds(boxes, mixing)
    for projection, score in zip(mixing.projections, scores, strict=True):
        assert (bounds.highest(projection[:, None])[0] >= score).all()
        assert (bounds.highest(-projection[:, None])[0] >= -score).all()


@given(st.integers(0, 2**32), st.integers(1, 200))
def test_unbeaten_points_stand_above_the_line_under_the_staircase(seed, known):
    random = np.random.default_rng(seed)
    ridge = np.sort(random.integers(0, 100, size=(2, known))) / [[100], [-100]]
    points = random.integers(-5, 105, size=(2, 2000)) / [[100], [-100]]
    beaten = (ridge[:, :, None] > points[:, None]).all(axis=0).any(axis=0)
    stairs = Staircase.under(ridge)
    assert np.array_equal(stairs.beats(points), beaten)
    weights, heights = stairs.support(points + random.integers(0, 10, size=points.shape) / 100)
    assert ((weights * points).sum(axis=0) >= heights - 1e-15)[~beaten].all()


@pytest.mark.parametrize("way", WAYS)
def test_a_mix_that_cancels_to_nothing_is_an_error_as_in_any_library(way):
    element_vectors, concepts = random_vectors(3)
    element_vectors[1] = -element_vectors[0]
    with (
        patch.multiple(grid_fronts, **WAYS[way]),
        np.errstate(all="ignore"),
        pytest.raises(InputError, match="finite"),
        worded_refusals(),
    ):
        grid_front_rows(Grid(ELEMENTS[:3], 20), element_vectors, concepts)


@pytest.mark.parametrize("value", [0, np.nan])
def test_an_unusable_element_vector_is_refused(value):
    element_vectors, concepts = random_vectors(6)
    element_vectors[2] = value
    with pytest.raises(InputError, match="zero or a similarity is not a finite"), worded_refusals():
        grid_front_rows(Grid(ELEMENTS[:6], 100), element_vectors, concepts)


def test_a_grid_past_the_limit_is_refused_with_a_step_that_fits():
    with pytest.raises(LimitError, match=r"a step of 0\.5 at\.% would fit"), worded_refusals():
        grid_front_rows(Grid(ELEMENTS, 1000), *random_vectors(len(ELEMENTS)))


def test_a_front_that_is_the_whole_grid_is_refused_before_it_fills_the_memory(monkeypatch):
    monkeypatch.setattr(grid_fronts, "MAX_FRONT", 5000)
    element_vectors, concepts = random_vectors(6)
    with pytest.raises(LimitError, match="other concepts"), worded_refusals():
        grid_front_rows(Grid(ELEMENTS[:6], 32), element_vectors, concepts[[0, 0]])
