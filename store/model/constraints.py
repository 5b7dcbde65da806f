"""Which compositions may be chosen: bounds for elements and sums of them, required elements, a number of elements."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from compsieve.store.arguments import listed, named_values
from compsieve.store.errors import InputError

from .composition import NAMED_ELEMENTS, SYMBOLS, Floats, Mask

SLACK = 1e-5
"""At.% by which a bound may be passed: more than float32 rounding, far less than any instrument resolves."""


@dataclass(frozen=True)
class Constraints:
    """Conditions that a composition must all meet. Falsy when there are none."""

    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Lowest and highest at.% of an element, or of a sum such as `Pd+Ru`, both included."""
    require: tuple[str, ...] = ()
    """Elements whose fraction must be above zero."""
    max_elements: int | None = None
    """How many elements may have a fraction above zero."""

    def __post_init__(self) -> None:
        for name, (low, high) in self.bounds.items():
            if not 0 <= low <= high <= 100:
                raise InputError(f"bound {name}={low:g}:{high:g} must run from low to high, within 0 to 100 at.%")
            required = sorted(set(terms(name)) & set(self.require))
            if high == 0 and required:
                raise InputError(f"{required[0]} is required, but its upper bound is 0 at.%")
        least = sum(low for low, _ in self.element_bounds.values())
        if least > 100 + SLACK:
            raise InputError(f"the lower bounds add up to {least:g} at.%, so no composition meets them")
        if self.max_elements is not None and self.max_elements < len(self.present):
            raise InputError(
                f"{', '.join(self.present)} must all be present, but the maximum number of elements is "
                f"{self.max_elements}"
            )

    def __bool__(self) -> bool:
        return bool(self.bounds or self.require) or self.max_elements is not None

    @classmethod
    def parse(
        cls,
        bounds: Sequence[str] | Mapping[str, Any] | None = None,
        require: Sequence[str] | None = None,
        max_elements: int | None = None,
    ) -> Self:
        """From options such as `["Pt=10:40", "Pd+Ru=:5"]` or `{"Pt": (None, 40)}`, and `["Ag,Pd"]`."""
        ranges: dict[str, tuple[float, float]] = {}
        for name, typed in named_values(bounds, split=True):
            ends = _range(name, typed)
            bounded = _sum_name(name)
            if ranges.setdefault(bounded, ends) != ends:
                raise InputError(f"{bounded} has two bounds: give both ends in one, as in {bounded}=10:40")
        if max_elements is not None and not (isinstance(max_elements, Integral) and max_elements >= 1):
            raise InputError(f"the maximum number of elements must be a whole number from 1 up, not {max_elements!r}")
        required = sorted({named_element(name) for name in listed(require, split=True)})
        return cls(ranges, tuple(required), None if max_elements is None else int(max_elements))

    @property
    def element_bounds(self) -> dict[str, tuple[float, float]]:
        return {name: ends for name, ends in self.bounds.items() if len(terms(name)) == 1}

    @property
    def sum_bounds(self) -> dict[str, tuple[float, float]]:
        return {name: ends for name, ends in self.bounds.items() if len(terms(name)) > 1}

    @property
    def present(self) -> list[str]:
        """The elements that cannot be left out, being required or bounded above zero."""
        return sorted({*self.require, *(element for element, (low, _) in self.element_bounds.items() if low > 0)})

    @property
    def absent(self) -> set[str]:
        """The elements whose upper bound is 0, alone or in a sum."""
        return {element for name, (_, high) in self.bounds.items() if high == 0 for element in terms(name)}

    def without(self, elements: Collection[str]) -> Self:
        """These constraints, and an upper bound of 0 for each of the elements."""
        if both := set(elements) & set(self.present):
            raise InputError(f"{min(both)} cannot be both present and absent")
        return replace(self, bounds={**self.bounds, **dict.fromkeys(sorted(elements), (0.0, 0.0))})

    def check(self, elements: Sequence[str]) -> None:
        """Refuse constraints that name another element, or that no mix of these elements can meet."""
        bounded = {element for name in self.bounds for element in terms(name)}
        unknown = sorted({*bounded, *self.require} - set(elements))
        if unknown:
            raise InputError(f"a constraint names {', '.join(unknown)}, but the elements are {', '.join(elements)}")
        highs = sorted((self.bounds.get(element, (0, 100))[1] for element in elements), reverse=True)
        most = sum(highs[: self.max_elements])
        if most < 100 - SLACK:
            raise InputError(f"the upper bounds reach only {most:g} at.% together, so no composition meets them")

    def allows(self, elements: Sequence[str], fractions: Floats) -> Mask:
        """Which rows of samples × elements meet every constraint."""
        self.check(elements)
        allowed = np.ones(len(fractions), dtype=np.bool_)
        for name, (low, high) in self.bounds.items():
            percent = 100 * fractions[:, [elements.index(element) for element in terms(name)]].sum(axis=1)
            allowed &= percent >= low - SLACK
            allowed &= (percent <= high + SLACK) if high else (percent == 0)
        for element in self.present:
            allowed &= fractions[:, elements.index(element)] > 0
        if self.max_elements is not None:
            allowed &= np.count_nonzero(fractions, axis=1) <= self.max_elements
        return allowed

    def to_json(self) -> dict[str, Any]:
        """Plain data, the same in whatever order the constraints were given. `parse(**data)` reads it back."""
        return {
            "bounds": {element: [float(end) for end in ends] for element, ends in sorted(self.bounds.items())},
            "require": sorted(set(self.require)),
            "max_elements": self.max_elements,
        }


def terms(name: str) -> list[str]:
    """The elements that a bound is about."""
    return name.split("+")


def element_symbol(text: str) -> str:
    """The symbol that a user typed, in any letter case."""
    symbol = str(text).strip().capitalize()
    if symbol not in SYMBOLS:
        raise InputError(f'"{text}" is not an element symbol such as Ag or Pt')
    return symbol


def named_element(text: str) -> str:
    """The symbol of an element that a user typed as a symbol or by its English name. `TiN` is not tin."""
    typed = str(text).strip()
    is_word = typed[1:].islower() or typed.isupper()
    return NAMED_ELEMENTS[typed.lower()] if is_word and typed.lower() in NAMED_ELEMENTS else element_symbol(text)


def _sum_name(text: str) -> str:
    """An element or a sum as it was typed, in one spelling: `ru + pd` is `Pd+Ru`."""
    symbols = sorted(map(named_element, terms(str(text))))
    if len(set(symbols)) < len(symbols):
        raise InputError(f'the sum "{text}" names an element twice')
    return "+".join(symbols)


def _range(element: str, ends: Any) -> tuple[float, float]:
    """The lowest and highest at.%, from `"10:40"`, `":40"` or `(10, None)`."""
    try:
        low, high = (end.strip() or None for end in ends.split(":")) if isinstance(ends, str) else ends
        return 0.0 if low is None else float(low), 100.0 if high is None else float(high)
    except (TypeError, ValueError):
        typed = f"{element}={ends}".rstrip("=")
        raise InputError(f'cannot read the bound "{typed}": write Pt=10:40, Pt=10: or Pd+Ru=:70 in at.%') from None
