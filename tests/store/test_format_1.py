"""Two workspaces and a cache of format version 1, which every later release must open whole. Never regenerate them.

`views.json` holds what each view showed when they were made, with vectors cut to their first three numbers.
"""

import json
import shutil
from pathlib import Path

import pytest

from compsieve.api import Workspace
from compsieve.api.inputs.latest import latest_screen

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
VIEWS = json.loads((FIXTURE / "views.json").read_text())


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(FIXTURE, tmp_path / "old")
    return Workspace(tmp_path / "old" / "workspace", tmp_path / "old" / "cache")


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_shows_what_it_did(view, stored):
    columns = ", ".join("vector[:3] AS vector" if name == "vector" else f'"{name}"' for name in VIEWS[view][0])
    found = stored.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")
    rows = json.loads(found.to_json(orient="records", date_format="iso", double_precision=15))
    for row, expected in zip(rows, VIEWS[view], strict=True):
        assert row == {name: pytest.approx(value) for name, value in expected.items()}


def test_it_is_sound_and_its_screens_read_back(stored):
    assert stored.verify() == []
    for screen in VIEWS["screens"]:
        assert stored.recorded(screen["screen"]).selected == screen["selected"]


def test_its_vectors_and_its_trained_model_still_serve(stored, tmp_path):
    fresh = Workspace(tmp_path / "new", stored.cache.folder.uri)
    table = stored.sql("FROM compositions WHERE library = 'wafer'").pivot(
        index="row", columns="element", values="fraction"
    )
    again = fresh.screen(table.reset_index(drop=True), model="remote", mode="prompt")
    assert again.encoded == 0
    assert again.rows == [row["row"] for row in VIEWS["selections"] if row["mode"] == "prompt"]
    assert stored.screen("wafer", model="words", concepts=["film", "alloy"]).encoded == 2


def test_a_campaign_keeps_its_repeats_failures_order_and_earlier_versions(stored, tmp_path):
    campaign = Workspace(tmp_path / "old" / "campaign", tmp_path / "old" / "cache")
    assert campaign.verify() == []
    assert campaign.recorded(latest_screen(campaign.project)).method == "suggest"
    assert sorted(campaign.suggest("film", batch=3).rows) == [4, 5, 6]
    for expected in ({1: 2.5, 2: 2}, {1: 1, 2: 2}):
        assert dict(campaign.sql("SELECT row, value FROM measurements").values) == expected
        campaign.undo("film")
    assert campaign.libraries().metrics.tolist() == [[]]
