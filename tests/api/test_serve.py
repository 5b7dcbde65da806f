import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from served import served

TOKEN = "a-secret+of/some=length"
COMMAND = [sys.executable, "-c", "from compsieve.api.cli import main; main()"]


@pytest.fixture(autouse=True)
def _own_tokens(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("COMPSIEVE_TOKEN", raising=False)


@contextmanager
def serving(*options):
    """Gives the server's process, the first line that it printed, and a client without a token."""
    with subprocess.Popen([*COMMAND, "serve", "--port", "0", *options], stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            address = re.search(r"http://\S+", line)[0]
            unpooled = httpx.Limits(max_keepalive_connections=0)  # the server may close an idle one as it is reused
            with httpx.Client(base_url=address, limits=unpooled, timeout=120, trust_env=False) as client:
                yield server, line, client
        finally:
            server.terminate()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_token_guards_all_data(workspace):
    with served(workspace, token=TOKEN) as client:
        assert client.get("/health").status_code == 200
        for offered in ({}, {"headers": bearer("wrong")}, {"params": {"token": "wröng"}}, {"params": {"token": ""}}):
            assert {client.get(path, **offered).status_code for path in ("/", "/libraries", "/v1/models")} == {401}
        assert client.get("/libraries", headers=bearer(TOKEN)).status_code == 200


def test_the_token_of_a_link_reaches_no_route_and_no_redirect(workspace):
    with served(workspace, token=TOKEN) as client:
        added = client.post("/libraries", params={"token": TOKEN, "name": "film"}, content="Ag,Pd\n1,3\n3,1")
        assert added.json()["library"] == "film"
        assert "token" not in client.get("/libraries/", params={"token": TOKEN}).headers["location"]


@pytest.mark.skipif(os.name != "posix", reason="checks a file's mode")
def test_the_default_is_a_new_token_that_only_its_user_can_read():
    with serving() as (server, line, client):
        link = line.split()[-1]
        file = Path(server.stderr.readline().partition("also in ")[2].strip())
        token = file.read_text()
        assert link.endswith(f"/?token={token}") and len(token) >= 32
        assert file.stat().st_mode & 0o077 == 0
        assert client.get("/libraries").status_code == 401
        assert client.get(link).status_code == client.get("/libraries", headers=bearer(token)).status_code == 200
        server.send_signal(signal.SIGINT)
        assert token not in server.stderr.read()
    assert not file.exists()


@pytest.mark.skipif(os.name != "posix", reason="checks a file's mode")
def test_open_hands_the_link_to_the_browser_in_a_private_file(tmp_path, monkeypatch):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "browser got $1" >&2\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setenv("HOME", str(tmp_path))
    with serving("--open") as (server, line, client):
        given = next(line for line in server.stderr if line.startswith("browser got")).split()[-1]
        (file,) = tmp_path.glob("*.html")
        assert given == file.as_uri() and file.stat().st_mode & 0o077 == 0
        assert line.split()[-1] in file.read_text()
        client.get("/health")
        server.send_signal(signal.SIGINT)
        server.wait()
    assert not file.exists()


def test_the_variable_sets_the_token_and_is_not_printed(monkeypatch):
    monkeypatch.setenv("COMPSIEVE_TOKEN", TOKEN)
    with serving() as (_, line, client):
        assert TOKEN not in line
        assert client.get("/libraries").status_code == 401
        assert client.get("/libraries", headers=bearer(TOKEN)).status_code == 200


@pytest.mark.parametrize("reachable", [["--host", "0.0.0.0"], ["--allow-host", "lab.example"]])
@pytest.mark.parametrize(("token", "options"), [("", []), ("short", []), (TOKEN, ["--no-token"])])
def test_a_server_that_others_could_reach_needs_a_long_token(reachable, token, options, run, monkeypatch):
    monkeypatch.setenv("COMPSIEVE_TOKEN", token)
    monkeypatch.setattr("compsieve.api.http.server._listen", lambda *address: pytest.fail("it was about to listen"))
    refused = run("serve", *reachable, *options)
    assert refused.status == 2
    assert "COMPSIEVE_TOKEN" in refused.err


def test_a_server_a_command_and_a_notebook_share_one_workspace(workspace, wafer):
    with serving("--no-token") as (_, _, client), workspace.connect() as notebook:
        writer = subprocess.Popen([*COMMAND, "screen", wafer], stdout=subprocess.DEVNULL)
        client.post("/screen", json={"library": "Ag-Pd"}).raise_for_status()
        while writer.poll() is None:
            workspace.sql("FROM selections")
        assert writer.returncode == 0
        assert notebook.sql("FROM libraries").fetchall() == []
        assert {entry["library"] for entry in client.get("/libraries").json()} == {"wafer", "Ag-Pd_step5"}
        assert client.post("/sql", json={"query": "SELECT count(*) AS n FROM screens"}).json() == [{"n": 2}]
