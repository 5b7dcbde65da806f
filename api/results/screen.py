"""What `screen` and `suggest` return."""

import html
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from compsieve.query.evaluation.chance import Evaluation
from compsieve.query.selection import STORED_GRID, Selection
from compsieve.store.errors import LimitError
from compsieve.store.model.composition import Ints
from compsieve.store.model.library import FAINT, Library, failure_name, repeat_columns

from .sentences import verdict
from .tables import distinct_names, render

if TYPE_CHECKING:
    import pandas as pd

_BRIEF_COLUMNS = 4  # with more of the user's columns than this, a printed table shows only the telling ones


@dataclass(frozen=True, repr=False)
class Screen:
    """A selection with its evaluation. `to_frame()` gives the samples, and `summary` the verdict in a sentence."""

    id: str
    """The `screen` column in SQL."""
    library: str
    model: str
    fingerprint: str
    mode: str
    concepts: tuple[str, ...]
    method: str
    """`fronts`, `budget` or `suggest`."""
    encoded: int
    """How many texts this call sent to a model."""
    evaluation: Evaluation | None
    metric: str | None
    goal: str | None
    reading: str
    """What was read from the source."""
    notes: tuple[str, ...]
    selection: Selection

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
        return verdict(self)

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
        own = _telling_columns(samples)
        if brief and len(own) > _BRIEF_COLUMNS:
            telling = (samples.id_column, *(samples.position or ()), self.metric)
            own = {name: column for name, column in own.items() if name in telling}
        columns = [("rank", about.pop("rank"))] if "rank" in about else []
        columns += [("row", samples.rows), *zip(samples.elements, np.array(samples.fractions.T), strict=True)]
        if not (brief and self.method != "fronts"):
            scores = np.array(self.selection.scores[positions].T)
            columns += [(f"similarity_{name}", column) for name, column in zip(self.concepts, scores, strict=True)]
        if not all:
            del about["selected"]
        columns += [*about.items(), *own.items()]
        return pa.table([column for _, column in columns], names=distinct_names([name for name, _ in columns]))

    def to_json(self, all: bool = False, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it. `offset` and `limit` page the rows."""
        page = slice(offset, None if limit is None else offset + limit)
        positions, about = self._shown(all)
        samples = self.selection.samples.take(positions[page])
        rows = [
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
                self.selection.scores[positions[page]].tolist(),
                pa.table(about)[page].to_pylist(),
                pa.table(dict(samples.columns)).to_pylist() or [{}] * len(samples),
                strict=True,
            )
        ]
        named = (
            "library",
            "model",
            "fingerprint",
            "mode",
            "method",
            "metric",
            "goal",
            "candidates",
            "selected",
            "encoded",
            "summary",
        )
        return {
            "screen": self.id,
            **{name: getattr(self, name) for name in named},
            "concepts": list(self.concepts),
            "evaluation": self.evaluation and asdict(self.evaluation),
            "reading": self.reading,
            "notes": list(self.notes),
            "total_rows": len(positions),
            "rows": rows,
        }

    def __repr__(self) -> str:
        return f"{render(self.to_arrow(brief=True), most=40)}\n\n{self.summary}"

    def _repr_html_(self) -> str:
        table = self.to_arrow(brief=True).to_pandas().to_html(index=False, max_rows=40, float_format="{:.4g}".format)
        return f"<p>{html.escape(self.summary)}</p>{table}"

    def _shown(self, all: bool) -> tuple[Ints, dict[str, Any]]:
        """The samples to show, and what the method says about each."""
        selection = self.selection
        positions, said = selection.positions, selection.picks.drop_columns("row")
        selected = np.ones(len(positions), dtype=np.bool_)
        if all and selection.systems:
            positions = np.searchsorted(selection.samples.rows, selection.systems["row"].to_numpy())
            selected, said = selection.mask[positions], selection.systems.drop_columns("row")
        elif all:
            if len(selection.samples) < selection.candidates:
                raise LimitError(
                    f"{self.library} has {selection.candidates:,} candidates, and every row can be listed only up to "
                    f"{STORED_GRID:,}: leave out --all, or use a coarser step"
                )
            pick = np.zeros(len(selection.samples), dtype=np.int64)
            pick[positions] = np.arange(len(positions))
            positions, selected = np.arange(len(pick)), selection.mask
            said = said.take(pa.array(pick, mask=~selected))
        return positions, {"selected": selected, **dict(zip(said.column_names, said.columns, strict=True))}


def _telling_columns(samples: Library) -> dict[str, pa.ChunkedArray]:
    """The source's other columns, less those of compsieve's marks and repeats that are empty in these rows."""
    ours = {FAINT, *(name for m in samples.metrics for name in (failure_name(m), *repeat_columns(m, samples.columns)))}
    return {name: cells for name, cells in samples.columns.items() if name not in ours or cells.null_count < len(cells)}
