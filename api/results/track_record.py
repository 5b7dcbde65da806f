"""How a library's earlier predictions compare with what was measured afterwards."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.query.surrogate.prediction import NINETY
from compsieve.store.model.composition import Floats
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.library import Library
from compsieve.store.model.trade_offs import Role, TradeOffs
from compsieve.store.wording import counted
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.stored import Stored

from .fit_wording import quantity
from .selection import Selection

_FEWEST_MISSES = 3


@dataclass(frozen=True)
class TrackRecord:
    checked: int
    held: int
    """How many agree with the 90% interval that was predicted for them."""

    @property
    def is_poor(self) -> bool:
        """Whether so many missed their interval that luck does not explain it."""
        missed = self.checked - self.held
        return missed >= _FEWEST_MISSES and missed > self.checked / 3

    @property
    def summary(self) -> str:
        return (
            f"Of the earlier predictions, {self.checked:,} can be checked: for {self.held:,} of them, the measurement "
            "agrees with the 90% interval."
        )


def track_record(project: Project, stored: Stored, metric: str) -> TrackRecord | None:
    """Each measured sample is held to the latest interval predicted for it. None while there is nothing to check."""
    library = stored.data
    if not isinstance(library, Library) or metric not in library.metrics:
        return None
    least, most = library.readings(metric).possible_values(len(library))
    measured = ~np.isnan(least)
    intervals = _intervals(project, stored, metric)
    made = np.array([intervals.get(serial, (np.nan, np.nan)) for serial in library.serial_numbers[measured].tolist()])
    low, high = made.reshape(-1, 2).T
    checked = int(np.sum(~np.isnan(low)))
    if not checked:
        return None
    return TrackRecord(checked, held=int(np.sum((least[measured] <= high) & (most[measured] >= low))))


def how_it_fared(selection: Selection, fit: FitRecord) -> str:
    """How one batch's predictions of a metric compare with its picks' measurements. Empty if none was tried."""
    samples, trade_offs = selection.samples, selection.trade_offs
    picks = trade_offs.part(Role.PICK, fit.metric) if trade_offs else selection.picks
    if fit.metric not in samples.metrics or "uncertainty" not in picks.column_names or picks["uncertainty"].null_count:
        return ""
    readings = samples.readings(fit.metric)
    least, most = (end[selection.positions] for end in readings.possible_values(len(samples)))
    failures = int(readings.failed(len(samples))[selection.positions].sum())
    failed = f"The measurement of {fit.metric} failed for {counted(failures, 'pick')}." if failures else ""
    is_checked = ~np.isnan(least) & (picks["uncertainty"].to_numpy() > 0)
    if not is_checked.any():
        return failed
    low, high = _ends(picks)
    held = int(np.sum(is_checked & (least <= high) & (most >= low)))
    checked = counted(int(is_checked.sum()), "pick")
    said = f"For {held:,} of {checked}, the measured {fit.metric} agrees with the predicted 90% interval."
    predicted = picks["value" if trade_offs else "predicted"].to_numpy()
    misses = np.abs(predicted - np.clip(predicted, least, most))[is_checked]  # of a bound, the least that it can be
    if misses.any() or (least == most)[is_checked].all():
        at_least = "at least " if (least != most)[is_checked].any() else ""
        said += f" The predictions missed by {at_least}{quantity(misses.mean(), fit.unit, 3)} on average."
    return f"{said} {failed}".strip()


def _intervals(project: Project, stored: Stored, metric: str) -> dict[int, tuple[float, float]]:
    """By the samples' serial numbers, which outlast edits of the file: the latest 90% interval."""
    intervals: dict[int, tuple[float, float]] = {}
    screens = Screens(project.files)
    for screen in screens.all(project.forms(stored)):
        picks = _predicted_picks(screens, screen, metric)
        if not picks or "uncertainty" not in picks.column_names or picks["uncertainty"].null_count:
            continue
        form = stored.data if screen.library == stored.key else project.by_key(screen.library).data
        rows = picks["row"].to_numpy()
        serials = form.serial_numbers[np.searchsorted(form.rows, rows)] if isinstance(form, Library) else rows
        low, high = _ends(picks)
        made = zip(low.tolist(), high.tolist(), strict=True)
        intervals |= dict(zip(serials.tolist(), made, strict=True))
    return intervals


def _predicted_picks(screens: Screens, screen: ScreenRecord, metric: str) -> pa.Table | None:
    """The picks with what was predicted of this metric, as the leading objective, a further one or a limit."""
    if screen.parameters.metric == metric:
        return screens.picks(screen.id)
    is_modelled = any(fit.metric == metric for fit in (screen.fit, *screen.further_fits) if fit)
    table = screens.trade_offs(screen.id) if is_modelled else None
    if table is None:
        return None
    picks = TradeOffs(table).part(Role.PICK, metric)
    return picks.filter(picks["uncertainty"].to_numpy() > 0)  # a value that was known already is no prediction


def _ends(picks: pa.Table) -> tuple[Floats, Floats]:
    """The ends of the picks' intervals. The first release stored only the uncertainty, of a normal error."""
    if "low" in picks.column_names:
        return picks["low"].to_numpy(), picks["high"].to_numpy()
    predicted, reach = picks["predicted"].to_numpy(), NINETY * picks["uncertainty"].to_numpy()
    return predicted - reach, predicted + reach
