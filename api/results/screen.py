"""What `screen` and `suggest` return."""

import html
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from compsieve.store.errors import LimitError
from compsieve.store.model.composition import Ints
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.grid import STORED_GRID
from compsieve.store.model.method import Method, Mode
from compsieve.store.model.objective import Goal, Limit, Objective
from compsieve.store.model.trade_offs import Role
from compsieve.store.reading.options import LeftOut
from compsieve.store.wording import option
from compsieve.store.workspace.screens import ScreenRecord

from .cautions import Caution, Outdated, cautions
from .fit_wording import about_stopping
from .sample_columns import composition_columns, own_columns
from .selection import Selection
from .tables import distinct_names, render
from .verdict import verdict

if TYPE_CHECKING:
    import pandas as pd

_IN_JSON = ("library", "model", "fingerprint", "mode", "method", "metric", "goal", "candidates", "selected", "encoded")
_OF_LEADING_METRIC = ("predicted", "uncertainty", "low", "high")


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
        return f"{chosen} {about_stopping(self.fit)}".strip() if self.fit else chosen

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
        return len(self._shown(all)[0])

    def to_frame(self, all: bool = False) -> "pd.DataFrame":
        """The selected samples, or with `all` every candidate, with the source's own columns.

        For a screen of many systems, `all` lists each system's own fronts.
        """
        return self.to_arrow(all).to_pandas()

    def to_arrow(self, all: bool = False, brief: bool = False) -> pa.Table:
        """As `to_frame`. `brief` leaves out what would make a printed table too wide."""
        positions, about = self._shown(all)
        samples = self.selection.samples.take(positions)
        columns = [("rank", about.pop("rank"))] if "rank" in about else []
        columns += [("row", samples.rows), *composition_columns(samples, self.selection.samples, brief)]
        if self.method is Method.FRONTS or not brief:
            scores = np.array(self.selection.scores[positions].T)
            columns += [(f"similarity_{name}", column) for name, column in zip(self.concepts, scores, strict=True)]
        if not all:
            del about["selected"]
        if brief:
            about.pop("literature_papers", None)
            if self.selection.trade_offs:  # each metric has its own columns
                about = {name: cells for name, cells in about.items() if name not in _OF_LEADING_METRIC}
            elif "low" in about:
                del about["uncertainty"]
        columns += [*about.items(), *own_columns(samples, self.metrics, brief)]
        return pa.table([column for _, column in columns], names=distinct_names([name for name, _ in columns]))

    def to_json(self, all: bool = False, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it. `offset` and `limit` page the rows."""
        page = slice(offset, None if limit is None else offset + limit)
        positions, about = self._shown(all)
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
            "total_rows": len(positions),
            "rows": self._json_rows(positions[page], pa.table(about)[page]),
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

    def _json_rows(self, positions: Ints, about: pa.Table) -> list[dict[str, Any]]:
        samples = self.selection.samples.take(positions)
        return [
            {
                "row": row,
                "composition": dict(zip(samples.elements, fractions, strict=True)),
                "similarity": dict(zip(self.concepts, scores, strict=True)),
                **said,
                "columns": own,
            }
            for row, fractions, scores, said, own in zip(
                samples.rows.tolist(),
                samples.fractions.tolist(),
                self.selection.scores[positions].tolist(),
                about.to_pylist(),
                pa.table(dict(samples.columns)).to_pylist() or [{}] * len(samples),
                strict=True,
            )
        ]

    def _shown(self, all: bool) -> tuple[Ints, dict[str, Any]]:
        """The samples to show, and what the method says about each."""
        selection = self.selection
        if not all:
            positions = selection.positions
            selected = np.ones(len(positions), dtype=np.bool_)
            said = selection.about_picks().drop_columns("row")
        elif selection.systems:
            positions = np.searchsorted(selection.samples.rows, selection.systems["row"].to_numpy())
            selected = selection.mask[positions]
            said = selection.systems.drop_columns("row")
        elif len(selection.samples) < selection.candidates:
            raise LimitError(
                f"{self.library} has {selection.candidates:,} candidates, and every row can be listed only up to "
                f"{STORED_GRID:,}: leave out {option('all', True)}, or use a coarser step"
            )
        else:
            positions = np.arange(len(selection.samples))
            selected = selection.mask
            pick_of_sample = np.zeros(len(positions), dtype=np.int64)
            pick_of_sample[selection.positions] = np.arange(self.selected)
            said = selection.about_picks().drop_columns("row").take(pa.array(pick_of_sample, mask=~selected))
        literature = {} if selection.literature is None else _by_name(selection.literature.take(positions))
        return positions, {"selected": selected, **literature, **_by_name(said)}


def _by_name(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table.column_names, table.columns, strict=True))
