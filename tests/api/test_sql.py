import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError, Workspace
from compsieve.store.model.composition import formula

VIEWS = {
    "libraries": "library samples elements",
    "samples": "library row formula",
    "compositions": "library row element fraction",
    "measurements": "library row metric value",
    "vectors": "model fingerprint kind text vector",
    "prompts": "library row model options text",
    "similarities": "library row model fingerprint mode options concept similarity",
    "selections": "screen library row model mode front",
    "evaluations": "screen library model mode metric retained_pct error_pct chance_error_pct",
    "screens": "screen library model fingerprint mode options concepts",
}


def test_every_view_is_there_in_an_empty_workspace_which_stays_uncreated(workspace):
    for view, columns in VIEWS.items():
        assert workspace.sql(f"SELECT {columns.replace(' ', ', ')} FROM {view}").empty
    assert not workspace.files.path.exists()


def test_joining_selections_with_measurements_gives_the_commands_numbers(run, wafer):
    result = run("screen", wafer, "--format", "json").json
    query = "SELECT count(*) AS n, min(value) AS best FROM selections JOIN measurements USING (library, row)"
    assert run("sql", query, "--format", "json").json == [
        {"n": result["selected"], "best": result["evaluation"]["best_selected"]}
    ]
    [stored] = run("sql", "FROM evaluations", "--format", "json").json
    assert result["evaluation"].items() <= stored.items()


def test_cosines_of_prompt_vectors_agree_with_similarities(workspace, wafer, toy):
    workspace.screen(wafer, model="toy", mode="prompt")
    found = workspace.sql("""
        SELECT similarity, list_cosine_similarity(p.vector::DOUBLE[], c.vector::DOUBLE[]) AS cosine
        FROM similarities AS s JOIN prompts USING (library, row, model, options)
        JOIN vectors AS p ON p.fingerprint = s.fingerprint AND p.text = prompts.text
        JOIN vectors AS c ON c.fingerprint = s.fingerprint AND c.text = concept || ' material property'""")
    assert len(found) == 120
    np.testing.assert_allclose(found.similarity, found.cosine, rtol=0, atol=1e-12)


def test_cosines_of_mixed_element_vectors_agree_with_similarities(workspace, wafer):
    workspace.screen(wafer)
    found = workspace.sql("""
        WITH parts AS (
            SELECT row, generate_subscripts(vector, 1) AS i, fraction * unnest(vector) AS part
            FROM compositions JOIN vectors ON kind = 'element' AND text = element
        ), mixes AS (
            SELECT row, list(x ORDER BY i) AS mix
            FROM (SELECT row, i, sum(part) AS x FROM parts GROUP BY ALL) GROUP BY row
        )
        SELECT similarity, list_cosine_similarity(mix, vector::DOUBLE[]) AS cosine
        FROM similarities JOIN mixes USING (row) JOIN vectors ON kind = 'concept' AND text = concept""")
    assert len(found) == 120
    np.testing.assert_allclose(found.similarity, found.cosine, rtol=0, atol=1e-12)


def test_samples_spell_formulas_as_python_does(workspace, wafer):
    frame = workspace.screen(wafer).to_frame(all=True)
    samples = workspace.sql("FROM samples ORDER BY row")
    assert samples.formula.tolist() == [formula(row) for row in frame[["Ag", "Pd", "Pt"]].to_dict("records")]
    assert samples.id.tolist() == frame.id.tolist()


def test_names_paths_and_headers_stay_text(tmp_path):
    workspace, name = Workspace(tmp_path / "it's [a] x=1*"), "x'); DROP VIEW samples; --"
    workspace.screen(pd.DataFrame({"Ag": [1, 3], "Pd": [3, 1], 'a"b': [0.5, None]}), name=name)
    assert workspace.sql("SELECT library, metric, value FROM measurements").values.tolist() == [[name, 'a"b', 0.5]]


@pytest.mark.parametrize(("query", "cause"), [("FROM selection", "selections"), ("SELEC 1", "syntax"), (" ", "empty")])
def test_a_bad_query_exits_2(query, cause, run):
    status, _, err = run("sql", query)
    assert status == 2
    assert cause in err


def test_json_holds_whatever_a_query_returns(run):
    query = "SELECT 'nan'::DOUBLE AS a, 1.5 AS a, sum(2) AS b, [DATE '2020-01-02'] AS c, now() IS NULL AS d"
    assert run("sql", query, "--format", "json").json == [
        {"a": None, "a_2": 1.5, "b": 2, "c": ["2020-01-02"], "d": False}
    ]


def test_one_query_leaves_nothing_behind_for_the_next(workspace, wafer):
    workspace.add(wafer)
    workspace.sql("FROM mine", mine=pd.DataFrame({"a": [1]}))
    workspace.sql("DROP VIEW samples")
    assert len(workspace.sql("FROM samples")) == 60
    with pytest.raises(InputError, match="mine"):
        workspace.sql("FROM mine")


@pytest.mark.parametrize("style", ["table", "csv", "json"])
def test_a_date_past_pythons_range_is_printed(style, run):
    assert "12000-01-01" in run("sql", "SELECT DATE '12000-01-01'", "--format", style).out


def test_a_query_that_is_not_utf8_is_refused_rather_than_altered(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("SELECT 'µA'".encode("latin-1"))))
    refused = run("sql", "-")
    assert (refused.status, refused.out) == (2, "") and "not valid UTF-8" in refused.err


def test_a_dataframes_cells_and_columns_can_be_parameters(workspace):
    rows = pd.Series([2, 3])
    found = workspace.sql("SELECT ? AS one, list_sum(?) AS total", [rows[0], rows])
    assert found.to_numpy().tolist() == [[2, 5]]


def test_a_screens_age_is_the_same_in_every_time_zone(workspace, wafer):
    workspace.add(wafer)
    query = "SELECT (now() - created) < INTERVAL 1 HOUR AND now() > created FROM libraries"
    command = [sys.executable, "-c", f"from compsieve.api import Workspace; print(Workspace().sql({query!r}))"]
    places = {"TZ": "Asia/Tokyo", "COMPSIEVE_WORKSPACE": str(workspace.files.path)}
    assert b"True" in subprocess.run(command, env=os.environ | places, capture_output=True, check=True).stdout


def test_an_interval_is_written_as_people_write_it(run):
    query = (
        "SELECT INTERVAL 90 MINUTE AS a, -INTERVAL 1 SECOND AS b, INTERVAL '2 months 1 day' AS c, NULL::INTERVAL AS d"
    )
    assert run("sql", query, "--format", "json").json == [
        {"a": "1:30:00", "b": "-0:00:01", "c": "2 months 1 day, 0:00:00", "d": None}
    ]


def test_a_table_named_like_a_view_changes_no_other_view(workspace, wafer):
    workspace.screen(wafer, budget=3)
    workspace.screen(wafer, budget=5)
    first = workspace.sql("FROM screens LIMIT 1")
    assert len(workspace.sql("FROM selections", screens=first)) == 8
    assert len(workspace.sql("FROM selections JOIN screens USING (screen)", screens=first)) == 3
    views = workspace.sql("SHOW TABLES")["name"].tolist()
    for view in set(views) - {"papers", "mentions"}:
        mine = {name: pd.DataFrame({"a": [1]}) for name in views if name != view}
        assert workspace.sql(f"FROM {view}", **mine).shape == workspace.sql(f"FROM {view}").shape


def test_a_dataframes_named_index_is_a_column(workspace):
    masses = pd.DataFrame({"element": ["Ag"], "mass": [107.9]})
    for mine in (masses, masses.set_index("element"), masses.set_index("element", drop=False)):
        assert workspace.sql("FROM mine", mine=mine).to_dict("records") == [{"element": "Ag", "mass": 107.9}]


def test_a_joins_repeated_names_are_numbered_as_in_json(workspace):
    frame = workspace.sql("SELECT 1 AS row, 2 AS row, 3 AS row")
    assert frame.to_dict("records") == [{"row": 1, "row_2": 2, "row_3": 3}]
