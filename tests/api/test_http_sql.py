from pathlib import Path

import pytest
from served import served

from compsieve.api import Workspace
from compsieve.api.http.limits import Limits


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    (folder / "private.csv").write_text("secret\nhidden-value\n")
    return folder


@pytest.fixture(scope="module")
def workspace(folder):
    workspace = Workspace(folder / "workspace", folder / "cache")
    workspace.screen([{"Ag": 1, "Pd": 3, "R": 2.5}, {"Ag": 3, "Pd": 1, "note": "x"}], name="two")
    workspace.screen("Ag-Pd-Pt-Ru", systems=3, step=25)
    return workspace


@pytest.fixture(scope="module")
def ask(workspace):
    with served(workspace, limits=Limits(sql_seconds=20, sql_memory_bytes=2**29, json_rows=1000)) as client:
        yield lambda query, **more: client.post("/sql", json={"query": query, **more})


def test_every_view_has_the_rows_that_python_sees(ask, workspace):
    for view in workspace.sql("SHOW TABLES").name:
        query = f"SELECT count(*) AS n, bit_xor(hash(v))::VARCHAR AS content FROM {view} AS v"
        assert ask(query).json() == workspace.sql(query).replace({float("nan"): None}).to_dict("records")


def test_rows_come_in_the_order_that_python_gives(tmp_path):
    workspace = Workspace(tmp_path / "ordered")
    workspace.add([{"Ag": x, "Pd": 100 - x, "R": x * x if x % 5 == 0 else None} for x in range(60)], name="line")
    workspace.predict("line", metric="R")
    with served(workspace) as client:
        for view in ("samples", "measurements", "attributes", "predictions"):
            rows = [one["row"] for one in client.post("/sql", json={"query": f"FROM {view}"}).json()]
            assert rows == workspace.sql(f"FROM {view}").row.tolist() == sorted(rows)


def test_a_file_that_is_damaged_while_the_server_waits_is_noticed(tmp_path, wafer):
    workspace = Workspace(tmp_path / "damaged")
    workspace.add(wafer)
    with served(workspace) as client:
        client.post("/sql", json={"query": "FROM samples"}).raise_for_status()
        (file,) = tmp_path.glob("damaged/data/*")
        file.write_bytes(bytes(100) + file.read_bytes()[100:])
        reply = client.post("/sql", json={"query": "FROM samples"})
        assert (reply.status_code, str(tmp_path) in reply.text) == (503, False)


@pytest.mark.parametrize(("function", "status"), [("duckdb_settings", 200), ("duckdb_extensions", 422)])
def test_the_operators_home_is_not_shown(function, status, ask):
    reply = ask(f"FROM {function}()")
    assert reply.status_code == status
    assert str(Path.home() / ".duckdb") not in reply.text


def test_a_pivot_counts_as_a_select(ask):
    pivot = "PIVOT (FROM compositions WHERE library = 'two' AND row = 1) ON element USING sum(fraction) GROUP BY row"
    assert ask(pivot).json() == [{"row": 1, "Ag": 0.25, "Pd": 0.75}]


def test_a_parameter_may_be_a_list(ask):
    query = "SELECT library, row FROM samples WHERE library IN $names AND row IN $rows"
    assert ask(query, parameters={"names": ["two"], "rows": [2, 7]}).json() == [{"library": "two", "row": 2}]


def test_parameters_and_csv(ask):
    assert ask("SELECT ? AS a, ? AS b, ? AS c", parameters=["", True, 2]).text == '[{"a": "", "b": true, "c": 2}]'
    assert (
        ask("SELECT value FROM measurements WHERE library = ?", parameters=["two"], format="csv").text
        == "value\r\n2.5\r\n"
    )


DENIED, NOT_A_SELECT = "file system operations are disabled", "send one SELECT"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("FROM '{folder}/private.csv'", DENIED),
        ("FROM read_text('{folder}/private.csv')", DENIED),
        ("FROM glob('{folder}/*')", DENIED),
        ("FROM read_blob('{folder}/workspace/manifest.json')", DENIED),
        ("COPY (SELECT 1) TO '{folder}/private.csv'", NOT_A_SELECT),
        ("WITH x AS (COPY (SELECT 1) TO '{folder}/private.csv') SELECT 1", DENIED),
        ("WITH x AS (COPY (SELECT 1) TO '{data}') SELECT 1", DENIED),
        ("COPY (PIVOT compositions ON element) TO '{folder}/private.csv'", DENIED),
        ("ATTACH '{folder}/new.duckdb'", NOT_A_SELECT),
        ("EXPORT DATABASE '{folder}/out'", NOT_A_SELECT),
        ("SET enable_external_access = true", NOT_A_SELECT),
        ("SELECT 1; DROP VIEW samples", NOT_A_SELECT),
        ("FROM connection", "does not exist"),
    ],
)
def test_no_file_is_read_written_or_attached(query, cause, ask, folder):
    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = files()
    reply = ask(query.format(folder=folder, data=next(folder.glob("workspace/data/*"))))
    assert reply.status_code == 422
    assert cause in reply.text
    assert "hidden-value" not in reply.text
    assert files() == before


@pytest.mark.parametrize(
    "query",
    [
        "SELECT len(list(i)) FROM range(10000000000) AS t(i)",
        "SELECT repeat('x', 1000000000) AS a, repeat('y', 1000000000)",
    ],
)
def test_a_query_is_stopped_at_the_memory_limit(query, ask):
    reply = ask(query)
    assert (reply.status_code, "memory limit" in reply.text) == (413, True)
    assert ask("SELECT 1 AS one").json() == [{"one": 1}]


def test_a_query_is_stopped_at_the_time_limit(workspace):
    with served(workspace, limits=Limits(sql_seconds=3)) as client:
        reply = client.post("/sql", json={"query": "SELECT sum(hash(i)) FROM range(1000000000000) AS t(i)"})
        assert (reply.status_code, "time limit" in reply.text) == (413, True)
        assert client.post("/sql", json={"query": "SELECT 1 AS one"}).json() == [{"one": 1}]


def test_too_many_rows_for_json_are_refused_rather_than_cut(ask):
    assert ask("FROM range(1001)").status_code == 413
    assert len(ask("FROM range(1001)", format="csv").text.splitlines()) == 1002
