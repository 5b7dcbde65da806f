import json
import pickle
import zipfile
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest
from embedding_server import EmbeddingServer

from compsieve.api import Workspace
from compsieve.api.commands.cache import cache_stats, export_cache, import_cache
from compsieve.indexer.encoders.word2vec.model import WordVectors
from compsieve.store.cache.archive import Packed, Payload, write_archive
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.rows import vector_rows
from compsieve.store.errors import InputError, ModelError

MODEL = ModelRecord("lab", "transformer", "", {"files": "0" * 64})
HUB = {"repository": "m3rg-iitd/matscibert", "revision": "a" * 40}


@pytest.fixture
def colleague(tmp_path):
    return Workspace(tmp_path / "their workspace", tmp_path / "their cache")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "vectors.zip"


def packed(record, texts="ab", vectors=((1, 0), (0, 1)), trained=None):
    rows = vector_rows(["prompt"] * len(texts), list(texts), np.array(vectors))
    return Payload(Packed(record, True, len(texts), bool(trained)), [rows], trained)


def test_a_colleague_screens_a_remote_model_without_its_server_or_key(workspace, colleague, wafer, file, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "hunter2")
    with EmbeddingServer(key="hunter2") as server:
        workspace.add_model("lab", url=server.url, remote_model="alias", key_env="LAB_KEY")
        mine = workspace.screen(wafer, model="lab", mode="prompt")
        export_cache(workspace, file)
        assert [import_cache(colleague, file)[0].added for _ in range(2)] == [62, 0]
        server.requests.clear()
        theirs = colleague.screen(wafer, model="lab", mode="prompt")
        with pytest.raises(ModelError, match="only imported vectors"):
            colleague.embed(["something new"], model="lab")
        assert not server.requests
    assert (theirs.encoded, theirs.rows, theirs.fingerprint) == (0, mine.rows, mine.fingerprint)
    assert not any(secret in file.read_bytes() for secret in (b"LAB_KEY", b"hunter2"))


def test_a_trained_model_travels_whole_and_a_local_one_as_vectors(workspace, colleague, file, tmp_path):
    words = WordVectors(["Ag", "Pd", "hardness"], np.eye(3, dtype=np.float32))
    workspace.catalogue.add_trained("trained", words)
    WordVectors(words.words, 2 * words.vectors).save(tmp_path / "private.npz")
    workspace.add_model("local", tmp_path / "private.npz")
    workspace.embed(["Ag"], model="local")
    workspace.embed(["Ag"])
    export_cache(workspace, file, ["trained", "local"])
    assert [one.model for one in import_cache(colleague, file)] == ["trained", "local"]
    assert colleague.embed(["hardness"], model="trained").tolist() == [[0, 0, 1]]
    assert colleague.embed(["Ag"], model="local").tolist() == [[2, 0, 0]]
    assert str(tmp_path).encode() not in file.read_bytes()


@pytest.mark.parametrize(
    ("name", "identity", "arrives_as", "source"),
    [
        ("lab", {"files": "1"}, "lab@", ""),
        ("w2v", {"files": "1"}, "w2v@", ""),
        ("matscibert", HUB, "matscibert", HUB["repository"]),
        ("qwen", HUB, "qwen@", HUB["repository"]),
        ("someone/else", HUB, "someone/else@", HUB["repository"]),
        ("new", HUB | {"repository": "../folder"}, "new", ""),
        ("new", HUB | {"revision": "../../folder"}, "new", ""),
        ("/usr", {"files": "1"}, "usr@", ""),
    ],
)
def test_a_name_never_changes_its_meaning(name, identity, arrives_as, source, colleague, file):
    colleague.cache.pin(MODEL)
    record = ModelRecord(name, "transformer", "/their/folder", identity, {"key_env": "HOME"})
    write_archive(file, [packed(record)])
    (first,), (second,) = (import_cache(colleague, file) for _ in range(2))
    assert first.model == second.model == arrives_as.replace("@", f"@{record.fingerprint[:8]}")
    assert colleague.cache.model(first.model) == replace(record, name=first.model, source=source, settings={})
    assert colleague.embed(["b"], model=first.model).tolist() == [[0, 1]]
    assert colleague.cache.model("lab") == MODEL


PICKLE = pickle.dumps([])
PICKLED = ModelRecord("words", "word2vec", "", {"sha256": [sha256(PICKLE).hexdigest()]})
OTHER = replace(MODEL, name="other", identity={})


@pytest.mark.parametrize(
    "bad",
    [
        packed(OTHER, vectors=[[1, 0], [np.nan, 1]]),
        packed(OTHER, vectors=[[1, 0], [0, 0]]),
        packed(OTHER, vectors=[[1, 0], [0, 2]]),
        packed(OTHER, texts="aa"),
        packed(replace(OTHER, identity={"dimension": 3})),
        packed(replace(OTHER, backend="../evil")),
        packed(replace(OTHER, name="lab")),
        packed(replace(OTHER, name="\x1b[2J")),
        packed(PICKLED, trained=PICKLE),
    ],
)
def test_one_bad_model_keeps_the_whole_file_out(bad, colleague, file):
    write_archive(file, [packed(MODEL), bad])
    with pytest.raises(InputError):
        import_cache(colleague, file)
    assert not colleague.cache.folder.path.exists()
    file.unlink()
    write_archive(file, [packed(MODEL), packed(OTHER)])
    assert [imported.added for imported in import_cache(colleague, file)] == [2, 2]


def test_a_damaged_file_is_refused(colleague, file):
    write_archive(file, [packed(MODEL)])
    whole = file.read_bytes()
    contents_end = whole.index(b"PK\x01\x02")
    for position in [*range(60, contents_end, 97), len(whole) - 1]:
        file.write_bytes(whole[:position])
        with pytest.raises(InputError, match="damaged"):
            import_cache(colleague, file)
    vector = whole.index(np.float32([1, 0, 0, 1]).tobytes())
    for position in (whole.index(b"lab"), vector, vector + 4, contents_end - 20):
        file.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        with pytest.raises(InputError, match="damaged"):
            import_cache(colleague, file)
    assert not colleague.cache.folder.path.exists()


def test_a_newer_file_is_refused(run, file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("contents.json", json.dumps({"compsieve_cache": 2}))
    refused = run("cache", "import", file)
    assert (refused.status, "upgrade" in refused.err) == (2, True)


def test_an_export_replaces_only_an_earlier_export(run, workspace, toy, wafer, file):
    workspace.embed(["a"], model="toy")
    before = wafer.read_bytes()
    assert [run("cache", "export", target, "--all-projects").status for target in (file, file, wafer)] == [0, 0, 2]
    assert wafer.read_bytes() == before
    assert "it has: toy" in run("cache", "export", file, "--model", "tyo").err


def test_other_projects_texts_and_models_travel_only_when_asked_for(run, workspace, toy, wafer, file, tmp_path):
    other = Workspace(tmp_path / "other project")
    other.catalogue.add_trained("unpublished", WordVectors(["Ir", "Ru"], np.eye(2, dtype=np.float32)))
    for mode in ("elements", "prompt"):
        other.screen(["IrRu", "Os"], model="toy", mode=mode, concepts=["secret", "idea"])
    assert "--all-projects" in run("cache", "export", file).err

    workspace.screen(wafer, model="toy")
    private = (b"unpublished", b"secret", b"Ir is a", b"Os=")
    for options in ([], ["--model", "toy"]):
        exported = run("cache", "export", file, *options, "--format", "json").json
        assert [(one["model"], one["vectors"]) for one in exported] == [("toy", 3 + 2)]
        assert not any(text in file.read_bytes() for text in private)
    assert run("cache", "export", file, "--all-projects").status == 0
    assert all(text in file.read_bytes() for text in private)


def test_a_colleague_screens_what_was_indexed_in_a_workspace_without_libraries(workspace, colleague, toy, file):
    concepts = ["hardness", "ductility"]
    workspace.index("toy", concepts=concepts)
    export_cache(workspace, file)
    import_cache(colleague, file)
    assert colleague.screen("Fe-Co-Ni", model="toy", concepts=concepts).encoded == 0


def test_imported_vectors_of_the_bundled_model_are_current_at_once(workspace, colleague, wafer, file):
    workspace.screen(wafer)
    export_cache(workspace, file)
    import_cache(colleague, file)
    assert [(one.model, one.current) for one in cache_stats(colleague)] == [("w2v", True)]
