"""The balance: the element that an alloy's table leaves out, or marks `bal.`, since it is all the rest."""

import re

import numpy as np

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.reading.arrays import is_text, matches
from compsieve.store.reading.cells import BALANCE
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import option

from .element_headers import Basis, ElementHeader, element_header, to_symbol

TOO_MUCH = "its elements leave no room for the balance"

_USUAL_BALANCES = ("Fe", "Al", "Ni", "Ti", "Cu", "Mg", "Co", "Zr")
_ROUNDING = 0.02
_MOST_CARBON = 5  # wt.%, in cast iron
_LEAST_TOTAL_BY_WEIGHT = 75  # percent
_LEAST_TOTAL = 50


def balance_symbol(options: ReadOptions) -> str | None:
    """The element that the user named as the balance."""
    if not options.balance:
        return None
    symbol = to_symbol(options.balance)
    if symbol is None:
        raise InputError(f'{option("balance")} takes one element symbol, and "{options.balance}" is not one')
    return symbol


def balance_cells(table: Table, header: str) -> Mask:
    """Where a column says `bal.`."""
    column = table.columns[header]
    return matches(column, BALANCE) if is_text(column) else np.zeros(len(column), bool)


def has_balance(table: Table, options: ReadOptions) -> bool:
    """Whether the user or a cell names a balance."""
    texts = [header for header, column in table.columns.items() if is_text(column) and element_header(header)]
    return bool(options.balance) or any(balance_cells(table, header).any() for header in texts)


def whole_of(table: Table, columns: list[ElementHeader], totals: Floats, basis: Basis | None) -> float:
    """100 or 1: what the listed elements, which sum to `totals`, and the balance make together."""
    if table.whole is None and len(totals):
        table.whole = _judged_whole(table, columns, totals, basis)
    return table.whole or 1.0


def _judged_whole(table: Table, columns: list[ElementHeader], totals: Floats, basis: Basis | None) -> float:
    if _says(table, columns, "%|pct|perc") or (totals > 1 + _ROUNDING).any():
        return 100.0
    if _says(table, columns, r"frac|^[xw][_( ]"):
        return 1.0
    if basis == Basis.WEIGHT:
        return 100.0
    if any(each.symbol == "C" for each in columns):  # a plain steel has less than 1% of everything
        raise InputError(
            f"{table.label}: the amounts beside the balance may be fractions or percent. "
            'Say which in the headers, as in "C (wt%)" or "C (fraction)"'
        )
    table.warn("no row sums to more than 1, so the balance fills up to 1; put % in the headers if these are percent")
    return 1.0


def rest_of_whole(totals: Floats, whole: float) -> Floats:
    """What the totals leave of the whole. NaN where they exceed it by more than rounding."""
    return np.where(totals > whole * (1 + _ROUNDING), np.nan, np.maximum(whole - totals, 0))


def refuse_missing_balance(table: Table, columns: list[ElementHeader], basis: Basis | None, named: bool) -> None:
    """Stop where the columns are an alloy's additions, which would be blown up to 100% if divided by their sum.

    A user who `named` the elements may mean their ratios, as with a film whose substrate is not listed.
    """
    values = {each.symbol: table.amounts(each.header) for each in columns}
    totals = sum(values.values(), np.zeros(len(table.rows)))
    totals = totals[totals > 0]
    if not len(totals) or np.mean(np.abs(totals - 1) <= 2.5 * _ROUNDING) > 0.5:
        return
    usual = float(np.median(totals))
    in_percent = _says(table, columns, r"%|pct|perc|\bwt\b") or _is_weight_percent(columns, basis)
    falls_short = usual < (_LEAST_TOTAL_BY_WEIGHT if basis == Basis.WEIGHT else _LEAST_TOTAL)
    is_steel = _are_additions_to_steel(values)
    if not falls_short or not (is_steel or (in_percent and not named)):
        return

    choices = [symbol for symbol in _USUAL_BALANCES if symbol not in values] or [""]
    message = f"{table.label}: the elements sum to about {usual:.3g}%, so most of each sample is not listed. "
    if is_steel:
        raise AmbiguityError(message + f"If it is a steel, give {option('balance', 'Fe')}", "balance", choices)
    raise AmbiguityError(
        message + f"Name the element that makes up the rest, as in {option('balance', choices[0] or None)}, "
        f"or give {option('elements', list(values))} to use the ratios of these alone",
        "balance",
        choices,
    )


def _are_additions_to_steel(amounts: dict[str, Floats]) -> bool:
    """Whether there is manganese and a little carbon, with neither iron nor oxygen, and not in numbers of atoms."""
    if "Fe" in amounts or "O" in amounts or not {"C", "Mn"} <= set(amounts):
        return False
    are_counts = all((column == column.round()).all() for column in amounts.values())
    return bool(amounts["C"].max() < _MOST_CARBON) and not are_counts


def _is_weight_percent(columns: list[ElementHeader], basis: Basis | None) -> bool:
    """Whether weight percent was stated by a note or by the user. Grams and ppm are stated in headers."""
    return basis == Basis.WEIGHT and not any(each.basis for each in columns)


def _says(table: Table, columns: list[ElementHeader], pattern: str) -> bool:
    """Whether any of the columns has this in its header or unit."""
    texts = [f"{each.header} {table.units.get(each.header, '')}" for each in columns]
    return any(re.search(pattern, text, re.IGNORECASE) for text in texts)
