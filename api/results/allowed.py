"""Which samples a batch's limits on the composition and on metrics allow, and those limits in words."""

from collections.abc import Sequence

import numpy as np

from compsieve.api.inputs.sample_filters import SampleFilter
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.library import Library
from compsieve.store.model.objective import PRICE
from compsieve.store.model.parameters import Parameters
from compsieve.store.model.prices import price_of

from .progress import trusted_figures

_NAMED_ELEMENTS = 4


def are_allowed(library: Library, constraints: Constraints) -> Mask:
    """Which samples meet the constraints. These may name elements that the library lacks, as after an edit."""
    return SampleFilter(constraints, (), ()).passes(library)


def known_figures(library: Library, metric: str, asked: Parameters, fits: Sequence[FitRecord]) -> Floats:
    """Each sample's price, or what was measured of it without the wild readings. NaN where that is not known."""
    if metric == PRICE and asked.prices:
        return price_of(asked.prices, library.elements, library.fractions)
    return trusted_figures(library, metric, [one for fit in fits if fit.metric == metric for one in fit.wild])


def are_within(library: Library, asked: Parameters, fits: Sequence[FitRecord]) -> Mask:
    """Which samples are known to meet a batch's limits on metrics. One that nothing is known of plays no part."""
    is_within = np.ones(len(library), np.bool_)
    for limit in asked.limits:
        figures = known_figures(library, limit.metric, asked, fits)
        if np.isfinite(figures).any() or any(fit.metric == limit.metric for fit in fits):
            is_within &= limit.holds(figures)
    return is_within


def only_ruled_out(constraints: Constraints) -> Constraints:
    """Just the absences. A sample with such an element cannot be used, unlike one outside a region being searched."""
    return Constraints().without(constraints.absent)


def allowed_in_words(constraints: Constraints, has_limits: bool = False) -> str:
    """What follows "the best", such as `without Cd or Pb`. Empty if every sample is allowed.

    `has_limits` says whether metrics are limited too.
    """
    if has_limits:
        is_only_absences = constraints == only_ruled_out(constraints)
        return f"within the limits {allowed_in_words(constraints)}".strip() if is_only_absences else "within all limits"
    if not constraints:
        return ""
    if constraints != only_ruled_out(constraints):
        return "within the composition's limits"
    *others, last = sorted(constraints.absent)
    if len(others) >= _NAMED_ELEMENTS:
        return "without the ruled-out elements"
    return f"without {', '.join(others)} or {last}" if others else f"without {last}"
