"""Running the application: the socket, the token, and the link that opens it."""

import os
import secrets
import socket
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from platformdirs import user_state_path

from compsieve.api.commands.libraries import library_rows
from compsieve.api.notes import log
from compsieve.api.workspace import Workspace
from compsieve.store.errors import InputError
from compsieve.store.wording import option

from .app import create_app
from .browsers import opening
from .guard import is_loopback
from .limits import Limits

TOKEN_VARIABLE = "COMPSIEVE_TOKEN"
_SHORTEST_TOKEN = 16


def serve(
    workspace: Workspace,
    host: str,
    port: int,
    hosts: Collection[str],
    limits: Limits,
    no_token: bool = False,
    open_page: bool = False,
) -> None:
    """Serve until interrupted. The token is $COMPSIEVE_TOKEN, or else a new one that lasts as long as the server."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if hosts or not is_loopback(host):
        _check_fit_for_network(token, no_token)
    if not is_loopback(host):
        hosts = {*hosts, host, socket.gethostname()}
    library_rows(workspace)  # a workspace that cannot be read is reported now

    with ExitStack() as while_serving:
        listener = while_serving.enter_context(_listen(host, port))
        port = listener.getsockname()[1]
        address = _address(host, port)
        serving = f"Serving {workspace.files.path} at {address} (docs at {address}/docs)."
        if no_token:
            token = ""
            log.info(f"{serving} There is no token, so every user of this machine can read and change it.")
        elif token:
            log.info(f"{serving} Clients need the token in {TOKEN_VARIABLE}.")
        else:
            token = secrets.token_hex(24)
            file = while_serving.enter_context(_token_file(token, port))
            log.info(f"{serving} Open {address}/?token={token}")
            log.info(f"Programs send that token as the header Authorization: Bearer TOKEN. It is also in {file}")

        if open_page:
            while_serving.enter_context(opening(_own_address(host, port), token))

        log.setLevel("ERROR")  # from here on, notes go to the client who asked
        app = create_app(workspace, token or None, hosts, limits)
        config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)
        uvicorn.Server(config).run([listener])


def _address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _own_address(host: str, port: int) -> str:
    """Where this machine's browser finds the server, which may listen on every address."""
    return _address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)


def _check_fit_for_network(token: str, no_token: bool) -> None:
    """Other machines' clients are set up once, so their token must outlast the server, and be hard to guess."""
    if no_token:
        raise InputError(
            f"{option('no_token')} is for loopback only: a server that others can reach needs {TOKEN_VARIABLE}"
        )
    if len(token) < _SHORTEST_TOKEN:
        raise InputError(
            f"a server that others can reach needs a token: set {TOKEN_VARIABLE} to a secret of {_SHORTEST_TOKEN} "
            "characters or more"
        )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted connections inherit it
    return listener


@contextmanager
def _token_file(token: str, port: int) -> Iterator[Path]:
    """Keep the token in a file that only this user can read. It is not in the workspace, which a lab may share."""
    folder = user_state_path("compsieve", appauthor=False) / "tokens"
    file = folder / f"{socket.gethostname()}-{port}"  # a cluster's machines share one home folder
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:  # private from its creation
            draft.write(token)
        Path(draft.name).replace(file)
    except OSError as error:
        raise InputError(f"cannot keep a token in {folder} ({error.strerror}): set {TOKEN_VARIABLE}") from error
    try:
        yield file
    finally:
        file.unlink(missing_ok=True)
