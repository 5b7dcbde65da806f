"""The benchmark's tables, and campaigns on them that call the method directly, for the scoring scripts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from score import POOL, judge, load

from compsieve.indexer.encoders.word2vec import model as word2vec
from compsieve.indexer.literature.mentions.index import bundled_index
from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.next_batch import Suggestion, suggest
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.surrogate.observations import OWN, Observations, Samples
from compsieve.store.model.objective import Goal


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
    index = pd.read_csv(folder / "benchmark/tables.csv", keep_default_na=False)
    found = []
    for case in index.query("kind != 'small'").itertuples():
        fractions, values = load(folder / "benchmark" / case.file, case.kind, case.metric, case.goal)
        about = Path(case.file).stem, case.kind, case.group, case.family, Goal(case.goal), case.phrase
        found.append(Table(*about, fractions, values.to_numpy()))
    return found
