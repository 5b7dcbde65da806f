"""A batch from before its library's file was edited is shown with everything that was measured afterwards."""

import io

import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.api.figures.subjects import library_and_screen, map_scene, measured_scene

SILVER = np.arange(12) * 8
FILM = pd.DataFrame({"id": list("abcdefghijkl"), "Ag": SILVER, "Pd": 100 - SILVER})
TRUTH = dict(zip(FILM.id, 1 + SILVER / 100, strict=True))


@pytest.fixture
def save(workspace, tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "w.csv", index=False)
        workspace.add(tmp_path / "w.csv")

    return save


def measure(workspace, ids, **other_values):
    values = {name: TRUTH[name] for name in ids} | other_values
    workspace.add("w", measurements=pd.DataFrame({"id": list(values), "R": list(values.values())}))


def drawn(workspace, scene_for, of):
    scene = scene_for(workspace, *library_and_screen(workspace, of), "R", None)
    values = dict(zip(scene.samples.columns["id"].to_pylist(), scene.trusted, strict=True))
    return {name: value for name, value in values.items() if np.isfinite(value)}


@pytest.mark.parametrize("scene_for", [measured_scene, map_scene])
@pytest.mark.parametrize("measured_before", ["", "abc"])
def test_its_figures_and_tables_have_the_later_values(workspace, save, measured_before, scene_for):
    save(FILM)
    if measured_before:
        measure(workspace, measured_before)
    batch = workspace.suggest("w", metric="R", goal="max", batch=3)
    save(FILM[::-1])
    measure(workspace, "defghijk")

    expected = {name: TRUTH[name] for name in measured_before + "defghijk"}
    assert drawn(workspace, scene_for, batch.id) == pytest.approx(expected)
    picks = workspace.recorded(batch.id).to_frame()
    assert picks.R.tolist() == pytest.approx([expected.get(name, np.nan) for name in picks.id], nan_ok=True)


def test_a_figure_of_no_library_in_particular_shows_the_file_as_it_is_now(workspace, save):
    save(FILM[:8])
    measure(workspace, "abc")
    workspace.suggest("w", metric="R", goal="max", batch=2)
    save(FILM)
    measure(workspace, "l")
    assert library_and_screen(workspace, None)[0].name == "w"
    assert list(drawn(workspace, measured_scene, None)) == list("abcl")


def test_a_wild_reading_stays_wild(workspace, save):
    save(FILM)
    measure(workspace, "abcdefgh", i=1640)
    batch = workspace.suggest("w", metric="R", goal="max", batch=1, scale="linear")
    save(FILM[::-1])
    assert list(drawn(workspace, measured_scene, batch.id)) == list("abcdefgh")


def test_other_samples_under_the_same_name_give_it_no_values(workspace, save):
    save(FILM)
    batch = workspace.screen("w", budget=3)
    save(FILM.rename(columns={"Ag": "Ni", "Pd": "Fe"}).assign(id=list("mnopqrstuvwx")))
    workspace.add("w", measurements=pd.DataFrame({"row": range(1, 13), "R": 1.0}))
    assert "R" not in workspace.recorded(batch.id).to_frame()


def test_the_page_still_has_its_rounds_and_their_workbooks(workspace, save, tmp_path):
    save(FILM)
    first = workspace.screen("w", budget=3)
    measure(workspace, first.to_frame().id)
    second = workspace.suggest("w", metric="R", goal="max", batch=2)
    save(FILM[::-1])
    with served(workspace) as client:
        choose = client.get("/page/choose?library=w").text
        assert "No batch yet" not in choose and "2 rounds so far" in choose and f"batch={first.id}" in choose
        address = f"/screens/{second.id}?format=xlsx"
        assert address in client.get("/page/measure?library=w").text
        reply = client.get(address)
    assert "w-batch-" in reply.headers["content-disposition"]

    sheet = pd.read_excel(io.BytesIO(reply.content), engine="openpyxl")
    sheet.assign(R=sheet.id.map(TRUTH)).to_excel(tmp_path / "filled.xlsx", index=False)
    workspace.add("w", measurements=tmp_path / "filled.xlsx")
    measured = [*first.to_frame().id, *sheet.id]
    assert drawn(workspace, measured_scene, "w") == pytest.approx({name: TRUTH[name] for name in measured})


def test_exported_sheets_are_named_by_the_present_library_and_the_round(workspace, save, tmp_path):
    save(FILM)
    screens = {"w fronts 1": workspace.screen("w"), "w try 1": workspace.screen("w", budget=2)}
    screens["w round 1"] = workspace.screen("w", budget=3)
    measure(workspace, screens["w round 1"].to_frame().id)
    save(FILM[::-1])
    screens["w round 2"] = workspace.suggest("w", metric="R", goal="max", batch=2)
    sheets = pd.read_excel(workspace.export(tmp_path / "all.xlsx"), None, engine="openpyxl", dtype=str)
    assert {title: sheet.screen[0] for title, sheet in sheets.items()} == {name: s.id for name, s in screens.items()}
    one = workspace.export(tmp_path / "one.xlsx", screens=screens["w round 2"].id)
    assert list(pd.read_excel(one, None, engine="openpyxl")) == ["w round 2"]


def test_long_names_that_start_alike_keep_their_sheets(workspace, tmp_path):
    workspace.screen(FILM, name="a" * 30 + "1", budget=2)
    workspace.screen(FILM[:8], name="A" * 30 + "2", budget=2)
    sheets = pd.read_excel(workspace.export(tmp_path / "all.xlsx"), None, engine="openpyxl")
    assert list(sheets) == ["a" * 23 + " round 1", "A" * 19 + " round 1 (2)"]
