"""Replay campaigns with two objectives or with process variables on measured tables, beside random picks and BayBE.

    python scripts/score_objectives.py FOLDER fronts compsieve      # or baybe
    python scripts/score_objectives.py FOLDER process compsieve     # or no-process, baybe
    python scripts/score_objectives.py FOLDER predictions

FOLDER holds `benchmark/tables.csv`, whose `second_metric` and `process` columns say which tables take part.
`fronts` gives the hypervolume that 32 picks miss, over what random picks miss. It is moocore's, in the metrics' own
units and from the pool's worst values. `process` gives the shortfall of scripts/score.py. `predictions` gives the error
on unmeasured rows with the process columns, over that without them.
"""

import argparse
import logging
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from score import ROUNDS, formulas, judge, pool_rows, read_measured

FRONT_ROUNDS = (8, 8, 8, 8)
RANDOM_CAMPAIGNS = 200
MEASURED = (40, 150)


@dataclass(frozen=True)
class Pool:
    """Distinct samples of one table. `values` has a column for each objective."""

    name: str
    kind: str
    phrase: str
    goals: list[str]
    fractions: pd.DataFrame
    settings: pd.DataFrame
    values: pd.DataFrame

    @property
    def merits(self) -> np.ndarray:
        return self.values.to_numpy() * [1 if goal == "max" else -1 for goal in self.goals]

    def hiding(self, picks: list[int]) -> "Pool":
        """With the values of all but these samples unknown."""
        return replace(self, values=self.values.loc[picks].reindex(self.values.index))

    def table(self) -> pd.DataFrame:
        """As a user's file has it."""
        return pd.concat([pd.DataFrame({"formula": formulas(self.fractions)}), self.settings, self.values], axis=1)


Method = Callable[[Pool, int, int], list[int]]
"""(pool with NaN where unmeasured, batch size, seed) -> positions to measure next."""


def pools(index: Path, objectives: int, seeds: int, only: str) -> Iterator[tuple[int, Pool]]:
    cases = pd.read_csv(index).query("kind in @ROUNDS").dropna(subset="second_metric" if objectives == 2 else "process")
    for case in cases[cases["file"].str.contains(only)].itertuples():
        metrics, goals = [case.metric, case.second_metric][:objectives], [case.goal, case.second_goal][:objectives]
        process = case.process.split(";") if isinstance(case.process, str) else []
        samples, elements = load(index.parent / case.file, metrics, process)
        for seed in range(seeds):
            rows = pool_rows(len(samples), case.kind, seed)
            part = samples.iloc[rows].reset_index(drop=True)
            fractions = part[elements].loc[:, part[elements].any()]
            settings = part[process].loc[:, part[process].nunique() > 1]
            yield seed, Pool(Path(case.file).stem, case.kind, case.phrase, goals, fractions, settings, part[metrics])


def load(path: Path, metrics: list[str], process: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The samples that have every metric, each with the median of its replicates; and the elements' columns."""
    table, fractions = read_measured(path, metrics)
    samples = fractions.join(table[[*process, *metrics]])
    medians = samples.groupby([*fractions, *process], dropna=False)[metrics].median()
    return medians.copy().reset_index(), list(fractions)


def product(pool: Pool, size: int, seed: int, with_process: bool = True) -> list[int]:
    from compsieve.api import Workspace

    pool = pool if with_process else replace(pool, settings=pool.settings[[]])
    options: dict[str, Any] = {"name": "t", "for_metric": pool.phrase, "process": list(pool.settings)}
    with tempfile.TemporaryDirectory() as folder:
        if pool.values.isna().all(axis=None):
            chosen = Workspace(folder).screen(pool.table().drop(columns=list(pool.values)), budget=size, **options)
        else:
            options |= {"metric": list(pool.values), "goal": pool.goals}
            chosen = Workspace(folder).suggest(pool.table(), batch=size, **options)
        return [row - 1 for row in chosen.rows]


def baybe(pool: Pool, size: int, seed: int) -> list[int]:
    """BayBE's default campaign on the same columns. It takes no empty cell, so those get the median or a name."""
    from baybe import Campaign
    from baybe.objectives import ParetoObjective
    from baybe.searchspace import SubspaceDiscrete
    from baybe.targets import NumericalTarget
    from baybe.utils.random import set_random_seed

    set_random_seed(seed)
    settings = pool.settings.fillna(pool.settings.median(numeric_only=True)).fillna("unstated")
    inputs = pool.fractions.join(settings)
    inputs = inputs.loc[:, inputs.nunique() > 1].drop_duplicates()
    targets = [
        NumericalTarget(name, minimize=goal == "min") for name, goal in zip(pool.values, pool.goals, strict=True)
    ]
    objective = ParetoObjective(targets) if len(targets) > 1 else targets[0]
    space = SubspaceDiscrete.from_dataframe(inputs).to_searchspace()
    campaign = Campaign(space, objective, allow_recommending_already_measured=False)
    if len(known := inputs.join(pool.values).dropna()):
        campaign.add_measurements(known)
    return list(campaign.recommend(size).index)


def campaign(pool: Pool, method: Method, rounds: tuple[int, ...], seed: int) -> tuple[list[int], float]:
    """The picks, and the CPU seconds that they took."""
    picks: list[int] = []
    start = time.process_time()
    for size in rounds:
        batch = method(pool.hiding(picks), size, seed)
        if len(set(batch) - set(picks)) != size:
            raise ValueError(f"{pool.name}: asked for {size} new samples, got {batch}")
        picks += batch
    return picks, time.process_time() - start


def score_front(pool: Pool, seed: int, method: Method) -> dict[str, float]:
    import moocore

    merits = pool.merits
    volume = moocore.Hypervolume(merits.min(axis=0), maximise=True)
    picks, seconds = campaign(pool, method, FRONT_ROUNDS, seed)
    random = np.random.default_rng(seed)
    chance = [volume(random.choice(merits, len(picks), replace=False)) for _ in range(RANDOM_CAMPAIGNS)]
    whole = volume(merits)
    return {"ours": 1 - volume(merits[picks]) / whole, "against": 1 - float(np.mean(chance)) / whole, "CPU s": seconds}


def score_process(pool: Pool, seed: int, method: Method) -> dict[str, float]:
    picks, seconds = campaign(pool, method, ROUNDS[pool.kind], seed)
    found = judge(pool.merits[:, 0], picks)
    return {"ours": found["ours"], "against": found["chance"], "hits": found["hits"], "CPU s": seconds}


def score_predictions(pool: Pool, seed: int, method: Method) -> dict[str, float]:
    """Mean absolute errors over the spread, on a logarithmic scale for a metric that spans over three decades."""
    from compsieve.api import Workspace

    values = pool.values.to_numpy()[:, 0]
    scaled = np.log if values.min() > 0 and values.max() > 1000 * values.min() else np.asarray
    errors: dict[str, list[float]] = {"ours": [], "against": []}
    for count in (min(count, len(values) // 2) for count in MEASURED):
        for side, settings in (("ours", pool.settings), ("against", pool.settings[[]])):
            table = replace(pool.hiding(list(range(count))), settings=settings).table()
            with tempfile.TemporaryDirectory() as folder:
                found = Workspace(folder).predict(table, metric=list(pool.values), process=list(settings)).to_frame()
            found = found[found["row"] > count]
            predicted = scaled(found["predicted"].to_numpy().clip(values.min()))
            errors[side].append(np.abs(predicted - scaled(values[found["row"] - 1])).mean() / scaled(values).std())
    return {side: float(np.mean(each)) for side, each in errors.items()}


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """A line for each table, and one for their mean."""
    tables = results.drop(columns="seed").groupby("table", sort=False).mean()
    tables.loc["all"] = tables.mean()
    return tables.assign(ratio=tables["ours"] / tables["against"])


def main() -> None:
    methods: dict[str, Method] = {
        "compsieve": product,
        "no-process": partial(product, with_process=False),
        "baybe": baybe,
    }
    scorers = {"fronts": score_front, "process": score_process, "predictions": score_predictions}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("what", choices=scorers)
    parser.add_argument("method", choices=methods, nargs="?", default="compsieve")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--only", default="", help="a pattern that the tables' file names must have")
    parser.add_argument("-o", "--output", type=Path, help="a CSV file with a row for each table and seed")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("compsieve").setLevel(logging.ERROR)

    index, objectives = arguments.folder / "benchmark/tables.csv", 2 if arguments.what == "fronts" else 1
    results = []
    for seed, pool in pools(index, objectives, arguments.seeds, arguments.only):
        figures = scorers[arguments.what](pool, seed, methods[arguments.method])
        results.append({"table": pool.name, "seed": seed, **figures})
        if arguments.output:
            pd.DataFrame(results).to_csv(arguments.output, index=False)
    print(summary(pd.DataFrame(results)).round(3).to_string())


if __name__ == "__main__":
    main()
