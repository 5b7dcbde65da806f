"""What a composition's elements cost."""

from collections.abc import Mapping

import numpy as np

from .composition import Floats

Prices = Mapping[str, float]
"""Each element's price for one unit of mass."""


def price_of(prices: Prices, elements: tuple[str, ...], fractions: Floats) -> Floats:
    """The price of that mass of each composition. NaN for one that holds an element without a price."""
    masses = np.array([atomic_mass(element) for element in elements])
    each = np.array([prices.get(element, np.nan) for element in elements])
    per_mole = fractions @ (np.nan_to_num(each) * masses)
    totals = per_mole / (fractions @ masses)
    return np.where(fractions[:, np.isnan(each)].any(axis=1), np.nan, totals)


def atomic_mass(element: str) -> float:
    """In g/mol."""
    import periodictable

    return float(periodictable.elements.symbol(element).mass)
