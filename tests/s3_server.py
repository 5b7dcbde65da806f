"""An S3-compatible server on loopback: MinIO where it is installed, else moto."""

import http.client
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import pytest

BUCKET = "lab"


@contextmanager
def s3_server(folder):
    """Gives the variables that aim every client at this server, and at nothing else."""
    port = _reserved_port()
    url = f"http://127.0.0.1:{port}"
    variables = {
        "AWS_ENDPOINT_URL": url,
        "AWS_ENDPOINT_URL_S3": url,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing-secret",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }
    settings = {"MINIO_ROOT_USER": "testing", "MINIO_ROOT_PASSWORD": "testing-secret"}
    settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}  # it would otherwise ask its makers for news
    if minio := shutil.which("minio") or shutil.which("minio", path=Path(sys.prefix, "minio", "bin")):
        command = [minio, "server", "--address", f"127.0.0.1:{port}", "--certs-dir", folder / "certs", folder / "data"]
        health = "/minio/health/cluster"
    elif importlib.util.find_spec("moto"):
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
        health = "/moto-api/data.json"
    else:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("neither minio nor moto is installed")
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, env=os.environ | variables | settings, stdout=log, stderr=log)
    try:
        while not _answers(url + health):
            assert server.poll() is None, (folder / "log").read_text()
            time.sleep(0.1)
        with mock.patch.dict(os.environ, variables):
            _create_bucket(url)
        yield variables
    finally:
        server.kill()
        server.wait()


@contextmanager
def faulty_proxy(url, status, body):
    """The URL of a proxy that passes reads on, but answers those of data files itself and then hangs up.

    It lets an upload begin, and refuses its content.
    """

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as server:
                server.request(self.command, self.path, headers=dict(self.headers))
                reply = server.getresponse()
                code, headers, data = reply.status, dict(reply.getheaders()), reply.read()
            if self.command == "GET" and ".lance/data/" in self.path:
                code, data = status or code, body
                headers = {"Content-Length": len(body)} if status else headers
            self.send_response_only(code)
            for name, value in headers.items():
                if name != "Transfer-Encoding":
                    self.send_header(name, value)
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(data)

        def do_PUT(self):
            self.send_error(403)

        do_HEAD = do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def _reserved_port():
    """A free port, left in TIME_WAIT: for a minute a server can ask for it, but nobody is given it by chance."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


def _answers(url):
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
        return True
    return False


def _create_bucket(url):
    from pyarrow.fs import S3FileSystem

    keys = {"access_key": "testing", "secret_key": "testing-secret"}
    S3FileSystem(endpoint_override=url, region="us-east-1", allow_bucket_creation=True, **keys).create_dir(BUCKET)
