"""A workspace of format version 2, which every later release must open whole. Never regenerate it.

Its ledger has a correction, a withdrawal, replicates, a bound, conditions and an undo, and has followed a file that was
sorted anew. `views.json` holds what the views showed when it was made.
"""

import json
import shutil
from pathlib import Path

import pytest

from compsieve.api import Workspace

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-2"
VIEWS = json.loads((FIXTURE / "views.json").read_text())


@pytest.fixture
def stored(tmp_path):
    return Workspace(shutil.copytree(FIXTURE / "workspace", tmp_path / "old"))


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_shows_what_it_did(view, stored):
    columns = ", ".join(f'"{name}"' for name in VIEWS[view][0])
    found = stored.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")
    assert json.loads(found.to_json(orient="records", date_format="iso", double_precision=15)) == VIEWS[view]


def test_its_ledger_goes_on(stored):
    assert stored.verify() == []
    assert "H changed in row 5" in stored.redo("film")
    for _ in range(5):
        stored.undo("film")
    assert sorted(stored.sql("FROM measurements WHERE library = 'film'").value) == [3, 88, 170]
