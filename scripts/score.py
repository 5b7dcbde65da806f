"""Replay campaigns on measured tables, and compare what each method finds with random picks.

    python scripts/score.py FOLDER library compsieve

FOLDER holds `benchmark/tables.csv`, which lists the tables, and `data/element-vectors/magpie.csv`.
docs/benchmarks.md explains the figures.
"""

import argparse
import logging
import re
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from compsieve.store.model.composition import SYMBOLS

ELEMENTS = frozenset(SYMBOLS[: SYMBOLS.index("Cf")])  # those that Magpie's table has
ROUNDS = {"library": (12, 6, 6), "list": (8, 8, 8, 8, 8)}
POOL = {"library": 600, "list": 1200}
AMOUNT = r"(\d+\.?\d*|\.\d+)?"

Method = Callable[[pd.DataFrame, pd.Series, str, str, int, int], list[int]]
"""(fractions, values with NaN where unmeasured, goal, phrase, batch size, seed) -> positions to measure next."""


def amounts(formula: str) -> dict[str, float]:
    """Of a formula of symbols, numbers and plain brackets. Empty for any other spelling, and for alloy notation."""
    formula = formula.replace(" ", "")
    while group := re.search(rf"\(([^()]+)\){AMOUNT}", formula):
        factor, inner = float(group[2] or 1), amounts(group[1])
        if factor >= 10 or not inner:
            return {}
        formula = formula.replace(group[0], "".join(f"{e}{x * factor:.8f}" for e, x in inner.items()), 1)
    if not re.fullmatch(rf"([A-Z][a-z]?{AMOUNT})+", formula):
        return {}
    found: dict[str, float] = {}
    for element, amount in re.findall(rf"([A-Z][a-z]?){AMOUNT}", formula):
        found[element] = found.get(element, 0) + float(amount or 1)
    return found if set(found) <= ELEMENTS - {"Pm"} else {}


def read_measured(path: Path, metrics: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have every metric, and the atomic fractions of those that have a composition."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False).dropna(subset=metrics)
    if "formula" in table:
        parts = pd.DataFrame(map(amounts, table["formula"]), index=table.index)
    else:
        parts = table[[column for column in table if column in ELEMENTS]]
    parts = parts.fillna(0).clip(lower=0)
    parts = parts.loc[parts.sum(axis=1) > 0, sorted(parts)]
    return table, parts.div(parts.sum(axis=1), axis=0).round(5)


@cache
def load(path: Path, kind: str, metric: str, goal: str) -> tuple[pd.DataFrame, pd.Series]:
    """Distinct compositions, each with the median of its replicates or, in a list, the best of its conditions."""
    table, fractions = read_measured(path, [metric])
    groups = table[metric].astype(float).groupby([fractions[element] for element in fractions])
    values = groups.agg("median" if kind == "library" else goal)
    return values.index.to_frame(index=False), values.reset_index(drop=True)


def pool_rows(count: int, kind: str, seed: int) -> np.ndarray:
    """The random rows of a table that one campaign picks from: 85% of them, up to the size in POOL."""
    size = min(POOL[kind], count * 85 // 100)
    return np.random.default_rng(seed).permutation(count)[:size]


def formulas(fractions: pd.DataFrame) -> list[str]:
    rows = fractions.to_dict("records")
    return ["".join(f"{element}{x:.5f}" for element, x in row.items() if x) for row in rows]


def product(use_phrase: bool) -> Method:
    """compsieve, through its public Python API."""
    from compsieve.api import Workspace

    logging.getLogger("compsieve").setLevel(logging.ERROR)

    def choose(fractions, values, goal, phrase, size, seed):
        table = pd.DataFrame({"formula": formulas(fractions)})
        options = {"for_metric": phrase} if use_phrase else {}
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace(folder)
            if values.isna().all():
                chosen = workspace.screen(table, name="t", budget=size, **options)
            else:
                table["value"] = values
                chosen = workspace.suggest(table, name="t", metric="value", goal=goal, batch=size, **options)
            return [row - 1 for row in chosen.rows]

    return choose


def forest(magpie, fractions, values, goal, phrase, size, seed):
    """A random first batch, then a random forest on Magpie statistics, by mean plus one standard deviation."""
    from scipy.stats import norm, rankdata
    from sklearn.ensemble import RandomForestRegressor

    known = values.notna().to_numpy()
    if not known.any():
        return list(np.random.default_rng(seed).choice(len(values), size, replace=False))
    x, properties = fractions.to_numpy(), magpie.loc[fractions.columns].to_numpy(float)
    mean, present = x @ properties, np.where(x[:, :, None] > 0, properties, np.nan)
    spread = np.sqrt(np.maximum(x @ properties**2 - mean**2, 0))
    features = np.hstack([mean, spread, np.nanmin(present, axis=1), np.nanmax(present, axis=1)])
    scores = norm.ppf((rankdata(values[known] * (1 if goal == "max" else -1)) - 0.5) / known.sum())
    trees = RandomForestRegressor(100, max_features=0.33, random_state=seed).fit(features[known], scores).estimators_
    predictions = np.array([tree.predict(features) for tree in trees])
    upper_bounds = predictions.mean(axis=0) + predictions.std(axis=0)
    upper_bounds[known] = -np.inf
    return list(np.argsort(-upper_bounds, kind="stable")[:size])


def baybe(fractions, values, goal, phrase, size, seed):
    """BayBE's default campaign on the fractions: a random first batch, then a Gaussian process."""
    from baybe import Campaign
    from baybe.searchspace import SubspaceDiscrete
    from baybe.targets import NumericalTarget
    from baybe.utils.random import set_random_seed

    set_random_seed(seed)
    fractions, known = fractions.loc[:, fractions.nunique() > 1], values.notna()
    space = SubspaceDiscrete.from_dataframe(fractions).to_searchspace()
    campaign = Campaign(
        space, NumericalTarget("value", minimize=goal == "min"), allow_recommending_already_measured=False
    )
    if known.any():
        campaign.add_measurements(fractions[known].assign(value=values[known]))
    return list(campaign.recommend(size).index)


def other_phrase(index: Path) -> Method:
    """compsieve with the phrase of another table, drawn among those that share no word with the right one."""
    phrases, choose = sorted(set(pd.read_csv(index).phrase)), product(True)

    def with_other_phrase(fractions, values, goal, phrase, size, seed):
        unrelated = [other for other in phrases if not set(other.split()) & set(phrase.split())]
        drawn = unrelated[np.random.default_rng([seed, *fractions.shape]).integers(len(unrelated))]
        return choose(fractions, values, goal, drawn, size, seed)

    return with_other_phrase


def method_named(name: str, folder: Path, index: Path) -> Method:
    if name == "forest":
        magpie = pd.read_csv(folder / "data/element-vectors/magpie.csv", index_col=0, keep_default_na=False)
        return partial(forest, magpie)
    if name == "other-phrase":
        return other_phrase(index)
    return baybe if name == "baybe" else product(use_phrase=name == "compsieve")


def judge(merits: np.ndarray, picks: list[int]) -> dict[str, float]:
    """The shortfall of the best pick, the exact one of as many random picks, and the picks' hits."""
    ordered = np.sort(merits)[::-1]
    count, size = len(merits), len(picks)
    taken = size / (count - np.arange(count - size + 1))
    first = taken * np.append(1, np.cumprod(1 - taken)[:-1])  # the chance that a random batch's best has this rank
    scale = (ordered[0] - np.median(merits)) or np.ptp(merits)
    top = merits >= np.quantile(merits, 0.95)
    return {
        "ours": (ordered[0] - merits[picks].max()) / scale,
        "chance": (ordered[0] - first @ ordered[: len(first)]) / scale,
        "hits": top[picks].mean() / top.mean(),
    }


def replay(index: Path, kind: str, method: Method, seeds: int, first_only: bool = False) -> pd.DataFrame:
    """A row for each table and seeded subset, after the first batch and after the last."""
    rounds = ROUNDS[kind][:1] if first_only else ROUNDS[kind]
    results = []
    for case in pd.read_csv(index).query("kind == @kind").itertuples():
        everything, all_values = load(index.parent / case.file, kind, case.metric, case.goal)
        for seed in range(seeds):
            rows = pool_rows(len(all_values), kind, seed)
            fractions = everything.iloc[rows].reset_index(drop=True)
            fractions = fractions.loc[:, fractions.any()]
            values = all_values.iloc[rows].reset_index(drop=True)
            merits = values.to_numpy() * (1 if case.goal == "max" else -1)
            picks, start = [], time.process_time()
            for size in rounds:
                batch = method(fractions, values.where(values.index.isin(picks)), case.goal, case.phrase, size, seed)
                if len(set(batch) - set(picks)) != size:
                    raise ValueError(f"{case.file}: asked for {size} new samples, got {batch}")
                picks += batch
            about = {"file": case.file, "group": case.group, "seed": seed, "seconds": time.process_time() - start}
            results += [about | {"after": n} | judge(merits, picks[:n]) for n in sorted({rounds[0], len(picks)})]
    return pd.DataFrame(results)


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """Related tables weigh as one. The intervals are 95% bootstrap intervals over those groups."""
    lines = {}
    for after, part in results.groupby("after"):
        groups = part.groupby("group")[["ours", "chance", "hits", "seconds"]].mean()
        resamples = np.random.default_rng(0).integers(len(groups), size=(2000, len(groups)))
        ours, chance, hits, _ = groups.to_numpy()[resamples].mean(axis=1).T
        lines[after] = {
            "groups": len(groups),
            "shortfall": groups.ours.mean() / groups.chance.mean(),
            "from": np.quantile(ours / chance, 0.025),
            "to": np.quantile(ours / chance, 0.975),
            "hits": groups.hits.mean(),
            "from ": np.quantile(hits, 0.025),
            "to ": np.quantile(hits, 0.975),
            "CPU s": groups.seconds.mean(),
        }
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis("picks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=ROUNDS)
    parser.add_argument("method", choices=("compsieve", "no-phrase", "other-phrase", "forest", "baybe"))
    parser.add_argument("--index", type=Path, help="another list of tables")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first", action="store_true", help="replay only the first batch")
    parser.add_argument("-o", "--output", type=Path, help="a CSV file with a row for each table, seed and stage")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    index = arguments.index or arguments.folder / "benchmark/tables.csv"
    method = method_named(arguments.method, arguments.folder, index)
    found = replay(index, arguments.kind, method, arguments.seeds, arguments.first)
    if arguments.output:
        found.to_csv(arguments.output, index=False)
    print(summary(found).round(2).to_string())


if __name__ == "__main__":
    main()
