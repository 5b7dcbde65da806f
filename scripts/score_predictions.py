"""Measure the model on the benchmark's tables. docs/benchmarks.md explains the figures.

    python scripts/score_predictions.py FOLDER errors

FOLDER is as for scripts/score.py, which scores whole campaigns through the public API.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Self
from unittest.mock import patch

import numpy as np
import pandas as pd
from score import POOL, ROUNDS, judge, load

from compsieve.api import Workspace
from compsieve.indexer.encoders.word2vec import model as word2vec
from compsieve.indexer.literature.mentions.index import bundled_index
from compsieve.query.batches import knowledge
from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.next_batch import Suggestion, suggest
from compsieve.query.batches.pool import one_thread
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.surrogate.observations import OWN, Observations, Samples
from compsieve.store.model.objective import Goal

MOST_READINGS = 2000  # that are fitted of one table
MOST_LEARNED_FROM = 700  # readings of each other library


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    kind: str
    group: str
    family: str
    goal: Goal
    phrase: str
    fractions: pd.DataFrame
    values: np.ndarray

    def shuffled(self, seed: int, size: int) -> Self:
        rows = np.random.default_rng(seed).permutation(len(self.values))[:size]
        fractions = self.fractions.iloc[rows]
        return replace(self, fractions=fractions.loc[:, fractions.any()], values=self.values[rows])

    def pool(self, seed: int) -> Self:
        """The subset that scripts/score.py replays."""
        return self.shuffled(seed, min(POOL[self.kind], len(self.values) * 85 // 100))

    def under(self, elements: tuple[str, ...]) -> np.ndarray:
        return self.fractions.reindex(columns=list(elements), fill_value=0).to_numpy()


@dataclass(frozen=True, eq=False)
class Campaign:
    """One table's samples as candidates, with other libraries to learn from."""

    table: Table
    candidates: Candidates
    others: tuple[Table, ...]

    @classmethod
    def of(cls, table: Table, others: tuple[Table, ...] = (), phrase: bool = True, text: bool = True) -> Self:
        elements = tuple(sorted({element for one in (table, *others) for element in one.fractions}))
        vectors = word_vectors().encode(elements) if text else None
        score = literature(table.phrase) if phrase else None
        return cls(table, Candidates(elements, table.under(elements), vectors, literature=score), others)

    def observations(self, rows: list[int]) -> Observations:
        elements = self.candidates.elements
        fractions = np.vstack([self.candidates.fractions[rows], *(other.under(elements) for other in self.others)])
        # Another family's values are turned so that its best is best here too, as a misled user would take them.
        turned = [self.table.goal.merit(other.goal.merit(other.values)) for other in self.others]
        sources = np.repeat(OWN + np.arange(1 + len(turned)), [len(rows), *map(len, turned)])
        values = np.concatenate([self.table.values[rows], *turned])
        return Observations.of(Samples(elements, fractions), values, sources=sources)

    def rounds(self, sizes: tuple[int, ...]) -> Iterator[tuple[list[int], Suggestion]]:
        """What was measured before each round, and that round's suggestion."""
        picks: list[int] = []
        for size in sizes:
            suggestion = suggest(self.candidates, self.observations(picks), self.table.goal.merit, size)
            yield picks, suggestion
            picks = picks + suggestion.picks.positions.tolist()

    def judged(self, sizes: tuple[int, ...]) -> dict[str, float]:
        picks = [position for _, suggestion in self.rounds(sizes) for position in suggestion.picks.positions]
        return judge(self.table.goal.merit(self.table.values), picks)


@cache
def word_vectors() -> word2vec.WordVectors:
    return word2vec.load(str(word2vec.BUNDLED), word2vec.identify(str(word2vec.BUNDLED)))


@cache
def literature(phrase: str) -> LiteratureScore:
    return LiteratureScore.of(bundled_index(), phrase)


def tables(folder: Path) -> list[Table]:
    found = []
    for case in pd.read_csv(folder / "benchmark/tables.csv").fillna("").query("kind != 'small'").itertuples():
        fractions, values = load(folder / "benchmark" / case.file, case.kind, case.metric, case.goal)
        about = Path(case.file).stem, case.kind, case.group, case.family, Goal(case.goal), case.phrase
        found.append(Table(*about, fractions, values.to_numpy()))
    return found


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


def calibration(folder: Path, seeds: int) -> None:
    """Coverage after 12 readings, and how often the stated chances of a campaign come true."""
    coverages, picks, stops = [], [], []
    for whole in tables(folder):
        for seed in range(seeds):
            campaign = Campaign.of(whole.pool(seed))
            values, merit = campaign.table.values, campaign.table.goal.merit
            line = {"table": whole.name, "12 random": coverage(campaign, list(range(12)))}
            for measured, suggestion in campaign.rounds((12, 6, 6)):
                if len(measured) == 12:
                    line["12 picked"] = coverage(campaign, measured)
                if suggestion.stopping is not None:
                    gains = merit(values) - merit(values[measured]).max()
                    chosen = zip(suggestion.picks.reasons, suggestion.picks.positions, strict=True)
                    picks += [(reason.chance, gains[position] > 0) for reason, position in chosen]
                    stops.append((suggestion.stopping.chance, gains.max() > suggestion.stopping.margin))
            coverages.append(line)
    show(pd.DataFrame(coverages).groupby("table").mean())
    for name, outcomes in (("a pick beats the best", picks), ("any candidate does, by the margin", stops)):
        frame = pd.DataFrame(outcomes, columns=["stated", "true"])
        bins = frame.groupby(pd.cut(frame.stated, [0, 0.05, 0.25, 0.5, 0.75, 0.9, 1]).rename(name), observed=False)
        print(bins.mean().assign(count=bins.size()).round(2).to_string())


def coverage(campaign: Campaign, rows: list[int]) -> float:
    """The share of the other samples that lie within their 90% interval. NaN where none is stated."""
    surrogate = knowledge.fit_candidates(campaign.candidates, campaign.observations(rows), campaign.table.goal.merit)
    prediction, values = surrogate.predict(campaign.candidates.samples), campaign.table.values
    inside = np.delete((prediction.low <= values) & (values <= prediction.high), rows)
    return inside.mean() if surrogate.fitted else np.nan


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
