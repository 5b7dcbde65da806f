import os
import stat
import sys

import pytest

from compsieve.api import Workspace


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep the user's data folder private themselves")
def test_the_default_cache_is_the_users_alone_and_a_named_one_can_be_shared(tmp_path, monkeypatch):
    monkeypatch.delenv("COMPSIEVE_CACHE", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    umask = os.umask(0o022)
    try:
        Workspace(tmp_path / "project").embed("Pt")
        Workspace(tmp_path / "project", tmp_path / "shared").embed("Pt")
    finally:
        os.umask(umask)
    assert stat.S_IMODE((tmp_path / "data" / "compsieve").stat().st_mode) == 0o700
    assert stat.S_IMODE((tmp_path / "shared").stat().st_mode) == 0o755
