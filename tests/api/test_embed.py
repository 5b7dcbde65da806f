"""Composition vectors through every door."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from served import served

from compsieve.api import InputError
from compsieve.indexer.pooling import pool
from compsieve.store.model.method import Statistic
from compsieve.store.model.mixtures import ELEMENTS, sparse
from compsieve.store.reading import mixtures as reading

FORMULAS = ["Fe2O3", "Ag20Pd80", "Pt", "Ni(OH)2", "CoCrFeMnNi"]
FOUR = "mean,std,min,max"


@pytest.fixture
def formulas(tmp_path):
    path = tmp_path / "list.csv"
    pd.DataFrame({"id": ["=a", "µ", "c", "d", "e"], "formula": FORMULAS, "gap": range(5)}).to_csv(path, index=False)
    return path


@given(st.lists(st.lists(st.sampled_from([0, 0, 1e-9, 1, 1, 2, 7]), min_size=4, max_size=4).filter(any), min_size=1))
def test_each_statistic_follows_its_definition(amounts):
    elements, values = ["Zn", "Ag", "O", "Fe"], np.random.default_rng(0).normal(size=(len(ELEMENTS), 3))
    fractions = np.array(amounts) / np.sum(amounts, axis=1, keepdims=True)
    found = np.empty((len(amounts), 3 * len(Statistic)), np.float32)
    pool(sparse(elements, fractions), values, list(Statistic), found)
    for row, shares in zip(found, fractions, strict=True):
        x, own = shares[shares > 0], values[[ELEMENTS.index(one) for one in elements]][shares > 0]
        variance = x @ (own - x @ own) ** 2
        expected = {
            "mean": x @ own,
            "std": np.sqrt(variance / (np.outer(x, x)[~np.eye(len(x), dtype=bool)].sum() or 1)),
            "min": own.min(axis=0),
            "max": own.max(axis=0),
            "range": np.ptp(own, axis=0),
            "avg_dev": x @ abs(own - x @ own),
            "mode": own[x == x.max()].min(axis=0),
            "variance": variance,
        }
        assert row == pytest.approx(np.concatenate([expected[name] for name in Statistic]), rel=1e-6, abs=1e-9)


def test_magpies_statistics_are_those_that_matminer_gives(workspace, shared_data):
    table = shared_data / "element-vectors" / "magpie.csv"
    vector = workspace.embed(compositions=["LiFePO4"], model=table, pool=FOUR)[0].reshape(4, 22)
    # Electronegativity, from ElementProperty("magpie", …, ["mean", "std_dev", "minimum", "maximum"]) in matminer 0.10.
    assert vector[:, 7] == pytest.approx([2.68, 1.1991803, 0.98, 3.44], rel=1e-6)


def test_a_row_does_not_depend_on_its_neighbours_or_its_spelling(workspace):
    together = workspace.embed(compositions=[*FORMULAS, {"O": 3, "Fe": 2}], model=["w2v", "properties"], pool=FOUR)
    alone = [workspace.embed(compositions=one, model=["w2v", "properties"], pool=FOUR)[0] for one in FORMULAS]
    assert np.array_equal(together, [*alone, alone[0]])
    assert together.shape == (6, 4 * (200 + 23))


def test_every_door_gives_the_same_vectors(workspace, run, formulas, tmp_path):
    expected = workspace.embed(compositions=FORMULAS, model="properties", pool=FOUR)
    command = ("embed", formulas, "--model", "properties", "--pool", FOUR)
    for ending in ("parquet", "csv", "json", "npy"):
        assert run(*command, "-o", tmp_path / f"out.{ending}").status == 0
    sheet, table = pd.read_csv(tmp_path / "out.csv"), parquet.read_table(tmp_path / "out.parquet")
    assert sheet[["row", "id"]][:2].values.tolist() == [[1, "'=a"], [2, "µ"]]
    assert json.loads(table.schema.metadata[b"compsieve"])["features"] == list(sheet)[3:]
    assert "properties_std_electronegativity" in sheet
    found = [
        np.load(tmp_path / "out.npy"),
        sheet.iloc[:, 3:],
        table["vector"].to_pylist(),
        [row["vector"] for row in json.loads((tmp_path / "out.json").read_text())["rows"]],
        [row["vector"] for row in run(*command, "--format", "json").json["rows"]],
    ]
    assert not workspace.files.path.exists()

    workspace.add(formulas)
    workspace.index("properties")
    query = f"""SELECT pooled_vector(library, row, model, '{FOUR}') AS vector FROM composition_vectors
        WHERE library = 'list' AND model = 'properties' ORDER BY row"""
    found.append(list(workspace.sql(query).vector))
    with served(workspace) as client:
        body = {"model": "properties", "pool": FOUR.split(",")}
        reply = client.post("/embed", json=body | {"compositions": FORMULAS}).json()
        found.append([row["vector"] for row in reply["rows"]])
        reply = client.post("/embed", json=body | {"library": "list", "pool": FOUR, "format": "arrow"})
        found.append(pa.ipc.open_stream(reply.content).read_all()["vector"].to_pylist())
        reply = client.post("/embed", json=body | {"library": "list", "format": "csv"})
        found.append(pd.read_csv(io.BytesIO(reply.content)).iloc[:, 3:])
        found.append([row["vector"] for row in client.post("/sql", json={"query": query}).json()])

        assert client.post("/embed", json={"compositions": ["Fe"], "model": ["w2v", str(formulas)]}).status_code == 404
        assert client.post("/embed", json={"library": str(formulas)}).status_code == 404
        assert 'row 2, "YBCO"' in client.post("/embed", json={"compositions": ["Fe", "YBCO"]}).json()["detail"]
    for vectors in found:
        assert np.array_equal(np.float32(vectors), expected)


def test_sql_follows_edited_word_vectors_as_embed_does(workspace, tmp_path):
    file = tmp_path / "vectors.txt"
    others = "Pd 0 1 0\ndielectric 1 1 0\nconductivity 0 1 1\n"
    file.write_text(f"4 3\nAg 1 0 0\n{others}")
    workspace.add(["Ag", "Pd"], name="two")
    workspace.add_model("mine", file)
    workspace.screen("two", model="mine")
    query = "SELECT vector FROM composition_vectors WHERE model = 'mine' ORDER BY row"

    def in_sql():
        with served(workspace) as client:
            sent = [row["vector"] for row in client.post("/sql", json={"query": query}).json()]
        assert [list(vector) for vector in workspace.sql(query).vector] == sent
        return sent

    assert in_sql() == [[1, 0, 0], [0, 1, 0]]
    file.write_text(f"4 3\nAg 0 0 1.0\n{others}")
    pinned = workspace.cache.model("mine")
    edited = in_sql()
    assert workspace.cache.model("mine") == pinned
    assert edited == workspace.embed(compositions="two", model="mine").tolist() == [[0, 0, 1], [0, 1, 0]]
    assert in_sql() == edited

    file.write_text("no vectors")
    assert in_sql() == []


def test_sql_has_each_samples_vector_and_runs_no_model(workspace, toy, wafer):
    workspace.add(wafer)
    rows = workspace.sql("FROM composition_vectors ORDER BY row")
    assert np.array_equal(np.stack(rows.vector), workspace.embed(compositions="wafer"))
    assert workspace.cache.tables() == []

    workspace.screen("wafer", model="toy")
    workspace.add(["AgPd", "AgZn", "Pt"], name="other")
    batches = len(toy.batches)
    rows = workspace.sql("FROM composition_vectors WHERE library = 'other' AND model = 'toy' ORDER BY row")
    assert rows.vector.isna().tolist() == [False, True, False]
    assert np.array_equal(rows.vector[2], workspace.embed(compositions="Pt", model="toy")[0])
    assert len(toy.batches) == batches
    with pytest.raises(InputError, match="no statistic"):
        workspace.sql("SELECT pooled_vector(library, row, model, 'middle') FROM composition_vectors")


def test_rows_with_no_vector_are_all_listed_or_become_nan(workspace, run, tmp_path):
    items = ["Fe", "YBCO", None, "OgF2", "Pd", None]
    with pytest.raises(InputError, match=r'(?s)4 rows of 6.*2, "YBCO".*row 3.*"OgF2": w2v has no vector for Og.*row 6'):
        workspace.embed(compositions=items)
    vectors = workspace.embed(compositions=items, on_error="nan")
    assert np.isnan(vectors).all(axis=1).tolist() == [False, True, True, True, False, True]
    assert np.array_equal(workspace.embed(compositions=items, on_error="skip"), vectors[[0, 4]])

    path = tmp_path / "odd.csv"
    path.write_text("formula,gap\nFe,1\nYBCO,2\nPd,3\n")
    ran = run("embed", path, "--format", "json")
    assert [row["row"] for row in ran.json["rows"]] == [1, 3]
    assert '"YBCO"' in ran.err
    assert "--on-error nan" in run("embed", path, "-o", tmp_path / "odd.npy").err
    assert not (tmp_path / "odd.npy").exists()
    assert set(run("embed", path, "--on-error", "nan", "--format", "json").json["rows"][1]["vector"]) == {None}


def test_a_long_file_is_read_in_parts(workspace, monkeypatch):
    frame = pd.DataFrame({"formula": [*FORMULAS, "YBCO", "what", "ZnO"]})
    whole = workspace.embed(compositions=frame, exclude="O", on_error="nan")
    monkeypatch.setattr(reading, "_PART", 3)
    assert np.array_equal(workspace.embed(compositions=frame, exclude="O", on_error="nan"), whole, equal_nan=True)
    for source in (frame, list(frame.formula)):
        with pytest.raises(InputError, match=r'(?s)row 6, "YBCO".*row 7, "what"'):
            workspace.embed(compositions=source)


def test_an_earlier_output_is_kept(run, formulas, tmp_path):
    (tmp_path / "out.csv").write_text("typed")
    run("embed", formulas, "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.old1.csv").read_text() == "typed"
    assert "destroy" in run("embed", formulas, "-o", formulas).err


def test_prompts_give_their_own_vectors(workspace, toy):
    vectors = workspace.embed(compositions=["AgPd3", "x"], model="toy", mode="prompt", digits=2, on_error="nan")
    assert np.array_equal(vectors[0], workspace.embed("material composition: Ag=0.25, Pd=0.75", model="toy")[0])
    assert np.isnan(vectors[1]).all()
    with pytest.raises(InputError, match="one vector"):
        workspace.embed(compositions=["Ag"], model="toy", mode="prompt", pool="std")


def test_a_workspace_pickles(workspace, wafer, monkeypatch):
    workspace.screen(wafer)
    data = pickle.dumps(workspace)
    monkeypatch.delenv("COMPSIEVE_WORKSPACE")
    assert pickle.loads(data).sql("FROM libraries").library.tolist() == ["wafer"]


@pytest.mark.parametrize(
    "text",
    [
        *("Ag 0.2 Pd 0.8", "Ag20Pd80", "Ag20 Pd80", "Ag20-Pd80", "Ag=0.2, Pd=0.8", "20% Ag and 80% Pd", "Ag₂₀Pd₈₀"),
        *("Ag 0,2 Pd 0,8", '{"Ag": 1, "Pd": 4}', "Ag 100 Pd 400", "Ag 20 at. % Pd 80 at. % at 300 K"),
    ],
)
def test_a_word_model_weighs_a_texts_elements_by_their_amounts(workspace, text):
    vocabulary = workspace.catalogue.resolve("w2v").word_vectors()
    assert workspace.embed(text)[0] == pytest.approx([0.2, 0.8] @ vocabulary.encode(["Ag", "Pd"]), abs=1e-6)


@pytest.mark.parametrize("text", ["Ti-6Al-4V", "Ag:Pd 20:80", "5% Pt on carbon", "silver 0.2 palladium 0.8"])
def test_amounts_that_cannot_be_weighed_are_refused(workspace, text):
    with pytest.raises(InputError, match="no vectors for numbers"):
        workspace.embed(text)


def test_other_numbers_change_nothing_and_a_stale_vector_is_not_served(workspace):
    model = workspace.catalogue.resolve("w2v")
    plain = ["Fe2O3", "CO2/H2O", "Pt 111 surface", "Pt(111) Pd(100)", "Pt Pd 300 K", "Fe3+ Co2+", "2D MoS2"]
    assert np.array_equal(workspace.embed(plain), model.word_vectors().encode(plain))

    texts = ["Ag 0.2 Pd 0.8 catalyst", "Ag 0.8 Pd 0.2 catalyst"]
    workspace.cache.put(model.record, "prompt", texts, model.word_vectors().encode(texts))
    ag, pd_, catalyst = model.word_vectors().encode(["Ag", "Pd", "catalyst"])
    expected = [(0.4 * ag + 1.6 * pd_ + catalyst) / 3, (1.6 * ag + 0.4 * pd_ + catalyst) / 3]
    assert np.allclose(workspace.embed(texts), expected, atol=1e-6)


@pytest.mark.parametrize("table", [pd.DataFrame({"Ag": [1, 2], "Pd": [2, 1]}), {"Ag": 1, "Pd": 4}])
def test_a_tables_headers_are_not_embedded_as_texts(workspace, table):
    with pytest.raises(InputError, match="goes in compositions="):
        workspace.embed(table)


def test_pooled_vector_works_in_any_query_and_for_any_library(workspace, tmp_path):
    workspace.add(["AgPd", "Pt"], name="metals")
    workspace.add(["NiO", "Fe2O3"], name="oxides")
    alone = "SELECT pooled_vector('oxides', 2, ?, 'max') AS vector"
    beside_another = f"{alone} FROM composition_vectors WHERE library = 'metals'"
    for model in ("properties", "w2v"):
        expected = workspace.embed(compositions="Fe2O3", model=model, pool="max")[0]
        assert np.array_equal(workspace.sql(alone, [model]).vector[0], expected)
        assert np.array_equal(workspace.sql(beside_another, [model]).vector[0], expected)
    with pytest.raises(InputError, match='no model "mine"'):
        workspace.sql(alone, ["mine"])
    with pytest.raises(InputError, match=r'no library "oxide";.*"oxides"'):
        workspace.sql("SELECT pooled_vector('oxide', 1, 'w2v', '')")
    for most in (5, 7):  # the name comes to stand for another table
        path = tmp_path / f"{most}.csv"
        path.write_text(f"element,a,b\nFe,{most},1\nO,2,3\n")
        workspace.add_model("mine", path)
        assert workspace.sql(alone, ["mine"]).vector[0].tolist() == [most, 3]


def test_elements_with_a_list_of_formulas_is_refused_without_a_word_of_tables(workspace):
    with pytest.raises(InputError, match=r"these are formulas.*exclude="):
        workspace.embed(compositions=["Fe2O3"], elements=["Fe", "Ni"])


def test_a_library_s_name_that_is_embedded_as_a_word_gets_a_note(workspace, caplog):
    workspace.embed("wafer")
    assert not caplog.messages
    workspace.add(FORMULAS, name="wafer")
    assert len(workspace.embed("wafer")) == 1
    assert 'give compositions="wafer"' in caplog.text


def test_a_formula_without_amounts_that_is_no_known_word_is_told_how_to_be_written(workspace):
    with pytest.raises(InputError, match=r"write Hf1Nb1Ta1Ti1Zr1$"):
        workspace.embed(["HfNbTaTiZr"])
    vector = workspace.embed(["Hf1Nb1Ta1Ti1Zr1"])
    assert vector / np.linalg.norm(vector) == pytest.approx(workspace.embed(compositions=["HfNbTaTiZr"]), abs=1e-6)


@pytest.mark.parametrize("read", [pd.read_csv, pd.read_parquet])
def test_the_vectors_of_a_grid_stand_beside_its_compositions(read, workspace, run, tmp_path):
    file = tmp_path / f"features.{read.__name__.removeprefix('read_')}"
    assert run("embed", "Pt-Ag", "--step", "25", "-o", file).status == 0
    found = read(file)
    assert sorted(found["Pt"]) == [0, 0.25, 0.5, 0.75, 1]
    vectors = np.stack(found["vector"]) if "vector" in found else found.drop(columns=["row", "Ag", "Pt"])
    assert np.allclose(vectors, workspace.embed(compositions=found[["Ag", "Pt"]]))


def test_a_client_is_told_why_a_row_has_no_vector(workspace):
    with served(workspace) as client:
        reply = client.post("/embed", json={"compositions": ["Fe", "Zz"], "on_error": "skip"}).json()
    assert [row["row"] for row in reply["rows"]] == [1]
    assert reply["notes"] == ['left out 1 row:\n  row 2, "Zz": Zz is not an element symbol']
