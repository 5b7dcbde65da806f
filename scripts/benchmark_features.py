"""Time the vectors of compositions through each door, beside matminer, and check them against it and ElementEmbeddings.

    python scripts/benchmark_features.py TABLES REAL_FORMULAS.csv [--peers PYTHON] [--million]

TABLES is a folder with magpie.csv and mat2vec.csv. PYTHON is an interpreter that has matminer and ElementEmbeddings.
Times are the processor's seconds, summed over the processes that take part.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from timing import COMMAND, SERVE, server

from compsieve.api import Workspace
from compsieve.api.sklearn import CompositionEmbedder
from compsieve.store.model.composition import SYMBOLS

FOUR = ["mean", "std", "min", "max"]
# Our name for each statistic, and matminer's.
ALL = {
    "mean": "mean", "std": "std_dev", "min": "minimum", "max": "maximum",
    "range": "range", "avg_dev": "avg_dev", "mode": "mode",
}  # fmt: skip
ELEMENTS = [symbol for symbol in SYMBOLS[:83] if symbol not in ("He", "Ne", "Ar", "Kr", "Xe", "Pm", "Tc")]

PEERS = """
import json, sys, time
from elementembeddings.composition import CompositionalEmbedding
from elementembeddings.core import Embedding
from matminer.featurizers.composition import ElementProperty
from pymatgen.core import Composition

job = json.load(sys.stdin)
every = ElementProperty("magpie", job["properties"], job["statistics"])
four = ElementProperty("magpie", job["properties"], job["statistics"][:4])
start = time.process_time()
for formula in job["timed"]:
    four.featurize(Composition(formula))
seconds = time.process_time() - start
mat2vec = Embedding.load_data("mat2vec")
json.dump({
    "seconds": seconds,
    "magpie": [list(map(float, every.featurize(Composition(formula)))) for formula in job["real"]],
    "mat2vec": [CompositionalEmbedding(one, mat2vec).feature_vector("mean").tolist() for one in job["real"]],
}, sys.stdout)
"""


def made_up(count: int) -> list[str]:
    """Distinct formulas of two to five elements."""
    random = np.random.default_rng(0)
    formulas: dict[str, None] = {}
    while len(formulas) < count:
        picks = random.random((50_000, len(ELEMENTS))).argsort(axis=1)[:, :5].tolist()
        amounts = random.integers(1, 100, (50_000, 5)).tolist()
        sizes = random.integers(2, 6, 50_000).tolist()
        for row, numbers, size in zip(picks, amounts, sizes, strict=True):
            formulas["".join(f"{ELEMENTS[row[term]]}{numbers[term]}" for term in range(size))] = None
    return list(formulas)[:count]


def cpu_seconds(work: Callable[[], object]) -> float:
    """The least of three runs."""

    def clock() -> float:
        children = [child.cpu_times() for child in psutil.Process().children(recursive=True)]
        return time.process_time() + sum(times.user + times.system for times in children)

    def once() -> float:
        start = clock()
        work()
        return clock() - start

    return min(once() for _ in range(3))


def against_peers(python: str, tables: Path, real_file: Path, timed: list[str]) -> None:
    magpie = pd.read_csv(tables / "magpie.csv", index_col=0)
    real = pd.read_csv(real_file)["formula"].drop_duplicates().sample(1000, random_state=0).tolist()
    job = {"properties": list(magpie), "statistics": list(ALL.values()), "real": real, "timed": timed}
    ran = subprocess.run([python, "-I", "-c", PEERS], input=json.dumps(job), capture_output=True, text=True, check=True)
    theirs = json.loads(ran.stdout)
    print(f"matminer: {len(timed) / theirs['seconds']:,.0f} formulas a second")

    ours = CompositionEmbedder(tables / "magpie.csv", pool=list(ALL)).transform(real).reshape(len(real), len(ALL), -1)
    expected = np.reshape(theirs["magpie"], (len(real), -1, len(ALL))).transpose(0, 2, 1)
    differs = ~np.isclose(ours, expected, rtol=1e-6, atol=1e-9).all(axis=(1, 2))
    print(f"Magpie, {len(ALL)} statistics: {differs.sum()} of {len(real):,} differ", np.array(real)[differs][:9])
    gaps = np.abs(CompositionEmbedder(tables / "mat2vec.csv").transform(real) - theirs["mat2vec"])
    print(f"mat2vec, mean: the largest difference from ElementEmbeddings is {gaps.max():.1g}")


def through_each_door(workspace: Workspace, formulas: list[str]) -> None:
    workspace.add(formulas, name="list")
    query = f"""SELECT row, pooled_vector(library, row, model, '{",".join(FOUR)}') FROM composition_vectors
        WHERE library = 'list' AND model = 'magpie'"""
    body = {"compositions": formulas, "model": "magpie", "pool": FOUR}

    def by_sql() -> None:
        with workspace.connect() as connection:
            connection.sql(query).to_arrow_table()

    def as_arrow() -> None:
        reply = client.post("/embed", json=body | {"format": "arrow"}).raise_for_status()
        pa.ipc.open_stream(reply.content).read_all()

    doors = {
        "CompositionEmbedder": lambda: CompositionEmbedder("magpie", pool=FOUR).fit_transform(formulas),
        "Workspace.embed": lambda: workspace.embed(compositions=formulas, model="magpie", pool=FOUR),
        "SQL": by_sql,
        "HTTP, Arrow": as_arrow,
        "HTTP, JSON, unparsed": lambda: client.post("/embed", json=body).raise_for_status(),
    }
    with (
        server(*SERVE) as (address, _),
        httpx.Client(base_url=f"http://{address}", timeout=99, trust_env=False) as client,
    ):
        for door, work in doors.items():
            print(f"{door}: {len(formulas) / cpu_seconds(work):,.0f} formulas a second")


def a_million(folder: Path) -> None:
    pd.DataFrame({"formula": made_up(1_000_000)}).to_csv(folder / "million.csv", index=False)
    for options in (["--model", "magpie", "--pool", ",".join(FOUR)], ["--model", "w2v"]):
        output = folder / f"{options[1]}.parquet"
        process = psutil.Popen([COMMAND, "embed", folder / "million.csv", *options, "-o", output])
        peak, used = 0, 0.0
        while process.status() != psutil.STATUS_ZOMBIE:
            peak, used = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.005)
        process.wait()
        print(f"a million to Parquet with {options[1]}: {used:.1f} s, {peak / 1e6:.0f} MB at most")
        output.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("--peers", default=None)
    parser.add_argument("--timed", type=int, default=100_000, help="how many of the formulas matminer is given")
    parser.add_argument("--million", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(COMPSIEVE_CACHE=f"{folder}/cache", COMPSIEVE_WORKSPACE=f"{folder}/workspace")
        workspace = Workspace()
        workspace.add_model("magpie", arguments.tables / "magpie.csv")
        formulas = made_up(100_000)
        through_each_door(workspace, formulas)
        if arguments.peers:
            against_peers(arguments.peers, arguments.tables, arguments.real, formulas[: arguments.timed])
        if arguments.million:
            a_million(Path(folder))


if __name__ == "__main__":
    main()
