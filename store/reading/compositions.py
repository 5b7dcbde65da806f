"""Compositions in Python's own types as a matrix of fractions, one row for each, for those who need no library."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from compsieve.store.model.composition import Floats, normalise

from .arrays import from_texts
from .columns.dict_rows import not_an_amount
from .formats.records import element_of, fault_of, is_missing
from .formulas.whole_column import read_formulas


class Compositions(NamedTuple):
    elements: tuple[str, ...]
    fractions: Floats
    """Items × elements. An item that cannot be read has a row of zeros."""
    reasons: dict[int, str]
    """For the position of each such item, why."""


def read_compositions(items: Iterable[Any]) -> Compositions:
    """Formulas, {element: amount} dicts and pymatgen Compositions, in any mix, as atomic fractions."""
    items = list(items)
    texts = from_texts([item.strip() if isinstance(item, str) else "" for item in items])
    formulas = read_formulas("the list", texts)
    reasons = dict(formulas.reasons)
    places = {element: place for place, element in enumerate(formulas.elements)}

    rows, columns, values = [], [], []
    for position, item in enumerate(items):
        if isinstance(item, str) or is_missing(item):
            continue
        try:
            amounts = _amounts_of(item)
        except ValueError as reason:
            reasons[position] = str(reason)
            continue
        for element, amount in amounts:
            rows.append(position)
            columns.append(places.setdefault(element, len(places)))
            values.append(amount)

    matrix = formulas.amounts
    if rows:
        matrix = np.pad(matrix, [(0, 0), (0, len(places) - len(formulas.elements))])
        np.add.at(matrix, (rows, columns), values)
    present = matrix.max(axis=0, initial=0) > 0
    elements = tuple(element for element, is_present in zip(places, present, strict=True) if is_present)
    matrix = matrix if present.all() else matrix[:, present]
    readable = matrix.any(axis=1)
    with np.errstate(invalid="ignore"):
        normalise(elements, matrix, overwrite=True)
    matrix[~readable] = 0
    empty = dict.fromkeys(np.flatnonzero(~readable).tolist(), "it has no composition")
    return Compositions(elements, matrix, empty | reasons)


def _amounts_of(item: object) -> list[tuple[str, float]]:
    """A mapping's elements and amounts. Raises ValueError with the reason if it is no composition."""
    if not isinstance(item, Mapping):
        raise ValueError(f"it is of type {type(item).__name__}, not a formula or a dict")
    amounts = []
    for key, value in item.items():
        element = element_of(key)
        try:
            amount = float(value)
        except (TypeError, ValueError, OverflowError):
            amount = math.nan
        if element and 0 <= amount < 1e300:
            amounts.append((element, amount))
        elif fault := fault_of(item):
            raise ValueError(fault)
        elif not (is_missing(value) or amount < 0):  # which count as zero where they are no fault
            raise ValueError(not_an_amount(element))
    return amounts
