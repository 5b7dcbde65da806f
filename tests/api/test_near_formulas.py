"""A little dopant makes another compound, whose values are its own. A rounding does not."""

import pandas as pd
import pytest

OTHERS = ["MgB2", "Nb3Sn", "V3Si"]
PAIRS = [
    ("SrTiO3", "SrTi0.995Nb0.005O3", False),
    ("SrTiO3", "SrTiO2.995", False),
    ("YBa1.99La0.01Cu3O6.96", "YBa2Cu2.99Ni0.01O6.95", False),
    ("Bi2Sr2CaCu2O8.195", "Bi2Sr2CaCu2O8.19", False),
    ("TiNi", "Ti49.9Ni50.1", False),
    ("SrTiO3", "O6Ti2Sr2", True),
    ("FeNi2", "Fe33.3Ni66.7", True),
    ("Co0.333Cr0.333Ni0.334", "CoCrNi", True),
]


def values(workspace):
    query = "SELECT written, value FROM measurements JOIN samples USING (library, row) WHERE library = 'list'"
    return dict(workspace.sql(query).values)


@pytest.mark.parametrize(("listed", "measured", "is_same"), PAIRS)
def test_a_value_joins_its_own_compound(workspace, listed, measured, is_same):
    results = pd.DataFrame({"formula": [*OTHERS, measured], "R": [39, 18, 17, 1]})
    added = workspace.add([*OTHERS, listed], name="list", measurements=results)
    assert (listed in values(workspace)) == is_same
    assert any("matched no sample" in note for note in added.notes) != is_same


@pytest.mark.parametrize(("listed", "edited", "is_same"), PAIRS)
def test_a_value_follows_an_edit_to_its_own_compound(workspace, listed, edited, is_same):
    workspace.add([*OTHERS, listed], name="list", measurements=pd.DataFrame({"row": [1, 4], "R": [2, 1]}))
    workspace.add([edited, *OTHERS], name="list")
    assert values(workspace) == {"MgB2": 2} | ({edited: 1} if is_same else {})


def test_a_dopant_added_under_the_same_id_is_pointed_out(workspace):
    table = pd.DataFrame({"id": list("abcd"), "formula": [*OTHERS, "SrTiO3"]})
    workspace.add(table, name="list", measurements=pd.DataFrame({"id": ["d"], "R": [1]}))
    notes = workspace.add(table.replace("SrTiO3", "SrTiO2.95"), name="list").notes
    assert any("SrTiO3 is now SrTiO2.95" in note for note in notes)
