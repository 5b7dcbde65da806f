"""Formulas whose fractions nearly agree. A formula is no measurement: `SrTi0.995Nb0.005O3` is not `SrTiO3`."""

import math

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Mask
from compsieve.store.reading.formulas import UnreadableError, read_formula

EQUAL_FRACTIONS = 1e-6
"""Between those of one compound, however it is written."""

_WHOLES = (1, 100)
_ROUNDED_TO = 3  # decimals of a fraction


def are_other_compounds(distances: Floats, ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> Mask:
    """Which pairs of formulas, whose fractions differ by at most these `distances`, do so by more than a rounding."""
    differ = distances > EQUAL_FRACTIONS
    for pair in np.flatnonzero(differ):
        differ[pair] = not _may_be_one_compound(ours[pair].as_py() or "", theirs[pair].as_py() or "")
    return differ


def _may_be_one_compound(one: str, other: str) -> bool:
    try:
        first, second = (_amounts(text) for text in (one, other))
    except UnreadableError:  # then only the fractions can tell
        return True
    return first.keys() == second.keys() and (_may_be_rounded(first, second) or _may_be_rounded(second, first))


def _amounts(formula: str) -> dict[str, float]:
    return {symbol: amount for symbol, amount in read_formula(formula, decimal_comma=True).amounts.items() if amount}


def _may_be_rounded(rounded: dict[str, float], exact: dict[str, float]) -> bool:
    """Whether one is written in shares of a whole, and the other's shares need rounding: `Fe33.3Ni66.7` and `FeNi2`."""
    is_in_shares = any(math.isclose(sum(rounded.values()), whole, rel_tol=0.011) for whole in _WHOLES)
    shares = np.array(list(exact.values())) / sum(exact.values())
    return is_in_shares and np.abs(shares - shares.round(_ROUNDED_TO)).max() > EQUAL_FRACTIONS
