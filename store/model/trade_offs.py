"""Where samples lie in several metrics at once: the picks of a batch, the measured samples, and the predicted front."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pyarrow as pa

from .composition import Floats, Ints, Mask
from .library import Library
from .readings import Codes, Kind


class Role(StrEnum):
    PICK = "pick"
    MEASURED = "measured"
    PREDICTED = "predicted"
    """An unmeasured candidate that would be on the front if the predictions came true."""


@dataclass(frozen=True)
class TradeOffs:
    """A row for each point and metric.

    The columns are `point` (a number that a sample's rows in one role share), `row`, `role`, `metric`, `goal`, `unit`,
    `value`, `uncertainty`, `low`, `high`, `chance_within` and `on_front`. Picks come in the order of their rank.
    """

    table: pa.Table

    @property
    def metrics(self) -> list[str]:
        """The objectives, and then the metrics that only have a limit."""
        return list(dict.fromkeys(self.table["metric"].to_pylist()))

    def unit(self, metric: str) -> str | None:
        return self.part(Role.PICK, metric)["unit"][0].as_py()

    def is_known(self, metric: str) -> bool:
        """Whether no pick's value is uncertain."""
        return bool((self.figures(Role.PICK, metric, "uncertainty") == 0).all())

    def part(self, role: Role, metric: str) -> pa.Table:
        roles, metrics = (np.array(self.table[name].to_pylist()) for name in ("role", "metric"))
        return self.table.filter((roles == str(role)) & (metrics == metric))

    def figures(self, role: Role, metric: str, name: str = "value") -> Floats:
        """NaN where there is none."""
        return self.part(role, metric)[name].to_numpy()

    def kinds(self, metric: str, library: Library) -> Codes:
        """Whether each measured point's figure is a value or a bound, which only the library's readings tell."""
        rows = self.part(Role.MEASURED, metric)["row"].fill_null(-1).to_numpy()
        return kinds_of(library, metric, rows, self.figures(Role.MEASURED, metric))

    def on_front(self, role: Role) -> Mask:
        return np.array(self.part(role, self.metrics[0])["on_front"].to_pylist(), dtype=np.bool_)

    def front(self, role: Role) -> list[dict[str, object]]:
        """The points of a front as plain data, by rising first metric."""
        values = {metric: self.part(role, metric)["value"].to_pylist() for metric in self.metrics}
        rows = self.part(role, self.metrics[0])["row"].to_pylist()
        order = np.argsort(self.figures(role, self.metrics[0]), kind="stable")
        return [
            {"row": rows[point], "values": {metric: values[metric][point] for metric in values}}
            for point in order[self.on_front(role)[order]]
        ]


def kinds_of(library: Library, metric: str, rows: Ints, figures: Floats) -> Codes:
    """For each row, `BELOW` or `ABOVE` if its figure is the mean of such bounds and it has no value, else `VALUE`."""
    kinds = np.full(len(rows), Kind.VALUE, np.int8)
    if metric not in library.metrics:
        return kinds
    readings = library.readings(metric)
    bounds = readings.bounds_without_value(readings.means(len(library)))
    bounded_rows = library.rows[bounds.samples]
    for place in np.flatnonzero(np.isin(rows, bounded_rows)):
        own = bounds.take(bounded_rows == rows[place])
        if len(set(own.kinds)) == 1 and np.isclose(own.values.mean(), figures[place], atol=0):
            kinds[place] = own.kinds[0]
    return kinds
