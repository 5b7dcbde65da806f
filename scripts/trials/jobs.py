"""The jobs that write: commands, and the page's requests to a server."""

import signal
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from fastapi.testclient import TestClient

from compsieve.api.http.app import create_app

from .contents import opened
from .forked import Process, command, succeed
from .server import Server, as_sent, reply_to


class Ending(Enum):
    ACKNOWLEDGED = auto()
    KILLED = auto()
    INTERRUPTED = auto()
    REFUSED = auto()


@dataclass(frozen=True, kw_only=True)
class Job:
    is_one_step: bool = True
    """Whether all that it writes to the workspace appears at once."""
    can_repeat: bool = True
    """Whether a second run changes nothing. A second undo goes further back."""
    on_format_1: bool = False


@dataclass(frozen=True)
class Command(Job):
    line: str

    def start(self, folder, prepare=None):
        return RunningCommand(Process(folder, command(self.line, prepare)))

    def run_here(self):
        succeed(self.line)


@dataclass(frozen=True)
class Request(Job):
    route: str
    body: dict | str
    """For JSON, or the name of a file to upload."""

    def start(self, folder, prepare=None):
        server = Server(folder, prepare)
        return RunningRequest(server, server.send(self.route, self._body_in(folder)))

    def run_here(self):
        content, headers = as_sent(self._body_in(Path()))
        client = TestClient(create_app(opened()), "http://127.0.0.1")
        reply = client.post(self.route, content=content, headers=headers)
        assert reply.status_code == 200, reply.text

    def _body_in(self, folder):
        return self.body if isinstance(self.body, dict) else (folder / self.body).read_bytes()


class RunningCommand:
    def __init__(self, process):
        self.process = process

    def finish(self):
        """How it ended, and what it told the user."""
        status = self.process.wait()
        output = self.process.output
        endings = {0: Ending.ACKNOWLEDGED, -signal.SIGKILL: Ending.KILLED, 130: Ending.INTERRUPTED, 2: Ending.REFUSED}
        assert status in endings, output
        assert "Traceback" not in output, output
        assert status != 130 or "Interrupted" in output, output
        return endings[status], output


class RunningRequest:
    def __init__(self, server, connection):
        self.process = server.process
        self._server = server
        self._connection = connection

    def finish(self):
        """How it ended, and what it told the user and wrote to its log."""
        status, text = reply_to(self._connection)
        self._server.stop()
        return {200: Ending.ACKNOWLEDGED, None: Ending.KILLED}.get(status, Ending.REFUSED), text + self.process.output


_TYPED = [{"row": 1, "text": "0.55 ± 0.01; 0.6", "was": "0.5"}, {"row": 3, "text": "", "was": "0.7"}]

JOBS = {
    "add": Command("add new.csv --name old"),  # which also moves the old library aside
    "join": Command("add old --measurements lab.csv"),
    "page: type": Request("/measurements", {"library": "wafer", "metric": "R", "values": _TYPED}),
    "train": Command("train more-papers.jsonl --name mine"),  # which also moves the old model aside
    "import": Command("cache import theirs.zip"),
    "undo": Command("undo Ag-Pd", can_repeat=False),
    "correct": Command("add wafer --measurements edited/lab.csv --remeasured replace"),
    "edit": Command("add edited/wafer.csv"),  # the readings follow their samples to other rows
    "migrate": Command("add film --measurements later.csv", on_format_1=True),
    "index": Command("index --model toy --model w2v --model mine --digits 4", is_one_step=False),
    "screen": Command("screen new.csv --model toy --mode prompt"),
    "compact": Command("cache compact"),
    "page: upload": Request("/libraries?name=old", "new.csv"),
    "page: join": Request("/libraries?library=old", "lab.csv"),
    "page: choose": Request("/screen", {"library": "wafer", "budget": 3}),
    "page: undo": Request("/undo", {"library": "wafer"}, can_repeat=False),
    "page: redo": Request("/redo", {"library": "undone"}, can_repeat=False),
}
