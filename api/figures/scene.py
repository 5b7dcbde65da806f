"""What a map of samples shows, whatever plane it is drawn on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from compsieve.api.results.allowed import allowed_in_words, are_within
from compsieve.api.results.predictions import PredictedMap, Predictions
from compsieve.api.results.progress import BestSample, best_sample, trusted_bounds, trusted_values
from compsieve.api.results.screen import Screen
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.fit import WildReading
from compsieve.store.model.library import Library, failure_name
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Goal
from compsieve.store.model.readings import Readings

from . import style

BEST_MEASURED = "best measured"
_OUTLIERS = 2  # % of the values at each end, which would otherwise use up the colour scale


@dataclass(frozen=True, eq=False)
class Colouring:
    """A value for each sample, or NaN, and how it turns into a colour."""

    values: Floats
    label: str
    goal: Goal = Goal.MAX
    """The better a value, the darker its colour."""
    palette: str = "YlGnBu"

    @classmethod
    def by_goal(cls, values: Floats, label: str, goal: Goal | None) -> Self:
        """Without a goal, the higher is the darker. The label names a goal that need not lie at an end of the bar."""
        if goal and goal not in (Goal.MIN, Goal.MAX):
            label += f"\ndarkest: {goal.best_is}"
        return cls(values, label, goal or Goal.MAX)

    @property
    def ends(self) -> tuple[float, float]:
        low, high = np.nanpercentile(self.values, [_OUTLIERS, 100 - _OUTLIERS])
        return float(low), float(high)


@dataclass(frozen=True, eq=False)
class Scene:
    library: str
    samples: Library
    candidates: int
    """How many there are, of which the samples may be only some."""
    metric: str | None = None
    goal: Goal | None = None
    measured: Floats | None = None
    """Each sample's value of the metric, or NaN. None if no sample has one."""
    wild: tuple[WildReading, ...] = ()
    screen: Screen | None = None
    """The one whose picks are marked."""
    predicted: PredictedMap | None = None
    stages: Ints | None = None
    """The `Stages.numbers` of the samples. None unless the rounds are known and some pick is measured."""
    stage_names: tuple[str, ...] = ()
    constraints: Constraints = field(default_factory=Constraints)
    """Those that the samples were kept to, so that the library may have a better one."""
    present_name: str | None = None
    """The library's name now, if `library` is a form that it had before an edit."""

    @property
    def title(self) -> str:
        """What a figure or a report calls the library."""
        return self.present_name or self.library

    @property
    def metric_label(self) -> str:
        metric = self.metric or ""
        return style.quantity(metric, self.predicted.fit.unit if self.predicted else self.samples.units.get(metric))

    @property
    def has_only_picks(self) -> bool:
        """Whether the other candidates are too many to be stored."""
        return self.predicted is None and len(self.samples) < self.candidates

    @property
    def trusted(self) -> Floats:
        """For each sample, the mean of its values that are not wild, or NaN."""
        if self.measured is None or self.metric is None:
            return np.full(len(self.samples), np.nan)
        had_wild = np.isin(self.samples.rows, [one.row for one in self.wild if one.library == self.library])
        return np.where(had_wild, trusted_values(self.samples, self.metric, self.wild), self.measured)

    @property
    def failed(self) -> Mask:
        return self.samples.marked(failure_name(self.metric or ""))

    @property
    def bounds(self) -> Readings:
        """Those of the samples that have no trusted value."""
        return trusted_bounds(self.samples, self.metric or "", self.trusted, self.wild)

    @property
    def is_tried(self) -> Mask:
        """Which samples have a trusted value, a bound or a failure."""
        is_tried = np.isfinite(self.trusted) | self.failed
        is_tried[self.bounds.samples] = True
        return is_tried

    @property
    def is_within(self) -> Mask:
        """Which samples are known to meet the batch's limits on metrics. All, if it has none."""
        if self.screen is None:
            return np.ones(len(self.samples), np.bool_)
        return are_within(self.samples, self.screen.record.parameters, self.screen.fits)

    @cached_property
    def best(self) -> BestSample | None:
        """Of the samples within the batch's limits."""
        if self.goal is None or self.metric is None:
            return None
        return best_sample(self.samples, self.metric, self.trusted, self.goal, self.wild, self.is_within)

    @property
    def best_label(self) -> str:
        """Says what `best` is the best of."""
        has_limits = bool(self.screen and self.screen.limits)
        among = allowed_in_words(self.constraints, has_limits)
        if len(self.samples) < self.candidates:
            among = f"of those drawn {allowed_in_words(Constraints(), has_limits)}"
        return f"{BEST_MEASURED} {among}".strip()

    @property
    def picks(self) -> Ints:
        """Each pick's position among the samples, or -1 for one that is not among them."""
        rows = np.array(self.screen.rows if self.screen else [], np.int64)
        positions = np.searchsorted(self.samples.rows, rows).clip(max=len(self.samples) - 1)
        return np.where(self.samples.rows[positions] == rows, positions, -1)

    @property
    def elements_present(self) -> Ints:
        """The columns of the elements that some candidate holds."""
        if len(self.samples) < self.candidates:
            return np.arange(len(self.samples.elements))
        return np.flatnonzero(self.samples.fractions.max(axis=0) > 0)

    def colourings(self) -> list[Colouring | None]:
        """One for each panel: the predictions and their uncertainty, or else the measurements, if there are any."""
        if self.predicted is None:
            return [None if self.measured is None else Colouring.by_goal(self.measured, self.metric_label, self.goal)]
        prediction = self.predicted.prediction
        values = Colouring.by_goal(prediction.predicted, f"Predicted {self.metric_label}", self.goal)
        if style.spans_decades(prediction.predicted) and prediction.low.min() > 0:
            # Unless the model's scale is logarithmic, an interval reaches further one way than the other.
            factors = np.maximum(prediction.high / prediction.predicted, prediction.predicted / prediction.low)
            return [values, Colouring(factors, "Uncertainty (90% within this factor)", palette="Purples")]
        label = style.quantity("Uncertainty", self.predicted.fit.unit)
        return [values, Colouring(prediction.uncertainty, label, palette="Purples")]


Subject = Screen | Predictions | PredictedMap | Scene
"""What can be drawn as a map. Of predictions for several metrics, the first is drawn."""


def scene_of(subject: Subject) -> Scene:
    if isinstance(subject, Scene):
        return subject
    if isinstance(subject, Screen):
        samples, metric = subject.selection.samples, subject.metric
        wild = subject.fit.wild if subject.fit else ()
        measured = measured_values(samples, metric)
        scene = Scene(subject.library, samples, subject.candidates, metric, subject.goal, measured, wild, subject)
        return replace(scene, constraints=subject.record.parameters.constraints, present_name=subject.present_name)
    one = first_map(subject)
    return Scene(
        library=one.library,
        samples=one.samples,
        candidates=one.candidates,
        metric=one.fit.metric,
        goal=one.goal,
        measured=one.measured if np.isfinite(one.measured).any() else None,
        wild=one.fit.wild,
        predicted=one if one.fit.scale else None,  # equal readings predict nothing
        constraints=one.constraints,
        present_name=one.present_name,
    )


def with_picks(predicted: PredictedMap, screen: Screen | None) -> Scene:
    """A predicted map with a screen's picks on it."""
    return replace(scene_of(predicted), screen=screen)


def first_map(predictions: Predictions | PredictedMap) -> PredictedMap:
    return predictions.maps[0] if isinstance(predictions, Predictions) else predictions


def is_finished(screen: Screen) -> bool:
    """Whether every pick has been tried since, so that the batch is no longer the next one."""
    return tried_since(screen) == screen.selected


def tried_since(screen: Screen) -> int:
    """How many of the picks have got a value, a bound or a failure since they were chosen."""
    samples, positions = screen.selection.samples, screen.selection.positions
    if screen.method is Method.SUGGEST:
        metrics = [screen.metric] if screen.is_outdated and screen.metric in samples.metrics else []
    else:
        metrics = outcome_metrics(screen)
    is_tried = np.zeros(len(positions), np.bool_)
    for metric in filter(None, metrics):
        is_tried |= np.isin(positions, samples.readings(metric).samples)
    return int(is_tried.sum())


def outcome_metrics(screen: Screen) -> list[str]:
    """For a choice that no measurement guided or judged: the metrics that have been added for some pick since."""
    if screen.method is Method.SUGGEST or screen.evaluation:
        return []
    picked = screen.selection.samples.take(screen.selection.positions)
    in_file = picked.as_in_file
    return [
        metric
        for metric in picked.metrics
        if len(picked.readings(metric)) > (len(in_file.readings(metric)) if metric in in_file.metrics else 0)
    ]


def measured_values(samples: Library, metric: str | None) -> Floats | None:
    """Each sample's value of a metric, NaN where there is none. None if no sample has one."""
    if metric is None or metric not in samples.columns:
        return None
    values = samples.values(metric)
    return values if np.isfinite(values).any() else None
