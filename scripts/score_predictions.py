"""Measure the model on the benchmark's tables. docs/benchmarks.md explains the figures.

    python scripts/score_predictions.py FOLDER errors

FOLDER is as for scripts/score.py, which scores whole campaigns through the public API.
"""

import argparse
import logging
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from replays import Campaign, Table, tables
from score import ROUNDS
from score_chances import calibration

from compsieve.api import Workspace
from compsieve.query.batches import knowledge
from compsieve.query.batches.pool import one_thread

MOST_READINGS = 2000  # that are fitted of one table
MOST_LEARNED_FROM = 700  # readings of each other library


def band_gaps(folder: Path, seeds: int) -> None:
    """The public `predict` on the table's own five folds."""
    table = pd.read_csv(folder / "benchmark/tables/expt_band_gap.csv", keep_default_na=False)
    lines = []
    for fold in sorted(set(table.fold)):
        hidden = table[["formula"]].assign(gap=table.band_gap_eV.where(table.fold != fold))
        start = time.process_time()
        with tempfile.TemporaryDirectory() as workspace:
            predicted = Workspace(workspace).predict(hidden, name="gaps", metric="gap").to_frame()
        held = table.assign(row=table.index + 1).query("fold == @fold").merge(predicted, on="row", suffixes=("", "_"))
        line = {"samples": len(held), "error": (held.predicted - held.band_gap_eV).abs().mean()}
        line |= {"coverage": held.band_gap_eV.between(held.low, held.high).mean(), "CPU s": time.process_time() - start}
        lines.append(line)
    show(pd.DataFrame(lines))


def errors(folder: Path, seeds: int) -> None:
    """Four fifths of each table predict the rest: the error over a random forest's, and the intervals' coverage."""
    from sklearn.ensemble import RandomForestRegressor

    magpie = pd.read_csv(folder / "data/element-vectors/magpie.csv", index_col=0, keep_default_na=False)
    lines = {"library": {}, "list": {}}
    for whole in tables(folder):
        table = whole.shuffled(0, MOST_READINGS * 5 // 4)
        known, later = np.split(np.arange(len(table.values)), [len(table.values) * 4 // 5])
        campaign, truth = Campaign.of(table, phrase=False), table.values[later]
        surrogate = knowledge.fit_candidates(campaign.candidates, campaign.observations(known.tolist()))
        prediction = surrogate.predict(campaign.candidates.samples.take(later))
        statistics = magpie_statistics(table.fractions, magpie)
        forest = RandomForestRegressor(100, max_features=0.33, random_state=0).fit(
            statistics[known], table.values[known]
        )
        error = np.abs(prediction.predicted - truth).mean()
        lines[table.kind][table.name] = {
            "readings": len(known),
            "over forest": error / np.abs(forest.predict(statistics[later]) - truth).mean(),
            "stated over true error": surrogate.validation.error / error,
            "coverage": np.mean((prediction.low <= truth) & (truth <= prediction.high)),
        }
    for by_table in lines.values():
        show(pd.DataFrame.from_dict(by_table, orient="index"))


def magpie_statistics(fractions: pd.DataFrame, magpie: pd.DataFrame) -> np.ndarray:
    x, properties = fractions.to_numpy(), magpie.loc[fractions.columns].to_numpy(float)
    mean, present = x @ properties, np.where(x[:, :, None] > 0, properties, np.nan)
    spread = np.sqrt(np.maximum(x @ properties**2 - mean**2, 0))
    return np.hstack([mean, spread, np.nanmin(present, axis=1), np.nanmax(present, axis=1)])


def parts(folder: Path, seeds: int) -> None:
    """Campaigns with each source of knowledge left out in turn."""
    without_physical = patch.object(knowledge, "Knowledge", partial(knowledge.Knowledge, physical=False))
    variants = {
        "all": ({}, nullcontext()),
        "no literature": ({"phrase": False}, nullcontext()),
        "no text vectors": ({"text": False}, nullcontext()),
        "no physical properties": ({}, without_physical),
    }
    for kind, sizes in ROUNDS.items():
        pools = [table.pool(seed) for table in tables(folder) if table.kind == kind for seed in range(seeds)]
        for name, (options, patched) in variants.items():
            with patched:
                lines = [{"group": pool.group} | Campaign.of(pool, **options).judged(sizes) for pool in pools]
            means = pd.DataFrame(lines).groupby("group").mean().mean()
            print(f"{kind}, {name}: shortfall {means.ours / means.chance:.2f}, hits {means.hits:.1f}", flush=True)


def families(folder: Path, seeds: int) -> None:
    """The shortfall of a first batch of 12: alone, with its family, and with the likest library of another."""
    members = [table for table in tables(folder) if table.family]
    lines = []
    for table in members:
        family = [other for other in members if other.family == table.family and other is not table]
        strangers = [other for other in members if other.family != table.family]
        stranger = max(strangers, key=partial(shared_elements, table))
        for name, others in {"alone": [], "family": family, "stranger": [stranger]}.items():
            sources = tuple(other.shuffled(0, MOST_LEARNED_FROM) for other in others)
            for seed, phrase in np.ndindex(seeds, 2):
                found = Campaign.of(table.pool(seed), sources, phrase=bool(phrase)).judged((12,))
                lines.append({"family": table.family, "phrase": bool(phrase), "with": name, **found})
    means = pd.DataFrame(lines).pivot_table(["ours", "chance"], "family", ["phrase", "with"])
    means.loc["all"] = means.mean()
    print((means.ours / means.chance).round(2).to_string())


def shared_elements(first: Table, second: Table) -> float:
    return len(set(first.fractions) & set(second.fractions)) / len({*first.fractions, *second.fractions})


def show(lines: pd.DataFrame) -> None:
    print(pd.concat([lines, lines.agg(["mean", "min"])]).round(3).to_string())


def main() -> None:
    figures = {each.__name__: each for each in (band_gaps, errors, calibration, parts, families)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("figure", choices=figures)
    parser.add_argument("--seeds", type=int, default=4)
    arguments = parser.parse_args()
    logging.getLogger("compsieve").setLevel(logging.ERROR)
    with one_thread():
        figures[arguments.figure](arguments.folder, arguments.seeds)


if __name__ == "__main__":
    main()
