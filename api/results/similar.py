"""What `similar` returns."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .printed import render
from .tables import distinct_names

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Neighbour:
    library: str
    row: int
    formula: str
    written: str | None
    """The formula as its file spells it."""
    similarity: float
    difference_pct: float
    """The at.% of atoms in which it differs from the composition asked about."""
    composition: dict[str, float]
    measurements: dict[str, float]


@dataclass(frozen=True, repr=False)
class Similar:
    formula: str
    composition: dict[str, float]
    model: str
    fingerprint: str
    mode: str
    encoded: int
    """How many texts this call sent to a model."""
    samples: list[Neighbour]
    words: dict[str, float]
    """With their similarities. Both samples and words come nearest first."""
    notes: list[str]

    @property
    def summary(self) -> str:
        none = "" if self.samples else "No stored library has samples to list. "
        return (none + (f"Nearest words: {', '.join(self.words)}." if self.words else "")).strip()

    def to_json(self) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it."""
        return asdict(self) | {"words": [{"word": word, "similarity": score} for word, score in self.words.items()]}

    def to_arrow(self) -> pa.Table:
        named = ["library", "row", "formula", "similarity", "difference_pct"]
        if any(sample.written for sample in self.samples):
            named.insert(3, "written")
        metrics = list(dict.fromkeys(metric for sample in self.samples for metric in sample.measurements))
        columns = [[getattr(sample, name) for sample in self.samples] for name in named]
        columns += [[sample.measurements.get(metric) for sample in self.samples] for metric in metrics]
        return pa.table(columns, names=distinct_names(named + metrics))

    def to_frame(self) -> "pd.DataFrame":
        """The nearest samples with their measurements."""
        return self.to_arrow().to_pandas()

    def __repr__(self) -> str:
        return f"{render(self.to_arrow(), most=40)}\n\n{self.summary}"
