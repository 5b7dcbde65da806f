"""Time each feature through Python, the command line, SQL and HTTP, beside its peer. Prints Markdown.

    python scripts/benchmark.py [features] [targets] [soak]

The libraries are seeded and synthetic: 342 samples of five elements, and 10 and 1,000 times as many. Every figure is
the median of several runs on a warm cache, with the package compiled as pip leaves it.
`benchmark_cache.py`, `benchmark_encoders.py` and `benchmark_grids.py`
measure their own parts.
"""

import compileall
import logging
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from json import dumps
from pathlib import Path

import moocore
import numpy as np
import pandas as pd
import psutil

from compsieve.api import Workspace
from compsieve.store.model.grid import Grid

COMMAND = str(Path(sys.executable).with_name("compsieve"))
ELEMENTS = ["Ag", "Au", "Pd", "Pt", "Ru"]
SIXTY = (
    "Li-Be-B-C-N-Na-Mg-Al-Si-P-S-K-Ca-Sc-Ti-V-Cr-Mn-Fe-Co-Ni-Cu-Zn-Ga-Ge-As-Se-Rb-Sr-Y-"
    "Zr-Nb-Mo-Ru-Rh-Pd-Ag-Cd-In-Sn-Sb-Te-Cs-Ba-La-Ce-Pr-Nd-Sm-Gd-Hf-Ta-W-Re-Os-Ir-Pt-Au-Pb-Bi"
)
MINI = "sentence-transformers/all-MiniLM-L6-v2"
PHRASE = "oxygen reduction"
JOIN = "SELECT min(value) FROM selections JOIN measurements USING (library, row)"
FRONT = """WITH plane AS (
    SELECT row, max(similarity) FILTER (concept = 'conductivity') AS a,
        max(similarity) FILTER (concept = 'dielectric') AS b
    FROM similarities WHERE library = 'library' GROUP BY row) SELECT count(*) FROM dual_front(plane, a, b)"""
# What a scientist would write instead, given the vectors in a file. It stores and evaluates nothing.
BY_HAND = """
import moocore, numpy as np, pandas as pd
table, vectors = pd.read_csv("library.csv"), np.load("vectors.npy").astype(float)
x = table[["Ag", "Au", "Pd", "Pt", "Ru"]].to_numpy()
mixes = (x / x.sum(1, keepdims=True)) @ vectors[:5]
scores = mixes @ vectors[5:].T / np.outer(np.linalg.norm(mixes, axis=1), np.linalg.norm(vectors[5:], axis=1))
fronts = [moocore.is_nondominated(scores, maximise=m, keep_weakly=True) for m in ([True, False], [False, True])]
table[fronts[0] | fronts[1]].to_csv("by-hand.csv")
"""
EMPTY_SERVER = """
import socket, sys, fastapi, uvicorn
app = fastapi.FastAPI()
app.post("/screen")(lambda: {})
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
"""
# A child's peak memory starts at its parent's, so each command is measured from a small parent of its own.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def write_library(path, size, measured=None):
    random = np.random.default_rng(size)
    fractions = random.dirichlet([3] * len(ELEMENTS), size)
    table = pd.DataFrame((100 * fractions).round(4), columns=ELEMENTS)
    table.insert(0, "id", np.arange(size) + 1)
    current = np.exp(-8 * ((fractions - 0.25) ** 2).sum(axis=1)) + random.normal(0, 0.01, size)
    table["Current_at_850mV"] = np.where(np.arange(size) < (measured or size), -current.round(5), np.nan)
    table.to_csv(path, index=False)


def seconds(action, runs=5, before=lambda: None):
    times = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process(*arguments, runs=5, before=lambda: None):
    """The seconds and peak megabytes of a whole process."""
    results = []
    for _ in range(runs):
        before()
        done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        results.append(tuple(map(float, done.stdout.split())))
    return statistics.median(taken for taken, _ in results), max(memory for _, memory in results)


def shown(value):
    if isinstance(value, tuple):
        return f"{shown(value[0])}, {value[1]:,.0f} MB"
    return "" if value is None else f"{value:.2f} s" if value >= 0.0995 else f"{1000 * value:.2g} ms"


def line(*cells):
    print("| " + " | ".join(cell if isinstance(cell, str) else shown(cell) for cell in cells) + " |", flush=True)


def heading(*cells):
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


def empty_workspace():
    shutil.rmtree(os.environ["COMPSIEVE_WORKSPACE"], ignore_errors=True)


@contextmanager
def server(*arguments):
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as running:
        try:
            yield re.search(r"http://(\S+)", running.stderr.readline())[1], psutil.Process(running.pid)
        finally:
            running.terminate()


def poster(address):
    """The standard library's client, whose own cost hides the least of the server's."""
    connection = HTTPConnection(address)

    def post(path, body):
        raw = isinstance(body, bytes)
        connection.request(
            "POST",
            path,
            body if raw else dumps(body).encode(),
            {"Content-Type": "text/csv" if raw else "application/json"},
        )
        reply = connection.getresponse()
        content = reply.read()
        assert reply.status == 200, content

    return post


def features():
    heading("feature", "samples", "Python", "command line", "HTTP", "peer, whole process")
    np.save("vectors.npy", Workspace().embed([*ELEMENTS, "conductivity", "dielectric"]))
    for size in (342, 3_420, 342_000):
        write_library("library.csv", size)
        write_library("rounds.csv", size, measured=20)
        with server(COMMAND, "serve", "--no-token", "--port", "0") as (address, _):
            for name, call, arguments, request, more in cases(Workspace()):
                options = {"runs": 3, "before": more.get("before", lambda: None)}
                over_http = None
                if request:
                    options["before"]()
                    poster(address)(*request)
                    over_http = seconds(lambda request=request: poster(address)(*request), **options)
                peer = process(sys.executable, "-c", more["peer"], runs=3) if "peer" in more else None
                line(
                    name,
                    f"{size:,}",
                    seconds(call, **options),
                    process(COMMAND, *arguments, **options),
                    over_http,
                    peer,
                )


def cases(workspace):
    """Each feature's name, Python call, command line and request. Later ones use what earlier ones have stored."""
    read = "import duckdb; duckdb.sql(\"CREATE TABLE t AS FROM 'library.csv'\")"
    upload = ("/libraries?name=library", Path("library.csv").read_bytes())
    yield (
        "add",
        lambda: workspace.add("library.csv"),
        ["add", "library.csv"],
        upload,
        {"before": empty_workspace, "peer": read},
    )
    first = {"before": empty_workspace, "peer": BY_HAND}
    yield "screen a new file", lambda: workspace.screen("library.csv"), ["screen", "library.csv"], None, first
    yield (
        "screen again",
        lambda: workspace.screen("library"),
        ["screen", "library"],
        ("/screen", {"library": "library"}),
        {},
    )
    for name, query in (("SQL join", JOIN), ("SQL `dual_front`", FRONT)):
        yield name, lambda query=query: workspace.sql(query), ["sql", query], ("/sql", {"query": query}), {}
    yield "similar", lambda: workspace.similar("AgPd"), ["similar", "AgPd"], ("/similar", {"formula": "AgPd"}), {}
    yield "report", lambda: workspace.report("report.html"), ["report", "-o", "report.html"], None, {}
    export = ["export", "-o", "out.duckdb", "--overwrite"]
    yield "export", lambda: workspace.export("out.duckdb", overwrite=True), export, None, {}

    def store():  # anew each time, so that no score or phrase is remembered
        empty_workspace()
        workspace.add("rounds.csv")

    request = ("/screen", {"library": "rounds", "budget": 20})
    yield (
        "budget of 20",
        lambda: workspace.screen("rounds", budget=20),
        ["screen", "rounds", "--budget", 20],
        request,
        {"before": store},
    )
    yield (
        "budget of 20, with a phrase",
        lambda: workspace.screen("rounds", budget=20, for_metric=PHRASE),
        ["screen", "rounds", "--budget", 20, "--for", PHRASE],
        ("/screen", {"library": "rounds", "budget": 20, "for": PHRASE}),
        {"before": store},
    )
    request = ("/predict", {"library": "rounds", "format": "arrow"})
    yield "predict", lambda: workspace.predict("rounds"), ["predict", "rounds"], request, {"before": store}
    request = ("/suggest", {"library": "rounds", "batch": 5})
    yield (
        "suggest 5",
        lambda: workspace.suggest("rounds", batch=5),
        ["suggest", "rounds", "--batch", 5],
        request,
        {"before": store},
    )


def dense_rate(workspace, grid):
    """Compositions a second for dense NumPy mixing and moocore, on a slice of the grid."""
    vectors = workspace.embed([*grid.elements, "conductivity", "dielectric"]).astype(float)
    fractions = grid.fractions_at(np.arange(1, grid.size, grid.size // 1_000_000))

    def screen():
        scores = []
        for block in np.array_split(fractions, 200):
            mixes = block @ vectors[:-2]
            scores.append(mixes @ vectors[-2:].T / np.linalg.norm(mixes, axis=1)[:, None])
        for sides in ([True, False], [False, True]):
            moocore.is_nondominated(np.vstack(scores), maximise=sides, keep_weakly=True)

    return len(fractions) / seconds(screen, 3)


def targets():
    heading("whole process, unless said", "compsieve", "compared with", "which takes", "ratio")
    workspace, cold = Workspace(), {"before": empty_workspace, "runs": 3}

    def against(name, ours, other="", theirs=None):
        taken = [value[0] if isinstance(value, tuple) else value for value in (ours, theirs)]
        line(name, ours, other, theirs, f"{taken[0] / taken[1]:.3g}" if theirs else "")

    grid = Grid.parse("Co-Fe-Ir-Ni-Mn-Ru", 1)
    ours = process(COMMAND, "screen", grid.system, "--step", 1, **cold)
    against(
        f"Grid of {grid.size:,}",
        ours,
        "NumPy and moocore, from a million rows",
        grid.size / dense_rate(workspace, grid),
    )
    palette = "Ag-Au-Co-Cr-Cu-Fe-Ir-Mn-Mo-Ni-Pd-Pt-Rh-Ru-W"
    against("3,003 quinaries at 5 at.%", process(COMMAND, "screen", palette, "--systems", 5, **cold))
    against("60 elements, at most 3 at once", process(COMMAND, "screen", SIXTY, "--max-elements", 3, **cold))

    imports = ("`import duckdb, pandas`", process(sys.executable, "-c", "import duckdb, pandas"))
    write_library("prompts.csv", 4026)
    workspace.screen("prompts.csv", model=MINI, mode="prompt")
    ours = process(COMMAND, "screen", "prompts.csv", "--model", MINI, "--mode", "prompt")
    against("Repeated prompt screen of 4,026", ours, *imports)
    against("`--help`", process(COMMAND, "--help"), *imports)
    against('`descriptors "current density"`', process(COMMAND, "descriptors", "current density"))
    against("`why`", process(COMMAND, "why", "Ni0.7Fe0.3", "--for", "oxygen evolution"))

    for size in (5_000, 1_000_000):
        write_library("rounds.csv", size, measured=20)
        against(f"`suggest` among {size:,}", process(COMMAND, "suggest", "rounds.csv", "--batch", 5, **cold))
    against("`predict` for 1,000,000, to CSV", process(COMMAND, "predict", "rounds.csv", "-o", "map.csv", **cold))
    write_library("million.csv", 1_000_000)
    read = process(sys.executable, "-c", "import duckdb; duckdb.sql(\"CREATE TABLE t AS FROM 'million.csv'\")")
    against("`add` of a million rows", process(COMMAND, "add", "million.csv", **cold), "DuckDB reading it", read)

    write_library("library.csv", 342)
    workspace.screen("library.csv")
    times = []
    for arguments in ((COMMAND, "serve", "--no-token", "--port", "0"), (sys.executable, "-c", EMPTY_SERVER)):
        with server(*arguments) as (address, _):
            post = poster(address)
            times.append(seconds(lambda post=post: post("/screen", {"library": "library"}), 1000))
    against("One warm `/screen` of 342", times[0], "an empty FastAPI route", times[1])


def soak(clients=16, minutes=3):
    heading("clients", "requests", "errors", *(f"memory at {30 * (half + 1)} s" for half in range(2 * minutes)))
    write_library("library.csv", 342)
    Workspace().screen("library.csv")
    requests = [
        *(("/screen", {"library": "library", "bounds": {"Pt": [0, top]}}) for top in range(20, 100)),
        *[("/screen", {"library": "library"})] * 80,
        *[("/v1/embeddings", {"model": "w2v", "input": ["Ag", "hardness"]})] * 20,
        ("/similar", {"formula": "AgPd"}),
        ("/sql", {"query": JOIN}),
    ]

    def client(seed):
        post, random, done, errors = poster(address), np.random.default_rng(seed), 0, 0
        while time.monotonic() < end:
            try:
                post(*requests[random.integers(len(requests))])
            except (AssertionError, OSError):
                errors += 1
            done += 1
        return done, errors

    with (
        server(COMMAND, "serve", "--no-token", "--port", "0") as (address, running),
        ThreadPoolExecutor(clients) as pool,
    ):
        end = time.monotonic() + 60 * minutes
        results, memory = pool.map(client, range(clients)), []
        for _ in range(2 * minutes):
            time.sleep(30)
            memory.append(f"{running.memory_info().rss / 2**20:.0f} MB")
        done, errors = np.sum(list(results), axis=0)
    line(str(clients), f"{done:,}", str(errors), *memory)


if __name__ == "__main__":
    logging.getLogger("compsieve").setLevel(logging.ERROR)
    for package in ("store", "indexer", "query", "api"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    parts = {part.__name__: part for part in (features, targets, soak)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= {"COMPSIEVE_WORKSPACE": f"{folder}/workspace", "COMPSIEVE_CACHE": f"{folder}/cache"}
        Workspace().screen("Ag-Pd")
        for name in sys.argv[1:] or parts:
            parts[name]()
