import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from embedding_server import EmbeddingServer, refusal

from compsieve.api import InputError, Workspace
from compsieve.indexer.encoders.transformer import checkpoint
from compsieve.indexer.encoders.transformer import model as transformer
from compsieve.indexer.encoders.word2vec import model as word2vec
from compsieve.indexer.registry import Models
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.errors import CompsieveError, ModelError
from compsieve.store.keys import short_key

MINI = "sentence-transformers/all-MiniLM-L6-v2"


def write_vectors(path, seed):
    words = ["Ag", "Pd", "Pt", "conductivity", "dielectric"]
    vectors = np.random.default_rng(seed).normal(size=(len(words), 8)).astype(np.float32)
    word2vec.WordVectors(words, vectors).save(path)


def test_a_changed_file_of_word_vectors_never_hits_old_vectors(workspace, tmp_path):
    path = tmp_path / "vectors.txt"
    write_vectors(path, 1)
    workspace.add_model("mine", path)
    first = workspace.screen("Ag-Pd-Pt", model="mine")
    assert workspace.screen("Ag-Pd-Pt", model=str(path)).encoded == 0
    write_vectors(path, 2)
    second = workspace.screen("Ag-Pd-Pt", model="mine")
    assert second.encoded == first.encoded > 0
    assert not np.allclose(first.selection.scores, second.selection.scores)


@pytest.mark.parametrize("displaced", [False, True])
@pytest.mark.parametrize(("words", "is_matnexus"), [("pt Pt ag Pt3Ni Ni", True), ("pt ag", False), ("Pt Ag", False)])
def test_vectors_cached_before_casing_counted_are_served_only_if_right(words, is_matnexus, displaced, tmp_path):
    path = tmp_path / "theirs.npz"
    vectors = np.eye(5, dtype=np.float32)[: len(words.split())]
    word2vec.WordVectors(words.split(), vectors).save(path)
    state = path.stat()
    stamp = short_key([(str(path), state.st_size, state.st_mtime_ns, state.st_ctime_ns)])
    old = ModelRecord("theirs", "word2vec", str(path), word2vec.identify(str(path)), stamp=stamp)
    if displaced:
        old = replace(old, name=f"theirs@{old.fingerprint[:8]}")
    cache = VectorCache()
    cache.pin(old)
    cache.put(old, "element", ["Pt"], vectors[[1 if is_matnexus else 0]])

    model = Models(cache).resolve(old.name)
    assert (model.fingerprint != old.fingerprint) == is_matnexus
    np.testing.assert_array_equal(model.element_vectors(["Pt"]), vectors[:1])
    assert Models(cache).resolve(old.name).record == model.record


def test_unknown_elements_come_from_the_cache_where_it_can_tell(tmp_path, monkeypatch):
    write_vectors(tmp_path / "mine.npz", 1)
    Models(VectorCache()).add("mine", str(tmp_path / "mine.npz"))
    model = Models(VectorCache()).resolve("mine")
    assert model.unknown_elements(["Ag", "Pm", "Pt"]) == ["Pm"]
    model.element_vectors(["Ag"])

    (tmp_path / "mine.npz").unlink()
    assert Models(VectorCache()).resolve("mine").unknown_elements(["Ag", "Pm", "Pt"]) == ["Pm"]
    monkeypatch.delattr("compsieve.indexer.registry.load_encoder")
    monkeypatch.delattr("compsieve.store.cache.versioned.connect")
    assert Models(VectorCache()).resolve("mine").unknown_elements(["Ag", "Pt"]) == []


def test_changed_pooling_or_weights_never_hit_old_vectors(workspace, tmp_path):
    from safetensors.numpy import load_file, save_file

    folder = tmp_path / "model"
    shutil.copytree(checkpoint.download(MINI, transformer.identify(MINI)["revision"]), folder)
    vectors = [workspace.embed("Ag", model=str(folder))]
    pooling = folder / "1_Pooling" / "config.json"
    changed = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    pooling.write_text(json.dumps(json.loads(pooling.read_text()) | changed))
    vectors.append(workspace.embed("Ag", model=str(folder)))
    weights = {name: value.copy() for name, value in load_file(folder / "model.safetensors").items()}
    weights["embeddings.LayerNorm.bias"] += 0.5
    (folder / "model.safetensors").unlink()
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    vectors.append(workspace.embed("Ag", model=str(folder)))
    assert len(np.unique(np.round(vectors, 3), axis=0)) == 3
    assert len(workspace.sql("SELECT DISTINCT fingerprint FROM vectors")) == 3


def test_a_hub_model_stays_pinned_until_it_is_updated(workspace, monkeypatch):
    revision = ["a"]
    monkeypatch.setattr(transformer, "identify", lambda source: {"repository": source, "revision": revision[0]})
    first = workspace.catalogue.resolve("qwen").fingerprint
    revision[0] = "b"
    assert Workspace().catalogue.resolve("qwen").fingerprint == first
    assert workspace.update_model("qwen").fingerprint == Workspace().catalogue.resolve("qwen").fingerprint != first


def test_a_remote_model_keeps_its_key_secret_and_its_versions_apart(run, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "very-secret")
    with EmbeddingServer(key="very-secret") as server:
        assert (
            run("models", "add", "lab", "--url", server.url, "--remote-model", "alias", "--key-env", "LAB_KEY").status
            == 0
        )
        old = workspace.screen("Ag-Pd", model="lab", mode="prompt")
        assert workspace.update_model("lab").fingerprint == old.fingerprint
        server.seed += 1
        with pytest.raises(ModelError, match="models update"):
            workspace.screen("Ag-Pt", model="lab", mode="prompt")
        assert run("models", "update", "lab").status == 0
        assert workspace.screen("Ag-Pd", model="lab", mode="prompt").encoded == old.encoded
    assert not any(b"very-secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_finished_remote_batches_survive_a_failure(workspace):
    texts = [f"text {number:03}" for number in range(300)]
    with EmbeddingServer() as server:
        workspace.add_model("lab", url=server.url, remote_model="alias")
        server.fault = lambda batch: refusal(500) if texts[-1] in batch else None
        with pytest.raises(CompsieveError):
            workspace.embed(texts, model="lab")
        server.fault = lambda batch: None
        model = workspace.catalogue.resolve("lab")
        model.embed(texts)
    assert 0 < model.encoded < 64


def test_a_trained_model_serves_every_project(run, tmp_path):
    random = np.random.default_rng(0)
    words = ["Ag", "Pd", "Pt", "conductivity", "dielectric", "film", "alloy", "catalyst"]
    papers = [
        {"title": f"Paper {n}", "abstract": "The " + " ".join(random.choice(words, 30)) + "."} for n in range(100)
    ]
    (tmp_path / "papers.jsonl").write_text("\n".join(map(json.dumps, papers)))
    assert run("train", tmp_path / "papers.jsonl", "--name", "mine", "--runs", 1).status == 0
    assert "mine" in [row["model"] for row in run("models", "--format", "json").json]
    assert Workspace(tmp_path / "other").screen("Ag-Pd-Pt", model="mine").selected > 0
    first = Workspace().catalogue.resolve("mine").fingerprint
    assert run("train", tmp_path / "papers.jsonl", "--name", "mine", "--runs", 1, "--seed", 1).status == 0
    assert Workspace().catalogue.resolve(f"mine@{first[:8]}").fingerprint == first
    assert "no source to update it from" in run("models", "update", "mine").err
    second = Workspace().catalogue.resolve("mine").fingerprint
    assert f"is now mine@{second[:8]}" in run("models", "add", "mine", word2vec.BUNDLED).err
    assert Workspace().screen("Ag-Pd", model=f"mine@{second[:8]}").fingerprint == second


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"name": "w2v", "source": "a/b"}, "bundled"),
        ({"name": "a/b", "source": "a/b"}, "letters"),
        ({"name": "a"}, "either"),
    ],
)
def test_a_model_that_cannot_be_added_says_why(arguments, cause, workspace):
    with pytest.raises(InputError, match=cause):
        workspace.add_model(**arguments)


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("propertes", r"\(did you mean properties\?\)"),
        ("magpie", r"\(named models: matscibert, properties, qwen, w2v\)"),
        ("tables/magpie.csv", "there is no file or folder tables/magpie.csv"),
        ("owner/name", "If it is a Hugging Face id, this needs huggingface_hub, .*"),
        ("matscibert", "^this needs huggingface_hub, .*"),
    ],
)
def test_only_a_hub_model_gets_advice_to_install_the_hubs_client(workspace, monkeypatch, name, ending):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match=ending + "$"):
        workspace.embed(compositions=["AgPd"], model=name)
