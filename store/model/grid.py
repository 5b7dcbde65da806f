"""A grid: every composition of some elements in equal steps, edges and corners included.

A grid is its definition alone. Row numbers and compositions convert into each other by formula, so a selection from a
billion compositions is stored as a few row numbers.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np

from compsieve.store.errors import InputError, LimitError

from .composition import SYMBOLS, Floats, Ints
from .constraints import SLACK, Constraints, element_symbol, terms
from .lattice import Lattice, Sum
from .library import Library

MAX_DIVISIONS = 10_000  # a step of 0.01 at.%
MAX_ROW = 2**63 - 1
STORED_GRID = 250_000
"""The most compositions of a grid that are kept. Past it, only the selected ones are."""
UNCONSTRAINED = Constraints()

_DASH = re.compile(r"\s*[-‐‑‒–—−]\s*")
_ROUND_DIVISIONS = (5000, 2000, 1000, 500, 400, 200, 100, 50, 40, 25, 20, 10, 8, 5, 4, 2, 1)


def is_system(text: str) -> bool:
    """Whether this looks like `Ag-Pd-Pt`, perhaps mistyped, rather than a file or a library's name."""
    parts = _DASH.split(text.strip())
    short = all(part.isalpha() and len(part) <= 2 for part in parts)
    return len(parts) >= 2 and short and any(part.capitalize() in SYMBOLS for part in parts)


@dataclass(frozen=True)
class Grid:
    """Rows are numbered from 1 in ascending lexicographic order of the fractions, whatever the constraints."""

    elements: tuple[str, ...]
    """In the order typed."""
    divisions: int
    """The number of steps in 100 at.%."""

    @classmethod
    def parse(cls, system: str, step: float) -> Self:
        """The grid of a system such as `Ag-Pd-Pt`, with a step in at.%."""
        elements = tuple(element_symbol(part) for part in _DASH.split(system.strip()))
        repeated = sorted({element for element in elements if elements.count(element) > 1})
        if repeated:
            raise InputError(f"{system} names {', '.join(repeated)} more than once")
        if len(elements) < 2:
            raise InputError(f'a system needs two elements or more, as in Ag-Pd-Pt, but "{system}" has one')
        if not (isinstance(step, Real) and 100 / MAX_DIVISIONS <= step <= 100):
            raise InputError(f"the step must be from {100 / MAX_DIVISIONS:g} to 100 at.%, not {step!r}")
        divisions = round(100 / step)
        if not math.isclose(divisions * step, 100, rel_tol=1e-5):  # six digits, as in a grid's name
            nearest = min(_ROUND_DIVISIONS, key=lambda round_number: abs(100 / round_number - step))
            raise InputError(f"a step of {step:g} at.% does not divide 100: try {100 / nearest:g}")
        return cls(elements, divisions)

    @classmethod
    def of_size(cls, elements: tuple[str, ...], size: int) -> Self:
        """The coarsest grid with at least this many rows."""
        steps = range(1, MAX_DIVISIONS + 1)
        return cls(elements, 1 + bisect_left(steps, size, key=lambda divisions: cls(elements, divisions).size))

    @property
    def size(self) -> int:
        return math.comb(self.divisions + len(self.elements) - 1, self.divisions)

    @property
    def step(self) -> float:
        """In at.%."""
        return 100 / self.divisions

    @property
    def system(self) -> str:
        return "-".join(self.elements)

    @property
    def name(self) -> str:
        return f"{self.system}_step{self.step:g}"

    def fractions_at(self, rows: Ints) -> Floats:
        """The compositions with these row numbers: rows × elements."""
        table = self._later_rows
        outside = rows[(rows < 1) | (rows > self.size)]
        if len(outside):
            raise InputError(f"{self.name} has rows 1 to {self.size:,}, so there is no row {outside[0]}")
        steps = np.empty((len(self.elements), len(rows)))
        later = self.size - rows.astype(np.int64)  # how many rows follow each
        left = np.full(len(rows), self.divisions)  # the steps that no element has yet
        for element, thresholds in enumerate(table):
            rest = np.searchsorted(thresholds, later, side="right") - 1
            steps[element] = left - rest
            later = later - thresholds[rest]
            left = rest
        steps[-1] = left
        steps /= self.divisions
        return steps.T

    def rows_of(self, steps: Ints) -> Ints:
        """The row numbers of compositions given in whole steps: compositions × elements."""
        table = self._later_rows
        rows = np.full(len(steps), self.size)
        left = np.full(len(steps), self.divisions)
        for element, thresholds in enumerate(table):
            left -= steps[:, element]
            rows -= thresholds[left]
        return rows

    def library(self, rows: Ints | None = None) -> Library:
        """The grid as a library: all of it, or these ascending rows. Call `check_size` before asking for all."""
        rows = np.arange(1, self.size + 1) if rows is None else rows
        return Library(self.name, self.elements, self.fractions_at(rows), rows)

    def lattice(self, constraints: Constraints = UNCONSTRAINED) -> Lattice:
        """The allowed compositions, in whole steps."""
        constraints.check(self.elements)
        percent = 100 * (np.arange(self.divisions + 1) / self.divisions)  # rounded as `Constraints.allows` rounds

        def in_steps(low: float, high: float) -> tuple[int, int]:
            fewest = np.searchsorted(percent, low - SLACK)
            most = np.searchsorted(percent, high + SLACK, "right") - 1
            return int(fewest), int(most)

        low, high = np.array([in_steps(*constraints.bounds.get(element, (0, 100))) for element in self.elements]).T
        low = np.maximum(low, np.isin(self.elements, constraints.present))
        sums = tuple(
            Sum(tuple(map(self.elements.index, terms(name))), *in_steps(*ends))
            for name, ends in constraints.sum_bounds.items()
        )
        max_elements = min(constraints.max_elements or len(self.elements), len(self.elements))
        return Lattice(self.divisions, tuple(low.tolist()), tuple(high.tolist()), max_elements, sums)

    def count(self, constraints: Constraints = UNCONSTRAINED) -> int:
        """How many rows the constraints allow."""
        return self.lattice(constraints).count() if constraints else self.size

    def allowed_rows(self, constraints: Constraints) -> Ints:
        """The ascending rows that the constraints allow. The cost is their number, so call `check_size` first."""
        return self.rows_of(self.lattice(constraints).steps()) if constraints else np.arange(1, self.size + 1)

    def check_size(self, limit: int, job: str, constraints: Constraints = UNCONSTRAINED) -> int:
        """The number of allowed rows, unless it is zero or past the limit for a job such as "prompt mode"."""
        count = self.count(constraints)
        where = f"{self.system} at a step of {self.step:g} at.%"
        if count == 0:
            raise InputError(f"no composition of {where} meets the constraints: widen them, or use a finer step")
        if count <= limit and self.size <= MAX_ROW:
            return count
        advice = self._advice(lambda grid: 0 < grid.count(constraints) <= limit)
        if count <= limit:
            raise LimitError(f"{where} has {self.size:,} rows before any constraint, too many to number: {advice}")
        raise LimitError(f"{where} has {count:,} compositions, and the limit for {job} is {limit:,}: {advice}")

    def _advice(self, fits: Callable[[Self], bool]) -> str:
        """The way out of a limit: the finest round step that fits."""
        coarser = (replace(self, divisions=divisions) for divisions in _ROUND_DIVISIONS if divisions < self.divisions)
        found = next((grid for grid in coarser if grid.size <= MAX_ROW and fits(grid)), None)
        return f"a step of {found.step:g} at.% would fit" if found else "use fewer elements or tighter bounds"

    @cached_property
    def _later_rows(self) -> Ints:
        """At [i, r], the rows that agree before element i and leave fewer than r steps for the elements after it.

        Those rows come later, and summed over i they are all that do: the combinatorial number system.
        """
        if self.size > MAX_ROW:
            self.check_size(MAX_ROW, "numbering rows")
        table = np.empty((len(self.elements) - 1, self.divisions + 1), dtype=np.int64)
        line = np.arange(self.divisions + 1)
        for element in reversed(range(len(table))):
            table[element] = line
            line = line.cumsum()
        return table
