"""Models as the clients of a compsieve server get them."""

from dataclasses import replace

import numpy as np
import pytest
from served import served

from compsieve.api import Workspace
from compsieve.api.sklearn import CompositionEmbedder
from compsieve.store.errors import InputError, ServiceError

FORMULAS = ["AgPd", "Fe2O3", "InAs"]


@pytest.fixture
def lab(workspace, tmp_path):
    """The record of the bundled word model, which a server with a cache of its own provides."""
    with served(Workspace(tmp_path / "server", tmp_path / "server-cache")) as client:
        yield workspace.add_model("lab", url=str(client.base_url.join("/v1")), remote_model="w2v")


def test_a_served_word_model_gives_the_local_features(workspace, lab):
    local, remote = (CompositionEmbedder(model).fit_transform(FORMULAS) for model in ("w2v", "lab"))
    assert np.array_equal(local, remote)
    with pytest.raises(InputError, match="lab has no vector for Og"):
        workspace.embed(compositions=["AgOg"], model="lab")


def test_a_served_word_model_indexes_and_screens_as_the_local_one(workspace, wafer, lab):
    workspace.add(wafer)
    local, remote = workspace.index(["w2v", "lab"])
    assert "Og" in remote.unknown_elements
    assert remote.unknown_elements == local.unknown_elements
    assert workspace.screen("wafer", model="lab").rows == workspace.screen("wafer").rows
    with pytest.raises(ServiceError, match='"w2v": the model does not know the word "qqqzzz"'):
        workspace.embed(["qqqzzz"], model="lab")


def test_a_served_word_model_that_was_stored_without_its_elements_stays_until_it_is_updated(workspace, lab):
    identity = {key: value for key, value in lab.identity.items() if key != "elements"}
    workspace.cache.pin(replace(lab, identity=identity))
    (sentence,) = workspace.embed(["Ag is a chemical element."])
    (stored,) = workspace.embed(compositions=["Ag"], model="lab")
    assert stored == pytest.approx(sentence / np.linalg.norm(sentence), abs=1e-6)
    assert workspace.update_model("lab").fingerprint == lab.fingerprint


def test_sql_answers_the_same_after_another_project_has_run_an_edited_table(workspace, tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("element,a,b\nAg,1,5\nPd,2,7\n")
    workspace.add(["AgPd"], name="lib")
    earlier = f"mine@{workspace.add_model('mine', file).fingerprint[:8]}"
    workspace.index("mine")
    query = {"query": "SELECT model, vector FROM composition_vectors WHERE model <> 'w2v' ORDER BY model"}
    with served(workspace) as client:
        for silver in (10, 100):
            file.write_text(f"element,a,b\nAg,{silver},5\nPd,2,7\n")
            expected = [{"model": "mine", "vector": [silver / 2 + 1, 6]}, {"model": earlier, "vector": [1.5, 6]}]
            assert client.post("/sql", json=query).json() == expected
            Workspace(tmp_path / "other").embed(compositions=["Ag"], model="mine")
            assert client.post("/sql", json=query).json() == expected


def test_pooled_vector_takes_the_listed_models_and_no_path(workspace, toy, tmp_path):
    file = tmp_path / "theirs.csv"
    file.write_text("element,a,b\nAg,1,5\nPd,2,7\n")
    Workspace(tmp_path / "other").embed(compositions=["Ag"], model=str(file))
    workspace.add(["AgPd"], name="lib")
    with served(workspace) as client:

        def pooled(model):
            query = "SELECT pooled_vector('lib', 1, ?, '') AS vector"
            return client.post("/sql", json={"query": query, "parameters": [model]}).json()

        listed = {one["model"]: one["texts"] for one in client.get("/models").json()}
        assert listed == {"properties": False, "toy": True, "w2v": True}
        assert "there is no model" in pooled(str(file))["detail"]
        assert "`embed` the library" in pooled("toy")["detail"]
        (row,) = client.post("/embed", json={"library": "lib", "model": "toy"}).json()["rows"]
        assert pooled("toy")[0]["vector"] == pytest.approx(row["vector"], abs=1e-6)


def test_the_vectors_of_a_served_word_model_can_be_imported(run, workspace, tmp_path, lab):
    workspace.screen("Ag-Pd-Pt", step=20, model="lab")
    run("cache", "export", tmp_path / "v.zip")
    assert "Added 100 vectors" in run("--cache", tmp_path / "other", "cache", "import", tmp_path / "v.zip").out
