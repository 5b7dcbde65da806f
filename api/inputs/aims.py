"""What a suggestion aims at: its objectives, its limits and the elements' prices, as given or as remembered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from compsieve.api.requests.choosing import SuggestRequest
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.model.objective import MOST_OBJECTIVES, PRICE, Goal, Limit, Objective
from compsieve.store.reading.prices import read_prices
from compsieve.store.wording import counted, option
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored

from .evidence import find_objective, last_objective
from .learn_from import OtherLibraries
from .objective import columns_called
from .originals import remembered_screens
from .sources import as_table

_MOST_LIMITS = 8


@dataclass(frozen=True)
class Aims:
    objectives: Sequence[Objective]
    limits: Sequence[Limit] = ()
    prices: Mapping[str, float] | None = None
    """With these, the metric `price` is worked out from each composition."""
    notes: Sequence[str] = ()

    @property
    def metrics(self) -> list[str]:
        metrics = [objective.metric for objective in self.objectives] + [limit.metric for limit in self.limits]
        return list(dict.fromkeys(metrics))

    def renamed(self, names: Mapping[str, str]) -> "Aims":
        """Under the libraries' own headers. Two spellings of one metric are refused."""
        objectives = [replace(one, metric=names[one.metric]) for one in self.objectives]
        limits = [replace(one, metric=names[one.metric]) for one in self.limits]
        return replace(self, objectives=_one_per_metric(objectives, "goals"), limits=_one_per_metric(limits, "limits"))

    def __str__(self) -> str:
        *others, last = (f"{one.metric} ({one.goal.best_is})" for one in self.objectives)
        goals = f"{', '.join(others)} and {last}" if others else last
        return f"{goals}, with {_in_words(self.limits)}" if self.limits else goals


def several_aims(project: Project, stored: Stored, others: OtherLibraries, request: SuggestRequest) -> Aims | None:
    """None for the plain case of one objective, with no limit and no prices.

    Unless a metric or a goal is given, the objectives are those of the library's last suggestion, and so are the limits
    and the prices if none are given.
    """
    limits = _limits(request.within)
    prices, notes = (None, []) if request.prices is None else read_prices(as_table(request.prices))
    last = None if request.metric or request.goal else _last_aims(project, stored)
    if last:
        aims = Aims(last.objectives, limits or last.limits, last.prices if prices is None else prices)
        remembered = replace(aims, limits=()) if limits else aims
        changing = f"{option('metric')} and {option('goal')} start afresh"
        notes = [*notes, f"Aiming at {remembered}, as last time: {changing}."]
        if limits and last.limits:
            notes.append(f"The limits given now replace the last ones ({_in_words(last.limits)}).")
        return _completed(replace(aims, notes=notes), stored)
    has_one_objective = len(request.metric) < 2 and len(request.goal) < 2
    if has_one_objective and not limits and prices is None:
        return None
    return _completed(Aims(_objectives(project, stored, others, request), limits, prices, notes), stored)


def dropped_aims(project: Project, stored: Stored, request: SuggestRequest) -> list[str]:
    """A note on the last suggestion's limits and prices, if this request starts afresh without them."""
    last = _last_aims(project, stored) if request.metric or request.goal else None
    if last is None:
        return []
    dropped = []
    if last.limits and not request.within:
        dropped.append(f"limits ({_in_words(last.limits)})")
    if last.prices and request.prices is None:
        dropped.append("prices")
    if not dropped:
        return []
    return [f"This batch is chosen without last time's {' and '.join(dropped)}, since its objectives are given anew."]


def check_prices(prices: Mapping[str, float], pool: Library) -> None:
    """Refuse prices that leave out an element of the candidates."""
    missing = [element for element in np.array(pool.elements)[pool.fractions.any(axis=0)] if element not in prices]
    if missing:
        raise InputError(f"the prices lack {', '.join(missing)}: give every element a price, or 0 if it does not count")


def _in_words(limits: Sequence[Limit]) -> str:
    return " and ".join(map(str, limits))


def _last_aims(project: Project, stored: Stored) -> Aims | None:
    """Those of the library's latest suggestion that had an objective, unless that was a plain one."""
    for screen in reversed(remembered_screens(project, stored)):
        asked = screen.parameters
        if asked.objectives:
            return Aims(asked.all_objectives, asked.limits, asked.prices or None)
        if asked.objective:
            return None
    return None


def _objectives(project: Project, stored: Stored, others: OtherLibraries, request: SuggestRequest) -> list[Objective]:
    metrics, goals = request.metric, request.goal
    if metrics and len(metrics) == len(goals):
        return list(map(Objective, metrics, goals))
    if len(metrics) < 2 and len(goals) < 2:
        found = find_objective(project, stored, others, request.first_metric, request.first_goal)
        if found is None:
            raise InputError(f"say what to improve, with {option('metric')} and {option('goal')}")
        return [found]
    remembered = [last_objective(project, stored, metric) for metric in metrics]
    if goals or not all(remembered):
        raise InputError(
            f"each {option('metric')} needs its own {option('goal')}, in the same order, but you gave "
            f"{counted(len(metrics), 'metric')} and {counted(len(goals), 'goal')}"
        )
    return [objective for objective in remembered if objective]


def parse_limits(within: Mapping[str, Any] | Sequence[str]) -> list[Limit]:
    """The limits in a mapping from metric to range, or in texts of the form METRIC=RANGE."""
    pairs = within.items() if isinstance(within, Mapping) else [_split(str(text)) for text in listed(within)]
    return [Limit.parse(str(metric), ends) for metric, ends in pairs]


def _limits(within: Mapping[str, Any] | Sequence[str]) -> list[Limit]:
    limits = parse_limits(within)
    if len(limits) > _MOST_LIMITS:
        raise InputError(f"there may be up to {_MOST_LIMITS} limits, not {len(limits)}")
    return _one_per_metric(limits, "limits")


def _split(text: str) -> tuple[str, str]:
    """A limit's metric and range. A header may itself hold an equals sign, so the last one sets off the range."""
    metric, sign, ends = text.rpartition("=")
    return (metric, ends) if sign else (text, "")


def _completed(aims: Aims, stored: Stored) -> Aims:
    """Prices that no objective or limit is about make the lowest price one more objective."""
    names = {metric: metric for metric in aims.metrics}
    if aims.prices is not None:
        has_cost = isinstance(stored.data, Library) and columns_called(stored.data, "cost")
        words_for_price = {PRICE} if has_cost else {PRICE, "cost"}
        names |= {name: PRICE for name in names if name.casefold() in words_for_price}
    aims = aims.renamed(names)
    if aims.prices is not None and PRICE not in aims.metrics:
        aims = replace(aims, objectives=[*aims.objectives, Objective(PRICE, Goal.MIN)])
    if aims.prices is not None and aims.metrics == [PRICE]:
        raise InputError(f"the price needs no measurement: name one that matters too, with {option('metric')}")
    if len(aims.objectives) > MOST_OBJECTIVES:
        raise InputError(
            f"a batch can serve up to {MOST_OBJECTIVES} objectives, not {len(aims.objectives)}: give the others as "
            f"limits, with {option('within')}"
        )
    return aims


def _one_per_metric(items: list[Any], what: str) -> list[Any]:
    metrics = [item.metric for item in items]
    for metric in metrics:
        if metrics.count(metric) > 1:
            raise InputError(f"{metric} has two {what}: keep one")
    return items
