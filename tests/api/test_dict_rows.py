"""A composition given as a dict is the same material at every door, or is refused at every door."""

import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.api import InputError
from compsieve.api.sklearn import CompositionEmbedder

PERCENT = [{"Fe": 80, "Ni": 20}, {"Fe": 60, "Ni": 40}]
ATOMS = [{"Fe": 2, "Ni": 3}, {"Fe": 3, "Ni": 1}]
FAULTY = [
    (PERCENT, {"Fe": 30, "Nii": 70}, "key 'Nii'"),
    (PERCENT, {"Fe": 50, "NI": 50}, "key 'NI'"),
    (PERCENT, {"Fe": 99.5, "Xy": 0.5}, "key 'Xy'"),
    (PERCENT, {"Fe": 0.5, "CO": 0.5}, "key 'CO'"),
    (ATOMS, {"Fe": 1, "nickel": 1}, "key 'nickel'"),
    (ATOMS, {"Fe": 1, "Nii": 2}, "key 'Nii'"),
    (ATOMS, {"Fe": -2, "O": 3}, "amount of Fe"),
    (["FeNi", "Ni"], {"Fe": 50, "NI": 50}, "key 'NI'"),
    (["FeNi", "Ni"], {"Fe": -2, "O": 3}, "amount of Fe"),
    (["FeNi", "Ni"], {"Fe": 30, "Ni": None}, "amount of Ni"),
]


def embed(workspace, rows, **options):
    return workspace.embed(compositions=rows, model="properties", **options)


@pytest.mark.parametrize(("sound", "faulty", "reason"), FAULTY)
def test_a_faulty_dict_is_no_material_at_any_door(workspace, caplog, sound, faulty, reason):
    rows = [*sound, faulty]
    for options in ({}, {"exclude": "Si"}):
        with pytest.raises(InputError, match=f"row 3.*{reason}"):
            embed(workspace, rows, **options)
        with pytest.raises(InputError, match="row 3"):
            CompositionEmbedder("properties", **options).fit_transform(rows)
    assert "Metrics: none" in workspace.add(rows, name="list").summary
    assert reason in caplog.text
    assert workspace.sql("FROM samples").row.tolist() == [1, 2]
    with pytest.raises(InputError):
        workspace.similar(faulty)


def test_a_key_that_every_row_needs_for_a_whole_is_refused(workspace):
    with pytest.raises(InputError, match="key 'Nii'"):
        workspace.add([{"Fe": 80, "Nii": 20}, {"Fe": 60, "Nii": 40}])


@pytest.mark.parametrize(
    ("rows", "further"),
    [
        (PERCENT, [{"id": 1, "R": 20}, {"id": 2, "R": 0.5}]),
        (PERCENT, [{"FE": 90}, {}]),
        (ATOMS, [{"R": 95}, {}]),
        (ATOMS, [{"FE": 95}, {"FE": 60}]),
        ([{"Fe": 79, "Ni": 20}, {"Fe": 60, "Ni": 39.4}, {"Fe": 50, "Ni": 50.7}], [{"R": 1}, {}, {}]),
    ],
)
def test_further_columns_stay_further_columns(workspace, rows, further):
    wide = [row | more for row, more in zip(rows, further, strict=True)]
    np.testing.assert_allclose(embed(workspace, wide), embed(workspace, rows))
    workspace.add(wide, name="list")
    assert len(workspace.sql("FROM samples")) == len(rows)
    assert set(workspace.sql("FROM measurements").metric) == set(further[0]) - {"id"}


def test_named_elements_settle_what_the_other_keys_are(workspace):
    rows = [{"Fe": 20, "Ni": 10, "yield": 70, "V": -5}]
    np.testing.assert_allclose(embed(workspace, rows, elements=["Fe", "Ni"]), embed(workspace, ["Fe2Ni"]))


def test_embed_names_a_key_that_no_sum_can_judge(workspace, caplog):
    embed(workspace, [*ATOMS, {"Fe": 1, "Xy": 2}])
    assert 'not "Xy"' in caplog.text


@pytest.mark.parametrize("nothing", [-0.1, None])
def test_noise_or_a_gap_in_a_whole_row_is_zero_at_every_door(workspace, nothing):
    row = {"Fe": 50, "Ni": 50, "Co": nothing}
    expected = embed(workspace, ["FeNi"])
    for rows in ([row], [row | {"id": 1}]):
        np.testing.assert_allclose(embed(workspace, rows), expected)
    np.testing.assert_allclose(CompositionEmbedder("properties").fit_transform([row]), expected)
    workspace.add([row, "Ni"], name="list")
    assert workspace.sql("FROM samples ORDER BY row").formula[0] == "Fe0.5Ni0.5"


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_a_row_far_short_of_the_others_is_named(workspace, caplog, form):
    fitted = CompositionEmbedder("properties").fit(form(PERCENT))
    for door in (lambda rows: embed(workspace, rows), workspace.add, fitted.transform):
        caplog.clear()
        door(form(PERCENT))
        assert "sum" not in caplog.text
        door(form([*PERCENT, {"Fe": 30, "Ni": 0}]))
        assert "in row 3" in caplog.text


def test_http_refuses_a_faulty_dict_and_says_how_to_predict_inline_ones(workspace):
    with served(workspace) as client:
        reply = client.post("/embed", json={"compositions": [*PERCENT, {"Fe": 30, "Nii": 70}]})
        assert "key 'Nii'" in reply.json()["detail"]
        reply = client.post("/predict", json={"library": "wafer", "compositions": PERCENT})
        assert '"learn_from": ["wafer"]' in reply.json()["detail"]
