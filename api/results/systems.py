"""What `suggest` returns when it chooses systems."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from compsieve.query.systems.ranking import RankedSystem
from compsieve.store.model.composition import formula
from compsieve.store.wording import counted
from compsieve.store.workspace.system_batches import Basis

from .printed import render

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, kw_only=True)
class SystemBatch:
    """The systems most worth making, best first. The `all` of its methods changes nothing: all are selected."""

    library: str
    """The palette."""
    basis: Basis
    systems: Sequence[RankedSystem]
    reasons: Sequence[str]
    reading: str
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        return systems_summary(self.basis, len(self.systems))

    def count(self, all: bool = False) -> int:
        return len(self.systems)

    def to_frame(self, all: bool = False) -> "pd.DataFrame":
        """A row for each system."""
        return self.to_arrow().to_pandas()

    def to_arrow(self, all: bool = False, brief: bool = False) -> pa.Table:
        """As `to_frame`. `brief` leaves out what would make a printed table too wide."""
        table = systems_table(self.systems, self.reasons)
        return table if brief else table.add_column(2, "elements", [[system.elements for system in self.systems]])

    def to_json(self, all: bool = False, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it. `aim` and `region` are in atomic fractions."""
        systems = [
            {
                "rank": rank,
                "system": "-".join(system.elements),
                "elements": list(system.elements),
                "expected_best": system.expected_best,
                "aim": system.aim,
                "region": {element: list(ends) for element, ends in system.region.items()},
                "reason": reason,
            }
            for rank, (system, reason) in enumerate(zip(self.systems, self.reasons, strict=True), start=1)
        ]
        told = {"summary": self.summary, "reading": self.reading, "notes": list(self.notes)}
        return {"library": self.library, **asdict(self.basis), **told, "systems": systems[offset:][:limit]}

    def __repr__(self) -> str:
        return f"{render(self.to_arrow(brief=True), most=40)}\n\n{self.summary}"


def systems_table(systems: Sequence[RankedSystem], reasons: Sequence[str]) -> pa.Table:
    return pa.table(
        {
            "rank": range(1, len(systems) + 1),
            "system": ["-".join(system.elements) for system in systems],
            "expected_best": [system.expected_best for system in systems],
            "aim": [formula({element: 100 * share for element, share in system.aim.items()}) for system in systems],
            "region": [_region(system) for system in systems],
            "reason": reasons,
        }
    )


def systems_summary(basis: Basis, chosen: int) -> str:
    chose = f"Chose {chosen:,} of {counted(basis.candidates, 'system')}."
    if basis.metric is None:
        return f'{chose} The expected best is the highest literature score for "{basis.phrase}", not a measurement.'
    return f"{chose} The expected best is the {basis.metric} that a library of about 50 samples would likely reach."


def _region(system: RankedSystem) -> str:
    """Such as `Fe 20-45, Ni 55-80 at.%`."""
    ranges = (
        f"{element} {100 * low:.3g}-{100 * high:.3g}" if high > low else f"{element} {100 * low:.3g}"
        for element, (low, high) in system.region.items()
    )
    return f"{', '.join(ranges)} at.%"
