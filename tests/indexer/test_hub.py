import json
import shutil
import subprocess
import sys

import huggingface_hub
import pytest
from huggingface_hub import constants

from compsieve.indexer.encoders.transformer import checkpoint
from compsieve.indexer.encoders.transformer import model as transformer
from compsieve.store.errors import NotFoundError, ServiceError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def fake_hub():
    """Replace the hub by a function from a request to a reply."""
    from huggingface_hub.utils import _http

    def install(answer):
        client = _http.httpx2.Client(transport=_http.httpx2.MockTransport(lambda _: answer(_http.httpx2)))
        huggingface_hub.set_client_factory(lambda: client)

    yield install
    huggingface_hub.set_client_factory(_http.default_client_factory)


def unreachable(http):
    raise http.ConnectError("no route")


def test_a_hub_model_is_pinned_without_importing_torch():
    code = f"""
import json, sys
from compsieve.indexer.encoders.transformer import model as transformer
print(json.dumps(transformer.identify("{MINILM}")))
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    identity = json.loads(run.stdout)
    assert run.stderr == "" and transformer.files(MINILM) == []
    assert identity["revision"] == huggingface_hub.model_info(MINILM).sha
    assert (identity["repository"], identity["pooling"], identity["max_length"]) == (MINILM, "mean", 256)


def test_a_downloaded_model_needs_no_hub(fake_hub, monkeypatch):
    identity, requests = transformer.identify(MINILM), []
    checkpoint.download(MINILM, identity["revision"])
    fake_hub(lambda http: requests.append(None) or unreachable(http))
    assert transformer.load(MINILM, identity).encode(["Ag"]).shape == (1, 384)
    assert not requests
    assert transformer.identify(MINILM) == identity
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert transformer.identify(MINILM) == identity


@pytest.mark.parametrize("lost", ["trees", "snapshots/*/modules.json"])
def test_a_partial_copy_is_never_taken_for_a_model_without_pooling(fake_hub, monkeypatch, tmp_path, lost):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "whole"))
    transformer.identify(MINILM)
    # A copy, because the client remembers what it has read.
    monkeypatch.setattr(constants, "HF_HUB_CACHE", shutil.copytree(tmp_path / "whole", str(tmp_path / "partial")))
    (path,) = tmp_path.glob(f"partial/*/{lost}")
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    fake_hub(unreachable)
    monkeypatch.setattr("time.sleep", lambda _: None)
    with pytest.raises(ServiceError, match="not fully downloaded"):
        transformer.identify(MINILM)


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (lambda http: http.Response(401), NotFoundError, "does not offer it .HTTP 401"),
        (lambda http: http.Response(404, headers={"X-Error-Code": "RevisionNotFound"}), NotFoundError, "revision"),
        (lambda http: http.Response(503), ServiceError, "503"),
        (unreachable, ServiceError, "no route.*with a connection"),
    ],
)
def test_the_hubs_answer_is_the_cause(fake_hub, answer, error, message):
    fake_hub(answer)
    with pytest.raises(error, match=f"nobody/nothing.*{message}"):
        transformer.identify("nobody/nothing")


@pytest.mark.parametrize("source", ["", "two words", "a/b/c", "./absent", "~/absent-model", "~nobody-at-all/model"])
def test_neither_a_folder_nor_an_id(fake_hub, source):
    fake_hub(unreachable)
    with pytest.raises(NotFoundError, match="folder"):
        transformer.identify(source)
