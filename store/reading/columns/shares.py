"""Element columns as a matrix: what empty, negative and worded cells mean, and whether the rows sum to a whole."""

import re
from dataclasses import dataclass, replace

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.reading.arrays import blank, is_text, matches
from compsieve.store.reading.cells import BALANCE, NOT_DETECTED, NOT_STATED
from compsieve.store.reading.number_columns import type_columns
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import LARGEST_AMOUNT, Table
from compsieve.store.wording import listing, some_rows

from .balance import TOO_MUCH, balance_cells, balance_symbol, rest_of_whole, whole_of
from .dict_rows import StrayKeys, negative_rows, stray_keys
from .element_headers import Basis, ElementHeader, Odds
from .elements import element_headers
from .sums import WHOLE, describe_short_rows, distance_from_whole

_FAINT = 0.25  # of the usual share of the chosen elements
_GAP = "an element's cell has no number and the others do not sum to a whole. Write 0 where an element is absent"
_TWO_BALANCES = "more than one of its elements is the balance"


@dataclass(frozen=True)
class Shares:
    elements: tuple[str, ...]
    values: Floats
    """Rows × elements. A row of unknown composition is all zeros."""
    unit: str
    unused_columns: tuple[str, ...]
    """Columns of elements that were left out."""
    faint: Mask | None
    reasons: dict[int, str]
    """For the position of each row that was made zeros, why."""


def read_shares(
    table: Table, columns: list[ElementHeader], excluded: set[str], options: ReadOptions, basis: Basis | None
) -> Shares:
    """The amounts in these columns, less the excluded elements, with the balance filled in."""
    chosen = [each for each in columns if each.symbol not in excluded]
    elements = [each.symbol for each in chosen]
    strays = stray_keys(table) if table.elements and not options.elements else StrayKeys({}, ())
    faults = negative_rows(table, chosen) | strays.reasons if table.elements else {}
    values = _read_cells(table, chosen, list(faults))
    gaps = np.isnan(values)
    np.fmax(values, 0, out=values)

    # Elements that the user left out are still part of the whole that the instrument reported.
    chosen_headers = {each.header for each in chosen}
    given_headers = {each.header for each in columns}
    others = [each for each in element_headers(table) if each.header not in chosen_headers]
    likely = [each for each in others if each.header in given_headers or each.odds >= Odds.LIKELY]
    left_out = [each for each in likely if each.symbol not in elements]
    left_out_totals = np.zeros(len(values))
    for each in left_out:
        left_out_totals += table.amounts(each.header)

    balance = balance_symbol(options)
    is_balance = _balance_places(table, chosen, gaps, balance)
    if balance and balance not in {*elements, *excluded}:
        elements.append(balance)
        needs_balance = ~gaps.all(axis=1) & ~is_balance.any(axis=1)
        is_balance = np.column_stack([is_balance, needs_balance])
        values = np.column_stack([values, np.zeros(len(values))])
        gaps = np.column_stack([gaps, np.zeros(len(values), bool)])
    reasons: dict[int, str] = {}
    if is_balance.any():
        reasons = _fill_balance(table, chosen, values, left_out_totals, is_balance, basis)
        gaps &= ~is_balance
    values[list(faults)] = 0  # the balance would fill them
    reasons |= faults

    own = values.sum(axis=1)
    used = own > 0
    is_whole_alone = distance_from_whole(own[used]).sum() < distance_from_whole((own + left_out_totals)[used]).sum()
    totals = own if is_whole_alone else own + left_out_totals
    distances = distance_from_whole(totals)
    if table.gap_tolerance is None:
        table.gap_tolerance = _gap_tolerance(gaps, values, distances, used)
    if gaps.any():
        unknown = _unknown_rows(table, used & gaps.any(axis=1), distances > table.gap_tolerance)
        reasons |= dict.fromkeys(np.flatnonzero(unknown).tolist(), _GAP)
        values[unknown] = 0
        used &= ~unknown

    faint = _faint_rows(table, own, totals, used) if left_out else None
    unused_columns = [each.header for each in others if each in left_out or each.odds == Odds.SURE]
    unused_columns += [header for header in table.columns if re.fullmatch("(?i)substrate .*%.?", header)]
    unused_columns += [header for header in strays.headers if header not in unused_columns]
    return Shares(tuple(elements), values, _unit_of(table, totals, used), tuple(unused_columns), faint, reasons)


def _read_cells(table: Table, columns: list[ElementHeader], skipped: list[int]) -> Floats:
    """Rows × columns, with NaN where a cell gives no amount. Skipped rows and undetected amounts are zero."""
    values = np.empty((len(table.rows), len(columns)), order="F")
    undetected = np.zeros(values.shape, bool)
    for place, each in enumerate(columns):
        values[:, place], undetected[:, place] = _read_column(table, each.header)
    values[skipped], undetected[skipped] = 0, False
    if undetected.any():
        headers = [each.header for place, each in enumerate(columns) if undetected[:, place].any()]
        rows = some_rows(table.rows[undetected.any(axis=1)])
        table.warn(f"amounts below a limit of detection were read as zero, under {listing(headers)} in {rows}")
        values[undetected] = 0
    negative = (values < 0).any(axis=1)
    if negative.any():
        table.warn(f"negative amounts were read as zero in {some_rows(table.rows[negative])}")
    return values


def _read_column(table: Table, header: str) -> tuple[Floats, Mask]:
    """A column's numbers, and where it says that the element was not detected."""
    column = table.columns[header]
    undetected = np.zeros(len(column), bool)
    if is_text(column):
        undetected = matches(column, NOT_DETECTED)
        worded = undetected | matches(column, f"{BALANCE}|{NOT_STATED}")
        table = replace(
            table, columns={header: blank(column, worded)}, units=dict(table.units), failed={}, bounds={}, errors={}
        )
        type_columns(table, None)
        if is_text(table.columns[header]) and (stray := table.stray(header)):
            raise InputError(f"{stray}. Write 0 if the element is absent, or empty the cell to leave the row out")
    if header in table.failed:
        cell = table.cell(header, int(np.argmax(table.failed[header])))
        raise InputError(f'{cell}: "failed" is not an amount. Empty the cell to leave the row out')
    numbers = table.numbers(header)
    huge = np.abs(numbers) > LARGEST_AMOUNT
    if huge.any():
        raise InputError(f"{table.cell(header, int(np.argmax(huge)))}: {numbers[huge][0]} is not an amount")
    if header in table.bounds:
        undetected |= table.bounds[header] < 0
    return numbers, undetected


def _balance_places(table: Table, columns: list[ElementHeader], gaps: Mask, named: str | None) -> Mask:
    """The cells that say `bal.`, and in other rows the empty cell of the element that the user named."""
    places = np.zeros(gaps.shape, bool)
    for place, each in enumerate(columns):
        places[:, place] = balance_cells(table, each.header)
    open_rows = ~places.any(axis=1) & ~gaps.all(axis=1)
    for place, each in enumerate(columns):
        if each.symbol == named:
            places[:, place] |= gaps[:, place] & open_rows
    return places


def _fill_balance(
    table: Table,
    columns: list[ElementHeader],
    values: Floats,
    left_out_totals: Floats,
    places: Mask,
    basis: Basis | None,
) -> dict[int, str]:
    """Write what each row leaves of the whole into its place in `values`. Returns why some rows were made zeros."""
    totals = values.sum(axis=1) + left_out_totals
    rest = rest_of_whole(totals, whole_of(table, columns, totals, basis))
    counts = places.sum(axis=1)
    too_much = (counts == 1) & np.isnan(rest)
    values += np.where(places, rest[:, None], 0)
    values[too_much | (counts > 1)] = 0
    reasons = dict.fromkeys(np.flatnonzero(too_much).tolist(), TOO_MUCH)
    return reasons | dict.fromkeys(np.flatnonzero(counts > 1).tolist(), _TWO_BALANCES)


def _unit_of(table: Table, totals: Floats, used: Mask) -> str:
    """What the rows' sums show the amounts to be. Warns where they are not one whole."""
    percent = used & (totals > 10)
    off = used & (distance_from_whole(totals) > WHOLE)
    has_both_wholes = 0 < percent.sum() < used.sum()
    table.short_rows = describe_short_rows(np.where(used, totals, 0), table.rows)
    if table.elements:  # dicts may hold any ratios
        if table.short_rows:
            table.warn(table.short_rows)
    elif off.any() or has_both_wholes:
        odd = off if off.any() else min(percent, used & ~percent, key=np.count_nonzero)
        low, high = f"{totals[used].min():.3g}", f"{totals[used].max():.3g}"
        table.warn(
            f"the elements sum to {low if low == high else f'between {low} and {high}'}, not to one whole, in "
            f"{some_rows(table.rows[odd])}; each row was divided by its own sum"
        )
    if 2 * off.sum() > used.sum():
        return "relative amounts"
    return "at.%" if 2 * percent.sum() > used.sum() else "atomic fractions"


def _faint_rows(table: Table, own: Floats, totals: Floats, used: Mask) -> Mask:
    """The rows that are nearly all of elements left out. Off the film, the ratios of the others are noise."""
    shares = own / np.where(used, totals, np.inf)
    faint = used & (shares < _FAINT * np.median(shares[used])) if used.any() else used
    if faint.any():
        table.warn(
            f"in {some_rows(table.rows[faint])} the chosen elements are faint beside those left out, as on bare "
            "substrate, so no batch will hold them"
        )
    return faint


def _gap_tolerance(gaps: Mask, values: Floats, distances: Floats, used: Mask) -> float:
    """How far from a whole a row of this table may sum for its empty cells to be taken for zero."""
    gapped = used & gaps.any(axis=1)
    complete = used & ~gapped
    # Some people leave absent elements empty. They then do it often, and write no zeros.
    are_gaps_common = gapped.sum() > 1 and 4 * gapped.sum() >= used.sum()
    empty_means_absent = are_gaps_common and not ((values == 0) & ~gaps)[used].any()
    if empty_means_absent and np.median(distances[used]) > WHOLE and not (distances[complete] <= WHOLE).any():
        return np.inf  # numbers of atoms, as in Fe 2, O 3: there is no whole to compare with
    rounding = np.quantile(distances[complete], 0.95) if complete.any() and not empty_means_absent else WHOLE
    return float(np.clip(rounding, 0.002, WHOLE))


def _unknown_rows(table: Table, gapped: Mask, leaves_room: Mask) -> Mask:
    """The rows in which an empty cell cannot be taken for zero, because the other elements leave room for more."""
    zeros = gapped & ~leaves_room
    if zeros.any():
        table.warn(f"element cells without a number were read as zero in {some_rows(table.rows[zeros])}")
    return gapped & leaves_room
