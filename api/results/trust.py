"""How far to trust a model's predictions. The report and the page give the same verdict."""

from dataclasses import dataclass, replace
from enum import StrEnum

from compsieve.store.model.fit import FitRecord
from compsieve.store.wording import counted

from .fit_wording import about_error, fit_warnings
from .track_record import TrackRecord

_FEW_MEASUREMENTS = 10
_CLEARLY_BETTER = 0.5  # the cross-validated error, over that of guessing the mean
_BETTER = 0.85


class Level(StrEnum):
    """From the weakest to the strongest."""

    POOR = "poor"
    UNKNOWN = "unknown"
    FAIR = "fair"
    GOOD = "good"
    MEASURED = "measured"
    """No judgement: the batch's own measurements have taken the place of its predictions."""


@dataclass(frozen=True)
class Trust:
    level: Level
    headline: str
    reasons: list[str]


def trust_in_model(fit: FitRecord, library: str, record: TrackRecord | None) -> Trust:
    """By the cross-validated error, and by how the earlier predictions fared. No other library is named."""
    own = replace(fit, wild=tuple(one for one in fit.wild if one.library == library))
    reasons = [about_error(fit), *([record.summary] if record else []), *fit_warnings(own)]
    basis, checked = counted(fit.readings, "measurement"), fit.validation
    if not fit.own_readings:
        return Trust(Level.UNKNOWN, f"Predictions from {basis} of other libraries, not checked on this one", reasons)
    if checked is None or fit.is_checked_elsewhere or checked.samples < _FEW_MEASUREMENTS:
        return Trust(Level.UNKNOWN, f"Rough predictions, from only {counted(fit.own_readings, 'measurement')}", reasons)
    if borrowed := fit.readings - fit.own_readings:
        basis = f"{counted(fit.own_readings, 'measurement')} and {borrowed:,} of other libraries"
    if record and record.is_poor:
        return Trust(Level.POOR, f"Predictions from {basis}; earlier ones missed by more than they said", reasons)
    if checked.relative_error <= _CLEARLY_BETTER:
        return Trust(Level.GOOD, f"Predictions from {basis}, clearly better than guessing the mean", reasons)
    if checked.relative_error <= _BETTER:
        return Trust(Level.FAIR, f"Predictions from {basis}, somewhat better than guessing the mean", reasons)
    return Trust(Level.POOR, f"Predictions from {basis}, hardly better than guessing the mean", reasons)
