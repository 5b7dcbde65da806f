"""Against a local Ray instance, which is kept to loopback."""

import os
import signal

import numpy as np
import pytest

from compsieve.api import Workspace
from compsieve.indexer.ray import Cluster
from compsieve.store.errors import LimitError

MINI = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray

        started = ray.init(
            "local", num_cpus=1, include_dashboard=False, object_store_memory=2**27, logging_level="error"
        )
        yield started.address_info["address"]
        ray.shutdown()


def test_a_killed_worker_costs_only_its_piece(address, tmp_path):
    def work(piece):
        with (tmp_path / "log").open("a") as log:
            print(piece, file=log)
        if piece == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return piece * piece

    assert sorted(Cluster(address).map(work, range(6))) == [0, 1, 4, 9, 16, 25]
    assert sorted((tmp_path / "log").read_text().split()) == list("0123345")


def test_a_workers_message_reaches_the_user(address):
    def work(piece):
        raise LimitError("too many")

    with pytest.raises(LimitError, match=r"^too many$"):
        list(Cluster(address).map(work, [1]))


def test_a_palette_gives_the_same_fronts(address, workspace, tmp_path):
    options = {"systems": 3, "step": 10}
    there = workspace.screen("Ag-Pd-Pt-Ru-Ni", ray=address, **options).to_frame(all=True)
    assert there.equals(Workspace(tmp_path / "local").screen("Ag-Pd-Pt-Ru-Ni", **options).to_frame(all=True))


def test_index_gives_the_same_vectors_and_loads_no_model_here(address, workspace, wafer, tmp_path, monkeypatch):
    here = Workspace(tmp_path / "local", tmp_path / "local-cache").screen(wafer, model=MINI, mode="prompt")
    monkeypatch.delattr("compsieve.indexer.registry.load_encoder")
    workspace.add(wafer)
    workspace.index(MINI, ray=address)
    there = workspace.screen("wafer", model=MINI, mode="prompt")
    assert (there.rows, there.encoded) == (here.rows, 0)
    np.testing.assert_allclose(there.selection.scores, here.selection.scores, rtol=0, atol=1e-6)
