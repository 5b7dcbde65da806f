"""What `study` returns. It is read from the SQL views, so Python, CSV and SQL cannot disagree."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from .model_comparison import REPLAY_LEGEND, brief_errors, brief_replays, error_verdict
from .model_names import without_folders
from .printed import render
from .tables import records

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
    errors: pa.Table
    """Its rows of the view `model_errors`."""
    replays: pa.Table
    """Its rows of the view `replays`."""
    encoded: int = 0
    """How many texts this call sent to a model."""

    def to_frame(self, summary: bool = False) -> "pd.DataFrame":
        """A row for each library, model, mode and pair; with `summary`, the means and spreads over the libraries."""
        return (self.summaries if summary else self.results).to_pandas()

    def to_json(self) -> dict[str, Any]:
        return {
            "study": self.id,
            "encoded": self.encoded,
            "summaries": records(self.summaries),
            "results": records(self.results),
            "errors": records(self.errors),
            "replays": records(self.replays),
        }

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

    def without_folders(self) -> Self:
        """With models named as a page that is passed on may name them."""
        results, summaries, errors, replays = without_folders(self.results, self.summaries, self.errors, self.replays)
        return replace(self, results=results, summaries=summaries, errors=errors, replays=replays)

    def comparison(self) -> str:
        """The cross-validation and the replays as printed, each with what it shows. Empty if there is neither."""
        errors, replays = without_folders(self.errors, self.replays)
        parts = [f"{render(brief_errors(errors))}\n\n{error_verdict(errors)}"] if len(errors) else []
        parts += [f"{render(brief_replays(replays))}\n\n{REPLAY_LEGEND}"] if len(replays) else []
        return "\n\n".join(parts)

    def printed(self, summary: bool = False) -> str:
        """Every table that has rows. With `summary`, the fronts appear only by their means."""
        fronts = [self.brief(summary=True)] if summary else [self.brief(), self.brief(summary=True)]
        return "\n\n".join([*(render(table) for table in fronts if len(table)), self.comparison()]).strip()

    def __repr__(self) -> str:
        return self.printed()
