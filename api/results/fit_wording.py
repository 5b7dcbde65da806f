"""A fitted model's findings, in sentences."""

from math import isclose

from compsieve.store.model.fit import FitRecord, Relatedness, WildReading
from compsieve.store.wording import counted, option

from .reasons import percent

_ROUNDING = 1e-12  # relative; in floats, 1.34 - 1.32 is more than 0.02
_SCALES = {
    "root": "a square-root scale, as for noise that grows with the signal",
    "log": "a logarithmic scale",
    "logit": "a scale that levels off at both limits",
    "high-tail": "a scale that is linear for low values and logarithmic for high ones",
    "low-tail": "a scale that is linear for high values and logarithmic for low ones",
}
_CLOSELY, _LOOSELY = 0.7, 0.3  # correlations
_NAMED_WILD = 3
_LITTLE_GROWTH = 0.02
_DOUBLING = 0.99
_UNLIKELY = 0.1


def quantity(value: float, unit: str | None, digits: int = 4) -> str:
    return f"{value:.{digits}g} {unit or ''}".strip()


def about_model(fit: FitRecord) -> str:
    """The scale, unless it is linear, and how far each other library is followed."""
    scale = [f"{fit.metric} is modelled on {_SCALES[fit.scale]}."] if fit.scale in _SCALES else []
    return " ".join([*scale, *map(_relatedness, fit.related)])


def about_error(fit: FitRecord) -> str:
    """The cross-validated error beside that of guessing the mean, or why there is none."""
    checked = fit.validation
    if checked is None:
        return f"The error of {fit.metric} cannot be checked before three samples with differing values are measured."
    whose = " of one other library" if fit.is_checked_elsewhere else ""
    factors = ""
    if checked.factor:
        factors = f" As factors, those errors are {checked.factor:.3g} and {checked.factor_of_mean:.3g}."
    return (
        f"Predicted from the others, the {counted(checked.samples, 'measured sample')}{whose} are missed by "
        f"{quantity(checked.error, fit.unit, 3)} on average, against {quantity(checked.error_of_mean, fit.unit, 3)} "
        f"for guessing the mean, and {checked.coverage:.0%} lie within their 90% interval.{factors}"
    )


def about_stopping(fit: FitRecord, allowed: str = "") -> str:
    """Whether going on is likely to pay. Empty while it cannot be told.

    `allowed` words the limits of the advice, if those are only on the composition: `without Cd`.
    """
    if fit.front_growth is not None:
        return _about_growth(fit.front_growth)
    if fit.stopping is None:
        return ""
    chance, margin = fit.stopping.chance, quantity(fit.stopping.margin, fit.unit, 3)
    advice = ", so further rounds may gain little" if chance < _UNLIKELY else ""
    feat = "beats the best so far"
    if fit.stopping.is_within_limits:
        feat = f"beats the best {allowed}" if allowed else "meets the limits and beats the best that does"
    return f"The chance that any remaining candidate {feat} by {margin} is {percent(chance)}{advice}."


def about_target(fit: FitRecord, target: float, value: float, sample: str) -> str:
    """That a sample's value lies within the margin of the target, so that none can beat it by as much. Else empty."""
    if fit.stopping is None:
        return ""
    nearest = min(max(value, target - fit.stopping.margin), target + fit.stopping.margin)
    if not isclose(value, nearest, rel_tol=_ROUNDING, abs_tol=_ROUNDING * abs(target)):
        return ""
    reached = f"The target of {quantity(target, fit.unit, 15)} is reached: {quantity(value, fit.unit)} ({sample})"
    if value == target:
        return f"{reached}."
    return f"{reached} is within the margin of {quantity(fit.stopping.margin, fit.unit, 3)}."


def _about_growth(growth: float) -> str:
    amount = percent(growth) if growth < _DOUBLING else "100% or more"
    advice = ", so further rounds may gain little" if growth < _LITTLE_GROWTH else ""
    return f"This batch is expected to enlarge what the front dominates (its hypervolume) by {amount}{advice}."


def fit_warnings(fit: FitRecord) -> list[str]:
    """What the user should look into."""
    warnings = [_about_wild(fit)] if fit.wild else []
    if fit.scale is None:
        if fit.readings > 1:
            why = f"All {fit.readings:,} readings of {fit.metric} are equal"
        else:
            why = f"There is only one reading of {fit.metric}"
        warnings.append(f"{why}, so that value is predicted everywhere, with no uncertainty or chance to give.")
    elif fit.validation and fit.validation.relative_error >= 1:
        warnings.append(f"So far the predictions of {fit.metric} are no better than guessing the mean.")
    return warnings


def _about_wild(fit: FitRecord) -> str:
    """The worst few, with the library's own first, and a count of the rest."""
    worst = sorted(fit.wild, key=lambda one: 1 if one.expected is None else -abs(one.value - one.expected))
    named = "; ".join(map(_wild, worst[:_NAMED_WILD]))
    more = f"; and {len(worst) - _NAMED_WILD:,} more, which JSON lists" if len(worst) > _NAMED_WILD else ""
    looks = "looks" if len(worst) == 1 else "look"
    return (
        f"{counted(len(worst), 'reading')} of {fit.metric} {looks} wild: {named}{more}. A wild reading bends only its "
        "neighbourhood, and never counts as the best. Correct a slip in its file or with "
        f"{option('remeasured', 'replace')}; a repeat confirms a real value."
    )


def _wild(reading: WildReading) -> str:
    expected = "" if reading.expected is None else f", where about {reading.expected:.3g} was expected"
    return f"{reading.value:.4g} ({reading.library}, {reading.label}){expected}"


def _relatedness(other: Relatedness) -> str:
    if other.correlation >= _CLOSELY:
        how = "is closely related"
    elif other.correlation >= _LOOSELY:
        how = "is loosely related"
    else:
        how = "seems unrelated" if other.correlation > -_LOOSELY else "runs the other way"
    return f"{other.library} {how} (correlation {other.correlation:.2f})."
