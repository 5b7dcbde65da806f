import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real libraries, lab files and literature, which is not part of the repository."""
    folder = Path(os.environ.get("COMPSIEVE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real data at {folder}")
    return folder


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    """No test touches the user's cache or workspace."""
    monkeypatch.setenv("COMPSIEVE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("COMPSIEVE_WORKSPACE", str(tmp_path / "workspace"))
