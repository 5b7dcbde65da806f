"""Measurements of a source's samples that its file or another library holds, and that would be overlooked."""

import numpy as np

from compsieve.store.files.local import is_local
from compsieve.store.joining.same_samples import same_samples
from compsieve.store.model.library import Library
from compsieve.store.wording import counted, listing, option
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, is_named_after

from .objective import columns_called


def unused_measurements(project: Project, stored: Stored, used: list[Library], metric: str | None) -> list[str]:
    """Notes on the earlier forms of the file that keep a ledger of their own."""
    digests = {library.digest for library in used}
    notes = []
    for record in reversed(library_records(project.files).values()):
        if record.key == stored.key or not record.has_joins or record.lineage == stored.first_key:
            continue
        if not is_named_after(record.key, record.name, stored.name):
            continue
        other = project.by_key(record.key).data
        if not isinstance(other, Library) or other.digest in digests or not isinstance(stored.data, Library):
            continue
        metrics = columns_called(other, metric) if metric else list(other.metrics)
        count = _lacking(stored.data, other, metrics)
        if count:
            notes.append(
                f'"{other.name}", an earlier form of this source, has measurements for {counted(count, "sample")} '
                f"that have none here: {option('measurements', other.name)} joins them."
            )
    return notes


def under_other_conditions(library: Library, metric: str) -> list[str]:
    """A note if a metric that states no conditions has further values that do, which are another metric."""
    shown = library.measurements.current if library.measurements else {}
    others = {name: one for name, one in shown.items() if one.ledger_name == metric != name and len(one.readings)}
    if not others:
        return []
    count = sum(len(one.readings) for one in others.values())
    return [
        f'This leaves out {counted(count, "value")} that "{library.name}" has under other conditions, as '
        f"{listing(others)}. To learn from all, name the condition and its values with {option('process')}."
    ]


def newer_file(project: Project, stored: Stored) -> list[str]:
    """For a library that was asked for by name, a note if its file lies here and has been saved since."""
    if not (stored.source and is_local(stored.source, project.files.is_older_than)):
        return []
    return [
        f'{stored.source} has been saved since the last command, but this uses the stored "{stored.name}". To use what '
        "you changed there, give the file instead."
    ]


def _lacking(own: Library, other: Library, metrics: list[str]) -> int:
    """How many samples have a value in the other library, and never had a reading here."""
    places = same_samples(other, own)
    lacking = np.zeros(len(own), bool)
    for metric in set(metrics) & set(other.metrics):
        is_new = (places >= 0) & np.isfinite(other.values(metric)[places])
        if own.measurements is not None:
            is_new &= ~np.isin(
                own.serial_numbers, own.measurements.entries.samples[own.measurements.numbers_of(metric)]
            )
        lacking |= is_new & np.isnan(own.values(metric)) if metric in own.metrics else is_new
    return int(lacking.sum())
