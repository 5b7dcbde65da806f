"""Format version 1 as version 2.

Version 1 kept a library's repeats and failures in further columns, and each state before a join as a whole table in
`versions`. Here the differences between those states become the steps of a ledger. Keys and digests stay as they are,
so every recorded result still belongs to its library.
"""

import time
from dataclasses import replace

import numpy as np

from compsieve.store.joining.changes import Changes, cells_by_sample, entries_by_sample, pair_up
from compsieve.store.joining.notes import note_entries
from compsieve.store.joining.rounding import is_exactly
from compsieve.store.model.derived import first_ledger, with_ledger
from compsieve.store.model.library import Library, failure_name, repeat_name, replicate_columns
from compsieve.store.model.measurements import Action, Entries, Measurements, Status, Step, StepKind
from compsieve.store.model.readings import Kind, Readings

from . import library_file, library_parts
from .entries import Entry, Manifest
from .library_parts import Reader, Writer


def upgrade(manifest: Manifest, read: Reader, write: Writer) -> None:
    """Convert the libraries that version 1 stored. One whose latest state is damaged waits until that is mended."""
    for key, entry in list(manifest["libraries"].items()):
        if "revision" in entry:
            continue
        versions = earlier_versions(manifest, key)
        if not versions and entry["digest"] == entry["origin"] and not _has_marks(entry):
            entry |= {"revision": None, "joined": False, "lineage": None}
            continue
        tables = [(version, read(version)) for version in [*versions, entry]]
        states = [(version, library_file.from_table(version, table)) for version, table in tables if table is not None]
        if not states or states[-1][0] is not entry:
            continue
        library, origin = _with_history(states, key)
        first_read = states[0][0]["created"]  # the time of the ledger's first step
        converted = entry | {"origin": origin, "created": first_read, "lineage": None}
        library_parts.put(manifest, key, converted, library, write)
        manifest["libraries"][key]["created"] = entry["created"]
        for old in [*versions, entry]:
            manifest["versions"].pop(old["file"], None)
            manifest["superseded"][old["file"]] = {"file": old["file"], "since": time.time(), "library": key}


def earlier_versions(manifest: Manifest, key: str) -> list[Entry]:
    """The states of a library before each of its joins, oldest first."""
    return [version for version in manifest["versions"].values() if version["library"] == key]


def _has_marks(entry: Entry) -> bool:
    """Whether a library has columns of failures or of repeats."""
    names = {column["name"] for column in entry["columns"]}
    return any(failure_name(name) in names or repeat_name(name, 1) in names for name in names)


def _with_history(states: list[tuple[Entry, Library]], key: str) -> tuple[Library, str]:
    """The last state with a ledger of them all, and the digest that the library's own file now has when it is read."""
    first, source = states[0]
    origin = first["origin"]
    if first["digest"] != origin:  # the file's own state is lost, so every value must count as joined
        states = [(first, _unmeasured(source)), *states]
        source = states[0][1]
    typed = {metric: _readings(source, metric) for metric in source.metrics}
    library = with_ledger(source, first_ledger(typed, source))
    if first["digest"] == origin and _has_marks(first):
        origin = library.digest
    for number, (entry, state) in enumerate(states[1:]):
        assert library.measurements is not None
        position = None if library.position else state.position
        step = Step(StepKind.JOINED, averaged=True, position=position, id=f"{key}-{number}", time=entry["created"])
        parts = _changed_readings(library.measurements, state) + _changed_notes(library, state)
        library = with_ledger(library, library.measurements.extended(step, parts, state.units))
    return library, origin


def _parts_of_metrics(state: Library) -> set[str]:
    repeats = {name for metric in state.metrics for name in replicate_columns(metric, state.columns)}
    return repeats | {failure_name(metric) for metric in state.metrics}


def _unmeasured(state: Library) -> Library:
    measured = _parts_of_metrics(state)
    columns = {name: cells for name, cells in state.columns.items() if name not in measured}
    return replace(state, metrics=(), columns=columns)


def _readings(state: Library, metric: str) -> Readings:
    if metric not in state.metrics:
        return Readings.empty()
    parts = [Readings.of_column(state.values(name)) for name in replicate_columns(metric, state.columns)]
    failed = np.flatnonzero(state.marked(failure_name(metric)))
    return Readings.concatenated([*parts, Readings.plain(failed, np.full(len(failed), np.nan), Kind.FAILED)])


def _changed_readings(ledger: Measurements, state: Library) -> list[Entries]:
    parts = []
    for metric in dict.fromkeys([*ledger.numbers_by_metric, *state.metrics]):
        numbers = ledger.numbers_of(metric)
        changes = Changes(metric)
        current = entries_by_sample(ledger, numbers[ledger.statuses[numbers] == Status.CURRENT])
        cells = cells_by_sample(_readings(state, metric).moved(state.rows))
        for sample in sorted({*current, *cells}):
            pairing = pair_up(cells[sample], current[sample], is_exactly)
            changes.restate(sample, pairing.unmatched_entries, pairing.unmatched_cells, Action.WITHDRAWN)
        parts.append(changes.entries())
    return parts


def _changed_notes(library: Library, state: Library) -> list[Entries]:
    samples = np.arange(len(state))
    columns = _unmeasured(state).columns
    return [note_entries(library, name, cells, samples, replaces=True) for name, cells in columns.items()]
