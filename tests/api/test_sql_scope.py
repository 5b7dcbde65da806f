"""A query opens only the views and libraries that it can read, and that never changes its result."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compsieve.api import Workspace
from compsieve.query.sql.views import VIEWS
from compsieve.store.errors import StoreError

JOINS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"]


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scope")
    workspace = Workspace(folder / "workspace", folder / "cache")
    workspace.screen([{"Ag": 1, "Pd": 3, "R": 2.5}, {"Ag": 3, "Pd": 1}], name="a")
    workspace.screen([{"Pt": 1, "Ru": n, "R": n} for n in (1, 2, 3)], name="b")
    workspace.add([{"formula": "NiFe2O4"}, {"formula": "Co3O4"}], name="c")
    return workspace


@pytest.fixture(scope="module")
def whole(three):
    with three.connect() as connection:
        yield connection


@st.composite
def queries(draw):
    view = st.sampled_from(["samples", "measurements", "selections", "(FROM compositions)"])
    key = st.sampled_from(["library", "library", "row"])
    source = f"{draw(view)} AS t0"
    visible = ["t0"]
    for alias in ("t1", "t2")[: draw(st.integers(0, 2))]:
        join, column, other = draw(st.sampled_from(JOINS)), draw(key), draw(st.sampled_from(visible))
        source += f" {join} {draw(view)} AS {alias} ON {other}.{column} = {alias}.{column}"
        visible += [] if join in ("SEMI JOIN", "ANTI JOIN") else [alias]
    tests = ["= 'a'", "= 'c'", "IN ('a', 'b')", "<> 'a'", "IS NULL", "= 'a' OR t0.row = 3"]
    return f"FROM {source} WHERE {draw(st.sampled_from(visible))}.library {draw(st.sampled_from(tests))} ORDER BY ALL"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(query=queries())
def test_a_query_gives_what_it_gives_on_the_whole_workspace(query, three, whole):
    with three.connections.for_query(query, None, ()) as connection:
        assert connection.sql(query).fetchall() == whole.sql(query).fetchall()


def test_each_view_has_the_columns_that_it_is_narrowed_by(whole):
    assert {name for (name,) in whole.sql("SHOW TABLES").fetchall()} == set(VIEWS)
    for view, keys in VIEWS.items():
        assert set(keys) <= set(whole.sql(f"FROM {view}").columns)


def test_a_damaged_library_stops_only_the_queries_that_can_read_it(three, tmp_path):
    workspace = Workspace(shutil.copytree(three.files.path, tmp_path / "copy"), three.cache.folder.uri)
    screen = workspace.sql("FROM screens WHERE library = 'a'").screen[0]
    assert len(workspace.sql("FROM samples WHERE library = 'b'")) == 3
    [library] = [entry for entry in workspace.files.manifest()["libraries"].values() if entry["name"] == "b"]
    (workspace.files.path / library["file"]).write_bytes(b"")

    assert len(workspace.sql("FROM libraries")) == 3
    assert len(workspace.sql("FROM samples WHERE library = ?", ["a"])) == 2
    assert len(workspace.sql("FROM samples WHERE library IN ($x, 'c')", {"x": "a"})) == 4
    assert len(workspace.sql("FROM selections JOIN samples USING (library, row) WHERE screen = ?", [screen])) == 2
    for query in ("FROM samples WHERE library = 'b'", "SELECT count(*) FROM samples"):
        with pytest.raises(StoreError, match='"b", is missing or damaged'):
            workspace.sql(query)


def test_samples_keep_the_users_own_spelling(three):
    found = three.sql("SELECT formula, written FROM samples WHERE library = 'c' ORDER BY row")
    assert found.values.tolist() == [["Fe0.2857Ni0.1429O0.5714", "NiFe2O4"], ["Co0.4286O0.5714", "Co3O4"]]
    assert three.sql("FROM samples WHERE library = 'a'").written.isna().all()
    assert set(three.sql("FROM attributes WHERE library = 'c'").role) == {"other"}


def test_rows_for_others_hold_no_other_projects_vector(three, tmp_path):
    Workspace(tmp_path / "other", three.cache.folder.uri).screen("Ag-Pd", concepts=["hardness", "stability"])
    query = "SELECT count(cached_vector(fingerprint, 'hardness')) FROM vectors WHERE text = 'dielectric'"
    assert three.sql(query).values.tolist() == [[1]]
    assert three.connections.sealed(query, None).sql(query).fetchall() == [(0,)]
