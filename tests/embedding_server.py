"""An OpenAI-compatible /v1/embeddings on loopback, which misbehaves on request.

with EmbeddingServer(key="secret") as server:
    identity = remote.identify(server.url, remote_model="alias", key_env="KEY")
    server.seed += 1  # another model behind the same alias
"""

import base64
import hashlib
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

SILENCE = "silence"
"""A fault: no reply until the server closes."""


def refusal(status, body="no", **headers):
    """A fault: an error reply, which by default asks the client to retry at once."""
    return status, json.dumps({"error": {"message": body}}).encode(), headers or {"retry-after-ms": "1"}


@dataclass
class EmbeddingServer:
    key: str | None = None
    dimension: int = 16
    seed: int = 0  # stands for the model's weights
    noise: float = 0.0
    as_base64: bool = False
    reverse: bool = False
    fault: Callable = lambda texts: None  # gives None, SILENCE or (status, body, headers)
    edit: Callable = lambda items: items  # changes the reply's "data"
    requests: list = field(default_factory=list)  # (headers, texts) of each request

    def vectors(self, texts):
        seeds = (int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) for text in texts)
        rows = [np.random.default_rng([self.seed, seed]).normal(size=self.dimension) for seed in seeds]
        return np.array(rows, np.float32)

    def __enter__(self):
        server = self

        class Reply(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                reply = server._answer(self.path, headers, request["input"])
                if reply is SILENCE:
                    server._closed.wait()
                    return
                status, body, headers = reply
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in {"content-type": "application/json", **headers}.items():
                        self.send_header(name, value)
                    self.send_header("content-length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Reply)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, path, headers, texts):
        self.requests.append((headers, texts))
        if path != "/v1/embeddings":
            return refusal(404)
        if self.key and headers.get("authorization") != f"Bearer {self.key}":
            return refusal(401, f"incorrect key: {headers.get('authorization')}")
        if fault := self.fault(texts):
            return fault
        vectors = self.vectors(texts)
        vectors += np.random.default_rng(len(self.requests)).normal(scale=self.noise, size=vectors.shape)
        items = [
            {"index": index, "embedding": base64.b64encode(row.tobytes()).decode() if self.as_base64 else row.tolist()}
            for index, row in enumerate(vectors)
        ]
        return 200, json.dumps({"data": self.edit(items[::-1] if self.reverse else items)}).encode(), {}
