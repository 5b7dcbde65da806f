"""A campaign spans the forms that its library's file has had.

The batches of an earlier form still count for the library, and the library's readings count for the earlier form.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from compsieve.store.files.folder import DamageError
from compsieve.store.joining.earlier_compositions import EarlierForm
from compsieve.store.joining.matches import NONE
from compsieve.store.joining.same_samples import same_samples
from compsieve.store.model.composition import Ints
from compsieve.store.model.derived import with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Measurements, StepKind
from compsieve.store.workspace.libraries import keys_named_after, library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored, displaced_name, is_displaced


def earlier_forms(project: Project, stored: Stored) -> dict[str, Ints]:
    """The library as it was when batches were chosen, before its file was edited or it gained a process value.

    By each form's key, an array that has at each of the form's rows the sample's row now, or NONE.
    """
    if not isinstance(stored.data, Library):
        return {}
    screened = {one.library for one in Screens(project.files).all(keys_named_after(project.files, stored.name))}
    forms = {}
    for key in screened - {stored.key}:
        with suppress(DamageError):
            rows = _rows_now(project.by_key(key), stored)
            if rows is not None:
                forms[key] = rows
    return forms


def forms_to_join_by(project: Project, stored: Stored) -> Iterator[EarlierForm]:
    """Every earlier form of a library, screened or not, the latest first. Each is read only when it is reached."""
    if not isinstance(stored.data, Library):
        return
    records = library_records(project.files)
    keys = keys_named_after(project.files, stored.name) - {stored.key}
    for key in sorted(keys, key=lambda key: (records[key].created, key), reverse=True):
        with suppress(DamageError):
            earlier = project.by_key(key)
            rows = _rows_now(earlier, stored)
            if rows is not None and isinstance(earlier.data, Library):
                rows = rows[earlier.data.rows]
                yield EarlierForm(earlier.data, np.where(rows == NONE, NONE, np.searchsorted(stored.data.rows, rows)))


def latest_form(project: Project, stored: Stored) -> Stored:
    """The library that an earlier form has become. Any other library is its own latest form."""
    if not is_displaced(stored.key, stored.name):
        return stored
    key = project.key_of(stored.name.removesuffix(displaced_name(stored.key, "")))
    with suppress(DamageError):
        if key is not None and _rows_now(stored, project.by_key(key)) is not None:
            return project.by_key(key)
    return stored


def present_name(project: Project, stored: Stored) -> str | None:
    """The name of the library that an earlier form has become. None for any other library."""
    latest = latest_form(project, stored)
    return None if latest is stored else latest.name


def as_measured_now(project: Project, key: str) -> Stored:
    """The library with this key, to be shown. An earlier form also has what was measured or corrected after it."""
    stored = project.by_key(key)
    latest = latest_form(project, stored)
    form, library = stored.data, latest.data
    if latest is stored or not isinstance(form, Library) or not isinstance(library, Library):
        return stored
    ledger = library.measurements
    if ledger is None:
        return stored
    if stored.first_key == latest.first_key:
        return replace(stored, data=with_ledger(form, ledger)) if _goes_on_from(ledger, form) else stored
    if any(len(form.readings(metric)) for metric in form.metrics):
        return stored
    return replace(stored, data=with_ledger(form, ledger, _serials_by_content(form, library, ledger)))


def _rows_now(earlier: Stored, latest: Stored) -> Ints | None:
    """At each row of the earlier library, the sample's row in the latest, or NONE. None unless it is a form of it."""
    form, library = earlier.data, latest.data
    if not isinstance(form, Library) or not isinstance(library, Library):
        return None
    if earlier.first_key == latest.first_key:
        return _rows_by_serial(form, library)
    if form.has_joins:
        return None
    rows = _rows_by_content(form, library)
    return rows if 2 * np.count_nonzero(rows != NONE) >= min(len(form), len(library)) else None


def _rows_by_serial(form: Library, library: Library) -> Ints:
    """At each row of a form that shares the library's ledger, the sample's row in the library, or NONE."""
    rows = np.full(form.rows.max() + 1, NONE)
    _, old, new = np.intersect1d(form.serial_numbers, library.serial_numbers, return_indices=True)
    rows[form.rows[old]] = library.rows[new]
    return rows


def _rows_by_content(form: Library, library: Library) -> Ints:
    """The same for a form that was edited before anything was measured, and so had no ledger to hand on."""
    rows = np.full(form.rows.max() + 1, NONE)
    places = same_samples(form, library.as_in_file)
    is_found = places != NONE
    rows[form.rows[places[is_found]]] = library.as_in_file.rows[is_found]
    return rows


def _serials_by_content(form: Library, library: Library, ledger: Measurements) -> Ints:
    """The serial numbers that such a form's samples have in the library's ledger. Those it lacks get unused ones."""
    rows = _rows_by_content(form, library)[form.rows]
    is_kept = rows != NONE
    serials = 1 + max(library.serial_numbers.max(), ledger.entries.samples.max(initial=0)) + np.arange(len(form))
    serials[is_kept] = library.serial_numbers[np.searchsorted(library.rows, rows[is_kept])]
    return serials


def _goes_on_from(ledger: Measurements, form: Library) -> bool:
    """Whether the ledger holds all that the form's own does, and has changed since."""
    own = {step.id for step in form.measurements.steps} if form.measurements else set()
    if not own <= {step.id for step in ledger.steps}:
        return False  # the earlier form was given measurements of its own since
    has_later_entries = ledger.steps_where(lambda step: step.id not in own)[ledger.entries.steps].any()
    was_undone_since = any(step.kind in (StepKind.UNDO, StepKind.REDO) for step in ledger.steps if step.id not in own)
    return bool(has_later_entries or was_undone_since)
