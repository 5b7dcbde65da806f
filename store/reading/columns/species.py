"""Columns that hold a part of the composition which is no element, as MA and FA do in a halide perovskite."""

import re
from itertools import compress, product

import numpy as np

from compsieve.store.errors import AmbiguityError
from compsieve.store.model.composition import SYMBOLS, Floats
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .element_headers import ElementHeader
from .headers import axis, is_bookkeeping, is_counter, split_unit

_IONS = re.compile(r"(?:x[_ ]?)?(?:MA|FA|GA|GUA|Gua|BA|PEA|DMA|EA|NH4|SCN|CH3NH3|(?i:methylammonium|formamidinium))\+?")
_HALIDE_METALS = frozenset({"Pb", "Sn", "Ge", "Bi", "Cs", "I", "Br", "Cl"})
_REMAINDER = re.compile(r"(?i)other|rest|bal|impur|substrate|loi\b|unknown|residu")
_MOST_TRIED = 8
_SAMPLED_ROWS = 200
_CONSTANT = 0.003


def refuse_other_species(table: Table, columns: list[ElementHeader]) -> None:
    """Stop if rows differ in a part of their composition that the element columns do not hold."""
    taken = {each.header for each in columns}
    others = [header for header, column in table.columns.items() if header not in taken and not is_text(column)]
    species = _completing_the_sum(table, columns, others)
    if not species and _HALIDE_METALS & {each.symbol for each in columns}:
        species = [header for header in others if _IONS.fullmatch(split_unit(header)[0])]
    if not species:
        return
    # Where site fractions sum to 3, the test for a whole has passed over an element such as I.
    missed = [header for header in species if header in SYMBOLS]
    species = [header for header in species if header not in missed]
    symbols = [each.symbol for each in columns] + missed
    if species:
        problem = (
            f"the composition seems to include {listing(species)}, and without that different samples would look "
            "alike. Only elements are read from columns: write formulas, in which MA and FA may stand, "
            f"or give {option('elements', symbols)} to do without"
        )
    else:
        problem = f"the composition seems to include {listing(missed)}. If so, give {option('elements', symbols)}"
    raise AmbiguityError(f"{table.label}: {problem}", "elements", [",".join(symbols)])


def _completing_the_sum(table: Table, columns: list[ElementHeader], others: list[str]) -> list[str]:
    """The fewest other columns that make the elements' varying sums the same round number in every row."""
    amounts = [table.amounts(each.header)[:_SAMPLED_ROWS] for each in columns]
    totals = np.sum(amounts, axis=0)
    if len(totals) < 3 or np.ptp(totals) <= 10 * _CONSTANT * totals.max():
        return []
    values: dict[str, Floats] = {}
    for header in others:
        column = np.nan_to_num(table.numbers(header)[:_SAMPLED_ROWS])
        has_other_role = axis(header) or is_counter(header) or is_bookkeeping(header) or _REMAINDER.search(header)
        if not has_other_role and column.min() >= 0 and 0 < column.max() <= 100 and len(values) < _MOST_TRIED:
            values[header] = column
    _, *subsets = sorted(product((False, True), repeat=len(values)), key=sum)  # the first is empty
    for subset in subsets:
        headers = list(compress(values, subset))
        sums = totals + np.sum([values[header] for header in headers], axis=0)
        usual = round(float(np.median(sums)))
        if (usual <= 10 or usual % 100 == 0) and (np.abs(sums - usual) <= _CONSTANT * usual).all():
            return headers
    return []
