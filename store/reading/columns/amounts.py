"""Each row's amounts of the elements, from element columns or from formulas, ready to be normalised."""

import re
from dataclasses import dataclass, replace

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, some_rows

from .elements import detect_columns, element_headers, miss_of_whole, named_columns
from .formulas import choose_formula_column, formula_candidates, read_formulas
from .headers import ElementHeader, Odds, is_formula, says_weight, to_symbol

_WHOLE = 0.02
"""A row within this share of 1 or 100 sums to a whole."""
_FAINT = 0.25  # of the usual share of the chosen elements


@dataclass(frozen=True)
class Amounts:
    elements: tuple[str, ...]
    values: Floats
    """Rows × elements, in proportion to numbers of atoms. A row of unknown composition is all zeros."""
    origin: str
    """The units or the column that they came in, for the summary."""
    headers: tuple[str, ...] = ()
    """The columns that they replace."""
    bystanders: tuple[str, ...] = ()
    """Columns of elements that were left out, which are not measurements either."""
    faint: Mask | None = None
    """The rows that are nearly all of those elements."""


def read_amounts(table: Table, options: ReadOptions) -> Amounts:
    """The composition of every row, less the elements in --exclude."""
    excluded = {to_symbol(name) or _refuse_exclusion(name) for name in options.exclude}
    columns: list[ElementHeader] = []
    if options.elements:
        columns = named_columns(table, options.elements)
    elif not options.formula_column:
        columns = detect_columns(table, excluded, has_formulas=bool(formula_candidates(table)))
        if len(columns) == 1:
            raise InputError(
                f'{table.label} has only one element column, "{columns[0].header}", so every sample would be pure. '
                f"Add a column for the balance, or pick from these with --elements: {listing(table.columns)}"
            )

    if columns:
        amounts = _from_columns(table, columns, excluded)
        by_weight = _by_weight(table, columns, options.weight_percent)
        if not options.elements and not by_weight:
            _compare_with_formulas(table, amounts, sure=any(each.odds == Odds.SURE for each in columns))
    elif header := choose_formula_column(table, options.formula_column):
        elements, values = read_formulas(table, header)
        amounts = _only(Amounts(elements, values, f'formulas in "{header}"'), [e not in excluded for e in elements])
        by_weight = options.weight_percent or says_weight([header])
    else:
        raise InputError(
            f"{table.label} has no element columns and no formula column. Its columns: {listing(table.columns)}. "
            "A library has one row for each sample. Point to its columns with --elements or --formula-column. "
            "If these are measurements, store their library first, then run: compsieve add LIBRARY --measurements FILE"
        )

    if amounts.elements and not (present := amounts.values.max(axis=0) > 0).all():
        if present.any():
            table.warn(f"left out {', '.join(np.array(amounts.elements)[~present])}, which no sample contains")
        amounts = _only(amounts, list(present))
    if by_weight:
        import periodictable

        masses = np.array([periodictable.elements.symbol(element).mass for element in amounts.elements])
        origin = "weight" if columns else f"{amounts.origin}, by weight"
        return replace(amounts, values=amounts.values / masses, origin=f"{origin}, converted to atomic fractions")
    return amounts


def _refuse_exclusion(name: str) -> str:
    raise InputError(f'--exclude takes element symbols, and "{name}" is not one')


def _only(amounts: Amounts, wanted: list[bool]) -> Amounts:
    elements = tuple(element for element, keep in zip(amounts.elements, wanted, strict=True) if keep)
    return amounts if all(wanted) else replace(amounts, elements=elements, values=amounts.values[:, wanted])


def _by_weight(table: Table, columns: list[ElementHeader], asked: bool) -> bool:
    if atomic := [each.header for each in columns if each.basis == "atomic"]:
        if asked:
            raise InputError(f"{table.label}: --weight-percent contradicts {listing(atomic, 3)}, which is by atom")
        return False
    return asked or any(each.basis == "weight" for each in columns) or says_weight(table.notes)


def _from_columns(table: Table, columns: list[ElementHeader], excluded: set[str]) -> Amounts:
    chosen = [each for each in columns if each.symbol not in excluded]
    values = np.empty((len(table.rows), len(chosen)), order="F")
    for place, each in enumerate(chosen):
        if is_text(table.columns[each.header]) and (stray := table.stray(each.header)):
            raise InputError(f"{stray}. Write 0 if the element is absent, or empty the cell to set the row aside")
        if each.header in table.failed:
            cell = table.cell(each.header, int(np.argmax(table.failed[each.header])))
            raise InputError(f'{cell}: "failed" is not an amount. Empty the cell to set the row aside')
        column = table.numbers(each.header)
        if (below := table.bounds.get(each.header, np.zeros(len(column))) < 0).any():
            table.warn(f'"{each.header}" is below a limit in {some_rows(table.rows[below])}, which was read as zero')
            column[below] = 0
        values[:, place] = column
        if (huge := np.abs(column) > 1e300).any():
            raise InputError(f"{table.cell(each.header, int(np.argmax(huge)))}: {column[huge][0]} is not an amount")
    gaps = np.isnan(values)
    if (negative := (values < 0).any(axis=1)).any():
        table.warn(f"negative amounts were read as zero in {some_rows(table.rows[negative])}")
    np.fmax(values, 0, out=values)

    # Elements that the user left out are still part of the whole that the instrument reported.
    symbols = {each.symbol for each in chosen}
    others = [each for each in element_headers(table) if each not in chosen]
    left_out = [e for e in others if e.symbol not in symbols and (e in columns or e.odds >= Odds.LIKELY)]
    own = values.sum(axis=1)
    used = own > 0
    totals = own + sum(np.clip(np.nan_to_num(table.numbers(each.header)), 0, 1e300) for each in left_out)
    if left_out and miss_of_whole(own[used]).sum() < miss_of_whole(totals[used]).sum():
        totals = own
    miss = miss_of_whole(totals)
    if gaps.any():
        unknown = _unknown_rows(table, gaps, values, miss, used)
        values[unknown] = 0
        used &= ~unknown

    faint = _faint_rows(table, own, totals, used) if left_out else None
    percent = used & (totals > 10)
    if (off := used & (miss > _WHOLE)).any() or 0 < percent.sum() < used.sum():
        odd = off if off.any() else min(percent, used & ~percent, key=np.count_nonzero)
        low, high = f"{totals[used].min():.3g}", f"{totals[used].max():.3g}"
        table.warn(
            f"the elements sum to {low if low == high else f'between {low} and {high}'}, not to one whole, in "
            f"{some_rows(table.rows[odd])}; each row was divided by its own sum"
        )
    origin = (
        "relative amounts"
        if 2 * off.sum() > used.sum()
        else "at.%"
        if 2 * percent.sum() > used.sum()
        else "atomic fractions"
    )
    bystanders = [e.header for e in others if e in left_out or e.odds == Odds.SURE]
    bystanders += [header for header in table.columns if re.fullmatch("(?i)substrate .*%.?", header)]
    return Amounts(
        tuple(e.symbol for e in chosen), values, origin, tuple(e.header for e in chosen), tuple(bystanders), faint
    )


def _faint_rows(table: Table, own: Floats, totals: Floats, used: Mask) -> Mask:
    """Off the film an instrument sees only substrate, and the ratios of the chosen elements are its noise."""
    shares = own / np.where(used, totals, np.inf)
    faint = used & (shares < _FAINT * np.median(shares[used])) if used.any() else used
    if faint.any():
        table.warn(
            f"in {some_rows(table.rows[faint])} the chosen elements are faint beside those left out, as on bare "
            "substrate, so --budget and suggest pass them over"
        )
    return faint


def _unknown_rows(table: Table, gaps: Mask, values: Floats, miss: Floats, used: Mask) -> Mask:
    """The rows in which an empty cell cannot be taken for zero, because the other elements leave room for more."""
    gapped = used & gaps.any(axis=1)
    complete = used & ~gapped
    # Some people leave absent elements empty. They then do it often, and write no zeros.
    habit = 4 * gapped.sum() >= used.sum() and gapped.sum() > 1 and not ((values == 0) & ~gaps)[used].any()
    if habit and np.median(miss[used]) > _WHOLE and not (miss[complete] <= _WHOLE).any():
        unknown = np.zeros_like(used)  # numbers of atoms, as in Fe 2, O 3: there is no whole to compare with
    else:
        rounding = np.quantile(miss[complete], 0.95) if complete.any() and not habit else _WHOLE
        unknown = gapped & (miss > np.clip(rounding, 0.002, _WHOLE))
    if unknown.any():
        table.warn(
            f"set aside {some_rows(table.rows[unknown])} in which an element's cell is empty and the others do not "
            "sum to a whole; write 0 where an element is absent"
        )
    if (zeros := gapped & ~unknown).any():
        table.warn(f"empty element cells were read as zero in {some_rows(table.rows[zeros])}")
    return unknown


def _compare_with_formulas(table: Table, amounts: Amounts, sure: bool) -> None:
    """Warn where a formula column tells another story than the element columns, as nominal and measured ones do.

    If no header is `sure` to be an element's, ask instead: the shares of a gas mix sum to a whole too.
    """
    for header in formula_candidates(table):
        if sure and not is_formula(header):
            continue
        head = replace(table, columns={header: table.columns[header][:1000]}, rows=table.rows[:1000])
        try:
            elements, written = read_formulas(head, header)
        except InputError:
            continue  # free text, which stays as it is
        ours = amounts.values[:1000]
        theirs = np.zeros_like(ours)
        for place, element in enumerate(amounts.elements):
            theirs[:, place] = written[:, elements.index(element)] if element in elements else 0
        agrees = (np.abs(_shares(ours) - _shares(theirs)) <= _WHOLE).all(axis=1)
        if not (rows := head.rows[ours.any(axis=1) & written.any(axis=1) & ~agrees]).size:
            continue
        if not sure:
            raise InputError(
                f'{table.label}: {listing(amounts.headers)} may be elements, but "{header}" gives another composition '
                f'in row {rows[0]}. Choose with --formula-column "{header}" or --elements {",".join(amounts.elements)}'
            )
        table.warn(
            f'the element columns were used, and "{header}" disagrees with them, first in row {rows[0]}; '
            "--formula-column reads the formulas instead"
        )


def _shares(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return values / values.sum(axis=1, keepdims=True)
