"""A library that was crossed with process variables, and the original that it was made from.

The crossed library starts with the original's readings and with what is remembered for it, and then goes its own way.
"""

import numpy as np

from compsieve.store.files.folder import DamageError
from compsieve.store.model.derived import ledger_of
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Status
from compsieve.store.wording import listing, option, some_rows
from compsieve.store.workspace.libraries import keys_named_after, library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.stored import Stored, is_displaced

from .objective import columns_called

Value = tuple[bytes, float]
"""A composition and a number that was measured for it."""


def original_of(project: Project, stored: Stored) -> Stored | None:
    """The stored library or grid that this one is named after, as `w_anneal_C` is after `w`."""
    if not isinstance(stored.data, Library):
        return None
    name = stored.name
    for variable in reversed(stored.data.process):
        if not name.endswith(f"_{variable}"):
            break
        name = name.removesuffix(f"_{variable}")
        if project.key_of(name):
            original = _undamaged(project, name)
            return original if original and original.data.elements == stored.data.elements else None
    return None


def _undamaged(project: Project, name: str) -> Stored | None:
    """Damage to one library does not stop work on another."""
    try:
        return project.open(name)
    except DamageError:
        return None


def remembered_screens(project: Project, stored: Stored) -> list[ScreenRecord]:
    """The screens to take a library's last choices from, oldest first. Its file may have changed since."""
    return _screens(project, remembering(project, stored))


def _screens(project: Project, stored: Stored) -> list[ScreenRecord]:
    return Screens(project.files).all(keys_named_after(project.files, stored.name))


def remembering(project: Project, stored: Stored) -> Stored:
    """The library whose phrase, aims and other choices hold for this one: the original, until it has a screen."""
    is_crossed = isinstance(stored.data, Library) and stored.data.process
    original = original_of(project, stored) if is_crossed and not _screens(project, stored) else None
    return remembering(project, original) if original else stored


def crossings_left_behind(project: Project, stored: Stored) -> list[str]:
    """For a library that has just got measurements, a note on each of its crossings, which do not get them."""
    notes = []
    for record in library_records(project.files).values():
        if is_displaced(record.key, record.name) or not record.name.startswith(f"{stored.name}_"):
            continue
        crossing = _undamaged(project, record.name)
        original = original_of(project, crossing) if crossing else None
        if crossing and original and original.name == stored.name and isinstance(crossing.data, Library):
            notes.append(
                f'"{crossing.name}" was made from "{stored.name}" and has its own measurements, which this does not '
                f"change. To use these there, add them to it too, with {_columns_needed(crossing.data)}."
            )
    return notes


def changes_in_original(project: Project, stored: Stored, metric: str | None) -> list[str]:
    """A note if the original has gained, corrected or withdrawn values of a metric, and this library has not."""
    original = original_of(project, stored) if metric else None
    if not (metric and original and isinstance(original.data, Library) and isinstance(stored.data, Library)):
        return []
    theirs, theirs_ever = _values(original.data, metric)
    ours, ours_ever = _values(stored.data, metric)
    gained = theirs.keys() - ours_ever.keys()
    dropped = (theirs_ever.keys() - theirs.keys()) & ours.keys()
    rows = np.unique([theirs_ever[value] for value in gained | dropped])
    if not len(rows):
        return []
    return [
        f'"{original.name}", which "{stored.name}" was made from, has since had {metric} added, corrected or '
        f'withdrawn in {some_rows(rows)}. That is not used here: add it to "{stored.name}" too, with '
        f"{_columns_needed(stored.data)}, and with {option('remeasured')} where it changes a value."
    ]


def _columns_needed(crossing: Library) -> str:
    return f"the {'column' if len(crossing.process) == 1 else 'columns'} {listing(crossing.process)}"


def _values(library: Library, metric: str) -> tuple[dict[Value, int], dict[Value, int]]:
    """The metric's values that count now, and all that it ever had, each with its row."""
    ledger = ledger_of(library)
    positions = library.positions_of_serials[ledger.entries.samples]
    is_wanted = np.isin(ledger.entries.metrics, columns_called(library, metric)) & np.isfinite(ledger.entries.values)
    current, ever = {}, {}
    for number in np.flatnonzero(is_wanted & (positions >= 0)):
        position = positions[number]
        value = (library.fractions[position].tobytes(), float(ledger.entries.values[number]))
        ever[value] = int(library.rows[position])
        if ledger.statuses[number] == Status.CURRENT:
            current[value] = ever[value]
    return current, ever
