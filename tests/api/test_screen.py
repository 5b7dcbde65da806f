import csv
import io

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError


def test_a_screen_prints_a_table_and_one_sentence(run, wafer):
    status, out, err = run("screen", wafer)
    table, sentence = out.strip().split("\n\n")
    assert status == 0
    assert table.split()[:4] == ["row", "Ag", "Pd", "Pt"]
    assert sentence.startswith(f"Kept {len(table.splitlines()) - 2} of 60 samples")
    assert "random picks" in sentence
    assert "60 samples" in err


def test_python_json_csv_and_sql_give_the_same_selection(run, wafer, workspace):
    result = run("screen", wafer, "--format", "json").json
    rows = [row["row"] for row in result["rows"]]
    assert {"library", "model", "mode", "concepts", "candidates", "selected", "encoded"} <= result.keys()
    assert len(rows) == result["selected"] > 0
    assert rows == [
        int(row["row"]) for row in csv.DictReader(io.StringIO(run("screen", "wafer", "--format", "csv").out))
    ]
    assert rows == workspace.screen(pd.read_csv(wafer)).to_frame().row.tolist()
    assert rows == workspace.sql("SELECT row FROM selections WHERE library = 'wafer' ORDER BY row").row.tolist()


def test_all_lists_every_sample_with_the_users_columns(run, wafer):
    result = run("screen", wafer, "--all", "--format", "json").json
    assert [row["row"] for row in result["rows"]] == list(range(1, 61))
    assert sum(row["selected"] for row in result["rows"]) == result["selected"]
    assert all((row["front"] is not None) == row["selected"] for row in result["rows"])
    assert result["rows"][4]["columns"]["id"] == "s5"


def test_rows_without_a_composition_are_set_aside_and_reported(run, tmp_path):
    (tmp_path / "a.csv").write_text("id,Ag,Pd\na,10,90\nb,0,0\nc,,\nd,70,30\n")
    ran = run("screen", tmp_path / "a.csv", "--all", "--format", "json")
    assert [row["row"] for row in ran.json["rows"]] == [1, 4]
    assert "left out 2 rows" in ran.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bad.csv"], 'row 2, column "Pd": "oops" is not a number'),
        (["absent.csv"], '"absent.csv"'),
        (["wafer.csv", "--model", "./nowhere"], "unknown model"),
        (["wafer.csv", "--model", "not a model"], "not a model"),
        (["wafer.csv", "--mode", "prompt"], "prompt mode needs a transformer"),
        (["wafer.csv", "--metric", "Voltage", "--goal", "min"], 'no metric "Voltage"'),
        (["wafer.csv", "--step", "5"], "step is for a system"),
        (["wafer.csv", "-o", "wafer.csv"], "is an input"),
        (["wafer.csv", "--bound", "Ru=1:2"], "names Ru"),
        (["wafer.csv", "--join", "order"], "go with --measurements"),
        (["caf\udce9.csv"], "not valid UTF-8"),
        (["."], "is a folder"),
        (["Ag-Xx"], '"Xx" is not an element'),
        (["Ag-Pd", "--step", "7"], "does not divide 100"),
    ],
)
def test_bad_input_exits_2_with_the_cause_and_stores_nothing(arguments, cause, run, wafer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.csv").write_text("Ag,Pd\n10,90\n20,oops\n30,70\n")
    status, out, err = run("screen", *arguments)
    assert (status, out) == (2, "")
    assert cause in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.csv", "wafer.csv"]


@pytest.mark.parametrize(
    ("source", "concepts", "cause"),
    [
        ("Ag-Og", None, "element Og"),
        ("Ag-Pd", ["conductivty", "dielectric"], "near matches: conductivity"),
        ("Ag-Pd", ["dielectric", "dielectric"], "different"),
    ],
)
def test_what_a_model_does_not_know_is_named(source, concepts, cause, workspace):
    with pytest.raises(InputError, match=cause):
        workspace.screen(source, concepts=concepts)
    assert not workspace.files.path.exists()


def test_a_front_that_is_tiny_or_nearly_everything_is_pointed_out(workspace):
    assert "narrow the choice little" in workspace.screen(["Ag", "Pd"]).notes[-1]
    frame = workspace.screen("Ag-Pd-Pt-Ru", step=10).to_frame(all=True)
    a, b = frame.similarity_conductivity, frame.similarity_dielectric
    # Samples along a falling line leave only its two ends undominated.
    falling = [int((a - b).idxmin())]
    for index in a.sort_values().index:
        if a[index] > a[falling[-1]] and b[index] < b[falling[-1]]:
            falling.append(index)
    line = frame.loc[[falling[0], falling[-1]] + [falling[len(falling) // 2]] * 8, ["Ag", "Pd", "Pt", "Ru"]]
    assert "only 2 samples" in workspace.screen(line.reset_index(drop=True)).notes[-1]


def test_an_element_that_the_corpus_rarely_mentions_is_pointed_out(workspace):
    rare = next(iter(workspace.catalogue.resolve("w2v").record.rare_elements))
    assert any(f"too little about {rare} (" in note for note in workspace.screen(f"Ag-Pd-{rare}").notes)
    without = workspace.screen(f"Ni-Fe-{rare}", budget=2, for_metric="oxygen evolution", bounds={rare: (0, 0)})
    assert not any("too little about" in note for note in without.notes)


def test_constraints_narrow_the_candidates_and_keep_row_numbers(workspace, wafer):
    everything = workspace.screen(wafer).to_frame(all=True)
    narrowed = workspace.screen(wafer, bounds={"Pt": (None, 30)})
    assert narrowed.to_frame(all=True).row.tolist() == everything.row[everything.Pt <= 0.3].tolist()
    assert narrowed.evaluation.measured == narrowed.candidates


def test_text_from_a_file_never_becomes_a_spreadsheet_formula(run, tmp_path):
    (tmp_path / "a.csv").write_text("id,Ag,Pd,=note\n=1+1,10,90,@x\n-2,70,30,plain\n")
    rows = list(csv.DictReader(io.StringIO(run("screen", tmp_path / "a.csv", "--all", "--format", "csv").out)))
    assert [(row["id"], row["'=note"]) for row in rows] == [("'=1+1", "'@x"), ("-2", "plain")]


def test_a_users_column_is_never_hidden_by_one_of_ours(workspace):
    frame = workspace.screen(pd.DataFrame({"Ag": [1, 3], "Pd": [3, 1], "front": ["left", "right"]})).to_frame(all=True)
    assert frame.front_2.tolist() == ["left", "right"]


def test_the_notebook_view_escapes_users_text(workspace):
    page = workspace.screen(pd.DataFrame({"Ag": [1, 3], "Pd": [3, 1], "<i>": ["<b>", "b"]}))._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<i>" not in page


def test_every_real_library_screens_with_its_metric_and_goal(shared_data, workspace):
    listed = pd.read_csv(shared_data / "libraries.csv")
    for entry in listed.itertuples():
        result = workspace.screen(shared_data / "libraries" / entry.file, metric=entry.metric, goal=entry.goal)
        assert result.candidates == entry.rows
        assert np.isclose(result.evaluation.best, entry.best, rtol=1e-5)
    assert len(workspace.sql("FROM evaluations")) == len(listed)


@pytest.mark.parametrize("ids", [[7, 8, 9, 10], ["007", "8", "9", "10"], ["A1", "8", "9", "10"]])
def test_a_frames_ids_match_those_of_the_users_own(ids, workspace):
    table = pd.DataFrame({"id": ids, "Ag": [10, 40, 60, 90], "Pd": [90, 60, 40, 10], "R": [1, 2, 4, np.nan]})
    picks = workspace.screen(table, budget=2).to_frame()
    assert table.id.isin(picks.id).sum() == 2
    assert workspace.predict(table, metric="R").to_frame().id.tolist() == ids


def test_a_misspelt_keyword_gets_the_nearest_one(workspace):
    with pytest.raises(InputError, match=r"no option bound= \(did you mean bounds="):
        workspace.screen("Ag-Pd", bound={"Ag": (0, 50)})
