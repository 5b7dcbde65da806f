"""Time each feature through Python, the command line, SQL, HTTP and the page, beside its peer. Prints Markdown.

    python scripts/benchmark_interfaces.py [SAMPLES...]

The libraries are seeded and synthetic: by default 342 samples of five elements, and 10 and 1,000 times as many. Every
figure is the median of three runs on a warm cache. The page's is the request and then its screen in headless Chromium,
until the map is drawn.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from timing import (
    COMMAND,
    ELEMENTS,
    JOIN,
    METRIC,
    SERVE,
    empty_workspace,
    heading,
    line,
    process,
    requester,
    scratch_project,
    seconds,
    server,
    synthetic_library,
    write_library,
)

from compsieve.api import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium

RUNS = 3
PHRASE = "oxygen reduction"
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
READ = "import duckdb; duckdb.sql(\"CREATE TABLE t AS FROM 'library.csv'\")"


@dataclass(frozen=True)
class Case:
    """One feature, as each interface that has it asks for it."""

    name: str
    call: Callable[[], object]
    command: list[object]
    request: tuple[object, ...] | None = None
    query: str | None = None
    page: tuple[str, str] | None = None
    """The screen that shows the result, and its part that is drawn last."""
    peer: str | None = None
    before: Callable[[], object] = lambda: None


def write_files(size):
    """A measured library, the same as compositions and shuffled values, and with 20 samples of two metrics."""
    library = synthetic_library(size)
    library.to_csv("library.csv", index=False)
    library.drop(columns=METRIC).to_csv("bare.csv", index=False)
    library[["id", METRIC]].sample(frac=1, random_state=0).to_csv("values.csv", index=False)
    write_library("rounds.csv", size, measured=20)
    rounds = synthetic_library(size, measured=20)
    rounds.assign(Drift=rounds[METRIC] ** 2 + rounds["Ag"] / 50).to_csv("two.csv", index=False)


def only(workspace, file):
    """A step that stores this file anew, so that no score or phrase is remembered."""

    def store():
        empty_workspace()
        workspace.add(file)

    return store


def data_cases(workspace):
    """Storing and querying. Later cases use what earlier ones have stored."""
    yield Case(
        "join measurements",
        lambda: workspace.add("bare", measurements="values.csv"),
        ["add", "bare", "--measurements", "values.csv"],
        ("/libraries?library=bare", Path("values.csv").read_bytes()),
        page=("choose?library=bare", "#map"),
        before=only(workspace, "bare.csv"),
    )
    yield Case(
        "add",
        lambda: workspace.add("library.csv"),
        ["add", "library.csv"],
        ("/libraries?name=library", Path("library.csv").read_bytes()),
        page=("choose?library=library", "#map"),
        peer=READ,
        before=empty_workspace,
    )
    yield Case(
        "fronts of a new file",
        lambda: workspace.screen("library.csv"),
        ["screen", "library.csv"],
        peer=BY_HAND,
        before=empty_workspace,
    )
    yield Case(
        "fronts again",
        lambda: workspace.screen("library"),
        ["screen", "library"],
        ("/screen", {"library": "library"}),
        query=FRONT,
    )
    yield Case("SQL join", lambda: workspace.sql(JOIN), ["sql", JOIN], ("/sql", {"query": JOIN}))
    yield Case(
        "embed",
        lambda: workspace.embed(compositions="library"),
        ["embed", "library", "-o", "features.npy"],
        ("/embed", {"library": "library", "format": "arrow"}),
        query="SELECT sum(vector[1]) FROM composition_vectors WHERE model = 'w2v'",
    )
    yield Case("similar", lambda: workspace.similar("AgPd"), ["similar", "AgPd"], ("/similar", {"formula": "AgPd"}))
    yield Case("report", lambda: workspace.report("report.html"), ["report", "-o", "report.html"], ("/report",))
    yield Case(
        "export", lambda: workspace.export("out.duckdb", overwrite=True), ["export", "-o", "out.duckdb", "--overwrite"]
    )


def campaign_cases(workspace):
    """Choosing and predicting, with 20 measurements."""
    anew = only(workspace, "rounds.csv")
    yield Case(
        "budget of 20",
        lambda: workspace.screen("rounds", budget=20),
        ["screen", "rounds", "--budget", 20],
        ("/screen", {"library": "rounds", "budget": 20}),
        page=("choose?library=rounds", "#map"),
        before=anew,
    )
    yield Case(
        "the same with a phrase",
        lambda: workspace.screen("rounds", budget=20, for_metric=PHRASE),
        ["screen", "rounds", "--budget", 20, "--for", PHRASE],
        ("/screen", {"library": "rounds", "budget": 20, "for": PHRASE}),
        page=("choose?library=rounds", "#map"),
        before=anew,
    )
    yield Case(
        "predict",
        lambda: workspace.predict("rounds"),
        ["predict", "rounds"],
        ("/predict", {"library": "rounds", "format": "arrow"}),
        before=anew,
    )
    yield Case(
        "suggest 5",
        lambda: workspace.suggest("rounds", batch=5),
        ["suggest", "rounds", "--batch", 5],
        ("/suggest", {"library": "rounds", "batch": 5}),
        page=("go-on?library=rounds", "#outlook"),
        before=anew,
    )
    objectives = {"metric": [METRIC, "Drift"], "goal": ["min", "min"]}
    yield Case(
        "the same for two objectives",
        lambda: workspace.suggest("two", batch=5, **objectives),
        ["suggest", "two", "--batch", 5, "--metric", METRIC, "--goal", "min", "--metric", "Drift", "--goal", "min"],
        ("/suggest", {"library": "two", "batch": 5, **objectives}),
        page=("go-on?library=two", "#outlook"),
        before=only(workspace, "two.csv"),
    )


def timings(case, workspace, address, browser):
    """The case's time through each interface, and its peer's. None where it has no such."""

    def timed(action):
        return seconds(action, RUNS, case.before)

    def over_http():
        requester(address)(*case.request)

    def on_page():
        screen, part = case.page
        over_http()
        browser.driver.get(f"http://{address}/page/{screen}")
        browser.find(f"{part}[data-drawn]")

    def leave_page():
        browser.settle()
        browser.driver.get("about:blank")
        case.before()

    in_python = timed(case.call)
    as_command = process(COMMAND, *case.command, runs=RUNS, before=case.before)
    in_sql = timed(lambda: workspace.sql(case.query)) if case.query else None
    in_http = timed(over_http) if case.request else None
    in_page = seconds(on_page, RUNS, leave_page) if case.page else None
    if case.page:
        leave_page()
    peer = process(sys.executable, "-c", case.peer, runs=RUNS) if case.peer else None
    return in_python, as_command, in_sql, in_http, in_page, peer


def main(sizes):
    workspace = Workspace()
    np.save("vectors.npy", workspace.embed([*ELEMENTS, "conductivity", "dielectric"]))
    heading("feature", "samples", "Python", "command line", "SQL", "HTTP", "page", "peer, whole process")
    for size in sizes:
        write_files(size)
        with server(*SERVE) as (address, _), chromium(Path.cwd()) as browser:
            for case in [*data_cases(workspace), *campaign_cases(workspace)]:
                line(case.name, f"{size:,}", *timings(case, workspace, address, browser))


if __name__ == "__main__":
    with scratch_project():
        main([int(size) for size in sys.argv[1:]] or [342, 3_420, 342_000])
