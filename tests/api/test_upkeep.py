import io
import os
from dataclasses import replace

import numpy as np
import pytest

from compsieve.api import Workspace
from compsieve.api.commands.cache import cache_stats, compact, remove_model, verify
from compsieve.indexer.encoders.word2vec.model import WordVectors
from compsieve.store.cache.rows import vector_rows
from compsieve.store.cache.snapshot import Snapshot
from compsieve.store.errors import NotFoundError, StoreError
from compsieve.store.workspace import manifest


def flip(path, position):
    data = bytearray(path.read_bytes())
    data[position] ^= 1
    path.write_bytes(data)


def paths(workspace, *sections):
    entries = (entry for section in sections for entry in workspace.files.manifest()[section].values())
    return [workspace.files.path / entry["file"] for entry in entries]


def test_a_flipped_bit_is_never_served_and_costs_one_vector(run, workspace, toy):
    first = workspace.embed(list("abc"), model="toy")
    (file,) = workspace.cache.folder.path.glob("vectors/*/data/*")
    flip(file, file.read_bytes().index(first[1].tobytes()))
    with pytest.raises(StoreError, match="verify --repair"):
        Workspace().embed(["b"], model="toy")
    found = run("cache", "verify")
    assert (found.status, "1 of 3 vectors" in found.out) == (1, True)
    assert [run("cache", "verify", *flag).status for flag in (["--repair"], [])] == [0, 0]
    assert np.array_equal(workspace.embed(list("abc"), model="toy"), first)
    assert toy.batches[1:] == [["b"]]


def test_a_table_that_is_gone_is_found_and_filled_again(workspace, toy):
    workspace.screen("Ag-Pd", model="toy")
    workspace.cache.folder.delete_folder("vectors")
    assert [one.repaired for one in verify(workspace, repair=True)] == [True]
    workspace.screen("Pd-Ag", step=10, model="toy")
    assert len(workspace.sql("FROM vectors")) == 4


def test_duplicates_are_found_and_merged(workspace, toy, tmp_path):
    vectors = workspace.embed(["a", "b"], model="toy")
    workspace.cache.tables()[0].open().add(vector_rows(["prompt"], ["a"], vectors[:1]))
    workspace.export_cache(tmp_path / "all.zip", all_projects=True)
    assert Workspace(cache=tmp_path / "theirs").import_cache(tmp_path / "all.zip")[0].added == 2
    assert [one.problem for one in verify(workspace, repair=True)] == ["1 of 3 vectors are duplicates"]
    assert sorted(workspace.sql("SELECT text FROM vectors").text) == ["a", "b"]


def test_a_repair_finds_through_older_versions_what_the_newest_has_lost(workspace, toy):
    workspace.embed(["a"], model="toy")
    (file,) = workspace.cache.folder.path.glob("vectors/*/data/*")
    workspace.embed(["b"], model="toy")
    newest = workspace.cache.folder.path / workspace.cache.tables()[0].versions()[0]
    flip(newest, newest.read_bytes().rindex(file.name.encode()))
    assert [one.repaired for one in verify(workspace, repair=True)] == [True]
    assert (verify(workspace), sorted(workspace.sql("SELECT text FROM vectors").text)) == ([], ["a", "b"])


def test_a_repair_leaves_the_table_of_a_newer_lancedb_alone(workspace, toy):
    workspace.embed(["a"], model="toy")
    (version,) = workspace.cache.folder.path.glob("vectors/*/_versions/*.manifest")
    version.write_bytes(newer := version.read_bytes().replace(b"lance\x12\x032.2", b"lance\x12\x039.9"))
    with pytest.raises(StoreError, match="upgrade lancedb"):
        verify(workspace, repair=True)
    assert version.read_bytes() == newer


def test_a_repair_discards_nothing_if_lancedb_itself_fails(workspace, toy, monkeypatch):
    workspace.embed(["a"], model="toy")
    with monkeypatch.context() as patch:
        patch.setattr("lancedb.table.LanceTable.take_row_ids", None)
        (damage,) = verify(workspace, repair=True)
    assert (damage.repaired, "nothing was discarded" in damage.remedy) == (False, True)
    assert (verify(workspace), cache_stats(workspace)[0].vectors) == ([], 1)


def test_a_version_that_is_pruned_during_a_check_is_not_damage(workspace, toy, monkeypatch):
    for text in "ab":
        workspace.embed([text], model="toy")
    columns = Snapshot.columns

    def overtaken(*_):
        monkeypatch.setattr(Snapshot, "columns", columns)
        workspace.cache.folder.delete(workspace.cache.tables()[0].versions()[-1])
        raise RuntimeError("Not found")

    monkeypatch.setattr(Snapshot, "columns", overtaken)
    assert verify(workspace) == []


def test_strangers_files_in_the_cache_are_neither_read_nor_repaired(workspace, toy):
    workspace.embed(["a"], model="toy")
    (table,) = workspace.cache.tables()
    strangers = ["models/config.json", "vectors/mine.lance/data/rows", f"{table.home}/_versions/._1.manifest"]
    for name in strangers:
        workspace.cache.folder.write(name, b"{}")
    assert len(workspace.embed(["a", "b"], model="toy")) == 2
    assert verify(workspace, repair=True) == []
    compact(workspace)
    assert [workspace.cache.folder.read(name) for name in strangers[:2]] == [b"{}"] * 2


def test_all_derived_data_comes_back(workspace, wafer, toy):
    workspace.screen(wafer, model="toy", mode="prompt", digits=2, bounds=["Pt=:50"], budget=3)
    workspace.screen("Ag-Au-Pd-Pt", step=25, systems=2, model="toy")
    workspace.suggest("Ag-Pd", batch=2, model="toy")
    views = ("samples", "prompts", "similarities", "selections")
    before = {view: workspace.sql(f"FROM {view}") for view in views}
    for path in paths(workspace, "scores", "prompts") + paths(workspace, "libraries")[1:]:
        flip(path, 30)
    assert all(one.repaired and "forgot" not in one.remedy for one in verify(Workspace(), repair=True))
    assert verify(workspace) == []
    for view, rows in before.items():
        assert workspace.sql(f"FROM earlier EXCEPT FROM {view}", earlier=rows).empty


def test_what_cannot_be_derived_is_forgotten_with_the_reason(workspace, wafer, toy):
    workspace.screen(wafer, model="toy")
    remove_model(workspace, "toy")
    paths(workspace, "scores")[0].unlink()
    (damage,) = verify(workspace, repair=True)
    assert "toy has since been changed or removed" in damage.remedy
    assert len(workspace.sql("SELECT DISTINCT concept FROM similarities")) == 1


@pytest.mark.parametrize("section", ["screens", "systems"])
def test_a_damaged_screen_is_forgotten_and_never_run_again(workspace, toy, section):
    workspace.screen("Ag-Au-Pd-Pt", step=25, systems=2, model="toy")
    paths(workspace, section)[0].unlink()
    (damage,) = verify(workspace, repair=True)
    assert damage.repaired and "model: toy" in damage.remedy and '"systems": 2' in damage.remedy
    assert (verify(workspace), len(workspace.sql("FROM screens"))) == ([], 0)


def test_a_damaged_library_is_mended_by_adding_it_again(workspace, wafer):
    selected = workspace.screen(wafer).selected
    flip(paths(workspace, "libraries")[0], 300)
    (damage,) = verify(Workspace(), repair=True)
    assert (damage.repaired, "add wafer.csv again" in damage.remedy) == (False, True)
    Workspace().add(wafer)
    assert (verify(workspace), len(workspace.sql("FROM selections JOIN samples USING (row)"))) == ([], selected)


def test_a_lost_manifest_is_never_taken_for_an_empty_workspace(workspace, wafer):
    workspace.add(wafer)
    (workspace.files.path / "manifest.json").unlink()
    with pytest.raises(StoreError, match="verify --repair"):
        Workspace().add("Ag-Pd")
    assert [one.repaired for one in verify(Workspace(), repair=True)] == [True]
    assert workspace.libraries().library.tolist() == ["wafer"]


def test_a_repair_leaves_a_newer_workspace_alone(workspace, wafer):
    workspace.add(wafer)
    path = workspace.files.path / "manifest.json"
    path.write_text(newer := path.read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(StoreError, match="format version 3"):
        verify(Workspace(), repair=True)
    assert path.read_text() == newer


def test_compacting_spares_open_connections_and_strangers_files(workspace, toy, monkeypatch):
    workspace.screen("Ag-Pd", bounds=["Ag=50:"], model="toy")
    with workspace.connect() as connection:
        workspace.screen("Ag-Pd", model="toy")  # extends the stored rows, in new files
        for name in ("0" * 32 + ".parquet", "notes.parquet"):
            (workspace.files.path / "data" / name).write_bytes(b"left")
        freed = compact(workspace)
        assert (freed.workspace, freed.cache > 0) == (4, True)
        assert connection.sql("SELECT count(*) FROM similarities").fetchall() == [(22,)]
    monkeypatch.setattr(manifest, "_SUPERSEDED_S", -1)
    assert compact(workspace).workspace > 0
    assert len(list(workspace.files.path.glob("data/*"))) == 1 + len(paths(workspace, "libraries", "scores", "screens"))


def test_removing_a_model_spares_what_another_name_needs(workspace, toy):
    old = workspace.cache.model("toy")
    workspace.embed(["a"], model="toy")
    workspace.cache.pin(new := replace(old, identity={"toy": 2}))
    workspace.cache.pin(replace(new, name="twin"))
    workspace.embed(["a", "b"], model="toy")
    assert [(one.model, one.current) for one in cache_stats(workspace)] == [("toy", False), ("toy, twin", True)]
    assert remove_model(workspace, "toy") > 0
    assert workspace.sql("SELECT model, count(*) FROM vectors GROUP BY ALL").values.tolist() == [["twin", 2]]
    remove_model(workspace, new.fingerprint)
    assert (cache_stats(workspace), workspace.cache.models()) == ([], [])
    with pytest.raises(NotFoundError):
        remove_model(workspace, "toy")


def test_a_trained_models_file_is_checked_and_removed_with_it(workspace):
    workspace.catalogue.add_trained("mine", WordVectors(["Ag"], np.ones((1, 3), np.float32)))
    (file,) = workspace.cache.folder.path.glob("files/*")
    flip(file, 100)
    assert [(one.subject, one.repaired) for one in verify(workspace, repair=True)] == [("model mine", False)]
    remove_model(workspace, "mine")
    assert not file.exists()


def test_a_trained_model_outlives_the_loss_of_its_record(workspace):
    workspace.catalogue.add_trained("mine", WordVectors(["Ag"], np.ones((1, 3), np.float32)))
    (file,), (record,) = (workspace.cache.folder.path.glob(pattern) for pattern in ("files/*", "models/*"))
    os.utime(file, (0, 0))
    flip(record, 12)
    verify(workspace, repair=True)
    compact(workspace)
    workspace.add_model("mine", file)
    assert workspace.embed(["Ag"], model="mine").tolist() == [[1, 1, 1]]


@pytest.mark.parametrize(("answer", "flags", "left"), [("", [], 1), ("n\n", [], 1), ("y\n", [], 0), ("", ["--yes"], 0)])
def test_removal_asks_first(answer, flags, left, run, workspace, wafer, monkeypatch):
    workspace.add(wafer)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert run("remove", "library", "wafer", *flags).status == 2 * left
    assert len(workspace.libraries()) == left


def test_nearest_lists_other_texts_by_cosine(run, workspace, toy):
    a, *others = workspace.embed(list("abcd"), model="toy")
    found = run("cache", "nearest", "a", "--model", "toy", "--top", 2, "--format", "json").json
    assert [row["text"] for row in found] == ["bcd"[row] for row in np.argsort(-(others @ a))[:2]]
