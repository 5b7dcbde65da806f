"""Values that are entered beside samples, without a file.

A sample's text lists all of its readings of one metric, as in `410 ± 12; 415`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.model.composition import Ints
from compsieve.store.model.derived import ledger_of, with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Measurements, Status, Step, StepKind
from compsieve.store.model.readings import BOUND_SIGNS, Cell, Kind
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.columns.headers import is_bookkeeping, split_unit
from compsieve.store.reading.number_columns import type_columns
from compsieve.store.reading.table import Table, new_table
from compsieve.store.reading.units import plain_unit
from compsieve.store.wording import lacking_options, shorten

from .changes import Changes, LedgerEntry, cells_by_sample, entries_by_sample
from .columns import continued_names, metric_units


@dataclass(frozen=True)
class TypedValue:
    row: int
    text: str
    """Empty to take the sample's readings back."""
    was: str | None = None
    """The text that it replaces, so that nobody overwrites readings that they have not seen. None if not stated."""


def texts_of(library: Library, metric: str, positions: Ints) -> list[str]:
    """The current readings of the samples at these positions, as they would be typed."""
    if metric not in library.metrics:
        return [""] * len(positions)
    readings = library.readings(metric)
    cells = cells_by_sample(readings.take(np.isin(readings.samples, positions)))
    return ["; ".join(map(_written, cells[position])) for position in positions.tolist()]


def with_typed(library: Library, name: str, values: Sequence[TypedValue]) -> tuple[Library, str]:
    """The library with these values as one step of its ledger, and the name under which it shows them."""
    shown = _metric_named(library, name)
    ledger = ledger_of(library)
    metric, readings = ledger.current.get(shown, (shown, None))
    conditions = readings.conditions[0] if readings and metric != shown else None
    unit = library.units.get(shown) or split_unit(metric)[1]

    positions = _positions(library, [value.row for value in values])
    changes = Changes(metric)
    current = entries_by_sample(ledger, _current_entries(ledger, metric, conditions, library.serial_numbers[positions]))
    for value, position, now in zip(values, positions.tolist(), texts_of(library, shown, positions), strict=True):
        sample = library.label(position)
        serial = int(library.serial_numbers[position])
        cells = _read_all(value.text, unit, sample)
        if not (_says(value.was or "", now, unit) or _says(value.text, now, unit)):
            if value.was is None:
                raise InputError(f'{sample}: "{shown}" is already {now}. To replace that, give it as "was"')
            raise InputError(
                f'{sample}: "{shown}" is now {now or "empty"}, since it was changed from elsewhere. '
                "Nothing was saved: reload, and check this value before you save again"
            )
        _enter_sample(changes, serial, current[serial], cells, conditions)

    entries = changes.entries()
    if not len(entries):
        return library, shown
    extended = ledger.extended(Step(StepKind.JOINED), [entries], {metric: unit} if unit else {})
    return with_ledger(library, extended), shown


def _enter_sample(
    changes: Changes, serial: int, current: list[LedgerEntry], cells: list[Cell], conditions: str | None
) -> None:
    """Make a sample's readings these cells. One that is written as before is left as it is."""
    conditions = conditions or next((entry.cell.conditions for entry in current), "")
    old = list(current)
    new = []
    for cell in cells:
        same = next((entry for entry in old if _written(entry.cell) == _written(cell)), None)
        if same:
            old.remove(same)
        else:
            new.append(cell._replace(conditions=conditions))
    changes.restate(serial, old, new, Action.WITHDRAWN)


def _metric_named(library: Library, name: str) -> str:
    """The library's metric that a name continues, or else the name itself, if a metric may have it."""
    name = " ".join(name.split())
    if name in library.metrics:
        return name
    if not name or not name.isprintable():
        raise InputError("name what was measured, with its unit, as in Current (mA)")
    name = continued_names(library, _table(name, "0"), [name])[name]
    if name in library.metrics:
        return name
    if name in metric_units(library):
        raise InputError(f'"{name}" was measured under several conditions: choose one of its columns')
    if name in library.columns or name in library.elements or is_bookkeeping(name):
        raise InputError(f'"{name}" already stands for something other than a measurement: choose another name')
    return name


def _positions(library: Library, rows: list[int]) -> Ints:
    if len(set(rows)) < len(rows):
        raise InputError("a row is given twice: list its readings in one text, as in 410; 415")
    if absent := np.setdiff1d(rows, library.rows).tolist():
        raise InputError(f'"{library.name}" has no sample in row {absent[0]}')
    return np.searchsorted(library.rows, rows)


def _current_entries(ledger: Measurements, metric: str, conditions: str | None, serials: Ints) -> Ints:
    numbers = ledger.numbers_of(metric, serials)
    counts = ledger.statuses[numbers] == Status.CURRENT
    if conditions is not None:
        counts &= ledger.entries.conditions[numbers] == conditions
    return numbers[counts]


def _says(text: str, now: str, unit: str | None) -> bool:
    """Whether a text lists the readings that are written as `now`, in any spelling and order."""
    if text == now:
        return True
    try:
        cells = _read_all(text, unit, "")
    except InputError:
        return False
    return sorted(map(_written, cells)) == sorted(now.split("; ") if now else [])


def _read_all(text: str, unit: str | None, sample: str) -> list[Cell]:
    return [_read(part.strip(), unit, sample) for part in text.split(";") if part.strip()]


def _read(text: str, unit: str | None, sample: str) -> Cell:
    """One reading, understood as the same cell in a file would be."""
    where = f'{sample}: "{shorten(text)}"'
    header = f"value ({unit})" if unit else "value"
    table = _table(header, text)
    try:
        with lacking_options():  # an unclear comma is then an AmbiguityError, whichever door the text came through
            type_columns(table, None)
    except AmbiguityError:
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise InputError(f"{where} can be read in two ways: write {decimal} or {whole}") from None
    if header in table.failed:
        return Cell(Kind.FAILED, math.nan)
    value = math.nan if is_text(table.columns[header]) else float(table.numbers(header)[0])
    if not math.isfinite(value):
        raise InputError(f"{where} is not a value. Write one such as 410, 410 ± 12 or <1E-9, or failed")
    if plain_unit(table.units.get(header, "")) != plain_unit(unit or ""):
        raise InputError(f"{where} has a unit of its own. Write the number alone, in the unit of the column's name")
    side = int(table.bounds[header][0]) if header in table.bounds else 0
    error = float(table.errors[header][0]) if header in table.errors else math.nan
    return Cell({-1: Kind.BELOW, 0: Kind.VALUE, 1: Kind.ABOVE}[side], value, error)


def _table(header: str, text: str) -> Table:
    return new_table("what you typed", [header], [pa.chunked_array([[text]], pa.string())])


def _written(cell: Cell) -> str:
    if cell.kind == Kind.FAILED:
        return "failed"
    error = f" ± {cell.error:.12g}" if math.isfinite(cell.error) else ""
    return f"{BOUND_SIGNS.get(cell.kind, '')}{cell.value:.12g}{error}"
