"""`compsieve serve` in a process of its own, on a free port of loopback."""

import http.client
import json
import os
import re
import signal
import time

from .forked import Process, command


class Server:
    def __init__(self, folder, prepare=None):
        self.process = Process(folder, command("serve --host 127.0.0.1 --port 0 --no-token", prepare))
        self.port = self._announced_port()
        assert reply_to(self.send("/health"))[0] == 200

    def send(self, route, body=None):
        """Send a request as the page does, and give its connection without waiting. A body is bytes or for JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        connection.request("GET" if body is None else "POST", route, *as_sent(body))
        return connection

    def stop(self):
        """Kill it at once, so that it cannot finish what it has already acknowledged."""
        os.kill(self.process.pid, signal.SIGKILL)
        self.process.wait()
        assert "Traceback" not in self.process.output, self.process.output

    def _announced_port(self):
        for _ in range(6000):
            announced = re.search(r"http://127\.0\.0\.1:(\d+) ", self.process.printed())
            if announced:
                return int(announced[1])
            time.sleep(0.01)
        raise AssertionError(f"the server did not start: {self.process.printed()}")


def as_sent(body):
    """A request's bytes and headers."""
    headers = {"Compsieve-Wording": "page"}
    if isinstance(body, dict):
        return json.dumps(body).encode(), headers | {"Content-Type": "application/json"}
    return body, headers | {"Content-Type": "application/octet-stream"}


def reply_to(connection):
    """The status and the text of the reply. The status is None if the server ended without one."""
    try:
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    except (ConnectionError, http.client.HTTPException):
        return None, ""
    finally:
        connection.close()
