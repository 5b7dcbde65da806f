"""Pieces of a job on a Ray cluster. The workers call the very functions that a single machine would."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.errors import CompsieveError, ServiceError, require
from compsieve.store.keys import canonical
from compsieve.store.model.composition import Vectors

from .encoders.base import Encoder

_RETRIES = 3  # for a piece whose worker died


class Cluster:
    """Connects on first use, so a job that the cache can answer never needs the cluster."""

    def __init__(self, address: str) -> None:
        self._ray = require("ray", "ray")
        self._address = address

    def map(self, function: Callable[[Any], Any], pieces: Sequence[Any], gpu: bool = False) -> Iterable[Any]:
        """Each piece's result, as it finishes. With `gpu`, each piece gets a GPU if the cluster has any."""
        ray = self._connected()
        resources = ray.cluster_resources()
        gpus = 1 if gpu and resources.get("GPU") else 0
        # max_calls=0 keeps a GPU worker, and so its model, alive between pieces.
        task = ray.remote(num_gpus=gpus, max_retries=_RETRIES, max_calls=0)(_call)
        waiting = iter(pieces)
        ahead = 2 * max(1, int(resources.get("GPU" if gpus else "CPU", 1)))  # no more results than this pile up
        running = [task.remote(function, piece) for piece in islice(waiting, ahead)]
        while running:
            [done], running = ray.wait(running)
            running += [task.remote(function, piece) for piece in islice(waiting, 1)]
            try:
                yield ray.get(done)
            except ray.exceptions.RayError as error:
                if isinstance(cause := getattr(error, "cause", None), CompsieveError):
                    raise cause from error
                raise ServiceError(f"the Ray cluster could not finish a piece of the job: {error}") from error

    def encode(self, record: ModelRecord, chunks: Sequence[list[str]]) -> Iterator[tuple[list[str], Vectors]]:
        """Vectors come back to this process, so the workers need the model but not the cache."""
        yield from self.map(partial(_encode, record.source, canonical(record.identity)), chunks, gpu=True)

    def _connected(self) -> Any:
        if not self._ray.is_initialized():
            try:
                self._ray.init(self._address, logging_level="error", log_to_driver=False)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise ServiceError(f"cannot connect to a Ray cluster at {self._address}: {error}") from error
        return self._ray


def _call(function: Callable[[Any], Any], piece: Any) -> Any:
    return function(piece)


def _encode(source: str, identity: str, texts: list[str]) -> tuple[list[str], Vectors]:
    return texts, _loaded(source, identity).encode(texts)


@lru_cache(maxsize=1)  # once for each worker process
def _loaded(source: str, identity: str) -> Encoder:
    from .encoders.transformer import model as transformer

    return transformer.load(source, json.loads(identity))
