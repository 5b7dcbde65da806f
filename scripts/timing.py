"""What the speed benchmarks share: seeded libraries, timers, a server, and Markdown tables."""

import compileall
import json
import logging
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from compsieve.api import Workspace

COMMAND = str(Path(sys.executable).with_name("compsieve"))
SERVE = (COMMAND, "serve", "--no-token", "--port", "0")
ELEMENTS = ["Ag", "Au", "Pd", "Pt", "Ru"]
METRIC = "Current_at_850mV"
JOIN = "SELECT min(value) FROM selections JOIN measurements USING (library, row)"
# A child's peak memory starts at its parent's, so each command is measured from a small parent of its own.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    """What a whole process took."""

    seconds: float
    megabytes: float


@contextmanager
def scratch_project():
    """An empty folder with a workspace and a warm cache, and the package compiled as pip leaves it."""
    logging.getLogger("compsieve").setLevel(logging.ERROR)
    for package in ("store", "indexer", "query", "api"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ |= {"COMPSIEVE_WORKSPACE": f"{folder}/workspace", "COMPSIEVE_CACHE": f"{folder}/cache"}
        Workspace().screen("Ag-Pd")
        yield


def synthetic_library(size, measured=None):
    """Seeded samples of five elements, of which the first `measured` have a value. By default all do."""
    random = np.random.default_rng(size)
    fractions = random.dirichlet([3] * len(ELEMENTS), size)
    table = pd.DataFrame((100 * fractions).round(4), columns=ELEMENTS)
    table.insert(0, "id", np.arange(size) + 1)
    current = np.exp(-8 * ((fractions - 0.25) ** 2).sum(axis=1)) + random.normal(0, 0.01, size)
    table[METRIC] = np.where(np.arange(size) < (measured or size), -current.round(5), np.nan)
    return table


def write_library(path, size, measured=None):
    synthetic_library(size, measured).to_csv(path, index=False)


def seconds(action, runs=5, before=lambda: None):
    """The median time of an action. `before` prepares each run, and is not timed."""
    times = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process(*arguments, runs=5, before=lambda: None):
    """The median seconds and the peak memory of a whole process."""
    times, peaks = [], []
    for _ in range(runs):
        before()
        done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        taken, peak = map(float, done.stdout.split())
        times.append(taken)
        peaks.append(peak)
    return Usage(statistics.median(times), max(peaks))


def shown(cell):
    """A table's cell, from a text, a `Usage`, seconds or None."""
    if cell is None:
        return ""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Usage):
        return f"{shown(cell.seconds)}, {cell.megabytes:,.0f} MB"
    return f"{cell:.2f} s" if cell >= 0.0995 else f"{1000 * cell:.2g} ms"


def line(*cells):
    print("| " + " | ".join(map(shown, cells)) + " |", flush=True)


def heading(*cells):
    """Start a table."""
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


def empty_workspace():
    shutil.rmtree(os.environ["COMPSIEVE_WORKSPACE"], ignore_errors=True)


@contextmanager
def server(*arguments):
    """Run a command that announces its address on stderr. Gives that host and port, and its process."""
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as running:
        try:
            address = re.search(r"http://(\S+)", running.stderr.readline())[1]
            yield address, psutil.Process(running.pid)
        finally:
            running.terminate()


def requester(address):
    """A function that sends a request: bytes as CSV, a dict as JSON, and no body as a GET.

    It uses the standard library's client, whose own cost hides the least of the server's.
    """
    connection = HTTPConnection(address)

    def send(path, body=None):
        if body is None:
            connection.request("GET", path)
        elif isinstance(body, bytes):
            connection.request("POST", path, body, {"Content-Type": "text/csv"})
        else:
            connection.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        reply = connection.getresponse()
        content = reply.read()
        assert reply.status == 200, content

    return send
