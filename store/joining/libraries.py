"""The readings of one stored library, joined to another."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.derived import ledger_of
from compsieve.store.model.library import Library, failure_name
from compsieve.store.model.measurements import Measurements, Status, Step, StepKind, group_by_text
from compsieve.store.model.readings import Kind
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.formats.sources import read_table
from compsieve.store.reading.options import DEFAULTS, Reading, ReadOptions
from compsieve.store.reading.table import Table

from .columns import continued_names
from .contents import Contents, Note
from .join import enter, match_table
from .keys import BY_ORDER
from .matches import NONE
from .merge import Remeasured
from .unmatched import warn_of_unmatched


def join_library(
    library: Library, other: Library, options: ReadOptions, is_earlier_form: bool, continues: bool = False
) -> Reading:
    """The library with the other's current readings, matched by id, position or composition, never by row number.

    From an earlier form of the library's own file, only what was joined comes: typed values are the new file's.
    """
    ledger = ledger_of(other)
    wanted = ledger.statuses == Status.CURRENT
    if is_earlier_form:
        wanted &= ~ledger.typed & ~_followed(ledger, library)
    entries = ledger.entries.take(wanted).moved(other.positions_of_serials)
    if is_earlier_form and not len(entries):
        return Reading(library, f'Joined nothing from "{other.name}".')
    if not (entries.kinds != Kind.NOTE).any():
        raise InputError(f'"{other.name}" has no measurements to join')

    # Whoever names the key for an earlier form says that these are the same samples, even if analysed again.
    with_compositions = not is_earlier_form or options.join in (None, "composition")
    by_order = options.join in BY_ORDER
    positions = np.arange(len(other)) if by_order else np.unique(entries.samples)
    table = _as_table(other.take(positions), with_compositions)
    roles, match = match_table(library, table, replace(options, weight_percent=False, elements=None))
    warn_of_unmatched(library, table, match)

    rows = np.full(len(other), NONE)
    rows[positions[table.rows - 1]] = np.arange(len(table.rows))
    entries = entries.moved(rows)
    groups = group_by_text(entries.metrics, entries.kinds != Kind.NOTE)
    units = {**ledger.units, **other.units}
    names = continued_names(library, replace(table, units=units), groups)
    noted = set(entries.metrics[entries.kinds == Kind.NOTE]) if is_earlier_form else set(roles.columns)
    keys = {match.option}
    if library.position and roles.position:
        keys.update(roles.position)
    contents = Contents(
        readings={names[metric]: entries.as_readings().take(group) for metric, group in groups.items()},
        notes={
            name: Note(cells, is_text(cells) and name not in roles.ids)
            for name, cells in roles.columns.items()
            if name in noted - keys
        },
        units={names.get(name, name): unit for name, unit in units.items()},
    )
    step = Step(StepKind.JOINED, other.name, continues=continues, position=None if library.position else roles.position)
    library, summary = enter(library, table, match, contents, step, Remeasured.of(options))
    return Reading(library, summary, tuple(table.warnings))


def _followed(ledger: Measurements, library: Library) -> Mask:
    """The entries of an earlier form's ledger that have followed their samples into the library already."""
    known = {step.id for step in library.measurements.steps} if library.measurements else set()
    is_known = ledger.steps_where(lambda step: step.id in known)[ledger.entries.steps]
    return is_known & np.isin(ledger.entries.samples, library.serial_numbers)


def _as_table(library: Library, with_compositions: bool) -> Table:
    """A library as a table to be joined: all that tells its samples apart, and its notes."""
    measured = {*library.metrics, *map(failure_name, library.metrics)}
    columns = {name: cells for name, cells in library.columns.items() if name not in measured}
    if with_compositions:
        fractions = zip(library.elements, np.ascontiguousarray(library.fractions.T), strict=True)
        columns = {f"x_{element}": pa.chunked_array([values]) for element, values in fractions} | columns
    table = read_table(pa.table(columns or {"sample number": pa.nulls(len(library), pa.string())}), DEFAULTS)
    table.label = f'"{library.name}"'
    return table
