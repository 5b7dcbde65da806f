"""The rows that a screen lists, as a table and as JSON: its picks, or all of its candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.method import Method
from compsieve.store.workspace.screens import ScreenRecord

from .sample_columns import composition_columns, own_columns, own_records
from .selection import Selection
from .tables import Columns, columns_of, table_of

_OF_LEADING_METRIC = ("predicted", "uncertainty", "low", "high")


@dataclass(frozen=True)
class ScreenRows:
    record: ScreenRecord
    selection: Selection
    positions: Ints
    """Each row's sample, among those of the selection."""
    verdicts: pa.Table
    """For each row, what the method says about it."""
    is_selected: Mask | None = None
    """None where only the picks are listed."""

    @classmethod
    def of_picks(cls, record: ScreenRecord, selection: Selection) -> Self:
        return cls(record, selection, selection.positions, selection.about_picks().drop_columns("row"))

    @classmethod
    def of_systems(cls, record: ScreenRecord, selection: Selection, systems: pa.Table) -> Self:
        """Each system's own fronts."""
        positions = np.searchsorted(selection.samples.rows, systems["row"].to_numpy())
        return cls(record, selection, positions, systems.drop_columns("row"), selection.mask[positions])

    @classmethod
    def of_candidates(cls, record: ScreenRecord, selection: Selection) -> Self:
        """Every candidate. The method's columns are null for those that it did not pick."""
        is_selected = selection.mask
        pick_of_sample = np.zeros(len(is_selected), dtype=np.int64)
        pick_of_sample[selection.positions] = np.arange(len(selection.picks))
        verdicts = selection.about_picks().drop_columns("row").take(pa.array(pick_of_sample, mask=~is_selected))
        return cls(record, selection, np.arange(len(is_selected)), verdicts, is_selected)

    def __len__(self) -> int:
        return len(self.positions)

    def to_arrow(self, metrics: Sequence[str], brief: bool) -> pa.Table:
        """`brief` leaves out what would make a printed table too wide, but never the columns of the `metrics`."""
        samples = self.selection.samples.take(self.positions)
        figures = self._brief_figures() if brief else self._figures()
        columns: Columns = []
        if "rank" in figures:
            columns.append(("rank", figures.pop("rank")))
        columns.append(("row", samples.rows))
        columns += composition_columns(samples, self.selection.samples, brief)
        if self.record.method is Method.FRONTS or not brief:
            columns += self._similarities()
        if self.is_selected is not None:
            columns.append(("selected", self.is_selected))
        columns += figures.items()
        columns += own_columns(samples, metrics, brief)
        return table_of(columns)

    def to_json(self, page: slice) -> list[dict[str, Any]]:
        positions = self.positions[page]
        samples = self.selection.samples.take(positions)
        is_selected = np.ones(len(self), np.bool_) if self.is_selected is None else self.is_selected
        figures = pa.table({"selected": is_selected, **self._figures()})[page]
        return [
            {
                "row": row,
                "composition": dict(zip(samples.elements, fractions, strict=True)),
                "similarity": dict(zip(self.record.concepts, scores, strict=True)),
                **figures_of_row,
                "columns": own_cells,
            }
            for row, fractions, scores, figures_of_row, own_cells in zip(
                samples.rows.tolist(),
                samples.fractions.tolist(),
                self.selection.scores[positions].tolist(),
                figures.to_pylist(),
                own_records(samples),
                strict=True,
            )
        ]

    def _similarities(self) -> Columns:
        scores = np.array(self.selection.scores[self.positions].T)
        return [(f"similarity_{name}", column) for name, column in zip(self.record.concepts, scores, strict=True)]

    def _figures(self) -> dict[str, Any]:
        """The literature's columns, and then the method's."""
        literature = self.selection.literature
        figures = {} if literature is None else columns_of(literature.take(self.positions))
        return figures | columns_of(self.verdicts)

    def _brief_figures(self) -> dict[str, Any]:
        figures = self._figures()
        hidden = {"literature_papers"}
        if self.selection.trade_offs:  # each metric has its own columns
            hidden.update(_OF_LEADING_METRIC)
        elif "low" in figures:
            hidden.add("uncertainty")
        return {name: cells for name, cells in figures.items() if name not in hidden}
