"""Which of a library's columns a later file's column continues."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.reading.table import Table
from compsieve.store.reading.units import is_unit, plain_unit, without_prefixes

_BATCH_COLUMNS = {"rank", "front", "selected", "predicted"}


def is_batch(headers: Iterable[str]) -> bool:
    """Whether these are the headers of a file that compsieve wrote."""
    plain = {header.casefold() for header in headers}
    has_similarities = any(header.startswith("similarity_") for header in plain)
    return has_similarities or ("row" in plain and bool(plain & _BATCH_COLUMNS))


def continued_names(library: Library, table: Table, headers: Collection[str]) -> dict[str, str]:
    """For each header, the library's column that it continues. In doubt, it starts a column of its own."""
    units = metric_units(library)
    by_stem = defaultdict(list)
    for name in dict.fromkeys([*library.columns, *units]):
        by_stem[split_unit(name)[0].casefold()].append(name)
    namesakes = {header: by_stem[split_unit(header)[0].casefold()] for header in headers}
    alike = {header: [name for name in names if is_same_quantity(name, header)] for header, names in namesakes.items()}
    claims = Counter(name for names in alike.values() for name in names)
    left_empty = [name for name, unit in units.items() if unit and name in table.columns and name not in headers]

    chosen = {}
    for header, names in alike.items():
        is_clear = header not in names and len(names) == 1 and claims[names[0]] == 1
        name = names[0] if is_clear else header
        ours = units.get(name)
        theirs = table.units.get(header)
        if are_other_units(ours, theirs):
            raise InputError(
                f'{table.label}: "{header}" is in {theirs}, but "{library.name}" has it in {ours}. '
                "Convert the values, or give the column another name"
            )
        others = [other for other in namesakes[header] if other in units and other not in headers]
        if not others and theirs and name not in library.columns:
            others = [other for other in left_empty if not are_other_units(units[other], theirs)]
        if name not in names and others and not is_text(table.columns[header]):
            table.warn(
                f'"{header}" starts a metric of its own beside "{others[0]}". If they are the same, undo this and '
                f'head the column "{others[0]}"'
            )
        chosen[header] = name
    return chosen


def metric_units(library: Library) -> dict[str, str | None]:
    """The library's metrics as its ledger names them, whatever their conditions, each with its unit if it has one."""
    shown = library.measurements.current if library.measurements else {}
    return {shown[name].ledger_name if name in shown else name: library.units.get(name) for name in library.metrics}


def are_other_units(one: str | None, other: str | None) -> bool:
    """Whether both units are stated, and differ by more than their spelling."""
    return bool(one and other and plain_unit(one) != plain_unit(other))


def is_same_quantity(name: str, header: str) -> bool:
    """Whether two headers name one quantity.

    `current` and `Current [A]` are about `Current (mA)`. `T` is not `t`, nor is `R (annealed)` or `R (std)` `R`.
    """
    stem, unit = split_unit(name)
    other_stem, other_unit = split_unit(header)
    if stem.casefold() != other_stem.casefold():
        return False
    if unit and other_unit:
        return without_prefixes(unit).casefold() == without_prefixes(other_unit).casefold()
    bracket = unit or other_unit
    return (len(stem) > 2 or stem == other_stem) and (not bracket or is_unit(bracket))
