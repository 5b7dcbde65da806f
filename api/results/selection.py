"""The samples that a screen chose, among those that it scored."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.model.objective import PRICE
from compsieve.store.model.trade_offs import Role, TradeOffs

from .tables import columns_of


@dataclass(frozen=True)
class Selection:
    samples: Library
    """Every candidate or, from a large grid, only the selected ones."""
    candidates: int
    scores: Floats
    """Samples × concepts."""
    picks: pa.Table
    """One row for each selected sample, in the order to show them: `row`, and what the method says about it."""
    systems: pa.Table | None = None
    """For many systems at once, each one's own fronts: `system`, `row` and `front`."""
    literature: pa.Table | None = None
    """With a phrase, each sample's `literature_score` and the `literature_papers` that it rests on."""
    trade_offs: TradeOffs | None = None
    """For a suggestion with several objectives or with limits."""

    def about_picks(self) -> pa.Table:
        """`picks`, with what is predicted of each metric of the trade-offs."""
        if self.trade_offs is None:
            return self.picks
        forecasts = {}
        for metric in self.trade_offs.metrics:
            part = self.trade_offs.part(Role.PICK, metric)
            is_known = self.trade_offs.is_known(metric)
            if is_known and metric == PRICE and not self._shows(part["value"]):
                forecasts[PRICE] = part["value"]
            elif not is_known and part["value"].null_count < len(part):
                forecasts |= {f"predicted_{metric}": part["value"], f"uncertainty_{metric}": part["uncertainty"]}
        columns = columns_of(self.picks)
        last = {name: columns.pop(name) for name in ("chance_within", "chance_success", "reason") if name in columns}
        return pa.table(columns | forecasts | last)

    def _shows(self, prices: pa.ChunkedArray) -> bool:
        """Whether these prices of the picks are in a column of the samples' own."""
        return PRICE in self.samples.columns and self.samples.columns[PRICE].take(self.positions).equals(prices)

    @property
    def positions(self) -> Ints:
        """Where each pick stands among the samples."""
        return np.searchsorted(self.samples.rows, self.picks["row"].to_numpy())

    @property
    def mask(self) -> Mask:
        selected = np.zeros(len(self.samples), dtype=np.bool_)
        selected[self.positions] = True
        return selected
