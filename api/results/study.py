"""What `study` returns. It is read from the SQL views, so Python, CSV and SQL cannot disagree."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .tables import records, render

if TYPE_CHECKING:
    import pandas as pd

_PRINTED = ("candidates", "selected", "best", "best_selected", "retained_pct", "error_pct", "chance_error_pct")


@dataclass(frozen=True, repr=False)
class Study:
    id: str
    """The `study` column in SQL."""
    results: pa.Table
    """Its rows of the view `studies`."""
    summaries: pa.Table
    """Its rows of the view `study_summaries`."""
    chance_curves: list[list[float]]
    """For each library and metric, the expected error of random picks at `query.evaluation.study.CURVE_PCT`."""
    encoded: int = 0
    """How many texts this call sent to a model."""

    def to_frame(self, summary: bool = False) -> "pd.DataFrame":
        """A row for each library, model, mode and pair; with `summary`, the means and spreads over the libraries."""
        return (self.summaries if summary else self.results).to_pandas()

    def to_json(self) -> dict[str, Any]:
        tables = {"summaries": records(self.summaries), "results": records(self.results)}
        return {"study": self.id, "encoded": self.encoded, **tables}

    def brief(self, summary: bool = False) -> pa.Table:
        """What fits a printed table. Random pairs appear in the summary alone."""
        if summary:
            return self.summaries.drop_columns(["study", "origin", "chosen_for"])
        rows = [
            {
                **{name: row[name] for name in ("library", "metric", "model", "mode")},
                "descriptors": f"{row['concept_a']} + {row['concept_b']}",
                **{name: row[name] for name in (*_PRINTED, "iqr_narrowing_pct")},
            }
            for row in self.results.filter(self.results["seed"].is_null()).to_pylist()
        ]
        return pa.Table.from_pylist(rows)

    def __repr__(self) -> str:
        return f"{render(self.brief())}\n\n{render(self.brief(summary=True))}"
