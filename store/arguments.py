"""Python arguments, in the forms in which people give them."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from .errors import InputError


def listed(value: Any, split: bool = False) -> list[Any]:
    """Nothing, one thing or several as a list. With `split`, "Ag,Pd" counts as two."""
    if value is None:
        return []
    is_several = isinstance(value, list | tuple | range | set) or getattr(value, "ndim", None) == 1
    values = list(value) if is_several else [value]
    if not split:
        return values
    parts = [part.strip() for text in values for part in str(text).split(",")]
    return [part for part in parts if part]


def named_values(given: Any, split: bool = False) -> list[tuple[Any, Any]]:
    """A mapping's items, or the two sides of each text such as `Pt=10:40`. `split` is as in `listed`."""
    if isinstance(given, Mapping):
        return list(given.items())
    sides = [str(text).partition("=") for text in listed(given, split)]
    return [(name, value) for name, _, value in sides]


def whole(value: Any, option: str) -> int:
    """A count, which in a notebook is often one of NumPy's."""
    if not isinstance(value, Integral):
        raise InputError(f"the {option} must be a whole number, not {value!r}")
    return int(value)
