"""Which of a library's columns a later file's column continues."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection

from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.reading.table import Table

_SPREAD = re.compile(r"(?i)std|\bs\.?[de]\b|err|dev|sigma|±")
"""Words in a header's brackets that make `R (std)` another quantity than `R`."""
_PREFIX = re.compile(r"(?<![A-Za-z])[pnuckmMG](?=[A-Za-zΩ])")


def continued_names(library: Library, table: Table, headers: Collection[str]) -> dict[str, str]:
    """For each header, the library's column that it continues. In doubt, it starts a column of its own."""
    by_stem = defaultdict(list)
    for name in library.columns:
        by_stem[split_unit(name)[0].casefold()].append(name)
    namesakes = {header: by_stem[split_unit(header)[0].casefold()] for header in headers}
    alike = {header: [name for name in names if _same_quantity(name, header)] for header, names in namesakes.items()}
    claims = Counter(name for names in alike.values() for name in names)
    chosen = {}
    for header, names in alike.items():
        name = header if header in names or len(names) != 1 or claims[names[0]] > 1 else names[0]
        ours, theirs = library.units.get(name), table.units.get(header)
        if ours and theirs and plain_unit(ours) != plain_unit(theirs) and name in library.metrics:
            raise InputError(
                f'{table.label}: "{header}" is in {theirs}, but "{library.name}" has it in {ours}. '
                "Convert the values, or give the column another name"
            )
        others = [other for other in namesakes[header] if other in library.metrics and other not in headers]
        if name not in library.columns and others:
            table.warn(f'"{header}" starts a metric of its own beside "{others[0]}"; `compsieve undo` takes it back')
        chosen[header] = name
    return chosen


def _same_quantity(name: str, header: str) -> bool:
    """Of two headers with one stem: `current` and `Current [A]` are about `Current (mA)`, but `T` is not `t`."""
    (stem, unit), (other_stem, other_unit) = split_unit(name), split_unit(header)
    if unit and other_unit:
        return _PREFIX.sub("", plain_unit(unit)).casefold() == _PREFIX.sub("", plain_unit(other_unit)).casefold()
    return (len(stem) > 2 or stem == other_stem) and not _SPREAD.search(unit + other_unit)


def plain_unit(unit: str) -> str:
    """One spelling for `Ohm` and `Ω`, `uA` and `µA`, `cm^2` and `cm²`. Other letter case counts: mΩ is not MΩ."""
    plain = re.sub(r"[\s^]", "", unicodedata.normalize("NFKC", unit))
    return re.sub("(?i)ohms?", "Ω", plain).replace("μ", "u")
