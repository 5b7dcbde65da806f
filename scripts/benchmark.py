"""Time whole jobs beside their peers, and load the server. Prints Markdown.

    python scripts/benchmark.py [targets] [soak]

The libraries are seeded and synthetic. Every figure is the median of several runs on a warm cache.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import moocore
import numpy as np
from timing import (
    COMMAND,
    JOIN,
    SERVE,
    Usage,
    empty_workspace,
    heading,
    line,
    process,
    requester,
    scratch_project,
    seconds,
    server,
    write_library,
)

from compsieve.api import Workspace
from compsieve.store.model.grid import Grid

SIXTY = (
    "Li-Be-B-C-N-Na-Mg-Al-Si-P-S-K-Ca-Sc-Ti-V-Cr-Mn-Fe-Co-Ni-Cu-Zn-Ga-Ge-As-Se-Rb-Sr-Y-"
    "Zr-Nb-Mo-Ru-Rh-Pd-Ag-Cd-In-Sn-Sb-Te-Cs-Ba-La-Ce-Pr-Nd-Sm-Gd-Hf-Ta-W-Re-Os-Ir-Pt-Au-Pb-Bi"
)
MINI = "sentence-transformers/all-MiniLM-L6-v2"
EMPTY_SERVER = """
import socket, sys, fastapi, uvicorn
app = fastapi.FastAPI()
app.post("/screen")(lambda: {})
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
"""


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
    time_grids()
    time_warm_commands()
    time_large_libraries()
    time_one_request()


def against(name, ours, other="", theirs=None):
    """Print a job's line, with the ratio to its peer's time if it has one."""
    ratio = f"{in_seconds(ours) / in_seconds(theirs):.3g}" if theirs else ""
    line(name, ours, other, theirs, ratio)


def in_seconds(taken):
    return taken.seconds if isinstance(taken, Usage) else taken


def afresh(*arguments):
    """What a command takes on an empty workspace."""
    return process(COMMAND, *arguments, before=empty_workspace, runs=3)


def time_grids():
    grid = Grid.parse("Co-Fe-Ir-Ni-Mn-Ru", 1)
    ours = afresh("screen", grid.system, "--step", 1)
    theirs = grid.size / dense_rate(Workspace(), grid)
    against(f"Grid of {grid.size:,}", ours, "NumPy and moocore, from a million rows", theirs)
    against("60 elements, at most 3 at once", afresh("screen", SIXTY, "--max-elements", 3))
    palette = "Ag-Au-Co-Cr-Cu-Fe-Ir-Mn-Mo-Ni-Pd-Pt-Rh-Ru-W"
    against("3,003 quinaries at 5 at.%", afresh("screen", palette, "--systems", 5))
    ours = afresh("suggest", palette, "--systems", 5, "--for", "hydrogen evolution", "--batch", 5)
    against("Ranking those quinaries for a phrase", ours)


def time_warm_commands():
    imports = process(sys.executable, "-c", "import duckdb, pandas")
    write_library("prompts.csv", 4026)
    Workspace().screen("prompts.csv", model=MINI, mode="prompt")
    ours = process(COMMAND, "screen", "prompts.csv", "--model", MINI, "--mode", "prompt")
    against("Repeated prompt screen of 4,026", ours, "`import duckdb, pandas`", imports)
    against("`--help`", process(COMMAND, "--help"), "`import duckdb, pandas`", imports)
    against('`descriptors "current density"`', process(COMMAND, "descriptors", "current density"))
    against("`why`", process(COMMAND, "why", "Ni0.7Fe0.3", "--for", "oxygen evolution"))


def time_large_libraries():
    for size in (5_000, 1_000_000):
        write_library("rounds.csv", size, measured=20)
        against(f"`suggest` among {size:,}", afresh("suggest", "rounds.csv", "--batch", 5))
    against("`predict` for 1,000,000, to CSV", afresh("predict", "rounds.csv", "-o", "map.csv"))
    write_library("million.csv", 1_000_000)
    read = process(sys.executable, "-c", "import duckdb; duckdb.sql(\"CREATE TABLE t AS FROM 'million.csv'\")")
    against("`add` of a million rows", afresh("add", "million.csv"), "DuckDB reading it", read)


def time_one_request():
    def served_by(*command):
        with server(*command) as (address, _):
            screen = partial(requester(address), "/screen", {"library": "library"})
            return seconds(screen, runs=1000)

    write_library("library.csv", 342)
    Workspace().screen("library.csv")
    ours = served_by(*SERVE)
    theirs = served_by(sys.executable, "-c", EMPTY_SERVER)
    against("One warm `/screen` of 342", ours, "an empty FastAPI route", theirs)


def soak(clients=16, minutes=3):
    """Keep a server busy with a mix of requests, and watch for errors and for growing memory."""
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
        post = requester(address)
        random = np.random.default_rng(seed)
        done = errors = 0
        while time.monotonic() < end:
            try:
                post(*requests[random.integers(len(requests))])
            except (AssertionError, OSError):
                errors += 1
            done += 1
        return done, errors

    with (
        server(*SERVE) as (address, running),
        ThreadPoolExecutor(clients) as pool,
    ):
        end = time.monotonic() + 60 * minutes
        results = pool.map(client, range(clients))
        memory = []
        for _ in range(2 * minutes):
            time.sleep(30)
            memory.append(f"{running.memory_info().rss / 2**20:.0f} MB")
        done, errors = np.sum(list(results), axis=0)
    line(str(clients), f"{done:,}", str(errors), *memory)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, soak)}
    with scratch_project():
        for name in sys.argv[1:] or parts:
            parts[name]()
