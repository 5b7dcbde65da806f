"""Each row's amounts of the elements, from element columns or from formulas, ready to be normalised."""

from dataclasses import dataclass, field, replace

import numpy as np

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.model.composition import Floats, Mask, under_columns
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option, some_rows

from .balance import TOO_MUCH, balance_symbol, has_balance, refuse_missing_balance, rest_of_whole, whole_of
from .bases import find_basis, to_atoms
from .element_headers import Basis, ElementHeader, Odds, stated_basis, to_symbol
from .elements import detect_columns, element_headers, named_columns
from .formulas import choose_formula_column, formula_candidates, read_formula_column
from .headers import is_formula, is_the_formula
from .shares import read_shares
from .species import refuse_other_species
from .sums import WHOLE

_COMPARED_ROWS = 1_000


@dataclass(frozen=True)
class Amounts:
    elements: tuple[str, ...]
    values: Floats
    """Rows × elements, in proportion to numbers of atoms. A row of unknown composition is all zeros."""
    origin: str
    """The units or the column that they came in, for the summary."""
    headers: tuple[str, ...] = ()
    """The columns that they replace."""
    unused_columns: tuple[str, ...] = ()
    """Columns of elements that were left out, which are not measurements either."""
    faint: Mask | None = None
    """The rows that are nearly all of those elements."""
    formula_column: str | None = None
    reasons: dict[int, str] = field(default_factory=dict)
    """For the position of each row whose composition is written but cannot be read, why."""
    absent: tuple[str, ...] = ()
    """The elements that the table names but no row contains. They are not among the `elements`."""


def read_amounts(table: Table, options: ReadOptions) -> Amounts:
    """The composition of every row, less the excluded elements."""
    excluded = _excluded_symbols(options)
    columns = _element_columns(table, options, excluded)
    if columns:
        basis = find_basis(table, columns, options)
        amounts = _from_columns(table, columns, excluded, options, basis)
    elif header := choose_formula_column(table, options.formula_column):
        basis = Basis.WEIGHT if options.weight_percent else stated_basis([header])
        amounts = _from_formulas(table, header, excluded, options)
    else:
        raise InputError(
            f"{table.label} has no element columns and no formula column. Its columns: {listing(table.columns)}. "
            f"A library has one row for each sample. Point to its columns with {option('elements')} or "
            f"{option('formula_column')}. If these are measurements, add their library first, "
            f"and give this file as {option('measurements')}"
        )

    present = amounts.values.max(axis=0) > 0
    absent = tuple(element for element, is_present in zip(amounts.elements, present, strict=True) if not is_present)
    amounts = replace(_only_elements(amounts, list(present)), absent=absent)
    if basis not in (Basis.WEIGHT, Basis.VOLUME):
        return amounts
    origin = str(basis) if columns else f"{amounts.origin}, by {basis}"
    values = to_atoms(amounts.elements, amounts.values, basis)
    return replace(amounts, values=values, origin=f"{origin}, converted to atomic fractions")


def _excluded_symbols(options: ReadOptions) -> set[str]:
    symbols = set()
    for name in options.exclude:
        symbol = to_symbol(name)
        if symbol is None:
            raise InputError(f'{option("exclude")} takes element symbols, and "{name}" is not one')
        symbols.add(symbol)
    return symbols


def _element_columns(table: Table, options: ReadOptions, excluded: set[str]) -> list[ElementHeader]:
    """The columns that give the composition, excluded elements included. Empty where formulas, or nothing, give it."""
    if options.elements:
        return named_columns(table, options.elements, balance_symbol(options))
    if options.formula_column:
        return []
    if table.elements:
        return [ElementHeader(symbol, symbol, Odds.SURE) for symbol in table.elements]

    candidates = formula_candidates(table)
    balanced = has_balance(table, options)
    try:
        columns = detect_columns(table, excluded, has_formulas=bool(candidates), balanced=balanced)
    except AmbiguityError:
        # Doubts about headers such as CO and V do not matter beside a column that is headed `formula`.
        has_sure_element = any(each.odds == Odds.SURE for each in element_headers(table))
        if any(map(is_the_formula, candidates)) and not has_sure_element:
            return []
        raise
    if len(columns) == 1 and candidates and not balanced:
        return []
    if len(columns) == 1 and not options.balance:
        raise AmbiguityError(
            f'{table.label} has only one element column, "{columns[0].header}", so every sample would be pure. '
            f"Name the element that makes up the rest with {option('balance')}, "
            f"or pick from these with {option('elements')}: {listing(table.columns)}",
            "balance",
        )
    if columns and not balanced:
        if not _prevail_over_formulas(table, columns, candidates):
            return []
        refuse_other_species(table, columns)
    return columns


def _from_columns(
    table: Table, columns: list[ElementHeader], excluded: set[str], options: ReadOptions, basis: Basis | None
) -> Amounts:
    if not has_balance(table, options):
        refuse_missing_balance(table, columns, basis, named=bool(options.elements))
    shares = read_shares(table, columns, excluded, options, basis)
    return Amounts(
        shares.elements,
        shares.values,
        shares.unit,
        headers=tuple(each.header for each in columns if each.symbol not in excluded),
        unused_columns=shares.unused_columns,
        faint=shares.faint,
        reasons=shares.reasons,
    )


def _from_formulas(table: Table, header: str, excluded: set[str], options: ReadOptions) -> Amounts:
    formulas = read_formula_column(table, header)
    for note, positions in formulas.notes.items():
        example = listing([table.columns[header][min(positions)].as_py()])
        table.warn(f"{note}, in {some_rows(table.rows[sorted(positions)])}: {example}")
    origin = f'formulas in "{header}"'
    reasons = formulas.reasons | table.faults_by_position()
    amounts = Amounts(formulas.elements, formulas.amounts, origin, formula_column=header, reasons=reasons)
    if balance := balance_symbol(options):
        amounts = _with_balance(table, amounts, balance, options)
    return _only_elements(amounts, [element not in excluded for element in amounts.elements])


def _with_balance(table: Table, amounts: Amounts, balance: str, options: ReadOptions) -> Amounts:
    """Fill up each formula that lacks the balance, as `Cr18Ni8` lacks iron."""
    elements = amounts.elements
    values = amounts.values
    if balance not in elements:
        elements = (*elements, balance)
        values = np.column_stack([values, np.zeros(len(values))])
    place = elements.index(balance)
    lacking = values.any(axis=1) & (values[:, place] == 0)
    totals = values[lacking].sum(axis=1)
    whole = whole_of(table, [], totals, Basis.WEIGHT if options.weight_percent else None)
    values[lacking, place] = rest_of_whole(totals, whole)
    too_much = np.isnan(values[:, place])
    values[too_much] = 0
    reasons = amounts.reasons | dict.fromkeys(np.flatnonzero(too_much).tolist(), TOO_MUCH)
    return replace(amounts, elements=elements, values=values, reasons=reasons)


def _only_elements(amounts: Amounts, wanted: list[bool]) -> Amounts:
    elements = tuple(element for element, keep in zip(amounts.elements, wanted, strict=True) if keep)
    return amounts if all(wanted) else replace(amounts, elements=elements, values=amounts.values[:, wanted])


def _prevail_over_formulas(table: Table, columns: list[ElementHeader], candidates: list[str]) -> bool:
    """Whether element columns are used although a formula column may tell another story, as a nominal one does.

    If no header is sure to be an element's, a column headed `formula` wins, and any other is asked about: the shares
    of a gas mix sum to a whole too.
    """
    sure = any(each.odds == Odds.SURE for each in columns)
    if any(each.basis == Basis.WEIGHT for each in columns) and sure:
        return True
    for header in candidates:
        if sure and not is_formula(header):
            continue
        row = _first_disagreement(table, columns, header)
        if row is None:
            continue
        if sure:
            table.warn(
                f'the element columns were used, and "{header}" disagrees with them, first in row {row}; '
                f"{option('formula_column', header)} reads the formulas instead"
            )
        elif is_the_formula(header):
            return False
        else:
            symbols = [each.symbol for each in columns]
            raise AmbiguityError(
                f'{table.label}: {listing(each.header for each in columns)} may be elements, but "{header}" gives '
                f"another composition in row {row}. "
                f"Choose with {option('formula_column', header)} or {option('elements', symbols)}",
                "formula_column",
                [header],
            )
    return True


def _first_disagreement(table: Table, columns: list[ElementHeader], header: str) -> int | None:
    """The first row in which element columns and a formula give those elements other shares."""
    formulas = read_formula_column(table, header, _COMPARED_ROWS)
    ours = np.column_stack([table.amounts(each.header)[:_COMPARED_ROWS] for each in columns])
    theirs = under_columns([each.symbol for each in columns], formulas.elements, formulas.amounts)
    with np.errstate(invalid="ignore"):
        gaps = np.abs(ours / ours.sum(axis=1, keepdims=True) - theirs / theirs.sum(axis=1, keepdims=True))
    disagree = ours.any(axis=1) & formulas.amounts.any(axis=1) & ~(gaps <= WHOLE).all(axis=1)
    return int(table.rows[np.argmax(disagree)]) if disagree.any() else None
