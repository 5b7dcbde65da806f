"""Where the samples of a library's earlier forms are now, so that their batches still count."""

from contextlib import suppress

import numpy as np

from compsieve.store.files.folder import DamageError
from compsieve.store.joining.matches import NONE
from compsieve.store.joining.same_samples import same_samples
from compsieve.store.model.composition import Ints
from compsieve.store.model.library import Library
from compsieve.store.workspace.libraries import keys_named_after, library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored


def earlier_forms(project: Project, stored: Stored) -> dict[str, Ints]:
    """The library as it was when batches were chosen, before its file was edited or it gained a process value.

    By each form's key, an array that has at each of the form's rows the sample's row now, or NONE.
    """
    library = stored.data
    if not isinstance(library, Library):
        return {}
    records = library_records(project.files)
    screened = {one.library for one in Screens(project.files).all(keys_named_after(project.files, stored.name))}
    forms = {}
    for key in screened - {stored.key}:
        shares_ledger = records[key].lineage == records[stored.key].lineage
        if records[key].has_joins and not shares_ledger:
            continue
        with suppress(DamageError):
            form = project.open(records[key].name).data
            if not isinstance(form, Library):
                continue
            rows = _rows_by_serial(form, library) if shares_ledger else _rows_by_content(form, library)
            if shares_ledger or 2 * np.count_nonzero(rows != NONE) >= min(len(form), len(library)):
                forms[key] = rows
    return forms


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
