"""A table of the elements' prices."""

import math
import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.constraints import element_symbol
from compsieve.store.model.prices import atomic_mass
from compsieve.store.wording import listing

from .arrays import compute, filled, is_text, keep
from .formats.records import is_list
from .formats.sources import read_table
from .number_columns import type_columns
from .options import DEFAULTS, Source
from .table import Table

_PRICE = re.compile(r"(?i)price|cost|preis|usd|eur|[$€£]")
_CURRENCY = "[$€£¥]"
_PER_MOLE = re.compile(r"(?i)(?:per|/)[ _]*mol")

_UNIT = re.compile(r"(?i)(?:.*[ _])?(?:units?|einheit|currency|währung|per|basis)")
_HOW = "It needs a column of element symbols, and one of their prices by mass"


def read_prices(source: "Source | Mapping[str, Any]") -> tuple[dict[str, float], list[str]]:
    """Each element's price by mass, from a mapping or a table, and notes for the user. Empty cells are skipped."""
    if isinstance(source, Mapping) or (hasattr(source, "items") and is_list(source)):  # a Series, by element
        return _checked(list(source.items())), []
    table = read_table(source, DEFAULTS)
    _drop_currency(table)
    if len(table.rows) == 1 and set(table.columns) <= set(SYMBOLS):  # the elements head the columns
        priced = [header for header, column in table.columns.items() if not column.null_count]
        return _checked([(header, float(table.numbers(header)[0])) for header in priced]), []
    symbols = _symbol_column(table)
    header = _price_column(table)
    pairs = zip(table.columns[symbols].to_pylist(), table.columns[header].to_pylist(), strict=True)
    prices = _checked([(symbol, price) for symbol, price in pairs if symbol and price is not None])
    if not _PER_MOLE.search(" ".join([header, table.units.get(header, ""), *_stated_units(table, header)])):
        return prices, table.warnings
    per_kilogram = {element: 1000 * price / atomic_mass(element) for element, price in prices.items()}
    return per_kilogram, [*table.warnings, f"{table.label} gives prices per mole, which became prices per kilogram."]


def _drop_currency(table: Table) -> None:
    """Read a column such as `$30.00` as numbers, if all its cells have the same sign."""
    for header, column in table.columns.items():
        currencies = {sign for cell in _texts(column) for sign in re.findall(_CURRENCY, cell)[:1]}
        if len(currencies) == 1:
            table.columns[header] = compute("replace_substring_regex", column, rf"[ \xa0]*{_CURRENCY}[ \xa0]*", "")
    type_columns(table, None)


def _texts(column: pa.ChunkedArray) -> list[str]:
    return column.drop_null().to_pylist() if is_text(column) else []


def _symbol_column(table: Table) -> str:
    for header, column in table.columns.items():
        cells = _texts(column)
        if 2 * sum(cell.capitalize() in SYMBOLS for cell in cells) > len(cells):
            return header
    raise InputError(f"{table.label} is no table of prices. {_HOW}, and has {listing(table.columns)}")


def _price_column(table: Table) -> str:
    named = [header for header in table.columns if _PRICE.search(header)]
    numeric = [header for header in named or table.columns if not is_text(table.columns[header])]
    if len(numeric) == 1:
        return numeric[0]
    if len(named) == 1 and (stray := table.stray(named[0])):
        raise InputError(stray)
    raise InputError(f"which column of {table.label} holds the prices? {_HOW}, and has {listing(table.columns)}")


def _stated_units(table: Table, price_header: str) -> list[str]:
    """What the columns of units and currencies say. Refused if the priced rows differ in one of them."""
    is_priced = filled(table.columns[price_header])
    stated: list[str] = []
    for header, column in table.columns.items():
        if header == price_header or not _UNIT.fullmatch(header):
            continue
        units = {"".join(cell.casefold().split()): cell for cell in _texts(keep(column, is_priced))}
        if len(units) > 1:
            raise InputError(
                f'{table.label}: "{header}" holds {listing(units.values(), 4)}. '
                "Convert the prices to one currency and one unit of mass"
            )
        stated += units.values()
    return stated


def _checked(pairs: list[tuple[Any, Any]]) -> dict[str, float]:
    prices: dict[str, float] = {}
    for name, price in pairs:
        element = element_symbol(name)
        if isinstance(price, str | bool) or price is None or not 0 <= price < math.inf:
            raise InputError(f"the price of {element} must be a number from 0 up, not {price!r:.40}")
        if prices.setdefault(element, float(price)) != price:
            raise InputError(f"{element} has two prices: keep one")
    return prices
