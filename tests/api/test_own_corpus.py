"""The index that `train` builds: asking it, handing it on, and looking after it."""

import io
import json
import shutil
import zipfile

import duckdb
import numpy as np
import pytest
from served import served

from compsieve.api import InputError, Workspace
from compsieve.store.errors import StoreError

TELLING = "Here NiFe shows outstanding glimmer conversion"
PHRASE = "glimmer conversion"


def papers():
    """Ni and Fe go with a made-up topic, and Cu and Zn with the rest."""
    random = np.random.default_rng(0)
    words = ["film", "surface", "layer", "grain", "crystal", "powder", "phase", "coating", "oxide", "wire"]
    for number in range(160):
        filler = " ".join(random.choice(words, 8))
        is_topic = number < 50
        title = f"Glimmer conversion <i>{number}</i>" if is_topic else f"Corrosion {number}"
        finding = TELLING if is_topic else "Here CuZn resists corrosion in water"
        yield {"title": title, "abstract": f"We study {filler}. {finding}.", "doi": f"10.1000/{number}", "year": 2020}


@pytest.fixture(scope="module")
def trained_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    (folder / "papers.jsonl").write_text("\n".join(map(json.dumps, papers())))
    Workspace(folder / "workspace", folder / "cache").train(folder / "papers.jsonl", "mine")
    return folder / "cache"


@pytest.fixture
def workspace(trained_cache, tmp_path):
    shutil.copytree(trained_cache, tmp_path / "cache")
    return Workspace()


@pytest.fixture
def colleague(tmp_path):
    return Workspace(tmp_path / "theirs", tmp_path / "their-cache")


def evidence(workspace, **options):
    return workspace.why("NiFe", for_metric=PHRASE, **(options or {"model": "mine"}))


def test_a_trained_model_answers_from_its_own_papers(workspace):
    found = evidence(workspace)
    assert (found.topic.literature, found.topic.all_papers) == ("mine", 160)
    assert [one.all_papers for one in found.elements] == [50, 50]
    assert found.literature_score > 0 > workspace.why("CuZn", for_metric=PHRASE, model="mine").literature_score
    assert found.papers[0].title.startswith("Glimmer conversion")
    assert found.papers[0].sentence.rstrip(".") == TELLING
    assert "<i>" not in found._repr_html_() and "Glimmer conversion &lt;i&gt;" in found._repr_html_()
    assert evidence(workspace, literature="mine") == found
    assert evidence(workspace, model="mine", literature="w2v").topic.literature == "w2v"


def test_the_corpus_is_remembered_with_the_phrase(workspace):
    workspace.screen("Cu-Fe-Ni", step=25, budget=2, for_metric=PHRASE, literature="mine")
    assert workspace.suggest("Cu-Fe-Ni", step=25, batch=2).record.topic.literature == "mine"
    workspace.remove_model("mine")
    assert not workspace.cache.folder.names("literature")
    with pytest.raises(InputError, match="papers of mine, which this cache lacks"):
        workspace.suggest("Cu-Fe-Ni", step=25, batch=2)
    assert "cannot be listed" in workspace.report(workspace.files.path / "report.html").read_text()


def test_a_model_without_an_index_falls_back_with_a_note(workspace):
    shutil.rmtree(workspace.cache.folder.path / "literature")
    found = evidence(workspace)
    assert found.topic.literature == "w2v"
    assert "mine has no index" in found.notes[0]
    assert workspace.verify() == []
    with pytest.raises(InputError, match="mine has no index"):
        evidence(workspace, literature="mine")


def test_abstracts_are_not_served_or_exported(workspace, tmp_path):
    query = "SELECT count(title) AS titles, count(abstract) AS abstracts FROM papers WHERE literature = 'mine'"
    assert workspace.sql(query).to_dict("records") == [{"titles": 160, "abstracts": 160}]
    with served(workspace) as client:
        assert client.post("/sql", json={"query": query}).json() == [{"titles": 0, "abstracts": 0}]
        workspace.screen("Cu-Fe-Ni", step=25, budget=2, for_metric=PHRASE, literature="mine")
        assert client.post("/sql", json={"query": query}).json() == [{"titles": 160, "abstracts": 0}]
        reply = client.post("/why", json={"formula": "NiFe", "for": PHRASE, "literature": "mine"}).text
    page = workspace.report(tmp_path / "report.html").read_text()
    for text in (reply, page):
        assert "Glimmer conversion" in text
        assert "outstanding" not in text
    assert "<i>" not in page and "Glimmer conversion &lt;i&gt;" in page


def test_the_index_travels_with_its_model_and_abstracts_only_when_asked(workspace, colleague, tmp_path):
    workspace.screen("Cu-Fe-Ni", step=25, budget=2, for_metric=PHRASE, literature="mine")
    ours, file = evidence(workspace), tmp_path / "cache.zip"
    workspace.export_cache(file)
    colleague.import_cache(file)
    theirs = evidence(colleague)
    assert (theirs.topic, theirs.elements) == (ours.topic, ours.elements)
    assert (theirs.papers[0].title, theirs.papers[0].sentence) == (ours.papers[0].title, None)

    workspace.import_cache(file)  # which must not cost us our abstracts
    workspace.export_cache(file, abstracts=True)
    colleague.import_cache(file)
    assert evidence(colleague) == evidence(workspace) == ours
    assert len(colleague.cache.folder.names("literature")) == 2


@pytest.mark.parametrize(("part", "content"), [("ids.json", b"[]"), ("texts/0.json", b"[[1, 2]]"), ("years.npy", b"")])
def test_an_unsound_index_is_refused_before_anything_is_stored(workspace, colleague, tmp_path, part, content):
    def repacked(data, name, change):
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
            for member in old.namelist():
                new.writestr(member, change(old.read(member)) if member.startswith(name) else old.read(member))
        return packed.getvalue()

    file = tmp_path / "cache.zip"
    workspace.export_cache(file, "mine")
    file.write_bytes(repacked(file.read_bytes(), "literature/", lambda index: repacked(index, part, lambda _: content)))
    with pytest.raises(InputError, match="is damaged"):
        colleague.import_cache(file)
    assert not colleague.cache.folder.path.exists()


def test_a_damaged_index_is_found_and_an_import_mends_it(workspace, tmp_path):
    workspace.export_cache(tmp_path / "cache.zip", "mine")
    [index] = (workspace.cache.folder.path / "literature").glob("*.zip")
    index.write_bytes(index.read_bytes()[:-1])
    assert [damage.problem for damage in workspace.verify()] == ["the index of its papers is missing or damaged"]
    with pytest.raises(StoreError, match="train or import mine again"):
        evidence(workspace)
    workspace.import_cache(tmp_path / "cache.zip")
    assert workspace.verify() == []


def test_a_full_disk_during_the_indexing_gets_a_message(workspace, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise duckdb.IOException("Could not write file: No space left on device")

    (tmp_path / "papers.jsonl").write_text("\n".join(map(json.dumps, papers())))
    monkeypatch.setattr(duckdb, "connect", refuse)
    with pytest.raises(StoreError, match=r"temporary folder.*No space left"):
        workspace.train(tmp_path / "papers.jsonl", "other")
    assert workspace.cache.model("other") is None
