"""Rows whose key is right, but whose process values the library lacks or spells otherwise."""

import pandas as pd
import pytest

from compsieve.store.errors import InputError

FILM = pd.DataFrame({"id": list("abc"), "x": [0, 5, 10], "y": 0, "Ag": [10, 30, 50], "Pd": [90, 70, 50]})
KEYS = pytest.mark.parametrize("key", [["id"], ["x", "y"], ["Ag", "Pd"], list(FILM)], ids="".join)

pytestmark = pytest.mark.usefixtures("flags")


@pytest.fixture
def annealed(workspace):
    workspace.add(FILM.assign(j=[1, 2, 3]), name="w")
    workspace.suggest("w", metric="j", goal="max", batch=1, process="anneal_C=400", measured_at="anneal_C=25")
    return workspace


def add(workspace, key, settings):
    return workspace.add("w_anneal_C", measurements=FILM[key].assign(anneal_C=settings, j=[4, 5, 6]))


def values(workspace):
    return workspace.project.open("w_anneal_C").data.columns["j"].to_pylist()[3:]


@KEYS
def test_a_new_value_is_named_with_a_remedy_that_works(annealed, key):
    with pytest.raises(InputError, match=r'anneal_C is "500" in 3 rows .* has only anneal_C \(25, 400\)') as refusal:
        add(annealed, key, 500)
    assert "--process anneal_C=500" in str(refusal.value)
    assert "origin" not in str(refusal.value)
    annealed.suggest("w_anneal_C", batch=1, process="anneal_C=500")
    add(annealed, key, 500)
    assert values(annealed) == [None, None, None, 4, 5, 6]


@KEYS
def test_the_other_rows_still_join(annealed, key):
    empty, new = add(annealed, key, [500, 400, None]).notes
    assert 'anneal_C is "500" in row 1' in new
    assert "anneal_C is empty in row 3" in empty
    assert values(annealed) == [None, 5, None]


@KEYS
@pytest.mark.parametrize("settings", ["400 °C", ["400°C", "400", "400.0 ℃"], "400 C"])
def test_a_value_may_carry_its_unit(annealed, key, settings):
    assert not add(annealed, key, settings).notes
    assert values(annealed) == [4, 5, 6]


@pytest.mark.parametrize("setting", ["400 K", "400 °F", "400-450", "hot"])
def test_another_unit_or_a_word_is_not_the_value(annealed, setting):
    with pytest.raises(InputError, match=f'anneal_C is "{setting}" .* Write a number in the library\'s unit'):
        add(annealed, ["id"], setting)


def test_a_wrong_origin_is_still_named(annealed):
    with pytest.raises(InputError, match="check the origin"):
        annealed.add("w_anneal_C", measurements=FILM[["x"]].assign(y=40, anneal_C=400, j=1))


def test_a_key_is_named_once(annealed):
    table = pd.DataFrame({"Ag": [10, 77], "Pd": [90, 23], "anneal_C": 400, "j": [4, 5]})
    (note,) = annealed.add("w_anneal_C", measurements=table).notes
    assert "by composition and anneal_C: " in note


def test_a_value_that_only_other_samples_have(workspace):
    table = FILM.iloc[[0, 0, 1, 1, 2, 2]].reset_index(drop=True).assign(anneal_C=[25, 400, 25, 500, 25, 400])
    workspace.add(table.assign(j=[1, None, 2, None, 3, None]), name="w")
    with pytest.raises(InputError, match="has the samples of row 1 only with another anneal_C"):
        workspace.add("w", measurements=FILM[["x", "y"]].head(1).assign(anneal_C=500, j=1))
