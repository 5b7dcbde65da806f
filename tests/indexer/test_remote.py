import json
import logging
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import openai
import pytest
from embedding_server import SILENCE, EmbeddingServer, refusal
from hypothesis import given
from hypothesis import strategies as st

from compsieve.indexer.encoders.remote import endpoint
from compsieve.indexer.encoders.remote import model as remote
from compsieve.indexer.encoders.remote.replies import read_reason, read_vectors
from compsieve.store.errors import InputError, ModelError, ServiceError

TEXTS = [f"text {number}" for number in range(400)]
KEY = "sk-the/right-key"


@pytest.fixture
def server():
    with EmbeddingServer() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, which are recorded and skipped."""
    waits = []
    monkeypatch.setattr("openai._base_client.time", SimpleNamespace(**vars(time) | {"sleep": waits.append}))
    return waits


@pytest.fixture
def impatient(monkeypatch):
    """Cuts the time-out short for the requests whose texts `will_hang`, so that a slow machine changes no other."""
    plain_send = openai.DefaultHttpxClient.send

    def install(will_hang):
        def send(client, request, **options):
            timeouts = request.extensions["timeout"]
            assert timeouts["read"] == endpoint.REPLY_TIMEOUT_S
            if will_hang(json.loads(request.content)["input"]):
                request.extensions["timeout"] = timeouts | {"read": 0.05}
            return plain_send(client, request, **options)

        monkeypatch.setattr(openai.DefaultHttpxClient, "send", send)

    return install


def identify(server, key_env=None):
    return remote.identify(server.url, remote_model="alias", key_env=key_env)


def connect(server, key_env=None):
    return remote.load(server.url, identify(server, key_env), key_env=key_env)


@pytest.mark.parametrize("as_base64", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_replies_are_matched_by_index(server, as_base64, reverse):
    server.as_base64, server.reverse = as_base64, reverse
    vectors = connect(server).encode([*TEXTS, TEXTS[0]])
    assert vectors.dtype == np.float32
    assert np.array_equal(vectors, server.vectors([*TEXTS, TEXTS[0]]))
    assert max(len(texts) for _, texts in server.requests) == remote.BATCH_TEXTS + 1


@pytest.mark.parametrize(
    "body", [{"error": {"message": "why"}}, {"error": "why"}, {"message": "why"}, {"detail": "why", "error": None}]
)
def test_a_refusal_is_quoted_without_its_json(body):
    assert read_reason(json.dumps(body)) == "why"


@pytest.mark.parametrize("reply", ["Bad Gateway", "[1]", '{"detail": [{"msg": "why"}]}'])
def test_a_refusal_without_a_message_is_quoted_whole(reply):
    assert read_reason(reply) == reply


def test_no_text_needs_no_request(server):
    assert connect(server).encode([]).shape == (0, server.dimension)
    with pytest.raises(InputError, match="empty text"):
        remote.load(server.url, identify(server)).encode(["a", ""])
    assert len(server.requests) == 2


def test_an_index_of_zero_may_be_left_out(server):
    server.edit = lambda items: [items[1], {"embedding": items[0]["embedding"]}, *items[2:]]
    assert np.array_equal(endpoint.Endpoint(server.url, "alias", None).embed(TEXTS[:3]), server.vectors(TEXTS[:3]))


@pytest.mark.parametrize("index", [{}, {"index": None}, {"index": 0}, {"index": -1}, {"index": ""}])
def test_a_reply_with_no_usable_index_is_taken_in_order(server, index):
    server.edit = lambda items: [{"embedding": item["embedding"]} | index for item in items]
    assert np.array_equal(connect(server).encode(TEXTS[:70]), server.vectors(TEXTS[:70]))


@pytest.mark.parametrize("kind", [str, float])
def test_an_index_of_another_type_still_decides(server, kind):
    server.edit = lambda items: [item | {"index": kind(item["index"])} for item in items[1:] + items[:1]]
    assert np.array_equal(connect(server).encode(TEXTS[:12]), server.vectors(TEXTS[:12]))


def test_a_refusal_during_encoding_names_the_option_as_the_door_does(server, flags):
    encoder = connect(server)
    server.fault = lambda texts: refusal(401)
    with pytest.raises(ServiceError, match="--key-env"):
        encoder.encode(["a"])


@pytest.mark.parametrize("status", [400, 413, 422, 500])
def test_batches_shrink_to_what_the_server_takes(server, status):
    server.fault = lambda texts: len(texts) > 10 and refusal(status)
    assert np.array_equal(connect(server).encode(TEXTS[:100]), server.vectors(TEXTS[:100]))


def test_concurrency_is_used_and_bounded_across_threads(server):
    encoder, inside, seen = connect(server), [], []
    full = threading.Barrier(remote.CONCURRENT_REQUESTS, timeout=30)

    def wait_for_the_others(texts):
        inside.append(None)
        full.wait()
        seen.append(len(inside))
        inside.pop()

    server.fault = wait_for_the_others
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(encoder.encode, [TEXTS[: remote.BATCH_TEXTS * remote.CONCURRENT_REQUESTS]] * 3))
    assert max(seen) == remote.CONCURRENT_REQUESTS


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503])
def test_passing_trouble_is_retried_after_the_wait_that_the_server_asks(server, waits, status):
    encoder, faults = connect(server), [refusal(status, **{"Retry-After": "7"})] * 2
    server.fault = lambda texts: faults and faults.pop()
    assert np.array_equal(encoder.encode(["a"]), server.vectors(["a"]))
    assert waits == [7, 7]


def test_a_time_out_is_retried(server, waits, impatient):
    encoder = connect(server)
    server.fault = lambda texts: None if waits else SILENCE
    impatient(lambda texts: not waits)
    assert np.array_equal(encoder.encode(["a"]), server.vectors(["a"]))
    assert len(waits) == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (refusal(429), "HTTP 429.*try again later"),
        (refusal(502), "HTTP 502"),
        (refusal(401), "wants a key"),
        (refusal(404), "check the model's name"),
        (refusal(400, "too long"), "too long"),
        (SILENCE, "did not answer in time"),
        ((200, b"<html>Log in</html>", {}), "not a list of embeddings"),
        ((200, b'{"data": []}', {}), "0 vectors"),
    ],
)
def test_finished_batches_survive_a_failure(server, waits, impatient, monkeypatch, fault, message):
    identity = identify(server)
    monkeypatch.setattr(endpoint, "RETRIES", 0 if fault is SILENCE else 1)
    impatient(lambda texts: fault is SILENCE and TEXTS[70] in texts)
    server.fault = lambda texts: TEXTS[70] in texts and fault
    kept = {}
    with pytest.raises(ServiceError, match=message):
        for texts, vectors in remote.load(server.url, identity).encode_batches(TEXTS):
            kept.update(zip(texts, vectors, strict=True))
    answered = {text for _, texts in server.requests if TEXTS[70] not in texts for text in texts} - {remote.PROBE}
    assert set(kept) == answered >= {TEXTS[0], TEXTS[130]}
    assert np.array_equal(list(kept.values()), server.vectors(kept))


@pytest.mark.parametrize(
    "edit",
    [
        lambda items: items[1:],
        lambda items: [items[0], *items],
        lambda items: [item | {"index": item["index"] // 2} for item in items],
        lambda items: [item | {"index": item["index"] + 1} for item in items],
        lambda items: [{"embedding": item["embedding"]} for item in items[1:]],
        lambda items: [items[0] | {"embedding": [1.0]}, *items[1:]],
        lambda items: [item | {"embedding": [item["embedding"]]} for item in items],
        lambda items: [item | {"embedding": "not base64!"} for item in items],
        lambda items: [item | {"embedding": None} for item in items],
        lambda items: None,
    ],
)
def test_an_incomplete_reply_is_refused(server, edit):
    encoder, server.edit = connect(server), edit
    with pytest.raises(ServiceError, match="unusable reply"):
        encoder.encode(["a", "b"])


_JSON = st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=8), st.lists, max_leaves=4)


@given(st.lists(st.fixed_dictionaries({"index": st.integers(0, 1) | _JSON, "embedding": _JSON}), max_size=3))
def test_any_reply_gives_a_full_matrix_or_a_cause(items):
    try:
        vectors = read_vectors(json.dumps({"data": items}).encode(), 1)
    except ValueError as error:
        assert str(error).startswith("it")
    else:
        assert vectors.shape[0] == 1 and vectors.ndim == 2 and vectors.size


@pytest.mark.parametrize(("change", "message"), [({"seed": 1}, "other vectors"), ({"dimension": 8}, "8 dimensions")])
def test_a_model_that_changes_midway_is_never_mixed_in(server, change, message):
    old, expected = identify(server), dict(zip(TEXTS, server.vectors(TEXTS), strict=True))
    kept = []
    with pytest.raises(ModelError, match=f"{message}.*compsieve models update"):
        for texts, vectors in remote.load(server.url, old).encode_batches(TEXTS):
            kept += zip(texts, vectors, strict=True)
            vars(server).update(change)
    assert kept and all(np.array_equal(vector, expected[text]) for text, vector in kept)
    assert not remote.same_model(old, identify(server))


def test_noise_is_not_a_change(server):
    server.noise = 0.005
    first, second = identify(server), identify(server)
    assert first != second and remote.same_model(first, second)
    assert not remote.same_model(first, second | {"remote_model": "other"})
    assert remote.load(server.url, first).encode(TEXTS).shape == (len(TEXTS), server.dimension)


@pytest.mark.parametrize("value", [0.0, float("nan"), float("inf")])
def test_a_model_with_no_usable_probe_is_refused(server, value):
    server.edit = lambda items: [item | {"embedding": [value] * 4} for item in items]
    with pytest.raises(ModelError, match="zero or not finite"):
        identify(server)


@pytest.mark.parametrize("key_env", [None, "LAB_KEY"])
def test_only_the_named_key_is_sent(server, monkeypatch, key_env):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: private\nUser-Agent: private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/private")
    monkeypatch.setenv("LAB_KEY", f"{KEY}\n")
    connect(server, key_env).encode(["a"])
    assert "private" not in str(server.requests)
    assert {headers.get("authorization") for headers, _ in server.requests} == {key_env and f"Bearer {KEY}"}


def test_the_key_is_never_stored_logged_or_echoed(server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("LAB_KEY", KEY)
    server.key = KEY
    said = [json.dumps(identify(server, "LAB_KEY"))]
    server.fault = lambda texts: refusal(500, f"while serving {KEY}")
    for server.key, message in [(KEY, "while serving"), ("another", "refused the key in LAB_KEY")]:
        with pytest.raises(ServiceError, match=message) as caught:
            identify(server, "LAB_KEY")
        said += traceback.format_exception(caught.value)
    assert KEY not in "".join(said) + caplog.text


def test_a_server_on_this_machine_is_not_reached_through_the_proxy(server, monkeypatch):
    with EmbeddingServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        assert identify(server)["dimension"] == server.dimension
        assert not proxy.requests


def test_a_redirect_is_not_followed(server):
    with EmbeddingServer() as other:
        server.fault = lambda texts: refusal(307, location=f"{other.url}/embeddings")
        with pytest.raises(ServiceError, match="redirects to"):
            identify(server)
        assert not other.requests


@pytest.mark.parametrize(
    ("url", "key_env", "message"),
    [
        ("http://me:hunter2@{host}/v1", None, "key_env="),
        ("http://{host}/v1?key=hunter2", None, "key_env="),
        ("{host}/hunter2", None, "must look like"),
        ("http://{host}hunter2/v1", None, "must look like"),
        ("http://{host}/v1", "UNSET_LAB_KEY", "UNSET_LAB_KEY is not set"),
        ("http://{host}/v1", "hf_hunter2", "name of an environment variable"),
        ("http://{host}/v1", "BROKEN_KEY", "line break"),
    ],
)
def test_bad_settings_are_refused_without_quoting_a_secret(server, monkeypatch, url, key_env, message):
    monkeypatch.setenv("BROKEN_KEY", "hunter2\nmore")
    with pytest.raises(InputError, match=message) as caught:
        remote.identify(url.format(host=server.url.split("/")[2]), remote_model="alias", key_env=key_env)
    assert "hunter2" not in str(caught.value) and not server.requests


def test_spellings_of_one_address_are_one_model(server):
    spellings = [f"{server.url}/", f"{server.url}/embeddings"]
    assert all(remote.identify(url, remote_model="alias") == identify(server) for url in spellings)


def test_a_server_that_is_gone_is_named(waits):
    with EmbeddingServer() as server:
        encoder = connect(server)
    with pytest.raises(ServiceError, match=f"{server.url} cannot be reached"):
        encoder.encode(["a"])
