import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest
from s3_server import BUCKET, faulty_proxy, s3_server

from compsieve.api import Workspace
from compsieve.api.commands import cache as upkeep
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.errors import InputError, StoreError


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as variables:
        yield variables


@pytest.fixture
def workspace(server, monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_SESSION_TOKEN", raising=False)
    for name, value in {**server, "COMPSIEVE_CACHE": f"s3://{BUCKET}/{tmp_path.name}"}.items():
        monkeypatch.setenv(name, value)
    return Workspace()


def test_a_second_project_reuses_the_vectors(workspace, toy, wafer, tmp_path):
    first = workspace.screen(wafer, model="toy", mode="prompt")
    second = Workspace(tmp_path / "other").screen(wafer, model="toy", mode="prompt")
    assert (first.encoded, second.encoded, second.rows) == (62, 0, first.rows)
    assert [(one.model, one.vectors) for one in upkeep.cache_stats(workspace)] == [("toy", 62)]


def test_an_index_of_papers_is_kept_read_and_removed(workspace, tmp_path):
    record, index = ModelRecord("mine", "word2vec", "", {}), tmp_path / "index.zip"
    index.write_bytes(b"an index")
    workspace.cache.indexes.keep(record.fingerprint, index)
    other = VectorCache()
    assert other.indexes.local_path(record).read_bytes() == b"an index"
    other.indexes.remove(record.fingerprint)
    assert workspace.cache.folder.names("literature") == []


def test_an_interrupted_write_leaves_the_old_object(workspace):
    def interrupted():
        with folder.writing("models/record") as file:
            file.write(b"ha")
            raise KeyboardInterrupt

    folder = workspace.cache.folder
    folder.write("models/record", b"whole")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (folder.read("models/record"), folder.files("files")) == (b"whole", {})


def test_a_refused_upload_is_an_error(workspace, server, monkeypatch):
    with faulty_proxy(server["AWS_ENDPOINT_URL"], None, b"") as url:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
            monkeypatch.setenv(name, url)
        with pytest.raises(StoreError, match=r"cannot write to the cache.*UploadPart"):
            VectorCache().folder.write("models/record", b"lost")


def test_export_removal_and_import(workspace, toy, tmp_path):
    first = np.concatenate([workspace.embed([text], model="toy") for text in "ab"])
    upkeep.compact(workspace)
    upkeep.export_cache(workspace, tmp_path / "all.zip", all_projects=True)
    assert upkeep.remove_model(workspace, "toy") > 0
    assert workspace.sql("FROM vectors").empty
    assert [upkeep.import_cache(workspace, tmp_path / "all.zip")[0].added for _ in range(2)] == [2, 0]
    assert np.array_equal(Workspace().embed(["a", "b"], model="toy"), first)


@pytest.mark.parametrize("remains", [None, b"half"])
def test_a_damaged_object_costs_only_its_own_rows(remains, workspace, toy):
    workspace.embed(["a"], model="toy")
    folder, (table,) = workspace.cache.folder, workspace.cache.tables()
    (first,) = folder.files(f"{table.home}/data")
    workspace.embed(["b"], model="toy")
    folder.write(first, remains) if remains else folder.delete(first)
    assert [one.repaired for one in upkeep.verify(Workspace(), repair=True)] == [True]
    assert (upkeep.verify(workspace), workspace.sql("SELECT text FROM vectors").text.tolist()) == ([], ["b"])


@pytest.mark.parametrize(("status", "body"), [(None, b""), (407, b"<Error><Token-0>hunter2</Token-0></Error>")])
def test_a_failing_network_is_not_damage_and_shows_no_token(status, body, workspace, server, toy, monkeypatch):
    workspace.embed(["a"], model="toy")
    with faulty_proxy(server["AWS_ENDPOINT_URL"], status, body) as url:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
            monkeypatch.setenv(name, url)
        with pytest.raises(StoreError, match="cannot read the cache") as failure:
            upkeep.verify(Workspace())
    assert "hunter2" not in str(failure.value)


def test_racing_first_writes_all_survive(workspace):
    def write(record, writer):
        cache = VectorCache()
        start.wait()
        cache.put(record, "prompt", ["shared", f"own {writer}"], np.ones((2, 8), np.float32))

    start = Barrier(4)
    for turn in range(3):
        record = ModelRecord("raced", "remote", "", {"turn": turn})
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, [record] * 4, range(4)))
        assert workspace.cache.table(record.fingerprint).shape() == (5, 8)


def test_eight_writers_lose_and_repeat_nothing(workspace):
    script = Path(__file__).parents[2] / "scripts" / "faults.py"
    output = subprocess.check_output([sys.executable, script, "crowd=1", "--cache", workspace.cache.folder.uri])
    assert json.loads(output)["crowd"]["jobs"] == 24


def test_a_missing_bucket_is_a_message(workspace):
    with pytest.raises(StoreError, match="s3://absent/cache"):
        Workspace(cache="s3://absent/cache").embed(["Ag"])


@pytest.mark.parametrize("uri", [f"s3://user:hunter2@{BUCKET}/cache", f"s3://{BUCKET}//hunter2"])
def test_a_faulty_uri_is_refused_and_not_repeated(uri, workspace):
    with pytest.raises(InputError) as refusal:
        Workspace(cache=uri)
    assert "hunter2" not in str(refusal.value)
