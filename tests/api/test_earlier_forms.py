"""A batch from before its library's file was edited is shown with everything that was measured afterwards."""

import numpy as np
import pandas as pd
import pytest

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
