"""`embed` never gives the features of another material in silence."""

import pytest

from compsieve.store.errors import InputError


@pytest.mark.parametrize("item", [{"Fe": 1, "Ni": 1, "pt": 1}, {"Fe": 2, "o": 3}, {"Fe": 1, "NI": 1}])
def test_a_symbol_in_the_wrong_case_is_refused(workspace, item):
    with pytest.raises(InputError, match="is not an element symbol"):
        workspace.embed(compositions=[{"Fe": 1, "Ni": 1}, item], model="properties")


@pytest.mark.parametrize("key", ["Pl", "x", "y", "id", "no", "n", "CO"])
def test_an_ignored_number_is_named(workspace, caplog, key):
    vectors = workspace.embed(compositions=[{"Fe": 1, key: 1}], model="properties")
    assert f"and not {key}" in caplog.text.replace('"', "")
    assert (vectors == workspace.embed(compositions=["Fe"], model="properties")).all()
