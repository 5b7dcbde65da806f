"""What compsieve assumes about LanceDB's files and errors."""

import errno
import os

import numpy as np
import pytest

from compsieve.store.cache.failures import briefly, explained
from compsieve.store.cache.layout import split_by_data_file, version_number
from compsieve.store.cache.rows import vector_rows
from compsieve.store.cache.snapshot import Snapshot
from compsieve.store.cache.table import VectorTable
from compsieve.store.errors import StoreError
from compsieve.store.files.folder import Folder


@pytest.fixture
def table(tmp_path):
    table = VectorTable(Folder(tmp_path, "cache"), "model")
    for texts in ("ab", "cde"):
        rows = vector_rows(["word"] * len(texts), list(texts), np.ones((len(texts), 4)))
        table.insert(lambda rows=rows: [rows])
    return table


def test_the_version_files_are_those_that_lancedb_lists(table):
    listed = sorted((version["version"] for version in table.open().list_versions()), reverse=True)
    assert [version_number(file) for file in table.versions()] == listed == [2, 1]
    assert [table.version_files.of_version(number) for number in listed] == table.versions()
    assert table.version_files.hinted_version() == 2
    assert table.open(table.versions()[1]).count_rows() == 2


def test_row_ids_tell_the_data_files_apart_without_reading_them(table):
    for file in table.folder.files(f"{table.home}/data"):
        table.folder.write(file, b"")
    row_ids = Snapshot(table.open()).row_ids()
    assert [len(run) for run in split_by_data_file(row_ids)] == [2, 3]


@pytest.mark.parametrize("code", [errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL])
def test_a_disk_without_hard_links_is_named(code, tmp_path, monkeypatch):
    def link(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "link", link)
    folder = Folder(tmp_path, "cache")
    with pytest.raises(StoreError, match=r"no hard links.*COMPSIEVE_CACHE"), explained(folder, "model", "write to"):
        raise RuntimeError(f"Unable to rename file: {os.strerror(code)} (os error {code})")
    assert folder.names("") == []


@pytest.mark.skipif(os.name != "posix", reason="POSIX error numbers")
def test_a_disk_with_hard_links_is_not_blamed(tmp_path):
    with pytest.raises(StoreError, match=r"not permitted$"), explained(Folder(tmp_path, "cache"), "model", "write to"):
        raise RuntimeError("Unable to rename file (os error 1)")


@pytest.mark.parametrize("source", ["/home/build/lance/src/commit.rs", r"C:\Users\build\lance\src\commit.rs"])
def test_the_place_in_lancedbs_source_is_left_out(source):
    assert briefly(RuntimeError(f"Not found: x.lance, {source}:994:54")) == "Not found: x.lance"
