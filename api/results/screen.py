"""What `screen` and `suggest` return."""

import html
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from compsieve.store.errors import LimitError
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.grid import STORED_GRID
from compsieve.store.model.method import Method, Mode
from compsieve.store.model.objective import Goal, Limit, Objective
from compsieve.store.model.trade_offs import Role
from compsieve.store.reading.options import LeftOut
from compsieve.store.wording import option
from compsieve.store.workspace.screens import ScreenRecord

from .allowed import allowed_in_words, only_ruled_out
from .cautions import Caution, Outdated, cautions
from .fit_wording import about_stopping, about_target
from .printed import render
from .progress import trusted_values
from .sample_columns import as_frame
from .screen_rows import ScreenRows
from .selection import Selection
from .verdict import verdict

if TYPE_CHECKING:
    import pandas as pd

_IN_JSON = ("library", "model", "fingerprint", "mode", "method", "metric", "goal", "candidates", "selected", "encoded")


@dataclass(frozen=True, repr=False, kw_only=True)
class Screen:
    """A selection with its evaluation. `to_frame()` gives the samples, and `summary` the verdict in a sentence."""

    record: ScreenRecord
    library: str
    selection: Selection
    objective: Objective | None = None
    evaluation: Evaluation | None = None
    rare_elements: Mapping[str, int] = field(default_factory=dict)
    is_outdated: bool = False
    """Whether measurements have changed since this batch was suggested."""
    encoded: int = 0
    """How many texts this call sent to a model."""
    reading: str = ""
    """What was read from the source."""
    warnings: tuple[str, ...] = ()
    """What was noticed while reading and storing it."""
    left_out: tuple[LeftOut, ...] = ()
    present_name: str | None = None
    """The library's name now, if `library` is a form that it had before an edit."""

    @property
    def title(self) -> str:
        """What a figure or a report calls the library."""
        return self.present_name or self.library

    @property
    def id(self) -> str:
        """The `screen` column in SQL."""
        return self.record.id

    @property
    def model(self) -> str:
        return self.record.embedding.model

    @property
    def fingerprint(self) -> str:
        return self.record.embedding.fingerprint

    @property
    def mode(self) -> Mode:
        return self.record.embedding.mode

    @property
    def concepts(self) -> tuple[str, ...]:
        return self.record.concepts

    @property
    def method(self) -> Method:
        return self.record.method

    @property
    def phrase(self) -> str | None:
        """What the batch's material is for."""
        return self.record.parameters.phrase

    @property
    def metric(self) -> str | None:
        return self.objective.metric if self.objective else None

    @property
    def goal(self) -> Goal | None:
        return self.objective.goal if self.objective else None

    @property
    def objectives(self) -> list[Objective]:
        """All of them. `metric` and `goal` are the leading one's."""
        if self.objective is None and not self.record.parameters.objectives:
            return []
        return self.record.parameters.all_objectives or ([self.objective] if self.objective else [])

    @property
    def limits(self) -> list[Limit]:
        return self.record.parameters.limits

    @property
    def metrics(self) -> list[str]:
        """Those of the objectives and the limits."""
        aims: list[Objective | Limit] = [*self.objectives, *self.limits]
        return list(dict.fromkeys(aim.metric for aim in aims))

    @property
    def fits(self) -> list[FitRecord]:
        """What the model of each metric found."""
        return [*([self.fit] if self.fit else []), *self.record.further_fits]

    @property
    def candidates(self) -> int:
        return self.selection.candidates

    @property
    def selected(self) -> int:
        return len(self.selection.picks)

    @property
    def rows(self) -> list[int]:
        """The selected samples' row numbers."""
        return self.selection.picks["row"].to_pylist()

    @property
    def summary(self) -> str:
        chosen = verdict(self.method, self.selection, self.objective, self.evaluation)
        return f"{chosen} {self.advice}".strip()

    @property
    def advice(self) -> str:
        """Whether going on is likely to pay, or that the target is reached. Empty while it cannot be told."""
        if self.fit is None:
            return ""
        allowed = "" if self.limits else allowed_in_words(only_ruled_out(self.record.parameters.constraints))
        return self._about_target(self.fit) or about_stopping(self.fit, allowed)

    def _about_target(self, fit: FitRecord) -> str:
        """Only a candidate's exact value can reach the target, and only if it meets the limits."""
        samples, trade_offs, goal = self.selection.samples, self.selection.trade_offs, self.goal
        if goal is None or goal.target is None or fit.metric not in samples.metrics:
            return ""
        values = trusted_values(samples, fit.metric, fit.wild)
        if trade_offs:
            rows = trade_offs.part(Role.MEASURED, fit.metric)["row"].filter(trade_offs.on_front(Role.MEASURED))
            values = np.where(np.isin(samples.rows, rows.drop_null().to_numpy()), values, np.nan)
        if np.isnan(values).all():
            return ""
        best = goal.best(values)
        return about_target(fit, goal.target, float(values[best]), samples.label(best))

    @property
    def fit(self) -> FitRecord | None:
        """What a suggestion's model found: its error, scale and wild readings, and the advice on stopping."""
        return self.record.fit

    @property
    def cautions(self) -> list[Caution]:
        outdated: list[Caution] = [Outdated()] if self.is_outdated else []
        return outdated + cautions(self.record, self.selection, self.rare_elements)

    @property
    def notes(self) -> tuple[str, ...]:
        """The warnings and the cautions, as sentences."""
        return (*self.warnings, *map(str, self.cautions))

    def count(self, all: bool = False) -> int:
        """How many rows `to_frame` would give."""
        return len(self._listed(all))

    def to_frame(self, all: bool = False) -> "pd.DataFrame":
        """The selected samples, or with `all` every candidate, with the source's own columns.

        For a screen of many systems, `all` lists each system's own fronts.
        """
        return as_frame(self.to_arrow(all), self.selection.samples)

    def to_arrow(self, all: bool = False, brief: bool = False) -> pa.Table:
        """As `to_frame`. `brief` leaves out what would make a printed table too wide."""
        return self._listed(all).to_arrow(self.metrics, brief)

    def to_json(self, all: bool = False, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it. `offset` and `limit` page the rows."""
        page = slice(offset, None if limit is None else offset + limit)
        rows = self._listed(all)
        return {
            "screen": self.id,
            **{name: getattr(self, name) for name in _IN_JSON},
            "summary": self.summary,
            "concepts": list(self.concepts),
            "phrase": self.phrase,
            "topic": self.record.topic and asdict(self.record.topic),
            "evaluation": self.evaluation and asdict(self.evaluation),
            "fit": self.fit and asdict(self.fit),
            **self._json_trade_offs(),
            "reading": self.reading,
            "notes": list(self.notes),
            "left_out": [asdict(one) for one in self.left_out],
            "total_rows": len(rows),
            "rows": rows.to_json(page),
        }

    def __repr__(self) -> str:
        return f"{render(self.to_arrow(brief=True), most=40)}\n\n{self.summary}"

    def _repr_html_(self) -> str:
        table = self.to_arrow(brief=True).to_pandas().to_html(index=False, max_rows=40, float_format="{:.4g}".format)
        return f"<p>{html.escape(self.summary)}</p>{table}"

    def _json_trade_offs(self) -> dict[str, Any]:
        trade_offs = self.selection.trade_offs
        if trade_offs is None:
            return {}
        return {
            "objectives": [asdict(objective) for objective in self.objectives],
            "within": dict(self.record.parameters.within),
            "fits": [asdict(fit) for fit in self.fits],
            "measured_front": trade_offs.front(Role.MEASURED),
            "predicted_front": trade_offs.front(Role.PREDICTED),
        }

    def _listed(self, all: bool) -> ScreenRows:
        """The rows of the picks or, with `all`, of the candidates."""
        selection = self.selection
        if not all:
            return ScreenRows.of_picks(self.record, selection)
        if selection.systems:
            return ScreenRows.of_systems(self.record, selection, selection.systems)
        if len(selection.samples) < selection.candidates:
            raise LimitError(
                f"{self.library} has {selection.candidates:,} candidates, and every row can be listed only up to "
                f"{STORED_GRID:,}: leave out {option('all', True)}, or use a coarser step"
            )
        return ScreenRows.of_candidates(self.record, selection)
