"""What `descriptors` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from compsieve.query.descriptors.pairs import Pairs
from compsieve.store.model.composition import Floats, Vectors
from compsieve.store.model.method import PairRule

from .printed import render

if TYPE_CHECKING:
    import pandas as pd

RUNNERS_UP = 9


@dataclass(frozen=True, repr=False, eq=False)
class Descriptors:
    """The Pareto front of word pairs, best first. `pair` is the choice, and the others are its runners-up."""

    metric: str
    anchor: str
    rule: PairRule
    model: str
    fingerprint: str
    encoded: int
    """How many texts this call sent to a model."""
    front: Pairs
    scores: Floats
    words: list[str]
    """The filtered vocabulary."""
    vectors: Vectors
    metric_vector: Vectors
    anchor_vector: Vectors

    @property
    def pair(self) -> tuple[str, str]:
        """The word that is nearer to the metric comes first."""
        near, far = self.front.words[0]
        return self.words[near], self.words[far]

    @property
    def summary(self) -> str:
        count = len(self.words)
        return (
            f'Chose {" and ".join(self.pair)} for "{self.metric}": {len(self.scores):,} of the '
            f"{count * (count - 1) // 2:,} pairs of {count:,} words are on the front, and this one is nearest to "
            f'"{self.anchor}".'
        )

    def to_json(self) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it."""
        front = self.front
        columns = (column.tolist() for column in (front.words, front.low, front.high, front.cosine, self.scores))
        return {
            "metric": self.metric,
            "descriptors": list(self.pair),
            "anchor": self.anchor,
            "rule": self.rule.value,
            "model": self.model,
            "fingerprint": self.fingerprint,
            "encoded": self.encoded,
            "summary": self.summary,
            "words": len(self.words),
            "front": [
                {"pair": [self.words[near], self.words[far]], "low": low, "high": high, "cosine": cos, "score": score}
                for (near, far), low, high, cos, score in zip(*columns, strict=True)
            ],
        }

    def to_arrow(self) -> pa.Table:
        front = self.front
        near, far = ([self.words[position] for position in column] for column in front.words.T)
        objectives = {"high": front.high, "low": front.low, "cosine": front.cosine, "score": self.scores}
        return pa.table({"rank": range(1, len(near) + 1), "near": near, "far": far, **objectives})

    def to_frame(self) -> "pd.DataFrame":
        """The whole front, best first."""
        return self.to_arrow().to_pandas()

    def __repr__(self) -> str:
        return f"{render(self.to_arrow(), most=1 + RUNNERS_UP)}\n\n{self.summary}"
