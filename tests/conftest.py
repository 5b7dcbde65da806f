import json
import logging
import os
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _same_examples_in_any_order():
    """Hypothesis also draws literals from the modules imported so far, which depend on the tests that ran before."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "is_local_module_file", lambda path: False)
        yield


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


@pytest.fixture(autouse=True)
def _own_log():
    """The command line configures the logger for its whole process, which the next test shares."""
    yield
    log = logging.getLogger("compsieve")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


@pytest.fixture
def workspace():
    from compsieve.api import Workspace

    return Workspace()


@pytest.fixture
def flags():
    """Messages name options as the command line does."""
    from compsieve.api.cli.spelling import as_flag
    from compsieve.store.wording import spelling_options

    with spelling_options(as_flag):
        yield


@pytest.fixture
def run(capfd):
    """Run the command line in this process. Returns its status, stdout and stderr."""
    from compsieve.api.cli import main

    def command(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return Ran(exit.value.code, *capfd.readouterr())

    return command


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def wafer(tmp_path):
    """A file of 60 Ag-Pd-Pt samples in at.%, whose current is a smooth function of the composition."""
    amounts = np.random.default_rng(1).dirichlet([2, 2, 2], 60) * 100
    current = -np.exp(-(((amounts - [20, 50, 30]) / 40) ** 2).sum(axis=1))
    lines = [
        f"s{index + 1},{index % 8},{index // 8},{ag:.3f},{pd:.3f},{pt:.3f},{value:.5f}"
        for index, ((ag, pd, pt), value) in enumerate(zip(amounts, current, strict=True))
    ]
    path = tmp_path / "wafer.csv"
    path.write_text("\n".join(["id,x,y,Ag,Pd,Pt,Current_at_850mV", *lines, ""]))
    return path


@pytest.fixture
def toy(workspace, monkeypatch):
    """The model `toy`, which stands in for a transformer, and counts its loads and the batches that it is given."""
    from compsieve.indexer import registry as models
    from compsieve.store.cache.model_record import ModelRecord

    encoder, real = ToyEncoder(), models.load_encoder

    def load(record, cache):
        if record.source != "toy/toy":
            return real(record, cache)
        encoder.loads += 1
        return encoder

    monkeypatch.setattr(models, "load_encoder", load)
    workspace.cache.pin(ModelRecord("toy", "transformer", "toy/toy", {"toy": 1}))
    return encoder


class ToyEncoder:
    def __init__(self):
        self.loads, self.batches = 0, []

    def encode(self, texts):
        self.batches.append(list(texts))
        seeds = [zlib.crc32(text.encode()) for text in texts]
        return np.array([1 + np.random.default_rng(seed).normal(size=16) for seed in seeds], dtype=np.float32)
