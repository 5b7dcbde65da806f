"""Process variables as numbers and codes, in the same way for every library that meets in one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.library import Library
from compsieve.store.model.readings import Texts
from compsieve.store.model.variables import Setting, as_settings, column_of

_DECADES = 30  # the ratio of the largest value to the smallest from which a variable is taken to act by factors


@dataclass(frozen=True)
class Variable:
    """How one process variable is encoded."""

    name: str
    levels: tuple[str, ...] | None = None
    """Those of a categorical variable, in the order of their codes. None for a numeric one."""
    smallest: float | None = None
    """For numbers that span decades, such as times: the size below which they are no longer told apart by factors."""

    @classmethod
    def of(cls, name: str, libraries: Sequence[Library]) -> Self:
        """The first library says whether it holds numbers."""
        column = column_of(libraries[0], name)
        if column is not None and pa.types.is_floating(column.type):
            sizes = np.abs(np.concatenate([cls(name).numbers(library) for library in libraries]))
            sizes = np.unique(sizes[sizes > 0])
            # A room temperature of 25 beside anneals from 400 to 900 is no series of factors.
            spans_decades = len(sizes) > 2 and sizes[-1] > _DECADES * sizes[0] and 4 * np.median(sizes) < sizes[-1]
            return cls(name, smallest=float(sizes[0]) if spans_decades else None)
        levels = {level for library in libraries for level in _settings(library, name).tolist()}
        return cls(name, tuple(sorted(levels)))

    def numbers(self, library: Library) -> Floats:
        """NaN where the library does not say."""
        column = column_of(library, self.name)
        if column is None or not pa.types.is_floating(column.type):
            return np.full(len(library), np.nan)
        values = column.to_numpy()
        return np.arcsinh(values / self.smallest) if self.smallest else values

    def decoded(self, code: float) -> Setting:
        """The setting that a number or a code stands for. Text is in lower case, and empty if it was not met before."""
        if self.levels is not None:
            return self.levels[int(code)] if code < len(self.levels) else ""
        return float(np.sinh(code) * self.smallest) if self.smallest else code

    def codes(self, library: Library) -> Ints:
        """A setting that was not met before gets a code of its own."""
        assert self.levels is not None
        codes = {level: code for code, level in enumerate(self.levels)}
        return np.array([codes.get(level, len(codes)) for level in _settings(library, self.name)], dtype=np.int64)


def encoded(library: Library, variables: Sequence[Variable]) -> tuple[Floats | None, Ints | None]:
    """Samples × numeric variables, and samples × categorical ones. None where there is no such variable."""
    numbers = [variable.numbers(library) for variable in variables if variable.levels is None]
    codes = [variable.codes(library) for variable in variables if variable.levels is not None]
    return np.column_stack(numbers) if numbers else None, np.column_stack(codes) if codes else None


def _settings(library: Library, name: str) -> Texts:
    column = column_of(library, name)
    return np.full(len(library), "", dtype=object) if column is None else as_settings(column)
