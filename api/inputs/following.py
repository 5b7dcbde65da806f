"""A crossed library has no file of its own, so it follows the edits of its original's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from compsieve.store.joining.recrossing import recrossed
from compsieve.store.model.library import Library
from compsieve.store.wording import some_rows
from compsieve.store.workspace.libraries import LibraryRecord, keys_named_after, library_records
from compsieve.store.workspace.lineages import last_serial_of
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.recording import retry_if_changed
from compsieve.store.workspace.stored import Stored, displaced_name, identify

from .originals import crossings_of, have_same_compositions, undamaged


def update_crossings(project: Project, original: Stored) -> list[str]:
    """Give the crossings of a library that was just read its samples and compositions. Returns notes for the user."""
    if not original.is_new or len(keys_named_after(project.files, original.name)) < 2:
        return []
    return retry_if_changed(
        lambda: [note for crossing in crossings_of(project, original) for note in _update(project, crossing, original)]
    )


def _update(project: Project, crossing: Stored, original: Stored) -> list[str]:
    old, theirs = crossing.data, original.data
    if not (isinstance(old, Library) and isinstance(theirs, Library) and _has_no_file(project, crossing, original)):
        return []
    lineage = crossing.first_key
    earlier = (form for record, form in _displaced_forms(project, crossing.name) if record.lineage == lineage)
    new = recrossed(old, theirs, earlier, last_serial_of(project.files, crossing.name))
    if new is None:
        return []
    updated = replace(identify(crossing.name, new, original.source), lineage=lineage)
    updated = project.continued(updated)
    project.record(updated)

    note = f'"{crossing.name}", which was made from "{original.name}", follows this edit, with its measurements.'
    is_measured = np.isin(np.arange(len(old)), [one for metric in old.metrics for one in old.readings(metric).samples])
    if len(lost := np.setdiff1d(old.rows[is_measured], new.rows)):
        keeper = displaced_name(crossing.key, crossing.name)
        note += f' No sample is now clearly its {some_rows(lost)}, whose measurements stay with "{keeper}".'
    return [note, *update_crossings(project, updated)]


def _has_no_file(project: Project, crossing: Stored, original: Stored) -> bool:
    """Whether it was crossed from a form of the original. A table of the user's may only be named like a crossing."""
    assert isinstance(crossing.data, Library)
    forms = _displaced_forms(project, original.name)
    return any(one.source == crossing.source and have_same_compositions(form, crossing.data) for one, form in forms)


def _displaced_forms(project: Project, name: str) -> Iterator[tuple[LibraryRecord, Library]]:
    """The libraries that had this name, the latest first."""
    records = library_records(project.files)
    earlier = [records[key] for key in keys_named_after(project.files, name) if records[key].is_displaced]
    for record in sorted(earlier, key=lambda one: one.created, reverse=True):
        form = undamaged(project, record.name)
        if form and isinstance(form.data, Library):
            yield record, form.data
