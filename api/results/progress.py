"""A campaign's progress: the best value after each round of measurements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from compsieve.store.model.bounds import are_flattering
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.fit import WildReading
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Measurements, Status, name_under
from compsieve.store.model.objective import Goal
from compsieve.store.model.readings import Kind, Readings

_SIDES = {Kind.BELOW: "below ", Kind.ABOVE: "above "}


@dataclass(frozen=True)
class Round:
    """The values of one stage, or else those that one command brought in. A corrected value stays in its round."""

    number: int
    values: list[float]
    """For each of the round's samples, the mean of its readings up to then."""
    below: list[float]
    above: list[float]
    """The bounds of its samples that have no value up to then."""
    readings: int
    """How many readings there were by the end of this round."""
    best: float
    best_so_far: float
    """Like `best`, NaN where there are only bounds."""
    row: int | None
    """That of the best so far."""


@dataclass(frozen=True, eq=False)
class Stages:
    """A campaign in the order of time: its rounds, and between them the samples that no batch picked."""

    numbers: Ints
    """For each sample its stage, from 1, or 0 while it has no reading."""
    rounds: tuple[int | None, ...]
    """For each stage its round, or None."""


@dataclass(frozen=True)
class BestSample:
    position: int
    value: float
    side: str = ""
    """For a bound, the word that goes before the value, with its space."""


def trusted_values(library: Library, metric: str, wild: Sequence[WildReading]) -> Floats:
    """For each sample, the mean of its values that are not wild, or NaN."""
    return _trusted_readings(library, metric, wild).means(len(library))


def trusted_figures(library: Library, metric: str, wild: Sequence[WildReading]) -> Floats:
    """Like `trusted_values`, but a sample that has only bounds has their mean, as it does for `suggest`."""
    readings = _trusted_readings(library, metric, wild)
    values = readings.means(len(library))
    bounds = readings.bounds_without_value(values)
    counts = np.bincount(bounds.samples, minlength=len(library))
    sums = np.bincount(bounds.samples, bounds.values, len(library))
    return np.where(counts > 0, sums / np.maximum(counts, 1), values)


def trusted_bounds(library: Library, metric: str, values: Floats, wild: Sequence[WildReading]) -> Readings:
    """The bounds of the samples that have no value, given each one's trusted value or NaN."""
    return _trusted_readings(library, metric, wild).bounds_without_value(values)


def best_sample(
    library: Library, metric: str, values: Floats, goal: Goal, wild: Sequence[WildReading], among: Mask | None = None
) -> BestSample | None:
    """The sample that `suggest` calls the best so far, given each one's trusted value or NaN.

    A bound counts only where the sample has no value. With `among`, only those samples count.
    """
    return next(best_first(library, metric, values, goal, wild, among), None)


def best_first(
    library: Library, metric: str, values: Floats, goal: Goal, wild: Sequence[WildReading], among: Mask | None = None
) -> Iterator[BestSample]:
    """Each sample that has a trusted value or else a bound, from the best to the worst. Flattering bounds come last."""
    bounds = trusted_bounds(library, metric, values, wild)
    figures = np.concatenate([values, bounds.values])
    positions = np.concatenate([np.arange(len(values)), bounds.samples])
    if among is not None:
        figures[~among[positions]] = np.nan
    sides = np.concatenate([np.zeros(len(values), np.int64), np.where(bounds.kinds == Kind.ABOVE, 1, -1)])
    merits = np.where(are_flattering(goal.merit, figures, sides), -np.inf, goal.merit(figures))
    known = np.flatnonzero(~np.isnan(figures))
    seen = set()
    for place in known[np.argsort(-merits[known], kind="stable")].tolist():
        position = int(positions[place])
        if position not in seen:
            seen.add(position)
            side = "" if place < len(values) else _SIDES[bounds.kinds[place - len(values)]]
            yield BestSample(position, float(figures[place]), side)


def progress(
    library: Library, metric: str, goal: Goal, wild: Sequence[WildReading] = (), stages: Ints | None = None
) -> list[Round]:
    """The rounds that gave a value or a bound of the metric, in order. Failures and `wild` readings are left out.

    `stages` has the `Stages.numbers` of the samples. Without it, the commands are numbered.
    """
    if metric not in library.metrics:
        return []
    readings, steps = _readings_with_steps(library, metric)
    if stages is not None:
        steps = stages[readings.samples]
    is_counted = np.isin(readings.kinds, [Kind.VALUE, Kind.BELOW, Kind.ABOVE]) & ~are_wild(library, readings, wild)
    readings, steps = readings.take(is_counted), steps[is_counted]

    rounds = []
    for number, step in enumerate(np.unique(steps), start=1):
        so_far = readings.take(steps <= step)
        means = so_far.means(len(library))
        own = readings.take(steps == step)
        new = means[np.unique(own.samples[own.kinds == Kind.VALUE])]
        bounds = own.take(np.isnan(means[own.samples]))
        leader = goal.best(means) if np.isfinite(means).any() else None
        rounds.append(
            Round(
                number=number if stages is None else int(step),
                values=new.tolist(),
                below=bounds.values[bounds.kinds == Kind.BELOW].tolist(),
                above=bounds.values[bounds.kinds == Kind.ABOVE].tolist(),
                readings=len(so_far),
                best=float(new[goal.best(new)]) if len(new) else np.nan,
                best_so_far=np.nan if leader is None else float(means[leader]),
                row=None if leader is None else int(library.rows[leader]),
            )
        )
    return rounds


def first_steps(library: Library, metric: str) -> Floats:
    """For each sample, the step of the ledger that brought its first reading of the metric, or infinity."""
    readings, steps = _readings_with_steps(library, metric)
    first = np.full(len(library), np.inf)
    np.minimum.at(first, readings.samples, steps)
    return first


def stages_of(library: Library, metric: str, rounds: Ints) -> Stages:
    """The stages in which a metric was measured, given each sample's round or 0 for none.

    Samples of no round make a stage of their own, after the last round that had begun to come in by then.
    """
    first = first_steps(library, metric) if metric in library.metrics else np.full(len(library), np.inf)
    is_measured = np.isfinite(first)
    places = np.where(rounds > 0, rounds, 0.5)
    for number in np.unique(rounds[is_measured & (rounds > 0)]):
        places[(rounds == 0) & (first >= first[rounds == number].min())] = number + 0.5
    present = np.unique(places[is_measured])
    numbers = np.where(is_measured, np.searchsorted(present, places) + 1, 0)
    return Stages(numbers, tuple(int(place) if place.is_integer() else None for place in present))


def are_wild(library: Library, readings: Readings, wild: Sequence[WildReading]) -> Mask:
    """Which of a library's readings are among those that a model found wild."""
    rows = library.rows[readings.samples]
    is_wild = np.zeros(len(readings), np.bool_)
    for one in wild:
        if one.library == library.name:
            is_wild |= (rows == one.row) & (readings.values == one.value)
    return is_wild


def _trusted_readings(library: Library, metric: str, wild: Sequence[WildReading]) -> Readings:
    readings = library.readings(metric) if metric in library.metrics else Readings.empty()
    return readings.take(~are_wild(library, readings, wild))


def _readings_with_steps(library: Library, metric: str) -> tuple[Readings, Ints]:
    """The metric's current readings, and for each the first step of the command that first entered it."""
    ledger = library.measurements
    if ledger is None or metric not in ledger.current:
        readings = library.readings(metric)
        return readings, np.zeros(len(readings), np.int64)
    numbers = _current_entries(ledger, metric)
    numbers = numbers[library.positions_of_serials[ledger.entries.samples[numbers]] >= 0]
    starts = np.maximum.accumulate([0 if step.continues else number for number, step in enumerate(ledger.steps)])
    readings = ledger.entries.as_readings().take(numbers).moved(library.positions_of_serials)
    first_entries = ledger.entries.readings[numbers]
    return readings, starts[ledger.entries.steps[first_entries]]


def _current_entries(ledger: Measurements, metric: str) -> Ints:
    """The numbers of the entries that count, for a metric as it is shown, which may include its conditions."""
    name, _ = ledger.current[metric]
    numbers = ledger.numbers_of(name)
    numbers = numbers[ledger.statuses[numbers] == Status.CURRENT]
    if sum(entered == name for entered, _ in ledger.current.values()) == 1:
        return numbers
    return numbers[[name_under(name, conditions) == metric for conditions in ledger.entries.conditions[numbers]]]
