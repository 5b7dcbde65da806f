"""A notebook may name its samples by their formulas."""

import pytest

from compsieve.store.errors import InputError

FORMULAS = ["Bi2Te3", "Pb1Te1", "Se1Sn1", "GeTe"]


def notebook(header):
    return [{header: "SnSe", "k": 6.1}, {header: "PbTe", "k": 2.0}]


def readings(workspace):
    return workspace.sql("SELECT row, value FROM readings ORDER BY row").to_numpy().tolist()


@pytest.mark.parametrize("header", ["Sample", "Name"])
@pytest.mark.parametrize("id_header", [None, "Code", "Sample"])
def test_formulas_under_an_ids_header_find_their_samples(workspace, header, id_header):
    ids = [{id_header: f"X-{number}"} if id_header else {} for number in range(4)]
    workspace.add([{**code, "formula": one} for code, one in zip(ids, FORMULAS, strict=True)], name="list")
    workspace.add("list", measurements=notebook(header))
    assert readings(workspace) == [[2, 2.0], [3, 6.1]]


def test_formulas_under_another_header_join_only_when_asked(workspace):
    workspace.add(FORMULAS, name="list")
    with pytest.raises(InputError, match="to join by safely"):
        workspace.add("list", measurements=notebook("Made"))
    workspace.add("list", measurements=notebook("Made"), join="composition")
    assert readings(workspace) == [[2, 2.0], [3, 6.1]]


def test_a_notebook_that_has_grown_is_joined_whole(workspace):
    workspace.add(FORMULAS, name="list")
    workspace.add("list", measurements=notebook("Sample"))
    workspace.add("list", measurements=[*notebook("Sample"), {"Sample": "GeTe", "k": 8.0}])
    assert readings(workspace) == [[2, 2.0], [3, 6.1], [4, 8.0]]


def test_ids_that_are_nominal_formulas_stay_ids(workspace):
    table = [{"Sample": "Ni50Fe50", "formula": "Ni75Fe25"}, {"Sample": "Ni75Fe25", "formula": "Ni80Fe20"}]
    workspace.add(table, name="list")
    workspace.add("list", measurements=[{"Sample": "Ni75Fe25", "k": 1.0}])
    assert readings(workspace) == [[2, 1.0]]
