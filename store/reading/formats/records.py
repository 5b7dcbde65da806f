"""Python's own lists as tables: formulas, dicts, and mappings such as pymatgen's Composition."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.reading.arrays import from_texts
from compsieve.store.reading.columns.dict_rows import not_an_amount, not_an_element
from compsieve.store.reading.columns.element_headers import Odds, element_header
from compsieve.store.reading.columns.headers import axis, is_the_formula
from compsieve.store.reading.columns.sums import WHOLE, distance_from_whole

_ELEMENT_OF = {symbol: symbol for symbol in SYMBOLS} | {"D": "H"}
_ION = re.compile(r"([A-Z][a-z]?)[0-9.]*[-+](?:,spin=.*)?")


class ItemTable(NamedTuple):
    columns: pa.Table
    elements: tuple[str, ...]
    """The columns that are known to be elements."""
    faults: dict[int, str]
    """For the number of each row that is a dict among formulas but no composition, why."""


def is_list(source: object) -> bool:
    """Whether a source is a list, a tuple, or an array or Series of one dimension, or an array of one column."""
    return isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1 or _is_one_column(source)


def items_of(source: Any) -> list[Any]:
    """The items of a source that `is_list`."""
    return list(np.asarray(source)[:, 0] if _is_one_column(source) else source)


def _is_one_column(source: object) -> bool:
    return isinstance(source, np.ndarray) and source.shape[1:] == (1,)


def from_items(items: Sequence[Any]) -> ItemTable:
    """A list as a table. Dicts alone are its rows, and may have further keys. Among formulas, they may not."""
    records = [item for item in items if not is_missing(item)]
    if records and all(isinstance(item, Mapping) for item in records):
        return _from_records([{} if is_missing(item) else _by_header(item) for item in items])
    if not all(isinstance(item, str | Mapping) for item in records):
        raise InputError("a list of compositions must hold only formulas or {element: amount} dicts")
    columns = pa.table({"formula": from_texts([as_formula(item) for item in items])})
    faults = {row: fault_of(item) for row, item in enumerate(items, start=1) if isinstance(item, Mapping)}
    return ItemTable(columns, (), {row: fault for row, fault in faults.items() if fault})


def fault_of(item: Mapping[Any, Any]) -> str | None:
    """Why a mapping is no composition, or None. Amounts that are text are for the caller to read."""
    for key in item:
        if element_of(key) is None:
            return not_an_element(key)
    numbers = _numbers(item)
    is_whole = distance_from_whole(np.array(sum(numbers.values()))) <= WHOLE if len(numbers) < len(item) else True
    for key, value in item.items():
        if is_missing(value) and not is_whole:
            return f"it has no amount of {element_of(key)}, and the others do not sum to a whole"
    noise = WHOLE * sum(amount for amount in numbers.values() if amount > 0)  # as in `negative_rows`
    return next((not_an_amount(element_of(key)) for key, amount in numbers.items() if amount < -noise), None)


def numeric_keys(items: Sequence[Any]) -> list[str]:
    """The headers under which any dict of a list has a number."""
    records = (_by_header(item) for item in items if isinstance(item, Mapping))
    return list(dict.fromkeys(header for record in records for header in _numbers(record)))


def _numbers(item: Mapping[Any, Any]) -> dict[Any, float]:
    """Those of a mapping's values that are numbers."""
    numbers = {}
    for key, value in item.items():
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            continue
        if not math.isnan(number):
            numbers[key] = number
    return numbers


def is_missing(item: object) -> bool:
    """Whether an item is None, NaN or pandas' NA."""
    return item is None or (isinstance(item, float) and math.isnan(item)) or type(item).__name__ == "NAType"


def as_formula(item: Any) -> str:
    """A formula as it is, and a mapping as a formula with every digit. The grammar then judges both alike."""
    if isinstance(item, str):
        return item.strip()
    if is_missing(item):
        return ""
    if fault_of(item):
        return str(dict(item))  # which is no formula. Written as one, the key NI would be N and I.
    return " ".join(
        f"{header}{_digits(amount)}" for header, amount in _by_header(item).items() if not is_missing(amount)
    )


def _digits(amount: Any) -> str:
    try:
        return f"{max(float(amount), 0.0)!r}"
    except (TypeError, ValueError, OverflowError):
        return f"={amount}"


def element_of(key: object) -> str | None:
    """The element that a key stands for: `Fe` for "Fe", for "Fe3+", and for pymatgen's Element or Species."""
    name = str(getattr(key, "symbol", key))
    if name not in _ELEMENT_OF and (ion := _ION.fullmatch(name)):
        name = ion[1]
    return _ELEMENT_OF.get(name)


def _by_header(record: Mapping[Any, Any]) -> dict[str, Any]:
    """A mapping under text keys. The ions of one element are added up."""
    cells: dict[str, Any] = {}
    for key, value in record.items():
        header = key if key == "D" else element_of(key) or str(key)  # a column headed D is more often a diameter
        cells[header] = cells[header] + value if header in cells else value
    return cells


def _from_records(records: list[dict[str, Any]]) -> ItemTable:
    headers = list(dict.fromkeys(header for record in records for header in record))
    elements = _element_keys(headers)
    absent = {header: 0 if header in elements or _is_sure(header) else None for header in headers}
    columns = {header: _column([record.get(header, absent[header]) for record in records]) for header in headers}
    return ItemTable(pa.table(columns), elements, {})


def _column(cells: list[Any]) -> pa.Array | pa.ChunkedArray:
    """Cells of one type as they are. Mixed ones, such as 410 and "failed", become text and are read as in a file."""
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        return from_texts(["" if is_missing(cell) else str(cell) for cell in cells])


def _element_keys(headers: list[str]) -> tuple[str, ...]:
    """The keys that are elements. Empty if the dicts are rows of some other table, whose headers are then weighed."""
    symbols = [header for header in headers if header in SYMBOLS]
    if "X" in headers and "y" not in map(axis, set(headers) - {"Y"}):
        symbols = [symbol for symbol in symbols if symbol != "Y"]  # a position on the wafer
    others = [header for header in headers if header not in symbols]
    if not others:
        return tuple(symbols)
    # In {"formula": "MgB2", "Tc": 39} and {"row": 3, "V": 1.5}, the symbols are what was measured.
    others_give_composition = any(map(is_the_formula, others)) or any(map(_is_sure, others))
    return () if others_give_composition or not any(map(_is_sure, symbols)) else tuple(symbols)


def _is_sure(header: str) -> bool:
    element = element_header(header)
    return element is not None and element.odds == Odds.SURE
