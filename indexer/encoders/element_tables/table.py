"""A row of numbers for each element: physical properties, or someone's learned vectors."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from compsieve.indexer.encoders.base import Identity
from compsieve.store.model.composition import SYMBOLS, Floats

MAX_COLUMNS = 4096
LARGEST = 1e18  # so that a square still fits in float32

_VERSION = 1
"""Part of the identity. Raise it when the same table would give other vectors than before."""
_UNLIKE_SPREADS = 50  # between two columns. Within published learned vectors the ratio reaches about 20
_DECADES = 100


@dataclass(frozen=True, eq=False)
class ElementTable:
    elements: tuple[str, ...]
    """In the order of the periodic table."""
    names: tuple[str, ...]
    values: Floats
    """Elements × names, as given. NaN where a cell is empty, which no whole row or column is."""

    @cached_property
    def filled(self) -> Floats:
        """The values in their own units, with the column's median in each empty cell."""
        return np.where(np.isnan(self.values), np.nanmedian(self.values, axis=0), self.values)

    @cached_property
    def holds_properties(self) -> bool:
        """Whether the columns have units of their own, unlike the numbered dimensions of a learned vector."""
        stems = {re.sub(r"\d+", "", name) for name in self.names}
        are_numbered = len(stems) == 1 and len(self.names) > 1
        spreads = self.filled.std(axis=0)
        narrowest = spreads[spreads > 0].min(initial=np.inf)
        return not are_numbered or bool(spreads.max() > _UNLIKE_SPREADS * narrowest)

    @cached_property
    def scaled(self) -> Floats:
        """The vectors that distances and cosines are taken between. They do not depend on any column's unit.

        Properties are standardised. A cosine ignores length, so a constant is appended: it turns how far an element
        lies from the average one into a direction. Learned vectors stay as they are.
        """
        if not self.holds_properties:
            return self.filled
        columns = [_standardised(_less_skewed(column)) for column in self.filled.T if np.ptp(column) > 0]
        return np.column_stack([*columns, np.full(len(self.elements), np.sqrt(len(columns)))])

    def rows(self, elements: Sequence[str]) -> list[int]:
        return [self.elements.index(element) for element in elements]

    def to_identity(self) -> Identity:
        """The whole table. It is small, so a model's record holds it, and it needs neither its file nor the cache."""
        values = base64.b64encode(np.ascontiguousarray(self.values, "<f8").data).decode()
        return {"version": _VERSION, "elements": list(self.elements), "names": list(self.names), "values": values}

    @classmethod
    def from_identity(cls, identity: Identity) -> Self:
        """The table of a record, which may be someone else's. Raises ValueError unless it is a sound one."""
        try:
            elements, names = tuple(identity["elements"]), tuple(identity["names"])
            values = np.frombuffer(base64.b64decode(identity["values"]), "<f8").reshape(len(elements), len(names))
        except (KeyError, TypeError) as error:
            raise ValueError("it holds no element table") from error
        table = cls(elements, names, values)
        if identity.get("version") != _VERSION or not table._is_sound():
            raise ValueError("its element table is not valid")
        return table

    def _is_sound(self) -> bool:
        known = np.abs(self.values) <= LARGEST
        return bool(
            self.elements == tuple(symbol for symbol in SYMBOLS if symbol in self.elements)
            and all(isinstance(name, str) for name in self.names)
            and 0 < len(self.names) == len(set(self.names)) <= MAX_COLUMNS
            and (known | np.isnan(self.values)).all()
            and known.any(axis=0).all()
            and known.any(axis=1).all()
            and np.ptp(self.filled, axis=0).any()
        )


def _less_skewed(column: Floats) -> Floats:
    """A property that spans decades as its logarithm, if that is less skewed. Any other as it is."""
    if column.min() <= 0 or column.max() < _DECADES * column.min():
        return column
    return min(column, np.log(column), key=lambda values: abs(np.mean(_standardised(values) ** 3)))


def _standardised(column: Floats) -> Floats:
    return (column - column.mean()) / column.std()
