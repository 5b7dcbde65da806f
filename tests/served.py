"""A real uvicorn server on loopback, in a thread of the test's own process."""

import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn

from compsieve.api.http.app import create_app


@contextmanager
def served(workspace, listener=None, **options):
    listener = listener or socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # By default it closes a connection after 5 idle seconds, which can be just as a client sends on it.
    config = uvicorn.Config(create_app(workspace, **options), log_level="warning", timeout_keep_alive=3600)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=120, trust_env=False
        ) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()
