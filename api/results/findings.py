"""What a fitted model found, as a record and in sentences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.evidence import Evidence
from compsieve.query.batches.measured import Learning
from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.observations import OWN, Bound
from compsieve.query.surrogate.prediction import Prediction
from compsieve.query.surrogate.scales import Shape
from compsieve.store.model.composition import Floats
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.fit import CrossValidation, FitRecord, Relatedness, WildReading
from compsieve.store.model.objective import Goal
from compsieve.store.wording import counted

from .allowed import allowed_in_words, are_allowed
from .fit_wording import quantity

_WIDE_RANGE = 100  # the largest value over the smallest, from which errors are given as factors too
_SIGNS = {Bound.BELOW: "below ", Bound.EXACT: "", Bound.ABOVE: "above "}


def fit_record(evidence: Evidence, surrogate: Surrogate) -> FitRecord:
    assert evidence.metric is not None
    names = {one.source: one.library.name for one in evidence.measured}
    own_values = surrogate.observations.values[surrogate.observations.sources == OWN]
    can_compare = len(np.unique(own_values)) > 2  # until then the map is mostly the others' own
    return FitRecord(
        metric=evidence.metric,
        unit=evidence.unit,
        readings=evidence.count,
        own_readings=len(own_values),
        scale=str(surrogate.scale.shape) if surrogate.scale else None,
        validation=_cross_validation(surrogate),
        wild=_wild_readings(evidence, surrogate),
        related=tuple(
            Relatedness(names[source], correlation)
            for source, correlation in surrogate.relatedness.items()
            if can_compare
        ),
        literature_agreement=surrogate.literature_agreement,
    )


def prediction_columns(prediction: Prediction) -> dict[str, pa.Array]:
    """A figure that the readings give no ground for is null."""
    figures = {name: getattr(prediction, name) for name in ("predicted", "uncertainty", "low", "high")}
    return {name: with_nulls(values) for name, values in figures.items()}


def with_nulls(values: Floats) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))


def learned_from(evidence: Evidence) -> str:
    names = dict.fromkeys(one.library.name for one in evidence.measured)
    return f"Learned from {counted(evidence.count, 'value')} of {evidence.metric} in {', '.join(names)}."


def best_so_far(evidence: Evidence, surrogate: Surrogate, goal: Goal, library: str, constraints: Constraints) -> str:
    """The library's own best sample, by the mean of its readings that are not wild, and the best that is allowed."""
    position = surrogate.best(goal.merit)
    if position is None:
        return f"Nothing is measured in {library} itself, so there is no best so far, and its values may be offset."
    aim = f"by {goal}" if goal.target is None else goal.best_is
    said = f"The best so far, {aim}, is {_sample_at(evidence, surrogate, position)}."
    is_allowed = np.concatenate(
        [are_allowed(one.library, constraints)[one.readings.samples] for one in evidence.measured]
    )
    if is_allowed[position]:
        return said
    allowed = surrogate.best_among(goal.merit, is_allowed)
    if allowed is None:
        return f"{said} Nothing {allowed_in_words(constraints)} is measured yet."
    return f"{said} The best {allowed_in_words(constraints)} is {_sample_at(evidence, surrogate, allowed)}."


def _sample_at(evidence: Evidence, surrogate: Surrogate, position: int) -> str:
    """The value and the name of the sample that this observation is of."""
    source, sample = Learning(evidence.measured).reading_at(position)
    where = source.label(sample)
    if len(evidence.measured) > 1:
        where += f" of {source.name}"
    sign = _SIGNS[Bound(surrogate.observations.bounds[position])]
    value = quantity(surrogate.sample_values[position], evidence.unit)
    return f"{sign}{value} ({where})"


def own_rounds(evidence: Evidence, library: str, others: Sequence[object]) -> list[str]:
    """A note on each of the other libraries whose readings were taken as this one's."""
    rounds = [one.library.name for one in evidence.measured if one.source == OWN and one.library in others]
    return [f"{name} holds samples of {library}, so its readings count as that library's own." for name in rounds]


def _cross_validation(surrogate: Surrogate) -> CrossValidation | None:
    checked = surrogate.validation
    if checked is None:
        return None
    errors = CrossValidation(len(checked.measured), checked.error, checked.error_of_mean, checked.coverage)
    measured, predicted = checked.measured, checked.prediction.predicted
    has_one_sign = (measured * measured[0] > 0).all() and (predicted * measured[0] > 0).all()
    if not has_one_sign or np.abs(measured).max() < _WIDE_RANGE * np.abs(measured).min():
        return errors
    if surrogate.scale is None or surrogate.scale.shape is not Shape.LOG:
        return errors
    logs, count = np.log(np.abs(measured)), len(measured)
    miss = np.abs(logs - np.log(np.abs(predicted))).mean()
    miss_of_mean = np.abs(logs - logs.mean()).mean() * count / (count - 1)  # each left out of its own mean
    return replace(errors, factor=float(np.exp(miss)), factor_of_mean=float(np.exp(miss_of_mean)))


def _wild_readings(evidence: Evidence, surrogate: Surrogate) -> tuple[WildReading, ...]:
    wild = surrogate.observations.take(surrogate.wild)
    expected = surrogate.predict(wild.samples).predicted if len(wild) else np.empty(0)
    found = []
    for position, source, value, usual in zip(surrogate.wild, wild.sources, wild.values, expected, strict=True):
        library, sample = Learning(evidence.measured).reading_at(position)
        row, label = int(library.rows[sample]), library.label(sample)
        # The prediction is for this library, which another need not agree with.
        found.append(WildReading(library.name, row, label, float(value), float(usual) if source == OWN else None))
    return tuple(found)
