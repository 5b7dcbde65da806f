"""Windows' refusals, imitated on any system."""

import ctypes
import errno
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from compsieve.store.cache.failures import explained
from compsieve.store.cache.rows import vector_rows
from compsieve.store.cache.table import VectorTable
from compsieve.store.errors import StoreError
from compsieve.store.files import windows
from compsieve.store.files.folder import DamageError, Folder

WIN32 = {5: "Access is denied.", 22: "Unknown command.", 32: "The file is in use.", 112: "The disk is full."}
DENIED = PermissionError(errno.EACCES, "Access is denied")


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(windows, "IS_WINDOWS", True)
    monkeypatch.setattr(windows, "time", SimpleNamespace(sleep=pauses.append))
    monkeypatch.setattr(ctypes, "FormatError", WIN32.get, raising=False)
    return pauses


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path / "folder", "workspace")
    folder.write("manifest", b"old")
    return folder


def failing(function, times, error=DENIED):
    errors = [error] * times

    def held(*arguments, **options):
        if errors:
            raise errors.pop()
        return function(*arguments, **options)

    return held


def test_a_file_that_is_held_for_a_while_is_replaced_and_read(folder, pauses, monkeypatch):
    monkeypatch.setattr(Path, "replace", failing(Path.replace, 3))
    monkeypatch.setattr(Path, "read_bytes", failing(Path.read_bytes, 2))
    folder.write("manifest", b"new")
    assert (folder.read("manifest"), folder.names(""), len(pauses)) == (b"new", ["manifest"], 5)


def test_files_and_folders_that_are_held_for_a_while_are_deleted(folder, pauses):
    not_empty = OSError(errno.ENOTEMPTY, "The directory is not empty")
    not_empty.winerror = 145
    folder.write("results/screen", b"")
    real = folder._filesystem
    folder._filesystem = SimpleNamespace(
        delete_file=failing(real.delete_file, 2), delete_dir=failing(real.delete_dir, 1, not_empty)
    )
    folder.delete("manifest")
    folder.delete_folder("results")
    assert (folder.names(""), len(pauses)) == ([], 3)


def test_a_file_that_stays_held_is_left_whole_and_the_cause_is_named(folder, pauses, monkeypatch):
    monkeypatch.setattr(Path, "replace", failing(Path.replace, 100))
    with pytest.raises(StoreError, match=r"Access is denied \(another program may have the file open"):
        folder.write("manifest", b"new")
    assert (folder.read("manifest"), folder.names("")) == (b"old", ["manifest"])
    assert 2 < sum(pauses) <= 3


@pytest.mark.parametrize(("is_windows", "error"), [(False, DENIED), (True, OSError(errno.ENOSPC, "Full"))])
def test_other_failures_are_not_retried(is_windows, error, folder, pauses, monkeypatch):
    monkeypatch.setattr(windows, "IS_WINDOWS", is_windows)
    monkeypatch.setattr(Path, "replace", failing(Path.replace, 1, error))
    with pytest.raises(StoreError, match=f"{error.strerror}$"):
        folder.write("manifest", b"new")
    assert pauses == []


@pytest.mark.parametrize("text", ["Unable to open (os error {})", "Os {{ code: {}, kind: Other }}"])
@pytest.mark.parametrize("code", [2, 3, 131, *WIN32])
def test_lancedbs_error_numbers_are_win32_codes(code, text, folder, pauses):
    with pytest.raises(StoreError) as raised, explained(folder, "model", "read"):
        raise RuntimeError(text.format(code))
    assert isinstance(raised.value, DamageError) == (code not in WIN32)
    assert WIN32.get(code, "damaged").rstrip(".") in str(raised.value)


def test_lancedb_waits_for_a_held_file_too(folder, pauses, monkeypatch):
    table = VectorTable(folder, "model")
    connect, in_use = VectorTable._connect, RuntimeError("The file is in use. (os error 32)")
    monkeypatch.setattr(VectorTable, "_connect", failing(connect, 2, in_use))
    assert table.insert(lambda: [vector_rows(["word"], ["a"], np.ones((1, 4)))]) == 1
    monkeypatch.setattr(VectorTable, "_connect", failing(connect, 2, in_use))
    assert (list(table.vectors(["a"])), len(pauses)) == (["a"], 4)
