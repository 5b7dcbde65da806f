"""Three workspaces and a cache of format version 1, which every later release must open whole. Never regenerate them.

`views.json` holds what each view showed when they were made, with vectors cut to their first three numbers.
"""

import itertools
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from compsieve.api import Workspace
from compsieve.api.inputs.screen_names import latest_screen
from compsieve.store.files.folder import Folder

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
VIEWS = json.loads((FIXTURE / "views.json").read_text())


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(FIXTURE, tmp_path / "old")
    return Workspace(tmp_path / "old" / "workspace", tmp_path / "old" / "cache")


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_shows_what_it_did(view, stored):
    columns = ", ".join("vector[:3] AS vector" if name == "vector" else f'"{name}"' for name in VIEWS[view][0])
    found = stored.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")
    rows = json.loads(found.to_json(orient="records", date_format="iso", double_precision=15))
    for row, expected in zip(rows, VIEWS[view], strict=True):
        assert row == {name: pytest.approx(value) for name, value in expected.items()}


def test_it_is_sound_and_its_screens_read_back(stored):
    assert stored.verify() == []
    for screen in VIEWS["screens"]:
        assert stored.recorded(screen["screen"]).selected == screen["selected"]


def test_its_vectors_and_its_trained_model_still_serve(stored, tmp_path):
    fresh = Workspace(tmp_path / "new", stored.cache.folder.uri)
    table = stored.sql("FROM compositions WHERE library = 'wafer'").pivot(
        index="row", columns="element", values="fraction"
    )
    again = fresh.screen(table.reset_index(drop=True), model="remote", mode="prompt")
    assert again.encoded == 0
    assert again.rows == [row["row"] for row in VIEWS["selections"] if row["mode"] == "prompt"]
    assert stored.screen("wafer", model="words", concepts=["film", "alloy"]).encoded == 2


def test_a_campaign_keeps_its_repeats_failures_order_and_earlier_versions(stored, tmp_path):
    campaign = Workspace(tmp_path / "old" / "campaign", tmp_path / "old" / "cache")
    assert campaign.verify() == []
    assert campaign.recorded(latest_screen(campaign.project)).method == "suggest"
    assert sorted(campaign.suggest("film", batch=3).rows) == [4, 5, 6]
    for expected in ({1: 2.5, 2: 2}, {1: 1, 2: 2}):
        assert dict(campaign.sql("SELECT row, value FROM measurements").values) == expected
        campaign.undo("film")
    assert campaign.libraries().metrics.tolist() == [[]]


def values(workspace):
    return dict(workspace.sql("SELECT row, value FROM measurements WHERE library = 'film'").values)


@pytest.fixture
def corrections(stored, tmp_path):
    """A typed-in file, then a correction, a withdrawal, and replicates with a failure and positions."""
    return Workspace(tmp_path / "old" / "corrections", tmp_path / "old" / "cache")


def test_reading_changes_nothing_and_the_first_write_converts(corrections):
    def files():
        return {path: path.read_bytes() for path in corrections.files.path.rglob("*") if path.is_file()}

    before = files()
    readings = corrections.sql("FROM readings ORDER BY entry")
    assert (values(corrections), corrections.verify(), files()) == ({1: 1.7, 2: 3, 5: 3}, [], before)
    corrections.compact()
    assert json.loads((corrections.files.path / "manifest.json").read_text())["format"] == 2
    assert Workspace(corrections.files.path).sql("FROM readings ORDER BY entry").equals(readings)


def test_each_earlier_state_is_a_step_to_undo_and_to_redo(corrections):
    states = [{1: 170, 2: 3, 4: 88}, {1: 1.7, 2: 3, 4: 88}, {1: 1.7, 2: 3}, {1: 1.7, 2: 3, 5: 3}]
    for expected in reversed(states[:-1]):
        corrections.undo("film")
        assert values(corrections) == expected
    assert corrections.sql("FROM attributes WHERE name IN ('Notes', 'x')").text.tolist() == ["ok"]
    for expected in states[1:]:
        corrections.redo("film")
        assert values(corrections) == expected
    assert corrections.sql("FROM samples WHERE id = 'f'").x.tolist() == [1]


def test_its_files_are_recognised_and_its_corrections_outlast_an_edit(corrections, tmp_path):
    file = tmp_path / "film.csv"
    lines = ["a,10,90,170,,ok", "b,20,80,2,4,", "c,30,70,failed,,", "d,40,60,88,,", "e,50,50,,,", "f,60,40,,,"]
    file.write_text("\n".join(["id,Ag,Pd,R (ohm),R (ohm) repeat 1,Notes", *lines]))
    corrections.add(file, measurements=[{"id": "e", "R": value} for value in (1, 2, 6)])
    assert corrections.libraries().library.tolist() == ["film"]
    assert sorted(corrections.sql("FROM readings WHERE row = 5 AND status = 'current'").value) == [1, 2, 6]
    file.write_text(file.read_text().replace("failed", "9"))
    corrections.add(file)
    assert values(corrections) == {1: 1.7, 2: 3, 3: 9, 5: 3}


def test_a_damaged_last_state_is_reported_and_the_earlier_ones_are_saved(corrections):
    [entry] = json.loads((corrections.files.path / "manifest.json").read_text())["libraries"].values()
    (corrections.files.path / entry["file"]).unlink()
    corrections.add("Ag-Pt")
    assert [damage.repaired for damage in corrections.verify(repair=True)] == [True]
    assert (values(corrections), corrections.verify()) == ({1: 1.7, 2: 3}, [])
    corrections.undo("film")
    assert values(corrections)[4] == 88


def test_a_conversion_that_stops_at_any_write_loses_nothing(corrections, tmp_path, monkeypatch):
    real_write, left = Folder.write, []

    def write(folder, name, data):
        if not left.pop():
            raise KeyboardInterrupt
        real_write(folder, name, data)

    for writes in itertools.count():
        copy = shutil.copytree(corrections.files.path, tmp_path / str(writes))
        left[:] = [False] + [True] * writes
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Folder, "write", write)
            Workspace(copy).undo("film")
        if left:
            break
        assert (values(Workspace(copy)), Workspace(copy).verify()) == ({1: 1.7, 2: 3, 5: 3}, [])
    assert (writes > 5, values(Workspace(copy))) == (True, {1: 1.7, 2: 3})
