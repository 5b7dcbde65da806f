#!/usr/bin/env python3
"""Rank the 20 ternaries of each oxygen evolution plate, and give the mean true rank of the first three."""

import argparse
import logging
import tempfile
import time
from itertools import combinations
from pathlib import Path

import pandas as pd

from compsieve.api import Workspace

FAMILY = "JCAP OER"
PALETTE = "Ag-Au-Co-Cr-Cu-Fe-Ir-Mn-Mo-Ni-Pd-Pt-Rh-Ru-Ti"


def true_ranks(plate: pd.DataFrame, elements: list[str], metric: str) -> pd.DataFrame:
    """By each ternary's lowest value: among its inner samples, and with its edges too."""
    present = plate[elements] > 0
    lowest = {}
    for system in combinations(sorted(elements), 3):
        within = ~present.drop(columns=list(system)).any(axis=1)
        inner = within & present[list(system)].all(axis=1)
        lowest["-".join(system)] = {"inner": plate[metric][inner].min(), "with edges": plate[metric][within].min()}
    return pd.DataFrame(lowest).T.rank()


def timed(source: str, **options: object) -> tuple[list[str], float]:
    """The chosen systems, and the CPU seconds that choosing took in a new workspace."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        systems = Workspace(folder).suggest(source, **options).to_frame()["system"].tolist()
        return systems, time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path, help="the benchmark's tables.csv")
    index = parser.parse_args().index
    logging.getLogger("compsieve").setLevel(logging.ERROR)
    cases = pd.read_csv(index).query("family == @FAMILY")
    files = [index.parent / file for file in cases["file"]]
    metric, phrase = cases["metric"].iloc[0], cases["phrase"].iloc[0]

    lines = []
    for file in files:
        system = file.name.partition("_")[0]
        ranks = true_ranks(pd.read_csv(file), system.split("-"), metric)
        learning = {"learn_from": [other for other in files if other != file], "metric": metric, "goal": "min"}
        ways = {"phrase": {"for_metric": phrase}, "other plates": learning, "both": learning | {"for_metric": phrase}}
        for way, options in ways.items():
            chosen, _ = timed(system, systems=3, batch=3, **options)
            lines.append({"from": way, "plate": system, "chosen": " ".join(chosen), **ranks.loc[chosen].mean()})
    results = pd.DataFrame(lines)
    print(results.round(1).to_string(index=False))
    print(results.groupby("from", sort=False)[["inner", "with edges"]].mean().round(1))
    for way, options in ways.items():
        print(f"3,003 quinaries from {way}: {timed(PALETTE, systems=5, batch=10, **options)[1]:.1f} s of CPU time")


if __name__ == "__main__":
    main()
