"""Measurements for a chemist's list of formulas, which has codes, duplicates and units in several spellings."""

import pytest

from compsieve.api import InputError, Workspace
from compsieve.store.reading.units import decades_between, plain_unit

LIST = "Code,Name,Compound\nA-1,,LiCl\nA-2,garnet,Li7La3Zr2O12\nA-3,,Li3OCl\nA-4,,Li3ClO\n"


@pytest.fixture
def joined(tmp_path):
    def join(*files, listed=LIST):
        workspace = Workspace(tmp_path / "workspace", cache=tmp_path / "cache")
        (tmp_path / "list.csv").write_text(listed)
        workspace.add(tmp_path / "list.csv")
        for number, text in enumerate(files):
            (tmp_path / f"{number}.csv").write_text(text)
            workspace.add("list", measurements=tmp_path / f"{number}.csv")
        return workspace.sql("SELECT row, metric, value FROM measurements ORDER BY row").values.tolist()

    return join


@pytest.mark.parametrize(
    "spellings",
    [("S/cm", "S cm-1", "S·cm⁻¹", "Scm^-1"), ("mA/cm²", "mA cm-2", "mAcm−2"), ("W/m/K", "W m-1 K-1"), ("cm-1", "cm⁻¹")],
)
def test_a_negative_power_is_a_division(spellings):
    assert len(set(map(plain_unit, spellings))) == 1


def test_prefixes_count_in_either_spelling():
    assert decades_between("mS cm-1", "S/cm") == -3
    assert decades_between("cm-1", "m-1") == 2
    assert plain_unit("S cm") != plain_unit("S cm-1") != plain_unit("S m-1")


def test_values_join_by_code_and_continue_a_metric_in_another_spelling(joined):
    readings = joined("Code,sigma (S/cm)\nA-2,0.5\n", "Code,sigma (S cm-1)\nA-4,0.25\n")
    assert readings == [[2, "sigma (S/cm)", 0.5], [4, "sigma (S/cm)", 0.25]]


def test_a_formula_that_the_list_has_twice_joins_its_first_row(joined):
    assert joined("Formula,sigma\nLi6O2Cl2,2\nLiCl,1\n") == [[1, "sigma", 1], [3, "sigma", 2]]


def test_a_code_tells_duplicates_apart(joined):
    assert joined("Code,Formula,sigma\nA-4,Li3OCl,2\n") == [[4, "sigma", 2]]


def test_equal_formulas_at_other_positions_are_other_samples(joined):
    with pytest.raises(InputError, match="more than one sample"):
        joined("Formula,sigma\nLiCl,1\n", listed="x,y,formula\n0,0,LiCl\n0,1,LiCl\n1,0,LiBr\n")
