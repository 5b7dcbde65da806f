"""Replay measured libraries as if nothing had been measured, and print the tables of docs/choosing.md.

    python scripts/replay.py DATA_FOLDER [--parts methods papers settings confidence] [--model w2v] [--peer FILE]

DATA_FOLDER holds libraries.csv and libraries/. With --peer, BoTorch is replayed too (pip install botorch). It is
slow, so its results are kept in FILE and reused.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import replay_cases
import replay_methods as methods
from replay_cases import Case
from tqdm import tqdm

from compsieve.indexer.embedder import Model
from compsieve.indexer.registry import Models
from compsieve.query.batches.prior import PRIOR, Prior
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.model.composition import Floats

PARTS = ("methods", "papers", "settings", "confidence")
RAW = replace(PRIOR, text=0)
ALTERNATIVES = {"length": (0.5, 2), "text": (0, 0.5), "mixing": (0, 1), "fitted_mixing": (0.3, 3), "peaked": (0, 0.4)}


def by_group(cases: Sequence[Case], numbers: Sequence[float] | Floats) -> Floats:
    groups = np.unique([case.group for case in cases], return_inverse=True)[1]
    return np.bincount(groups, numbers) / np.bincount(groups)


def chances(cases: Sequence[Case]) -> Floats:
    return by_group(cases, [case.chance(case.budget) for case in cases])


def errors(cases: Sequence[Case], pick: Callable[[Case], np.ndarray]) -> Floats:
    return by_group(cases, [case.error(pick(case)) for case in tqdm(cases, leave=False, disable=None)])


def interval(statistic: Callable[[np.ndarray], Floats], groups: int) -> str:
    """The 95% bootstrap interval, resampling whole groups."""
    low, high = np.percentile(statistic(np.random.default_rng(0).integers(groups, size=(10_000, groups))), [2.5, 97.5])
    return f"({low:.2f} to {high:.2f})"


def cell(error: Floats, chance: Floats) -> str:
    bounds = interval(lambda drawn: error[drawn].mean(axis=1) / chance[drawn].mean(axis=1), len(error))
    return f"{error.mean():.1f}%, {error.mean() / chance.mean():.2f} {bounds}"


def table(title: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |", flush=True)


def peer_errors(suite: str, cases: Sequence[Case], file: Path) -> Floats:
    """The mean of three seeds on a real library, and one seed on a made-up property or over 1,000 samples."""
    kept = json.loads(file.read_text()) if file.exists() else {}
    for number, case in enumerate(tqdm(cases, leave=False, disable=None)):
        if (key := f"{suite} {number}") not in kept:
            seeds = range(3 * number, 3 * number + (3 if suite == "real" and len(case.values) < 1000 else 1))
            kept[key] = np.mean([case.error(methods.botorch_rounds(case, seed)) for seed in seeds])
            file.write_text(json.dumps(kept))
    return by_group(cases, [kept[f"{suite} {number}"] for number in range(len(cases))])


def compare(suite: str, cases: Sequence[Case], model: Model, peer: Path | None) -> dict[str, str]:
    chance = chances(cases)
    fronts = [(case, methods.fronts(case, model)) for case in cases]
    runs = [(case, *methods.three_rounds(case, model, PRIOR)) for case in tqdm(cases, leave=False, disable=None)]
    share = by_group(cases, [len(picks) / len(case.values) for case, picks in fronts]).mean()
    ours = by_group(cases, [case.error(picks) for case, picks, _ in runs])
    column = {
        "chance": f"{chance.mean():.1f}%",
        "farthest points on raw fractions": cell(errors(cases, methods.farthest_points), chance),
        "the papers' fronts, against chance at their size": cell(
            by_group(cases, [case.error(picks) for case, picks in fronts]),
            by_group(cases, [case.chance(len(picks)) for case, picks in fronts]),
        ),
        "share on the fronts": f"{share:.0%}",
        "one shot": cell(errors(cases, lambda case: methods.one_shot(case, model, PRIOR)), chance),
        "one shot on raw fractions": cell(errors(cases, lambda case: methods.one_shot(case, model, RAW)), chance),
        "three rounds": cell(ours, chance),
        "three rounds on raw fractions": cell(errors(cases, lambda c: methods.three_rounds(c, model, RAW)[0]), chance),
    }
    if peer and suite == "real":
        theirs = peer_errors(suite, cases, peer)
        bounds = interval(lambda drawn: (theirs - ours)[drawn].mean(axis=1), len(ours))
        column["three rounds with BoTorch"] = cell(theirs, chance)
        column["BoTorch's error minus ours, in points"] = f"{(theirs - ours).mean():.2f} {bounds}"
    elif peer:
        column["three rounds with BoTorch"] = column["BoTorch's error minus ours, in points"] = "not run"
    within = (by_group(cases, [np.mean(np.abs(run[2]) <= width) for run in runs]).mean() for width in (1, 2))
    return column | {"values within 1 and 2 uncertainties": ", ".join(f"{share:.0%}" for share in within)}


def papers(cases: Sequence[Case], model: Model) -> None:
    six = [replace(case, group=case.name, budget=case.paper_count) for case in cases if case.paper_count]
    names = [f"{case.name} ({case.budget})" for case in sorted(six, key=lambda case: case.name)]
    columns = {
        "chance": chances(six),
        "one shot": errors(six, lambda case: methods.one_shot(case, model, PRIOR)),
        "three rounds": errors(six, lambda case: methods.three_rounds(case, model, PRIOR)[0]),
    }
    rows = [*names, "mean"]
    cells = {name: (f"{error:.1f}%" for error in [*found, found.mean()]) for name, found in columns.items()}
    table("library (budget)", {name: dict(zip(rows, column, strict=True)) for name, column in cells.items()})


def settings(cases: Sequence[Case], model: Model) -> None:
    """Each setting moved on its own, then each group under the settings that are best on all the other groups."""
    priors = {"as shipped": PRIOR} | {
        f"{name} = {value}": replace(PRIOR, **{name: value}) for name, two in ALTERNATIVES.items() for value in two
    }
    ways: dict[str, Callable[[Case, Prior], np.ndarray]] = {
        "one shot": lambda case, prior: methods.one_shot(case, model, prior),
        "three rounds": lambda case, prior: methods.three_rounds(case, model, prior)[0],
    }
    chance, columns = chances(cases), {}
    for name, way in ways.items():
        found = np.array([errors(cases, lambda case, way=way, prior=p: way(case, prior)) for p in priors.values()])
        best_elsewhere = (found.sum(axis=1, keepdims=True) - found).argmin(axis=0)
        columns[name] = {label: cell(row, chance) for label, row in zip(priors, found, strict=True)}
        columns[name]["chosen leaving one group out"] = cell(found[best_elsewhere, np.arange(len(chance))], chance)
    table("settings", columns)


def confidence(cases: Sequence[Case], model: Model) -> None:
    small = {case.group: case for case in cases if len(case.values) < 1000}.values()
    stated, found = np.hstack([methods.confidence_and_reruns(case, model) for case in small])
    bands = {
        "under 0.4": stated < 0.4,
        "0.4 to under 0.8": (stated >= 0.4) & (stated < 0.8),
        "0.8 or more": stated >= 0.8,
    }
    columns = {
        "picks": {name: str(band.sum()) for name, band in bands.items()},
        "mean confidence": {name: f"{stated[band].mean():.2f}" for name, band in bands.items()},
        "kept by whole reruns": {name: f"{found[band].mean():.2f}" for name, band in bands.items()},
    }
    table("confidence", columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--model", default="w2v")
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    model, real = Models(VectorCache()).resolve(options.model), replay_cases.real(options.folder)
    suites = {
        "real": real,
        "disturbed": replay_cases.disturbed(real),
        "smooth wafers": replay_cases.smooth_wafers(real),
        "smooth grids": replay_cases.smooth_grids(),
    }
    if "methods" in options.parts:
        table("method", {suite: compare(suite, cases, model, options.peer) for suite, cases in suites.items()})
    if "papers" in options.parts:
        papers(real, model)
    if "settings" in options.parts:
        settings(real + [case for case in suites["disturbed"] if len(case.values) < 1000], model)
    if "confidence" in options.parts:
        confidence(real, model)


if __name__ == "__main__":
    main()
