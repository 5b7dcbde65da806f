"""Readings follow their samples when the library's file changes, and only then."""

import os
import time

import pandas as pd
import pytest

from compsieve.api import InputError

FILM = pd.DataFrame(
    {"id": list("abcde"), "Ni": [10, 25, 40, 55, 70], "Ta": [60, 40, 35, 15, 10], "O": [30, 35, 25, 30, 20]}
)


@pytest.fixture
def save(workspace, tmp_path):
    def save(frame, **options):
        frame.to_csv(tmp_path / "w.csv", index=False)
        return workspace.add(tmp_path / "w.csv", **options)

    return save


def lab(**values):
    return pd.DataFrame({"row": ["abcde".index(name) + 1 for name in values], "R": list(values.values())})


def shown(workspace, metric="R"):
    return dict(
        workspace.sql(f"SELECT row, value FROM measurements WHERE library = 'w' AND metric = '{metric}'").values
    )


def test_corrections_withdrawals_and_repeats_outlast_an_edit(workspace, save):
    save(FILM.assign(R=[170, 2, 88, None, None]))
    for values, how in ((lab(a=1.7), "replace"), (lab(b=4), "repeat"), (lab(c=88), "withdraw")):
        workspace.add("w", measurements=values, remeasured=how)
    save(FILM.assign(R=[170, 2, 88, 5, None]))
    assert shown(workspace) == {1: 1.7, 2: 3, 4: 5}
    ledger = workspace.sql("SELECT row, value, action, status FROM readings WHERE library = 'w' ORDER BY entry")
    assert ledger.values.tolist() == [
        [1, 170, "measured", "corrected"],
        [2, 2, "measured", "current"],
        [3, 88, "measured", "withdrawn"],
        [1, 1.7, "corrected", "current"],
        [2, 4, "measured", "current"],
        [3, 88, "withdrawn", "withdrawn"],
        [4, 5, "measured", "current"],
    ]
    assert "Learned from 4 values" in workspace.suggest("w", metric="R", goal="max", batch=1).reading

    # Neither a stray word nor another header brings the typing error back.
    save(FILM.assign(R=[170, 2, 88, 5, "soon"]))
    save(FILM.assign(**{"Resistance (ohm)": [170, 2, 88, 5, None]}))
    assert shown(workspace, "Resistance (ohm)") == {1: 1.7, 2: 3, 4: 5}


@pytest.mark.parametrize("options", [{"exclude": "O"}, {"weight_percent": True}, {"elements": ["Ta", "Ni"]}])
def test_other_reading_options_keep_the_readings(workspace, save, options):
    save(FILM.drop(columns="id"), measurements=lab(a=1, d=4))
    save(FILM.drop(columns="id")[::-1], **options)
    assert shown(workspace) == {5: 1, 2: 4}


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (FILM.assign(Ni=[19, 25, 40, 55, 70]), {1: 1, 4: 4}),
        (FILM.assign(id=list("ABCDE")), {1: 1, 4: 4}),
        (FILM.assign(id=list("vwxyz"))[::-1], {5: 1, 2: 4}),
        (FILM.assign(id=list("bacde")), {4: 4}),
        (FILM.assign(Ni=FILM.Ni + 15), {}),
        (FILM.assign(id=list("bcdea")), {}),
        (FILM.rename(columns={"Ta": "Mo"}), {}),
    ],
    ids=["one composition", "letter case", "renamed", "two swapped", "another wafer", "rotated", "another element"],
)
def test_readings_follow_only_where_there_is_no_doubt(workspace, save, edited, expected):
    save(FILM, measurements=lab(a=1, d=4))
    notes = save(edited).notes
    assert shown(workspace) == expected
    assert any("joins them again" in note for note in notes) == (len(expected) < 2)


def test_the_printed_remedy_joins_what_stayed_behind(workspace, save):
    save(FILM.assign(R=[None, 7, None, None, None]), measurements=lab(a=1, d=4))
    save(FILM.assign(Ni=FILM.Ni + 15))
    workspace.add("w", measurements=workspace.libraries().library[0], join="id")
    assert shown(workspace) == {1: 1, 4: 4}


def test_another_wafer_id_shares_no_readings(workspace, save):
    save(FILM.assign(wafer="W1"), measurements=lab(a=1))
    save(FILM.assign(wafer="W2"))
    assert shown(workspace) == {}


def test_rows_of_one_composition_are_told_apart_by_their_other_cells(workspace, save):
    twice = pd.DataFrame({"Ni": [1, 1, 3, 3], "Ta": 1, "anneal": [300, 600, 300, 600]})
    save(twice, measurements=lab(a=1, b=2))
    save(twice[::-1])
    assert shown(workspace) == {4: 1, 3: 2}


def test_a_joined_value_that_is_typed_in_later_counts_once_and_another_counts_too(workspace, save):
    save(FILM, measurements=lab(a=1.23456, b=2))
    assert "Both count" in save(FILM.assign(R=[1.23, 4, None, None, None])).notes[-1]
    assert shown(workspace) == {1: 1.23456, 2: 3}


def test_values_that_move_from_the_file_to_a_file_of_their_own_stay(workspace, save):
    save(FILM.assign(R=[1, 2, None, None, None]), measurements=lab(a=1))
    save(FILM)
    assert shown(workspace) == {1: 1}


def test_going_back_to_an_earlier_file_keeps_what_was_joined_to_either(workspace, save):
    save(FILM, measurements=lab(a=1))
    save(FILM[::-1], measurements=lab(a=5))
    workspace.add(workspace.libraries().library[0], measurements=lab(b=2))
    save(FILM)
    assert (shown(workspace), len(workspace.libraries())) == ({1: 1, 2: 2, 5: 5}, 2)


def test_a_note_follows_until_the_files_own_cell_changes(workspace, save):
    def notes():
        return workspace.sql("FROM attributes WHERE library = 'w' AND name = 'Notes' ORDER BY row").text.tolist()

    save(FILM.assign(Notes=["ok", "ok", None, None, None]), measurements=lab(a=1, b=2).assign(Notes="peeled"))
    save(FILM.assign(Notes=["ok", "remade", None, None, None]))
    assert notes() == ["peeled", "remade"]
    workspace.undo("w")
    assert notes() == ["ok", "remade"]


def test_the_objective_and_the_track_record_outlast_an_edit(workspace, save):
    save(FILM.assign(R=[1, 2, 3, None, None]))
    workspace.suggest("w", metric="R", goal="min", batch=2)
    save(FILM.assign(R=[1, 2, 3, 4, None])[::-1])
    again = workspace.suggest("w", batch=1)
    assert (again.rows, again.goal, "1 can be checked" in again.reading) == ([1], "min", True)


def test_undo_takes_back_a_whole_command_and_redo_reverses_it(run, workspace, save):
    save(FILM, measurements=[lab(a=1), lab(b=2)])
    assert "R changed in 2 rows" in workspace.undo("w")
    assert workspace.sql("FROM readings").status.tolist() == ["undone"] * 2
    assert (run("redo", "w").status, shown(workspace)) == (0, {1: 1, 2: 2})
    workspace.undo("w")
    workspace.add("w", measurements=lab(a=3))
    with pytest.raises(InputError, match="nothing to redo"):
        workspace.redo("w")


def test_plain_values_are_the_same_readings_before_and_after_the_first_join(workspace, save):
    save(FILM.assign(R=[1, None, 3, None, None], H=[None, 2, None, None, 5]))
    query = "SELECT * EXCLUDE (time) FROM readings WHERE file = 'w.csv' ORDER BY entry"
    before = workspace.sql(query)
    workspace.add("w", measurements=lab(b=2))
    assert len(before) == 4
    pd.testing.assert_frame_equal(workspace.sql(query), before)


def test_a_library_whose_file_was_saved_since_says_so(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "list.csv"
    file.write_text("formula,Tc (K)\nMgB2,\nNb3Sn,\nNbN,\n")
    workspace.add(file)
    assert not any("saved since" in note for note in workspace.screen("list", budget=1).warnings)

    file.write_text("formula,Tc (K)\nMgB2,39\nNb3Sn,\nNbN,\n")
    os.utime(file, (time.time() + 5,) * 2)  # the clock of a file system can be coarse
    assert any("list.csv has been saved since" in note for note in workspace.screen("list", budget=1).warnings)
    assert not any("saved since" in note for note in workspace.screen(file, budget=1).warnings)
