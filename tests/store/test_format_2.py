"""Two workspaces of format version 2, which every later release must open whole. Never regenerate them.

The first one's ledger has a correction, a withdrawal, replicates, a bound, conditions and an undo, and has followed a
file that was sorted anew. `campaign` has phrases, a ruled-out element, predictions, a file to learn from, objectives
with a limit, prices and an anneal, and chosen systems. `views.json` holds what the views showed when each was made.
"""

import json
import shutil
from pathlib import Path

import pytest

from compsieve.api import Workspace

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-2"
CAMPAIGN = FIXTURE / "campaign"


def opened(fixture, tmp_path):
    return Workspace(shutil.copytree(fixture / "workspace", tmp_path / "old"))


@pytest.mark.parametrize("fixture", [FIXTURE, CAMPAIGN], ids=["ledger", "campaign"])
def test_every_view_shows_what_it_did(fixture, tmp_path):
    stored = opened(fixture, tmp_path)
    for view, rows in json.loads((fixture / "views.json").read_text()).items():
        columns = ", ".join(f'"{name}"' for name in rows[0])
        found = stored.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")
        assert json.loads(found.to_json(orient="records", date_format="iso", double_precision=15)) == rows, view


def test_its_campaigns_go_on_as_they_were_set_up(tmp_path, caplog):
    stored = opened(CAMPAIGN, tmp_path)
    assert stored.verify() == []
    batch = stored.suggest("film_anneal_C", batch=2)
    assert [objective.metric for objective in batch.objectives] == ["j", "drift"]
    assert [limit.metric for limit in batch.limits] == ["price"]
    assert batch.phrase == "oxygen reduction"
    assert "Learning from Ag-Pd-Pt_a9936c" in caplog.text
    assert sorted(stored.screen("list", budget=3).to_frame()["formula"]) == ["Bi2Te3", "Mg2Si", "SnSe"]


def test_its_ledger_goes_on(tmp_path):
    stored = opened(FIXTURE, tmp_path)
    assert stored.verify() == []
    assert "H changed in row 5" in stored.redo("film")
    for _ in range(5):
        stored.undo("film")
    assert sorted(stored.sql("FROM measurements WHERE library = 'film'").value) == [3, 88, 170]
