import errno
import io
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import openai
import pandas as pd
import pyarrow as pa
import pytest
from served import served

from compsieve.api import Workspace
from compsieve.api.http.limits import Limits
from compsieve.store.errors import InputError, ModelError
from compsieve.store.wording import option


@pytest.fixture
def client(workspace):
    with served(workspace, limits=Limits(body_bytes=2**20, json_rows=1000)) as client:
        yield client


def rows(reply):
    return [row["row"] for row in reply["rows"]]


@pytest.mark.parametrize("options", [{}, {"budget": 5}])
def test_python_the_command_line_sql_and_http_agree(options, client, run, wafer):
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    printed = run("screen", wafer, *flags, "--format", "json").json
    replied = client.post("/screen", json={"library": "wafer", **options}).json()
    assert replied == printed | {"encoded": 0, "reading": ""}
    assert rows(replied) == Workspace().screen("wafer", **options).rows
    assert rows(replied) == rows(
        {"rows": client.post("/sql", json={"query": "FROM selections ORDER BY rank, row"}).json()}
    )


@pytest.mark.parametrize("missing", ["", None])
def test_a_missing_formula_is_a_row_without_a_vector_as_in_python(client, missing):
    body = {"compositions": ["Ag", missing, "Pd"], "model": "properties"}
    assert rows(client.post("/embed", json=body | {"on_error": "skip"}).json()) == [1, 3]
    assert "row 2: it has no composition" in client.post("/embed", json=body).json()["detail"]
    assert client.post("/screen", json={"compositions": [missing]}).status_code == 422


def test_a_screen_takes_formulas_rows_or_a_grid(client):
    formulas = client.post("/screen", json={"compositions": ["Ag25Pd75", "Pt", "AgPt"], "all": True}).json()
    dicts = [{"Ag": 25, "Pd": 75}, {"Pt": 1}, {"Ag": 1, "Pt": 1}]
    inline = client.post("/screen", json={"compositions": dicts, "all": True}).json()
    assert [row["similarity"] for row in inline["rows"]] == [row["similarity"] for row in formulas["rows"]]
    grid = client.post("/screen", json={"library": "Ag-Pd-Pt", "step": 10, "bounds": {"Pt": [50, None]}}).json()
    assert grid["candidates"] == 21


def test_a_reply_follows_the_data_when_another_process_changes_it(client, wafer):
    def screened():
        return client.post("/screen", json={"library": "wafer"})

    Workspace().add(wafer)
    before = rows(screened().json())
    header, *lines = wafer.read_text().splitlines()
    wafer.write_text("\n".join([header, *lines[::-1]]))
    Workspace().add(wafer)
    assert rows(screened().json()) == sorted(61 - row for row in before)
    Workspace().remove_library("wafer")
    assert screened().status_code == 404


def test_large_results_are_paged_or_streamed(client):
    body = {"library": "Ag-Pd-Pt", "step": 2, "all": True}
    assert client.post("/screen", json=body).status_code == 413
    page = client.post("/screen", json=body | {"offset": 1000, "limit": 500}).json()
    assert (page["total_rows"], rows(page)) == (1326, list(range(1001, 1327)))
    as_csv = pd.read_csv(io.StringIO(client.post("/screen", json=body | {"format": "csv"}).text))
    as_arrow = pa.ipc.open_stream(client.post("/screen", json=body | {"format": "arrow"}).content).read_all()
    assert as_csv.row.tolist() == as_arrow["row"].to_pylist() == list(range(1, 1327))


def test_libraries_arrive_as_a_body_a_form_or_json_and_take_measurements(client, wafer):
    client.post("/libraries", params={"name": "raw"}, content=wafer.read_bytes()).raise_for_status()
    client.post(
        "/libraries", files={"file": ("../form.csv", wafer.read_bytes())}, data={"exclude": "Pt"}
    ).raise_for_status()
    client.post("/libraries", json={"name": "json", "compositions": ["AgPd", "Pt"]}).raise_for_status()
    client.post("/libraries", params={"library": "raw"}, content="id,R\ns1,2.5\ns2,3.5\ns3,1\n").raise_for_status()
    listed = {entry["library"]: entry for entry in client.get("/libraries").json()}
    assert (listed["form"]["elements"], listed["json"]["samples"]) == (["Ag", "Pd"], 2)
    body = {"library": "raw", "metric": "R", "goal": "min", "batch": 3, "pending": [4]}
    suggested = client.post("/suggest", json=body).json()
    assert len(set(rows(suggested)) - {1, 2, 3, 4}) == 3


def test_an_upload_that_is_cut_off_stores_nothing_and_logs_no_traceback(workspace, capfd):
    with served(workspace) as client:
        with socket.create_connection((client.base_url.host, client.base_url.port)) as upload:
            upload.sendall(b"POST /libraries HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nAg,Pd\n1,2\n")
            client.get("/health")
        assert client.get("/libraries").json() == []
    assert "Traceback" not in capfd.readouterr().err


def test_a_form_keeps_every_value_of_a_repeated_field(client):
    file = {"file": ("film.csv", "Ag,Pd,O,Si\n10,20,30,40\n20,10,30,40")}
    assert client.post("/libraries", files=file, data={"exclude": ["O", "Si"]}).json()["elements"] == ["Ag", "Pd"]


def test_a_refusal_names_the_offender(client):
    one_bad = {"compositions": [{"Ag": 1}] * 9 + [{"Ag": [1]}]}
    assert client.post("/screen", json=one_bad).json()["detail"].startswith("body.compositions.9.Ag: ")
    assert "Content-Type: application/json" in client.post("/screen", content='{"library": "Ag-Pd"}').json()["detail"]
    assert "budgit: there is no such field" in client.post("/screen", json={"budgit": 3}).json()["detail"]
    for route in ("/screen", "/libraries"):
        broken = client.post(route, content="{library", headers={"Content-Type": "application/json"})
        assert "not valid JSON" in broken.json()["detail"]
    assert "from the input " in client.post("/libraries?name=bare", content="Ag,Pd\n1,2\n2,1").json()["summary"]


def test_a_failing_model_shows_its_address_and_its_files_only_in_the_log(client, toy, monkeypatch, tmp_path, caplog):
    def changed(texts):
        raise ModelError("the model at https://lab.example/v1 has changed")

    monkeypatch.setattr(toy, "encode", changed)
    file = tmp_path / "private.txt"
    file.write_text("2 2\nAg 1 0\nPd 0 1\n")
    Workspace().add_model("mine", str(file))
    file.unlink()
    for model, private in (("toy", "lab.example"), ("mine", "private.txt")):
        reply = client.post("/v1/embeddings", json={"model": model, "input": "Ag"})
        assert (reply.status_code, private in reply.text, private in caplog.text) == (502, False, True)


def test_descriptors_and_similar(client, workspace, wafer):
    workspace.add(wafer)
    found = client.post("/descriptors", json={"phrase": "current density"}).json()
    assert (
        found["descriptors"]
        == client.post("/screen", json={"library": "wafer", "for": "current density"}).json()["concepts"]
    )
    assert len(client.post("/similar", json={"formula": "AgPd", "top": 3}).json()["samples"]) == 3


def test_the_openai_client_and_another_compsieve_reuse_the_vectors(client, workspace, toy, tmp_path):
    url = str(client.base_url.join("/v1"))
    library = openai.OpenAI(base_url=url, api_key="unused")
    assert {model.id for model in library.models.list()} == {"toy", "w2v"}
    for encoding in ({}, {"encoding_format": "float", "dimensions": 16}):
        reply = library.embeddings.create(model="toy", input=["a", "b"], **encoding)
        assert np.array_equal(
            np.float32([item.embedding for item in reply.data]), workspace.embed(["a", "b"], model="toy")
        )
    with pytest.raises(openai.NotFoundError, match="not registered"):
        library.embeddings.create(model="qwen", input="a")
    for asked, message in (
        ({"input": [[1, 2]]}, "check_embedding_ctx_length=False"),
        ({"input": "a", "dimensions": 8}, "16 dimensions"),
    ):
        with pytest.raises(openai.BadRequestError, match=message) as refused:
            library.embeddings.create(model="toy", **asked)
        assert refused.value.type == "invalid_request_error"

    expected = workspace.screen("Ag-Pd-Pt", model="toy", mode="prompt")
    colleague = Workspace(tmp_path / "theirs", tmp_path / "their-cache")
    colleague.add_model("lab", url=url, remote_model="toy")
    batches = len(toy.batches)
    assert colleague.screen("Ag-Pd-Pt", model="lab", mode="prompt").rows == expected.rows
    assert len(toy.batches) == batches


def test_vectors_holds_no_text_of_another_project(client, workspace, toy, tmp_path):
    def texts(query):
        return {row["text"] for row in client.post("/sql", json={"query": query}).json()}

    for mode in ("elements", "prompt"):
        Workspace(tmp_path / "theirs").screen(["IrRu", "Os"], model="toy", mode=mode, concepts=["secret", "idea"])
    assert texts("FROM vectors") == set()
    for mode in ("elements", "prompt"):
        workspace.screen(["Ag"], model="toy", mode=mode)
    client.post("/v1/embeddings", json={"model": "toy", "input": "another client's text"}).raise_for_status()
    own = {"Ag is a chemical element.", "conductivity material property", "dielectric material property"}
    assert texts("FROM vectors") == own | {"material composition: Ag=1.000"}
    assert texts("SELECT text FROM vectors WHERE kind <> 'prompt'") == own
    views = texts("SELECT view_name AS text FROM duckdb_views() WHERE view_name LIKE '%vectors%'")
    assert views == {"vectors", "composition_vectors"}


def test_long_encoding_blocks_no_other_request(client, toy, monkeypatch):
    started, release, encode = threading.Event(), threading.Event(), toy.encode
    monkeypatch.setattr(toy, "encode", lambda texts: (started.set(), release.wait(100), encode(texts))[-1])
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/v1/embeddings", json={"model": "toy", "input": "a"})
        started.wait(100)
        assert client.post("/screen", json={"library": "Ag-Pd"}).status_code == 200
        assert not slow.done()
        release.set()
    assert slow.result().status_code == 200


def test_a_request_names_no_file_or_unregistered_model(client, wafer, tmp_path):
    for body in (
        {"library": str(wafer)},
        {"library": "Ag-Pd", "model": str(tmp_path)},
        {"library": "Ag-Pd", "model": "someone/something"},
    ):
        assert client.post("/screen", json=body).status_code == 404
    assert client.post("/suggest", json={"library": "Ag-Pd", "batch": 1, "learn_from": [str(wafer)]}).status_code == 404
    assert client.post("/screen", json={"library": "Ag-Pd", "measurements": str(wafer)}).status_code == 422
    assert client.post("/similar", json={"formula": str(wafer)}).status_code == 422


def test_limits_answer_at_once(client, toy):
    assert client.post("/libraries", content=b"x" * (2**20 + 1)).status_code == 413
    assert client.post("/screen", content=(b" " * 2**19 for _ in range(3))).status_code == 413
    huge = client.post("/screen", json={"library": "Ag-Pd-Pt-Ru-Rh-Ir", "step": 1, "model": "toy", "mode": "prompt"})
    assert (huge.status_code, toy.loads) == (413, 0)
    assert "would fit" in huge.json()["detail"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("/v1/embeddings", {"model": "w2v", "input": ["a"] * 2049}, 413),
        ("/v1/embeddings", {"model": "w2v", "input": "a" * 20_001}, 413),
        ("/screen", {"compositions": ["Ag"] * 100_001}, 413),
        ("/libraries", {"compositions": ["Ag"] * 100_001}, 413),
        ("/screen", {"library": "Ag-Pd", "budget": 1001}, 413),
        ("/suggest", {"library": "Ag-Pd", "batch": 1001}, 413),
        ("/screen", {"library": "Ag-Pd-Pt-Ru-Rh-Ir-Au-Ni", "step": 1}, 413),
        ("/sql", {"query": " " * 100_001}, 413),
        ("/screen", {"library": "Ag-Pd", "budget": 0}, 422),
        ("/screen", {"library": "Ag-Pd", "concepts": ["a", "b", "c"]}, 422),
        ("/v1/embeddings", {"model": "w2v", "input": []}, 400),
        ("/v1/embeddings", {"model": "w2v", "input": ""}, 400),
        ("/v1/embeddings", {"model": "w2v", "input": "qqqzzz"}, 400),
        ("/v1/embeddings", {"input": "Ag"}, 400),
        ("/v1/embeddings", "no object", 400),
    ],
)
def test_a_limit_is_413_and_other_bad_input_is_what_the_routes_clients_expect(route, body, status, client):
    reply = client.post(route, json=body)
    assert reply.status_code == status, reply.text


def test_the_openai_client_retrieves_a_model_whose_id_has_a_slash(client, workspace, toy):
    workspace.cache.pin(replace(workspace.cache.model("toy"), name="lab/toy"))
    models = openai.OpenAI(base_url=str(client.base_url.join("/v1")), api_key="unused").models
    assert [models.retrieve(name).id for name in ("w2v", "lab/toy")] == ["w2v", "lab/toy"]
    assert client.get("/v1/models/lab/toy").json() in client.get("/v1/models").json()["data"]
    with pytest.raises(openai.NotFoundError):
        models.retrieve("lab/other")


def test_messages_name_options_as_json_fields(client, workspace, monkeypatch):
    def refuse(*arguments, **keywords):
        raise InputError(f"give {option('balance', 'Fe')} or {option('for_metric')}")

    monkeypatch.setattr(workspace, "add", refuse)
    assert client.post("/libraries", content="Cr\n18").json()["detail"] == 'give "balance": "Fe" or "for"'


def test_the_limit_on_prompts_holds_for_stored_samples(workspace, wafer, toy):
    workspace.add(wafer)
    with served(workspace, limits=Limits(prompts=59)) as client:
        for route, body in (("/screen", {"library": "wafer"}), ("/similar", {"formula": "AgPd"})):
            assert client.post(route, json=body | {"model": "toy", "mode": "prompt"}).status_code == 413


def test_another_host_or_origin_is_refused(client):
    assert client.get("/libraries", headers={"Host": "rebound.example"}).status_code == 403
    assert client.post("/libraries", headers={"Origin": "http://page.example"}, content="Ag,Pd\n1,2").status_code == 403
    assert client.get("/libraries", headers={"Origin": str(client.base_url).rstrip("/")}).json() == []


@pytest.mark.parametrize(("code", "told"), [(errno.ENOSPC, "disk is full"), (errno.EIO, "log says why")])
def test_a_failed_write_names_a_full_disk_but_no_path(code, told, client, workspace, monkeypatch):
    def fail(*arguments):
        raise OSError(code, "the disk's own words")

    monkeypatch.setattr("os.fsync", fail)
    reply = client.post("/libraries", json={"system": "Ag-Pd"})
    assert reply.status_code >= 500
    assert told in reply.json()["detail"]
    assert str(workspace.files.path) not in reply.text


def test_one_name_stands_for_a_list_as_messages_advise(client):
    body = {"compositions": ["Fe2O3"], "model": "properties", "exclude": "O"}
    assert client.post("/embed", json=body).json()["rows"][0]["vector"][0] == 26
    body = {"library": "Ag-Pd-Pt-Ru", "step": 10, "without": "Pt,Ru"}
    assert client.post("/screen", json=body).json()["candidates"] == 11
    upload = client.post("/libraries?name=oxides&exclude=O&exclude=Li", content="formula\nLiFeO2\nNiO\n")
    assert upload.json()["elements"] == ["Fe", "Ni"]


def test_decimal_is_advised_only_by_the_routes_that_take_it(client):
    body = {"compositions": [{"Ag": "1,250", "Pd": "3,125"}, {"Ag": "2,500", "Pd": "1,500"}]}
    for route in ("/embed", "/screen"):
        assert client.post(route, json=body).json()["detail"].endswith("as numbers, not as text")
    assert client.post("/libraries", json=body).json()["option"] == "decimal"
    assert client.post("/libraries", json=body | {"decimal": ","}).json()["samples"] == 2


def test_sql_has_an_element_table_as_soon_as_embed_has(client, workspace, tmp_path):
    (tmp_path / "mine.csv").write_text("element,a,b\nFe,5,1\nO,2,3\n")
    workspace.add_model("mine", tmp_path / "mine.csv")
    workspace.add(["FeO", "Fe2O3"], name="oxides")
    body = {"query": "SELECT pooled_vector('oxides', 1, 'mine', 'mean') AS vector"}
    assert client.post("/sql", json=body).json() == [{"vector": [3.5, 2]}]
    listed = {"query": "SELECT DISTINCT model FROM composition_vectors ORDER BY model"}
    assert client.post("/sql", json=listed).json() == [{"model": "w2v"}]
    workspace.index("mine")
    assert client.post("/sql", json=listed).json() == [{"model": "mine"}, {"model": "w2v"}]


def test_lists_and_structs_in_csv_are_json(client):
    query = "SELECT [1.5, 2] AS a, {'on': DATE '2020-01-02'} AS b, ['µ', NULL] AS c, NULL::INT[] AS d"
    reply = client.post("/sql", json={"query": query, "format": "csv"})
    cells = pd.read_csv(io.StringIO(reply.text), keep_default_na=False).iloc[0].tolist()
    assert cells == ["[1.5, 2.0]", '{"on": "2020-01-02"}', '["µ", null]', ""]


def test_the_cells_of_inline_rows_are_read_as_a_files(client, workspace):
    first_id = 20240101123457781
    cells = zip([True, False, True], [410, "failed", "<1.5"], [10**17 + 1, 10**20, 0.5], strict=True)
    samples = [
        {"id": first_id + n, "Ag": 10 + n, "Pd": 90 - n, "rolled": rolled, "R (ohm)": resistance, "carriers": carriers}
        for n, (rolled, resistance, carriers) in enumerate(cells)
    ]
    reply = client.post("/libraries", json={"name": "film", "compositions": samples})
    assert reply.json()["metrics"] == ["R (ohm)", "carriers"]
    assert list(workspace.sql("FROM samples ORDER BY row")["id"]) == [str(first_id + n) for n in range(3)]
    query = "SELECT value, bound, failed FROM readings ORDER BY metric, row"
    assert [tuple(one.values()) for one in client.post("/sql", json={"query": query}).json()] == [
        (410, None, False),
        (None, None, True),
        (1.5, "<", False),
        (1e17, None, False),
        (1e20, None, False),
        (0.5, None, False),
    ]
