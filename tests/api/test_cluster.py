"""Against a local Ray instance, which is kept to loopback."""

import os
import signal
import socket
import time

import numpy as np
import pytest

from compsieve.api import Workspace
from compsieve.indexer.ray import Cluster
from compsieve.store.errors import LimitError, ServiceError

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


def test_a_failure_cancels_the_other_pieces(address, tmp_path):
    def work(piece):
        if piece == 0:
            raise LimitError("too many")
        for _ in range(300):
            time.sleep(0.1)
        (tmp_path / "went on").touch()

    with pytest.raises(LimitError):
        list(Cluster(address).map(work, range(2)))
    assert list(Cluster(address).map(abs, [-1])) == [1]  # on the only CPU, so the others are over
    assert not (tmp_path / "went on").exists()


def test_a_worker_of_another_version_is_refused(address, monkeypatch):
    monkeypatch.setattr("compsieve.indexer.ray.VERSION", "0.0.1")
    with pytest.raises(ServiceError, match=r"install 0\.0\.1 there"):
        list(Cluster(address).map(abs, [1]))


def test_an_address_where_nothing_listens_is_refused_at_once(address, monkeypatch):
    monkeypatch.setattr("ray.is_initialized", lambda: False)
    monkeypatch.setattr("ray.util.get_node_ip_address", lambda: "127.0.0.1")
    monkeypatch.delattr("ray.init")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ServiceError, match=r"cannot connect to a Ray cluster at 127\.0\.0\.1"):
            list(Cluster(f"127.0.0.1:{deaf.getsockname()[1]}").map(abs, [1]))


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
