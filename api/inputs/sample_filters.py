"""Which stored samples `similar` may list, by their elements and their measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.api.requests.analysis import SimilarRequest
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.constraints import Constraints, element_symbol
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Limit
from compsieve.store.wording import listing

from .aims import parse_limits
from .candidates import holding
from .objective import columns_called, find_metric


@dataclass(frozen=True)
class SampleFilter:
    """It applies to libraries of any elements and metrics. What a library lacks is absent, or not measured."""

    constraints: Constraints
    without: tuple[str, ...]
    limits: tuple[Limit, ...]

    @classmethod
    def of(cls, request: SimilarRequest) -> Self:
        constraints = Constraints.parse(request.bounds, request.require, request.max_elements)
        without = tuple(map(element_symbol, request.without))
        if both := set(without) & set(constraints.present):
            raise InputError(f"{min(both)} cannot be both present and absent")
        limits = parse_limits(request.within)
        limits += [Limit(metric, -np.inf, np.inf) for metric in request.measured]
        return cls(constraints, without, tuple(limits))

    def __bool__(self) -> bool:
        return bool(self.constraints or self.without or self.limits)

    def check(self, libraries: Sequence[Library]) -> None:
        """Refuse a metric that no library has, which is likelier a slip than a wish for nothing."""
        for limit in self.limits:
            if not any(columns_called(library, limit.metric) for library in libraries):
                metrics = dict.fromkeys(metric for library in libraries for metric in library.metrics)
                raise InputError(f'no library has the metric "{limit.metric}"; there are {listing(metrics) or "none"}')

    def passes(self, library: Library) -> Mask:
        passing = self._meets_constraints(library) & ~holding(library, self.without)
        for limit in self.limits:
            if not columns_called(library, limit.metric):
                return np.zeros(len(library), np.bool_)
            passing &= limit.holds(library.values(find_metric(library, limit.metric)))
        return passing

    def _meets_constraints(self, library: Library) -> Mask:
        nothing = np.zeros(len(library), np.bool_)
        if not set(self.constraints.present) <= set(library.elements):
            return nothing
        bounds = {element: ends for element, ends in self.constraints.bounds.items() if element in library.elements}
        try:
            return replace(self.constraints, bounds=bounds).allows(library.elements, library.fractions)
        except InputError:  # no mix of this library's elements can meet them
            return nothing
