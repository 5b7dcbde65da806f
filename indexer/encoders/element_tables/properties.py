"""The elements' physical properties, which scripts/build_element_table.py takes from the mendeleev package."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from compsieve.store.model.composition import SYMBOLS, Floats

TABLE = Path(__file__).parents[2] / "bundled" / "element_properties.csv"

_SPAN_DECADES = ("polarizability_bohr3", "thermal_conductivity_W_mK")


@dataclass(frozen=True, eq=False)
class ElementProperties:
    names: tuple[str, ...]
    values: Floats
    """A row for each of `SYMBOLS`, in the units that the names give. NaN where nothing is known."""
    standardised: Floats
    """The same with mean 0 and deviation 1 over the table, and with no gaps: an unknown property is the median."""

    def vectors(self, elements: Sequence[str]) -> Floats:
        """The standardised properties of these elements."""
        return self.standardised[[SYMBOLS.index(element) for element in elements]]


@cache
def element_properties() -> ElementProperties:
    """The bundled table. Properties that span decades are standardised as logarithms."""
    with TABLE.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    names = tuple(header[1:])
    values = np.full((len(SYMBOLS), len(names)), np.nan)
    for element, *cells in rows:
        values[SYMBOLS.index(element)] = [float(cell or "nan") for cell in cells]

    logged = values.copy()
    wide = [names.index(name) for name in _SPAN_DECADES]
    logged[:, wide] = np.log(values[:, wide])
    filled = np.where(np.isnan(logged), np.nanmedian(logged, axis=0), logged)
    standardised = (filled - np.nanmean(logged, axis=0)) / np.nanstd(logged, axis=0)
    return ElementProperties(names, values, standardised)
