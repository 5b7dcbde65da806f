"""A model behind an OpenAI-compatible /v1/embeddings, such as Blablador, vLLM or Ollama.

The model behind a name can change at any moment. So the identity holds the vector of a probe text, and every request
carries that text too: vectors are accepted only from a reply whose probe matches.

A compsieve server answers the probe of a word model with the elements that it knows. The identity then holds those too,
and the model is asked for bare words, as a local one is.
"""

import base64
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextvars import copy_context
from queue import SimpleQueue

import numpy as np

from compsieve.indexer.encoders.base import Identity
from compsieve.store.errors import InputError, ModelError
from compsieve.store.model.composition import Vectors
from compsieve.store.wording import option

from .endpoint import Endpoint, RefusedBatchError, base_url

BATCH_TEXTS = 63  # 64 with the probe
CONCURRENT_REQUESTS = 4

# Part of every remote model's fingerprint: a change here looks like a changed model.
PROBE = "Conductivity of a sputtered thin film, material composition: Ag=0.125, Pd=0.375, Ru=0.500"
NOISE = 1e-3  # 1 − cosine between two probes of one model; half precision on a GPU varies with the batch


def identify(source: str, *, remote_model: str, key_env: str | None = None) -> Identity:
    """Ask the server for the probe's vector, which also proves the address, the model's name and the key."""
    if not remote_model.strip():
        raise InputError(f"name the server's model with {option('remote_model')}")
    probe, elements = Endpoint(source, remote_model, key_env).probe(PROBE)
    identity: Identity = {
        "url": base_url(source),
        "remote_model": remote_model,
        "dimension": len(probe),
        "probe": base64.b64encode(_unit(probe, remote_model).astype("<f2").tobytes()).decode(),
    }
    return identity if elements is None else identity | {"elements": elements}


def same_model(a: Identity, b: Identity) -> bool:
    """Whether two identities differ by no more than a server's rounding noise."""
    same_apart_from_probe = a | {"probe": None} == b | {"probe": None}
    return same_apart_from_probe and _matches(a, _probe(b))


class RemoteEncoder:
    def __init__(self, endpoint: Endpoint, identity: Identity) -> None:
        self._endpoint = endpoint
        self._identity = identity
        self._slots = threading.Semaphore(CONCURRENT_REQUESTS)  # shared by all threads that use this encoder

    def encode(self, texts: Sequence[str]) -> Vectors:
        found: dict[str, Vectors] = {}
        for batch, vectors in self.encode_batches(texts):
            found.update(zip(batch, vectors, strict=True))
        return np.array([found[text] for text in texts], np.float32).reshape(-1, self._identity["dimension"])

    def encode_batches(self, texts: Sequence[str]) -> Iterator[tuple[list[str], Vectors]]:
        """Batches as they finish, in any order. After a failure, those under way are still yielded before the error."""
        if not all(texts):
            raise InputError("an empty text has no vector")
        waiting = deque(texts)
        batch_size = BATCH_TEXTS
        running = 0
        replies: SimpleQueue[tuple[list[str], Vectors | Exception]] = SimpleQueue()
        failure: Exception | None = None

        def send(batch: list[str]) -> None:
            try:
                replies.put((batch, self._request(batch)))
            except Exception as error:
                replies.put((batch, error))

        while True:
            while waiting and running < CONCURRENT_REQUESTS and not failure:
                batch = [waiting.popleft() for _ in range(min(batch_size, len(waiting)))]
                # Not a ThreadPoolExecutor, whose threads would keep an interrupted command alive through every retry.
                # The context carries the spelling of options in messages.
                threading.Thread(target=copy_context().run, args=(send, batch), daemon=True).start()
                running += 1
            if not running:
                break
            batch, reply = replies.get()
            running -= 1
            if not isinstance(reply, Exception):
                yield batch, reply
            elif isinstance(reply, RefusedBatchError) and len(batch) > 1:
                # Servers take from 10 to 2,048 texts a request, and do not say beforehand how many.
                batch_size = min(batch_size, len(batch) // 2)
                waiting.extendleft(reversed(batch))
            else:
                failure = failure or reply
        if failure:
            raise failure

    def _request(self, batch: list[str]) -> Vectors:
        """Embed a batch together with the probe, and refuse the reply if the probe has changed."""
        with self._slots:
            vectors = self._endpoint.embed([*batch, PROBE])
        if not _matches(self._identity, vectors[-1]):
            was, now = self._identity["dimension"], vectors.shape[1]
            change = "it gives other vectors" if was == now else f"its vectors have {now} dimensions, not {was}"
            raise ModelError(
                f'the model behind "{self._endpoint.model}" at {self._endpoint.url} has changed ({change}): '
                "run `compsieve models update` with its name to use the new one"
            )
        return vectors[:-1]


def load(source: str, identity: Identity, *, key_env: str | None = None) -> RemoteEncoder:
    """Sends nothing until there is a text to encode."""
    return RemoteEncoder(Endpoint(source, identity["remote_model"], key_env), identity)


def _probe(identity: Identity) -> Vectors:
    return np.frombuffer(base64.b64decode(identity["probe"]), "<f2").astype(np.float32)


def _matches(identity: Identity, probe: Vectors) -> bool:
    """Whether a probe's vector is the identity's, apart from noise."""
    if len(probe) != identity["dimension"]:
        return False
    name = identity["remote_model"]
    cosine = _unit(_probe(identity), name) @ _unit(probe, name)
    return bool(cosine >= 1 - NOISE)


def _unit(probe: Vectors, name: str) -> Vectors:
    length = np.linalg.norm(probe.astype(np.float64))
    if not 0 < length < np.inf:
        raise ModelError(f'model "{name}" gives vectors that are zero or not finite')
    return (probe / length).astype(np.float32)
