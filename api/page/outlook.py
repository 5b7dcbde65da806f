"""Where a campaign stands for one metric: the predictions, how well they hold, and the progress by round."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from compsieve.api.commands.campaign import Campaign
from compsieve.api.commands.current_map import current_map
from compsieve.api.commands.ruled_out import constraints_now
from compsieve.api.results.allowed import allowed_in_words, are_allowed, are_within
from compsieve.api.results.fit_wording import about_error, about_model, fit_warnings
from compsieve.api.results.predictions import PredictedMap
from compsieve.api.results.progress import best_sample, stages_of, trusted_bounds, trusted_values
from compsieve.api.results.screen import Screen
from compsieve.api.results.track_record import track_record
from compsieve.api.results.trust import Level, trust_in_model
from compsieve.api.stores import Stores
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.library import Library
from compsieve.store.model.objective import PRICE, Goal
from compsieve.store.model.parameters import Parameters
from compsieve.store.model.prices import price_of
from compsieve.store.model.readings import Kind, Readings
from compsieve.store.model.trade_offs import Role

from .maps import Layer, numbers, suits_logarithms
from .samples import Sample, at_rows, described

_PROMISING = 5
_ARROWS_ACROSS = {Kind.BELOW: "←", Kind.ABOVE: "→"}
_ARROWS_UP = {Kind.BELOW: "↓", Kind.ABOVE: "↑"}
_MOST_POINTS = 400  # of a chart, or of one round in it


@dataclass(frozen=True)
class Outlook:
    metric: str
    fit: FitRecord
    goal: Goal | None
    """None until a batch has been asked for."""
    layers: list[Layer]
    verdict: str
    is_encouraging: bool
    reasons: list[str]
    warnings: list[str]
    best: Sample | None
    """The best measured sample, with its `value`, and if that is a bound the `side` of it."""
    best_allowed: Sample | None
    """Likewise of those that the latest batch's limits allow. Without limits on metrics, only if it differs."""
    allowed: str
    """Those limits in words."""
    allowed_compositions: str
    """Likewise, just those on the composition."""
    promising: list[Sample]
    """The unmeasured samples with the best predictions, of those that look fit for the latest batch's limits."""
    progress: list[dict[str, Any]]
    is_logarithmic: bool
    """Whether the progress has a logarithmic axis."""
    validation: dict[str, Any] | None


def outlooks_for(stores: Stores, campaign: Campaign, library: Library, metrics: Sequence[str]) -> list[Outlook]:
    """One for each metric. The latest batch's model and limits hold, whatever has been predicted since."""
    maps = {metric: _map_of(stores, campaign, metric) for metric in metrics}
    asked = campaign.latest.parameters if campaign.latest else Parameters()
    constraints = constraints_now(asked, library.elements)
    is_eligible = are_allowed(library, constraints)
    for limit in asked.limits:
        values = _expected(stores, campaign, library, limit.metric, asked, maps)
        is_eligible &= np.isnan(values) | limit.holds(values)
    latest = campaign.latest
    fits = [one.fit for one in maps.values()]
    fits += [fit for fit in (latest.fit, *latest.further_fits) if fit and fit.metric not in maps] if latest else []
    is_within = are_within(library, asked, fits) if asked.limits else None
    return [_outlook(stores, campaign, library, one, constraints, is_eligible, is_within) for one in maps.values()]


def _map_of(stores: Stores, campaign: Campaign, metric: str) -> PredictedMap:
    return current_map(stores, campaign.stored, metric, like=campaign.latest_with_model)


def _expected(
    stores: Stores, campaign: Campaign, library: Library, metric: str, asked: Parameters, maps: dict[str, PredictedMap]
) -> Floats:
    """Each sample's price, or its measured value, or else its predicted one. NaN where there is none of these."""
    if metric == PRICE and asked.prices:
        return price_of(asked.prices, library.elements, library.fractions)
    values = library.values(metric) if metric in library.metrics else np.full(len(library), np.nan)
    if np.isnan(values).all() or not np.isnan(values).any():
        return values
    predicted = maps.get(metric) or _map_of(stores, campaign, metric)
    return np.where(np.isnan(values), _for_all(library, predicted, predicted.prediction.predicted), values)


def _outlook(
    stores: Stores,
    campaign: Campaign,
    library: Library,
    predicted: PredictedMap,
    constraints: Constraints,
    is_eligible: Mask,
    is_within: Mask | None,
) -> Outlook:
    """`is_within` marks the samples that are known to meet the limits on metrics, if there are any."""
    fit, goal = predicted.fit, predicted.goal
    values = trusted_values(library, fit.metric, fit.wild)
    bounds = trusted_bounds(library, fit.metric, values, fit.wild)
    record = track_record(stores.project, campaign.stored, fit.metric)
    trust = trust_in_model(fit, campaign.name, record)
    best = _best(library, fit, values, goal)
    is_allowed = are_allowed(library, constraints)
    best_allowed = _best(library, fit, values, goal, is_allowed if is_within is None else is_allowed & is_within)
    is_another = best and best_allowed and best_allowed.row != best.row
    return Outlook(
        metric=fit.metric,
        fit=fit,
        goal=goal,
        layers=_layers(library, predicted),
        verdict=trust.headline,
        is_encouraging=trust.level is Level.GOOD,
        reasons=list(filter(None, [about_error(fit), record.summary if record else "", about_model(fit)])),
        warnings=fit_warnings(fit),
        best=best,
        best_allowed=best_allowed if is_within is not None or is_another else None,
        allowed=allowed_in_words(constraints, is_within is not None),
        allowed_compositions=allowed_in_words(constraints),
        promising=_promising(campaign, library, predicted, goal, is_eligible) if goal else [],
        progress=_progress(campaign, library, fit.metric, values, bounds, goal),
        is_logarithmic=suits_logarithms(fit, np.concatenate([values, bounds.values])),
        validation=_validation(predicted),
    )


def trade_off_of(screen: Screen, library: Library) -> dict[str, Any] | None:
    """Where a batch and the measured samples lie in its first two metrics. None for a batch with one."""
    trade_offs = screen.selection.trade_offs
    if trade_offs is None or len(trade_offs.metrics) < 2:
        return None
    metrics = trade_offs.metrics[:2]
    measured = np.array([trade_offs.figures(Role.MEASURED, metric) for metric in metrics])
    front = measured[:, trade_offs.on_front(Role.MEASURED)]
    kinds = np.array([trade_offs.kinds(metric, library) for metric in metrics])
    bounded = np.flatnonzero((kinds != Kind.VALUE).any(axis=0) & np.isfinite(measured).all(axis=0))
    bounded = bounded[_thinning(len(bounded))]
    arrows = [_ARROWS_ACROSS.get(across, "") + _ARROWS_UP.get(up, "") for across, up in kinds[:, bounded].T]
    return {
        "metrics": metrics,
        "bounds": [numbers(values) for values in measured[:, bounded]],
        "arrows": arrows,
        "measured": [numbers(values[_thinning(len(values))]) for values in measured],
        "front": [numbers(values) for values in front],
        "picks": [numbers(trade_offs.figures(Role.PICK, metric)) for metric in metrics],
    }


def _thinning(count: int) -> slice:
    return slice(None, None, max(1, math.ceil(count / _MOST_POINTS)))


def _layers(library: Library, predicted: PredictedMap) -> list[Layer]:
    layers = []
    for title, known, goal in (
        ("Predicted", predicted.prediction.predicted, predicted.goal),
        ("Uncertainty of", predicted.prediction.uncertainty, None),
    ):
        values = _for_all(library, predicted, known)
        is_logarithmic = suits_logarithms(predicted.fit, values)
        layers.append(Layer(f"{title} {predicted.fit.metric}", values, "predicted", is_logarithmic, goal))
    return layers


def _for_all(library: Library, predicted: PredictedMap, known: Floats) -> Floats:
    """The map's figures for each of the library's samples. One outside the map's limits has NaN."""
    values = np.full(len(library), np.nan)
    values[np.searchsorted(library.rows, predicted.samples.rows)] = known
    return values


def _best(
    library: Library, fit: FitRecord, values: Floats, goal: Goal | None, among: Mask | None = None
) -> Sample | None:
    best = best_sample(library, fit.metric, values, goal, fit.wild, among) if goal else None
    if best is None:
        return None
    return described(library, np.array([best.position]), [{"value": best.value, "side": best.side}])[0]


def _promising(
    campaign: Campaign, library: Library, predicted: PredictedMap, goal: Goal, is_eligible: Mask
) -> list[Sample]:
    open_rows = np.setdiff1d(library.rows[is_eligible], campaign.measured_rows)
    untried = np.flatnonzero(np.isin(predicted.samples.rows, open_rows))
    merits = goal.merit(predicted.prediction.predicted[untried])
    best = untried[np.argsort(-merits, kind="stable")[:_PROMISING]]
    return at_rows(library, predicted.samples.rows[best], predicted.table.take(best).to_pylist())


def _progress(
    campaign: Campaign, library: Library, metric: str, values: Floats, bounds: Readings, goal: Goal | None
) -> list[dict[str, Any]]:
    """Each stage's values and bounds, and the best value up to then."""
    rounds, names = campaign.rounds_since_original(library)
    stages = stages_of(library, metric, rounds)
    is_measured = np.isfinite(values)
    progress = []
    for stage in np.union1d(stages.numbers[is_measured], stages.numbers[bounds.samples]).tolist():
        number = stages.rounds[stage - 1]
        known = values[is_measured & (stages.numbers <= stage)]
        own = bounds.take(stages.numbers[bounds.samples] == stage)
        progress.append(
            {
                "name": f"Round {names[number - 1]}" if number else "No batch",
                "values": numbers(_spread(values[is_measured & (stages.numbers == stage)])),
                "below": numbers(_spread(own.values[own.kinds == Kind.BELOW])),
                "above": numbers(_spread(own.values[own.kinds == Kind.ABOVE])),
                "best": float(known[goal.best(known)]) if goal and len(known) else None,
            }
        )
    return progress


def _spread(values: Floats) -> Floats:
    """All of them or, of many, evenly spaced ones from the lowest to the highest."""
    ranks = np.linspace(0, len(values) - 1, min(len(values), _MOST_POINTS))
    return np.sort(values)[ranks.round().astype(int)]


def _validation(predicted: PredictedMap) -> dict[str, Any] | None:
    checked = predicted.surrogate.validation
    if checked is None:
        return None
    shown = _thinning(len(checked.measured))
    guess = checked.prediction
    columns = {"measured": checked.measured, "predicted": guess.predicted, "low": guess.low, "high": guess.high}
    is_logarithmic = predicted.fit.scale == "log" and min(checked.measured.min(), guess.low.min()) > 0
    return {name: numbers(column[shown]) for name, column in columns.items()} | {"logarithmic": bool(is_logarithmic)}
