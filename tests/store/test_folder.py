import errno
import logging
import os
import stat
import threading

import pytest
from filelock import FileLock

from compsieve.store.files.folder import Folder
from compsieve.store.files.local import replace_file

pytestmark = pytest.mark.skipif(os.name != "posix", reason="links, pipes and permissions")


def test_an_output_keeps_its_link_and_its_permissions(tmp_path):
    file, link = tmp_path / "private.csv", tmp_path / "link.csv"
    file.touch(0o600)
    link.symlink_to(file)
    replace_file(link, b"new")
    assert (link.is_symlink(), file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (True, b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        replace_file(pipe, b"rows")
        assert (reader.read(), pipe.is_fifo()) == (b"rows", True)


def test_a_file_system_that_cannot_sync_folders_is_usable(tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    folder = Folder(tmp_path, "cache")
    folder.write("file", b"kept")
    assert folder.read("file") == b"kept"


def test_a_long_wait_for_a_lock_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr("compsieve.store.files.folder._QUIET_WAIT_S", 0.01)
    told = []
    other = FileLock(tmp_path / "locks" / "manifest", thread_local=False)
    holder = threading.Thread(target=other.acquire)
    holder.start()
    holder.join()
    monkeypatch.setattr(logging.getLogger("compsieve"), "info", lambda text: (told.append(text), other.release()))
    with Folder(tmp_path, "workspace").lock("manifest"):
        assert not other.is_locked
    assert told == [f"Waiting for another command that writes to the workspace: it holds {other.lock_file}"]


def test_a_group_can_take_each_others_locks(tmp_path):
    earlier = os.umask(0o002)
    try:
        with Folder(tmp_path, "cache").lock("model"):
            assert stat.S_IMODE((tmp_path / "locks" / "model").stat().st_mode) == 0o664
    finally:
        os.umask(earlier)
