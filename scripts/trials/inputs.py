"""Made-up files, and a store that holds acknowledged work."""

import json
import shutil
from pathlib import Path

import numpy as np

from compsieve.api import Workspace
from compsieve.api.commands import cache as upkeep
from compsieve.store.cache.model_record import ModelRecord

from .contents import opened
from .forked import succeed

TOY = ModelRecord("toy", "transformer", "toy/toy", {"toy": 1})
EARLIER = [
    "screen old.csv",
    "screen old.csv --model toy --mode prompt",
    "screen Ag-Pd-Pt --step 10 --model toy",
    "screen old.csv --budget 5",
    "add Ag-Pd --step 10 --measurements lab.csv",
    "add wafer.csv --measurements lab.csv",
]
"""The commands that fill the workspace. Running them again changes nothing."""


def write_library(path, samples, seed):
    rows = np.random.default_rng(seed).dirichlet(np.ones(4), samples)
    rows[:, :3] /= rows[:, :3].sum(axis=1, keepdims=True)
    np.savetxt(path, rows, "%.5f", ",", header="Ag,Pd,Pt,Current_at_850mV", comments="")


def write_papers(path, seed):
    random = np.random.default_rng(seed)
    words = ["film", "surface", "layer", "grain", "crystal", "dielectric", "conductivity", "Ag", "Pd", "Pt", "PdPt"]
    abstracts = [f"We study {' '.join(random.choice(words, 8))}." for _ in range(60)]
    papers = [{"title": f"Study {number}", "abstract": abstract} for number, abstract in enumerate(abstracts)]
    Path(path).write_text("\n".join(map(json.dumps, papers)))


def build():
    """Fill the current folder with the jobs' files, and a store that is a few writes short of tidying itself."""
    _write_files()
    ours = opened()
    ours.cache.pin(TOY)
    for line in EARLIER:
        succeed(line)
    succeed("add undone.csv --measurements lab.csv")
    succeed("undo undone")
    ours.train("papers.jsonl", "mine")
    upkeep.export_cache(ours, "mine.zip", "mine", abstracts=True)
    small_writes(ours)
    _export_a_colleagues_cache()


def small_writes(workspace):
    for number in range(10):
        workspace.embed([f"text {number}"], model="toy")


def _write_files():
    write_library("old.csv", 600, 1)
    write_library("new.csv", 1100, 2)
    write_library("wafer.csv", 20, 3)
    write_library("undone.csv", 20, 4)
    write_papers("papers.jsonl", 1)
    write_papers("more-papers.jsonl", 2)
    Path("lab.csv").write_text("row,R\n1,0.5\n2,failed\n3,0.7\n")
    Path("later.csv").write_text("row,R\n5,0.5\n")
    Path("edited").mkdir()
    Path("edited/lab.csv").write_text("row,R\n1,0.6\n2,0.4\n4,0.9\n")
    header, _, *others = Path("wafer.csv").read_text().splitlines()
    Path("edited/wafer.csv").write_text("\n".join([header, *reversed(others)]))


def _export_a_colleagues_cache():
    theirs = Workspace("unused", "theirs")
    for record in (TOY, ModelRecord("other", "transformer", "toy/other", {"toy": 2})):
        theirs.cache.pin(record)
        theirs.embed([f"text {number}" for number in range(1000)], model=record.name)
    write_papers("their-papers.jsonl", 3)
    theirs.train("their-papers.jsonl", "trained")
    upkeep.export_cache(theirs, "theirs.zip", all_projects=True)
    shutil.rmtree("theirs")
