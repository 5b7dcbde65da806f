"""Python arguments, in the forms in which people give them."""

from numbers import Integral
from typing import Any

from .errors import InputError


def listed(value: Any, split: bool = False) -> list[Any]:
    """Nothing, one thing or several as a list. With `split`, "Ag,Pd" counts as two."""
    several = isinstance(value, list | tuple | range | set) or getattr(value, "ndim", None) == 1
    values = [] if value is None else list(value) if several else [value]
    return [part.strip() for text in values for part in str(text).split(",") if part.strip()] if split else values


def whole(value: Any, option: str) -> int:
    """A count, which in a notebook is often one of NumPy's."""
    if not isinstance(value, Integral):
        raise InputError(f"the {option} must be a whole number, not {value!r}")
    return int(value)
