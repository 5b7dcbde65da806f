import numpy as np
import pytest
from grid_cases import constraints_for, every_composition, grids
from hypothesis import given, settings
from hypothesis import strategies as st

from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid, is_system


@given(grids())
def test_rows_are_every_composition_in_lexicographic_order(grid):
    library = grid.library()
    assert np.array_equal(library.fractions, every_composition(grid))
    assert np.array_equal(grid.rows_of(np.rint(library.fractions * grid.divisions).astype(int)), library.rows)


@settings(max_examples=200)
@given(grids(max_size=1000), st.data())
def test_allowed_rows_are_those_that_the_constraints_allow(grid, data):
    constraints = data.draw(constraints_for(grid.elements))
    expected = np.flatnonzero(constraints.allows(grid.elements, every_composition(grid))) + 1
    assert grid.count(constraints) == len(expected)
    if len(expected):
        assert np.array_equal(grid.allowed_rows(constraints), expected)
    else:
        with pytest.raises(InputError, match="no composition"):
            grid.check_size(1000, "a test", constraints)


def test_too_many_sums_at_a_fine_step_are_refused():
    constraints = Constraints.parse(["Ag+Pd=:90", "Pd+Pt=:90", "Pt+Ru=:90"])
    with pytest.raises(LimitError, match="coarser step or fewer sums"):
        Grid.parse("Ag-Pd-Pt-Ru-Ir", 0.1).count(constraints)


def test_a_few_rows_of_a_huge_grid_are_listed_without_visiting_the_rest():
    grid = Grid(SYMBOLS[20:35], 100)
    fractions = grid.fractions_at(grid.allowed_rows(Constraints(require=("Fe",), max_elements=2)))
    assert grid.size > 10**17
    assert len(np.unique(fractions, axis=0)) == 1 + 14 * 99
    assert (fractions[:, grid.elements.index("Fe")] > 0).all()


@pytest.mark.parametrize("text", ["Pt-Ag-Pd", "pt-AG-pd", "Pt–Ag–Pd", " Pt - Ag - Pd "])
def test_a_system_is_read_as_typed(text):
    assert is_system(text)
    assert Grid.parse(text, 2.5) == Grid(("Pt", "Ag", "Pd"), 40)
    assert Grid.parse(text, 5.0).name == "Pt-Ag-Pd_step5"


@pytest.mark.parametrize("text", ["Ag", "Ag-Pd.csv", "Ag-Pd-Pt_step5", "data/Ag-Pd", "my-id", "Ag-Pd-old", ""])
def test_files_and_names_are_not_systems(text):
    assert not is_system(text)


@pytest.mark.parametrize(
    ("system", "step", "message"),
    [
        ("Ag-Xx", 5, '"Xx" is not an element'),
        ("Ag-Pd-ag", 5, "Ag more than once"),
        ("Ag", 5, "two elements or more"),
        ("Ag-Pd", 3, "does not divide 100: try 2.5"),
        ("Ag-Pd", 0, "from 0.01 to 100"),
        ("Ag-Pd", float("nan"), "from 0.01 to 100"),
    ],
)
def test_a_bad_grid_is_refused_with_the_cause(system, step, message):
    with pytest.raises(InputError, match=message):
        Grid.parse(system, step)


def test_a_job_past_its_limit_is_told_its_size_and_a_step_that_fits():
    with pytest.raises(LimitError, match=r"96,560,646 .* prompt mode is 100,000: a step of 5 at.% would fit"):
        Grid.parse("Co-Fe-Ir-Ni-Mn-Ru", 1).check_size(100_000, "prompt mode")


def test_row_numbers_never_overflow():
    grid = Grid(SYMBOLS[20:50], 100)
    with pytest.raises(LimitError, match=r"too many to number: a step of 4 at"):
        grid.check_size(10**6, "a test", Constraints(max_elements=2))
    with pytest.raises(LimitError):
        grid.fractions_at(np.array([1]))


@pytest.mark.parametrize("row", [0, 22])
def test_a_row_outside_the_grid_is_refused(row):
    with pytest.raises(InputError, match=f"no row {row}"):
        Grid.parse("Ag-Pd", 5).fractions_at(np.array([1, row]))
