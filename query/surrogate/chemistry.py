"""What can be said of a formula from its elements' physical properties, for comparing unlike compounds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.indexer.encoders.element_tables.properties import element_properties
from compsieve.store.model.composition import SYMBOLS, Floats

VIEW_SHARES = (1.0, 1.0, 1.0, 1.0, 0.5, 0.5, 0.4)
"""What each view adds to a distance, before the evidence has its say."""


@dataclass(frozen=True, eq=False)
class Chemistry:
    properties: Floats
    """Elements × standardised properties."""
    electronegativity: Floats
    """Standardised."""
    lowest_state: Floats
    highest_state: Floats
    """Common oxidation states."""

    @classmethod
    def of(cls, elements: list[str]) -> Self:
        table = element_properties()
        properties = table.vectors(elements)
        values = np.nan_to_num(table.values[[SYMBOLS.index(element) for element in elements]])
        return cls(
            properties,
            properties[:, table.names.index("electronegativity")],
            values[:, table.names.index("lowest_oxidation_state")],
            values[:, table.names.index("highest_oxidation_state")],
        )

    def views(self, fractions: Floats) -> list[Floats]:
        """Each property's mean, spread, least and most, its value for the host and the cations, and the balance."""
        mean = fractions @ self.properties
        spread = np.sqrt(np.maximum(fractions @ self.properties**2 - mean**2, 0))
        host = self._weighted(fractions**4)
        cations = self._weighted(fractions * np.exp(-2 * self.electronegativity))
        return [mean, spread, *self._extremes(fractions), host, cations, self._balance(fractions)]

    def _weighted(self, weights: Floats) -> Floats:
        return weights @ self.properties / weights.sum(axis=1, keepdims=True)

    def _extremes(self, fractions: Floats) -> tuple[Floats, Floats]:
        """The least and the most of each property among the elements that are present."""
        least = np.full((len(fractions), self.properties.shape[1]), np.inf)
        most = -least
        for column, properties in zip(fractions.T, self.properties, strict=True):
            rows = np.flatnonzero(column)
            least[rows] = np.minimum(least[rows], properties)
            most[rows] = np.maximum(most[rows], properties)
        return least, most

    def _balance(self, fractions: Floats) -> Floats:
        """How well the charges of the ions can cancel, and how many elements are mixed how evenly."""
        mean_electronegativity = fractions @ self.electronegativity
        is_anion = (self.electronegativity > mean_electronegativity[:, None] + 1e-9) & (self.lowest_state < 0)
        anion_charge = (fractions * is_anion) @ self.lowest_state
        # An element that can be an anion too, such as Sb or Te, keeps a lone pair in its lower positive state.
        lower_state = np.where(self.lowest_state < 0, np.maximum(self.highest_state - 2, 0), self.lowest_state)
        most_charge = anion_charge + (fractions * ~is_anion) @ self.highest_state
        least_charge = anion_charge + (fractions * ~is_anion) @ lower_state
        imbalance = np.maximum(least_charge, 0) + np.maximum(-most_charge, 0)
        charges = [anion_charge, most_charge, least_charge, np.abs(most_charge), np.abs(least_charge), imbalance]
        return np.column_stack([*charges, np.count_nonzero(fractions, axis=1), mixing_entropy(fractions)])


def mixing_entropy(fractions: Floats) -> Floats:
    return -np.sum(fractions * np.log(np.maximum(fractions, 1e-12)), axis=1)
