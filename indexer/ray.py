"""Pieces of a job on a Ray cluster. The workers call the very functions that a single machine would."""

import json
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.errors import CompsieveError, ServiceError, require
from compsieve.store.keys import canonical
from compsieve.store.model.composition import Vectors
from compsieve.store.version import VERSION

from .addresses import THIS_MACHINE
from .encoders.base import Encoder

_RETRIES = 3  # for a piece whose worker died
_CONNECT_S = 10
_CANCEL_WAIT_S = 0.25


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
        start = partial(task.remote, VERSION, function)
        waiting = iter(pieces)
        ahead = 2 * max(1, int(resources.get("GPU" if gpus else "CPU", 1)))  # no more results than this pile up
        running = [start(piece) for piece in islice(waiting, ahead)]
        try:
            while running:
                [done], running = ray.wait(running)
                running += [start(piece) for piece in islice(waiting, 1)]
                yield self._result(done)
        finally:
            if ray.is_initialized():  # or cancelling would start a new Ray
                self._cancel(running)  # after an error or Ctrl-C, Ray would go on with them

    def encode(self, record: ModelRecord, chunks: Sequence[list[str]]) -> Iterator[tuple[list[str], Vectors]]:
        """Vectors come back to this process, so the workers need the model but not the cache."""
        yield from self.map(partial(_encode, record.source, canonical(record.identity)), chunks, gpu=True)

    def _cancel(self, running: list[Any]) -> None:
        """Ask more than once, since a piece that is just starting on its worker misses the request.

        A worker that was started in the background ignores interrupts, and so has to be killed.
        """
        for force in (False, False, True, True):
            if not running:
                return
            for unneeded in running:
                self._ray.cancel(unneeded, force=force)
            _, running = self._ray.wait(running, num_returns=len(running), timeout=_CANCEL_WAIT_S)

    def _result(self, finished: Any) -> Any:
        """A finished piece's result. A worker's own message is raised as it is."""
        try:
            return self._ray.get(finished)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, CompsieveError):
                raise cause from error
            raise ServiceError(f"the Ray cluster could not finish a piece of the job: {error}") from error

    def _connected(self) -> Any:
        if not self._ray.is_initialized():
            try:
                self._check_reachable()
                self._ray.init(self._address, logging_level="error", log_to_driver=False)
            except (OSError, ValueError, RuntimeError, self._ray.exceptions.RayError) as error:
                raise ServiceError(f"cannot connect to a Ray cluster at {self._address}: {error}") from error
        return self._ray

    def _check_reachable(self) -> None:
        """Raise OSError if nothing listens at HOST:PORT, which Ray itself would go on trying for many minutes."""
        place = urlsplit(self._address if "://" in self._address else f"//{self._address}")
        host = place.hostname
        if host in THIS_MACHINE and not place.scheme:  # Ray takes these to mean this machine's address in the cluster
            host = self._ray.util.get_node_ip_address()
        if host and place.port:
            socket.create_connection((host, place.port), _CONNECT_S).close()


def _call(version: str, function: Callable[[Any], Any], piece: Any) -> Any:
    """Run on a worker, which imports the function from its own compsieve."""
    if version != VERSION:
        raise ServiceError(f"a worker of the Ray cluster has compsieve {VERSION}: install {version} there, as here")
    return function(piece)


def _encode(source: str, identity: str, texts: list[str]) -> tuple[list[str], Vectors]:
    return texts, _loaded(source, identity).encode(texts)


@lru_cache(maxsize=1)  # once for each worker process
def _loaded(source: str, identity: str) -> Encoder:
    from .encoders.transformer import model as transformer

    return transformer.load(source, json.loads(identity))
