import numpy as np
import pytest

from compsieve.api import Workspace
from compsieve.store.errors import ModelError


def test_only_missing_texts_are_encoded_and_each_once(workspace, toy):
    first = workspace.embed(["b", "a", "b"], model="toy")
    second = workspace.embed(["c", "a"], model="toy")
    assert toy.batches == [["a", "b"], ["c"]]
    assert np.array_equal(first[0], first[2])
    assert np.array_equal(first[1], second[1])
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), 1, atol=1e-6)


def test_a_hit_loads_no_model(workspace, toy, tmp_path):
    first = workspace.screen("Ag-Pd-Pt", step=10, model="toy", mode="prompt")
    second = Workspace(tmp_path / "other").screen("Ag-Pd-Pt", step=10, model="toy", mode="prompt")
    assert (first.encoded, second.encoded, toy.loads) == (66 + 2, 0, 1)
    assert first.rows == second.rows


def test_an_interrupted_run_resumes(workspace, toy, monkeypatch):
    texts, encode = [f"text {number}" for number in range(1200)], toy.encode

    def interrupted(batch):
        if len(toy.batches) == 2:
            raise KeyboardInterrupt
        return encode(batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(toy, "encode", interrupted)
        workspace.embed(texts, model="toy")
    Workspace().embed(texts, model="toy")
    assert sorted(text for batch in toy.batches for text in batch) == sorted(texts)


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf])
def test_a_useless_vector_never_enters_the_cache(value, workspace, toy, monkeypatch):
    monkeypatch.setattr(toy, "encode", lambda texts: np.full((len(texts), 16), value, np.float32))
    with pytest.raises(ModelError, match='"a"'):
        workspace.embed(["a"], model="toy")
    assert workspace.sql("FROM vectors").empty


def test_texts_that_look_like_sql_are_only_texts(workspace, toy):
    texts = ["'); DROP TABLE vectors; --", 'Ag₂ "quoted"\n']
    workspace.embed(texts, model="toy")
    assert sorted(workspace.sql("SELECT text FROM vectors").text) == texts


def test_a_word_that_becomes_a_concept_shows_as_one(workspace, toy):
    model = workspace.catalogue.resolve("toy")
    model.concept_vectors(["hardness"], kind="word")
    model.concept_vectors(["hardness"])
    assert workspace.sql("SELECT kind FROM vectors").kind.tolist() == ["concept"]
    assert model.encoded == 1


def test_compositions_become_unit_mixes(workspace):
    mix, ag, pd = workspace.embed(compositions=["Ag25Pd75", "Ag", "Pd"])
    elements = workspace.embed(["Ag", "Pd"])
    expected = [0.25, 0.75] @ elements
    np.testing.assert_allclose(mix, expected / np.linalg.norm(expected), atol=1e-6)
    np.testing.assert_allclose([ag, pd], elements / np.linalg.norm(elements, axis=1, keepdims=True), atol=1e-6)
