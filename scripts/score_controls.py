"""Checks on the first batch's figures: python scripts/score_controls.py FOLDER CHECK

FOLDER is that of score.py.

unseen      the first batch without the papers that name a listed formula, or three of a library's elements
halves      the agreement of the scores from two disjoint halves of the papers, searched with the same word vectors
settings    each setting moved on its own, and the figures when each group gets the setting that is best on the others
"""

import argparse
import copy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from score import ROUNDS, load, replay, summary

from compsieve.indexer.literature.mentions.index import LiteratureIndex, Mentions, bundled_index
from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.first_batch import choose
from compsieve.query.batches.landscapes import PRIOR, Prior
from compsieve.query.literature.background import same_elements
from compsieve.query.literature.score import LiteratureScore

SAME_FORMULA = 0.995  # overlap; a listed formula with a dopant of half an atomic percent is still that formula
SETTINGS = {
    "peaked": (0.1, 0.5),
    "literature": (0.5, 2.0),
    "literature_spread": (0.3, 1.0),
    "crowding": (0.75, 3.0),
    "families": (0.0, 0.6),
    "scatter": (0.1, 0.4),
}


def first_batch(fractions: pd.DataFrame, literature: LiteratureScore, size: int, prior: Prior = PRIOR) -> list[int]:
    """What `screen` picks with a budget."""
    candidates = Candidates(tuple(fractions), fractions.to_numpy(), literature=literature)
    return choose(candidates, size, prior=prior).positions.tolist()


def without(index: LiteratureIndex, dropped: np.ndarray) -> LiteratureIndex:
    """The index as if these papers named no material, which keeps them out of every topic and its background."""

    def kept(mentions: Mentions) -> Mentions:
        stays = ~dropped[mentions.papers]
        starts = np.append(0, np.cumsum(np.bincount(mentions.rows[stays], minlength=len(mentions.names))))
        return Mentions(mentions.names, starts, mentions.papers[stays], mentions.counts[stays])

    reduced = copy.copy(index)
    reduced.elements, reduced.formulas = kept(index.elements), kept(index.formulas)
    reduced.names_an_element = index.names_an_element & ~dropped
    return reduced


def papers_naming(index: LiteratureIndex, kind: str, fractions: pd.DataFrame) -> np.ndarray:
    same = same_elements(list(fractions), index.elements.names)
    if kind == "library":
        return np.bincount(index.elements.papers, same.any(axis=0)[index.elements.rows], len(index)) >= 3
    overlaps = np.sqrt(fractions.to_numpy()) @ (same @ np.sqrt(index.formula_fractions).T)
    listed = overlaps.max(axis=0) >= SAME_FORMULA
    return np.bincount(index.formulas.papers, listed[index.formulas.rows], len(index)) > 0


def unseen(folder: Path) -> None:
    def method(kind, fractions, values, goal, phrase, size, seed):
        index = without(bundled_index(), papers_naming(bundled_index(), kind, fractions))
        return first_batch(fractions, LiteratureScore.of(index, phrase), size)

    for kind in ROUNDS:
        found = replay(folder / "benchmark/tables.csv", kind, partial(method, kind), seeds=4, first_only=True)
        print(kind, summary(found).round(2).to_string(), sep="\n")


def halves(folder: Path) -> None:
    is_even = np.arange(len(bundled_index())) % 2 == 0
    indexes = [without(bundled_index(), dropped) for dropped in (is_even, ~is_even)]
    literature = cache(LiteratureScore.of)
    rows = []
    for case in pd.read_csv(folder / "benchmark/tables.csv").query("kind in @ROUNDS").itertuples():
        fractions, _ = load(folder / "benchmark" / case.file, case.kind, case.metric, case.goal)
        scores = [literature(index, case.phrase).scores(list(fractions), fractions.to_numpy()) for index in indexes]
        rows.append({"kind": case.kind, "group": case.group, "Spearman": spearmanr(*scores).statistic})
    by_group = pd.DataFrame(rows).groupby(["kind", "group"]).mean()
    print(by_group.round(2).to_string())
    print(by_group.groupby("kind").agg(["mean", "median", "min"]).round(2).to_string())


def settings(folder: Path) -> None:
    literature = cache(partial(LiteratureScore.of, bundled_index()))
    priors = {"as shipped": PRIOR}
    for name, values in SETTINGS.items():
        priors |= {f"{name} = {value}": replace(PRIOR, **{name: value}) for value in values}

    def method(prior, fractions, values, goal, phrase, size, seed):
        return first_batch(fractions, literature(phrase), size, prior)

    for kind in ROUNDS:
        index = folder / "benchmark/tables.csv"
        found = {name: replay(index, kind, partial(method, prior), 4, True) for name, prior in priors.items()}
        found["chosen leaving the group out"] = left_out(found, kind)
        print(kind, pd.concat({name: summary(rows) for name, rows in found.items()}).round(2).to_string(), sep="\n")


def left_out(found: dict[str, pd.DataFrame], kind: str) -> pd.DataFrame:
    """Each group's rows under the setting that is best on the other groups: by shortfall, or for lists by hits."""
    by_group = {name: rows.groupby("group")[["ours", "hits"]].mean() for name, rows in found.items()}
    losses = pd.DataFrame({name: rows.ours if kind == "library" else -rows.hits for name, rows in by_group.items()})
    best = {group: losses.drop(group).mean().idxmin() for group in losses.index}
    return pd.concat(found[name][found[name].group == group] for group, name in best.items())


if __name__ == "__main__":
    checks = {"unseen": unseen, "halves": halves, "settings": settings}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("check", choices=checks)
    arguments = parser.parse_args()
    checks[arguments.check](arguments.folder)
