"""What `predict` returns."""

import html
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.prediction import Prediction
from compsieve.query.surrogate.slopes import element_effects
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.fit import CrossValidation, FitRecord
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Goal
from compsieve.store.reading.options import LeftOut
from compsieve.store.wording import counted

from .findings import prediction_columns, with_nulls
from .fit_wording import about_error, quantity
from .printed import render
from .sample_columns import as_frame, composition_columns, own_columns, own_records, with_bounds
from .tables import table_of

if TYPE_CHECKING:
    import pandas as pd

_PRINTED_ROWS = 30


@dataclass(frozen=True, eq=False)
class PredictedMap:
    """One metric over all candidates."""

    library: str
    samples: Library
    """Every candidate or, for a figure, a fair sample of very many."""
    candidates: int
    prediction: Prediction
    measured: Floats
    """The mean of each sample's values, or NaN."""
    fit: FitRecord
    surrogate: Surrogate
    goal: Goal | None
    """That of the library's last suggestion for this metric."""
    constraints: Constraints = field(default_factory=Constraints)
    """Those that the candidates meet."""
    present_name: str | None = None
    """The library's name now, if `library` is a form that it had before an edit."""

    @property
    def title(self) -> str:
        """What a figure or a report calls the library."""
        return self.present_name or self.library

    @cached_property
    def table(self) -> pa.Table:
        columns = {"measured": with_nulls(self.measured), "extrapolates": self.prediction.extrapolates}
        return pa.table({"row": self.samples.rows, **prediction_columns(self.prediction), **columns})

    @cached_property
    def effects(self) -> dict[str, float]:
        """Each element's slope over this map. Empty while all readings are equal."""
        if self.fit.scale is None:
            return {}
        return element_effects(self.samples.elements, self.samples.fractions, self.prediction.predicted)

    @property
    def summary(self) -> str:
        predicted, fit = self.prediction.predicted, self.fit
        opening = f"Predicted {fit.metric} for {counted(len(predicted), 'sample')}"
        if not np.ptp(predicted):
            return f"{opening}: {quantity(predicted[0], fit.unit)}. {about_error(fit)}"
        lowest, highest = (
            f"{quantity(predicted[position], fit.unit)} ({self.samples.label(int(position))})"
            for position in (predicted.argmin(), predicted.argmax())
        )
        return f"{opening}, from {lowest} to {highest}. {about_error(fit)}"


@dataclass(frozen=True, repr=False, kw_only=True)
class Predictions:
    """A row for each metric and candidate. `to_frame()` gives them, and `summary` says how well they hold."""

    library: str
    samples: Library
    maps: tuple[PredictedMap, ...]
    model: str
    phrase: str | None = None
    reading: str = ""
    """What was read from the source, and what was learned from."""
    notes: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()

    def __len__(self) -> int:
        return len(self.samples) * len(self.maps)

    @property
    def metrics(self) -> list[str]:
        return [one.fit.metric for one in self.maps]

    @property
    def validation(self) -> dict[str, CrossValidation | None]:
        """For each metric, the cross-validated error. None with fewer than three samples to judge by."""
        return {one.fit.metric: one.fit.validation for one in self.maps}

    @property
    def summary(self) -> str:
        return "\n".join(one.summary for one in self.maps)

    def to_frame(self) -> "pd.DataFrame":
        """The metrics one after another, each with its samples in the source's order."""
        return as_frame(self.to_arrow(), self.samples)

    def to_arrow(self, offset: int = 0, limit: int | None = None) -> pa.Table:
        """As `to_frame`. `offset` and `limit` page the rows."""
        tables = [self._table(one, positions) for one, positions in self._page(offset, limit)]
        return pa.concat_tables(tables, promote_options="default")  # only some have columns of bounds or failures

    def to_json(self, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it. `offset` and `limit` page the rows."""
        return {
            "library": self.library,
            "model": self.model,
            "phrase": self.phrase,
            "metrics": self.metrics,
            "candidates": len(self.samples),
            "summary": self.summary,
            "validation": {metric: checked and asdict(checked) for metric, checked in self.validation.items()},
            "fits": [asdict(one.fit) for one in self.maps],
            "reading": self.reading,
            "notes": list(self.notes),
            "left_out": [asdict(one) for one in self.left_out],
            "total_rows": len(self),
            "rows": [row for one, positions in self._page(offset, limit) for row in self._json_rows(one, positions)],
        }

    def printed(self, most: int | None = _PRINTED_ROWS) -> str:
        """A narrow table for each metric. Where not all fit, it has the best predictions, or those at both ends."""
        tables = []
        for one in self.maps:
            positions, which = _telling_rows(one, most)
            table = self._table(one, positions, brief=True)
            more = f"\n… {which} {len(positions)} of {len(self.samples):,}" if which else ""
            tables.append(render(table) + more)
        return "\n\n".join(tables)

    def __repr__(self) -> str:
        return f"{self.printed()}\n\n{self.summary}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.summary)}</p><pre>{html.escape(self.printed())}</pre>"

    def _page(self, offset: int, limit: int | None) -> list[tuple[PredictedMap, Ints]]:
        """Each metric with the positions of its samples that lie on the page."""
        count = len(self.samples)
        end = len(self) if limit is None else offset + limit
        starts = range(0, len(self), count)
        return [
            (one, np.arange(max(offset - start, 0), min(end - start, count)))
            for one, start in zip(self.maps, starts, strict=True)
        ]

    def _table(self, one: PredictedMap, positions: Ints, brief: bool = False) -> pa.Table:
        samples, figures = self.samples.take(positions), one.table.take(positions).drop_columns("row")
        if brief and not one.prediction.extrapolates.any():
            figures = figures.drop_columns("extrapolates")
        if brief:
            measured = with_bounds(samples, one.fit.metric, figures["measured"])
            figures = figures.set_column(figures.column_names.index("measured"), "measured", measured)
        columns = [("row", samples.rows), *composition_columns(samples, self.samples, brief)]
        columns.append(("metric", pa.repeat(one.fit.metric, len(positions))))
        columns += zip(figures.column_names, figures.columns, strict=True)
        columns += [(name, cells) for name, cells in own_columns(samples, (), brief) if name not in self.metrics]
        return table_of(columns)

    def _json_rows(self, one: PredictedMap, positions: Ints) -> list[dict[str, Any]]:
        samples = self.samples.take(positions)
        return [
            {
                "metric": one.fit.metric,
                **figures,
                "composition": {element: x for element, x in zip(samples.elements, fractions, strict=True) if x},
                "columns": own,
            }
            for figures, fractions, own in zip(
                one.table.take(positions).to_pylist(),
                samples.fractions.tolist(),
                own_records(samples),
                strict=True,
            )
        ]


def _telling_rows(one: PredictedMap, most: int | None) -> tuple[Ints, str]:
    """The positions to print, and a word for them unless they are all."""
    predicted = one.prediction.predicted
    if most is None or len(predicted) <= most:
        return np.arange(len(predicted)), ""
    if one.goal:
        return np.argsort(-one.goal.merit(predicted), kind="stable")[:most], "the best"
    order = np.argsort(-predicted, kind="stable")
    return np.concatenate([order[: most // 2], order[-(most // 2) :]]), "the highest and lowest"
