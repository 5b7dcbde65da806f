"""Dicts as the rows of a table: those that would become another material if only their element keys were read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compsieve.store.model.composition import SYMBOLS, Floats, Mask
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .element_headers import ElementHeader, to_symbol
from .headers import axis, is_counter, is_id
from .sums import WHOLE, distance_from_whole

_ROUNDING = 1e-6
_CLOSER = 10
"""A key completes a row if it brings the row's sum this many times closer to a whole."""
_USUAL_NAMES = re.compile("[bcfhiknpsuvwy]|at|cm|in|no|pa|ra|tc|tm|CO|FE|NO|PA|RA|RH|TC|TM")
"""Symbols in another case that usually head something else: a lattice constant, a unit, a Faradaic efficiency."""


class StrayKeys(NamedTuple):
    reasons: dict[int, str]
    """For the position of each row in which such a key holds an amount, what is wrong."""
    headers: tuple[str, ...]


def not_an_element(key: object) -> str:
    return f"its key {key!r} is not an element symbol"


def not_an_amount(element: str | None) -> str:
    return f"its amount of {element} is not a number of zero or more"


def negative_rows(table: Table, columns: Sequence[ElementHeader]) -> dict[int, str]:
    """For the position of each row with an amount further below zero than an instrument's noise, what is wrong."""
    noise = WHOLE * sum(table.amounts(each.header) for each in columns)
    reasons: dict[int, str] = {}
    for each in columns:
        positions = np.flatnonzero(table.numbers(each.header) < -noise).tolist()
        reasons |= dict.fromkeys(positions, not_an_amount(each.symbol))
    return reasons


def stray_keys(table: Table) -> StrayKeys:
    """The keys that are no symbols but hold a share of the composition, as `Nii` does in {"Fe": 30, "Nii": 70}."""
    totals = _totals(table)
    reasons: dict[int, str] = {}
    headers = []
    for header in _further_numbers(table):
        holds = (table.amounts(header) > 0) & (totals > 0)
        if not holds.any():
            continue
        if _is_miscased(header) or _completes(table.amounts(header), totals, holds) or _misspells(table, header, holds):
            reasons |= dict.fromkeys(np.flatnonzero(holds).tolist(), not_an_element(header))
            headers.append(header)
    return StrayKeys(reasons, tuple(headers))


def warn_of_unread_keys(table: Table, keys: Sequence[str], read: Sequence[str]) -> None:
    """Name every key that is not read. No sum rules one out: {"Fe": 1, "Pl": 1} has a whole of Fe."""
    unread = [key for key in keys if key not in (*read, *table.elements)]
    if unread:
        table.warn(
            f"only element symbols count towards a composition, and not {listing(unread)}; see {option('elements')}"
        )


def _totals(table: Table) -> Floats:
    return np.sum([table.amounts(symbol) for symbol in table.elements], axis=0)


def _open_rows(table: Table) -> Mask:
    """The rows that may have room for more: those that make no whole, or all in a list that mostly gives ratios."""
    is_open = distance_from_whole(_totals(table)) > WHOLE
    return is_open | (2 * is_open.sum() >= len(is_open))


def _further_numbers(table: Table) -> list[str]:
    """The columns of numbers beside the elements, less ids and positions."""
    further = [header for header, column in table.columns.items() if not (header in table.elements or is_text(column))]
    return [header for header in further if not (is_id(header) or is_counter(header) or axis(header))]


def _is_miscased(header: str) -> bool:
    """Whether a key is a symbol in the wrong case, such as `pt` or `NI`, and no usual name of anything else."""
    return header not in SYMBOLS and header.capitalize() in SYMBOLS and not _USUAL_NAMES.fullmatch(header)


def _completes(amounts: Floats, totals: Floats, holds: Mask) -> bool:
    """Whether most rows that hold a key need it for a whole, in a list whose other rows make one."""
    without = distance_from_whole(totals)
    others = without[~holds & (totals > 0)]
    scatter = float(np.median(others)) if len(others) else 0
    is_needed = without > 3 * scatter + _ROUNDING
    is_whole = distance_from_whole(totals + amounts) <= np.minimum(WHOLE, without / _CLOSER + scatter)
    return scatter <= WHOLE and 2 * (is_needed & is_whole)[holds].sum() > holds.sum()


def _misspells(table: Table, header: str, holds: Mask) -> bool:
    """Whether a key such as `NI`, `nickel` or `Nii` stands in for an element that only other rows have."""
    symbol = to_symbol(header) or to_symbol(re.sub(r"(?i)(.)\1", r"\1", header))
    if symbol not in table.elements or len(header) == 1:
        return False
    is_beside_it = table.amounts(symbol)[holds].any()
    return not is_beside_it and bool(_open_rows(table)[holds].any())
