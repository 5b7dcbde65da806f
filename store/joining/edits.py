"""What an edit of a library's own file adds to its ledger. A cell that is as it was adds nothing."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.derived import with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Entries, Measurements, Status, Step, StepKind
from compsieve.store.model.readings import Cell, Kind, Readings
from compsieve.store.wording import some_rows

from .changes import Changes, LedgerEntry, cells_by_sample, entries_by_sample, pair_up, unchanged
from .columns import are_other_units, is_batch, is_same_quantity
from .rounding import is_displayed_as, is_exactly


def after_edit(
    ledger: Measurements, old: Library, new: Library, serials: Ints, file: str | None
) -> tuple[Library, list[str]]:
    """The newly read library with the old one's ledger, brought up to date with its cells; and notes for the user."""
    typed = {metric: new.readings(metric).moved(serials) for metric in new.metrics}
    ledger = _renamed(ledger, new, typed)
    placed = replace(new, measurements=ledger, serials=serials)
    has_sample = placed.positions_of_serials[ledger.entries.samples] >= 0
    was_in_file = _last_typed(ledger) & (ledger.entries.actions != Action.CLEARED) & has_sample

    parts = [_outdated_notes(ledger, old, placed)]
    notes = []
    for metric in dict.fromkeys([*ledger.numbers_by_metric, *typed]):
        changes = Changes(metric)
        cells = changes.add_first_readings(typed.get(metric, Readings.empty()), ledger)
        beside_joined = _enter_changed_cells(changes, ledger, was_in_file, cells, is_batch(new.columns))
        parts.append(changes.entries())
        if beside_joined:
            rows = some_rows(placed.rows_of_serials(beside_joined))
            notes.append(
                f'"{metric}" is now typed in for {rows}, where another value was joined earlier. Both count '
                "as readings; withdraw the joined one if it is wrong."
            )
    return with_ledger(new, ledger.extended(Step(StepKind.TYPED, file), parts), serials), notes


def _enter_changed_cells(
    changes: Changes, ledger: Measurements, was_in_file: Mask, cells: Readings, is_export: bool
) -> list[int]:
    """Enter how a metric's cells differ from before. Returns the samples with a new reading beside a joined one."""
    numbers = ledger.numbers_of(changes.metric)
    before = ledger.entries.take(numbers[was_in_file[numbers]])
    is_same, _ = unchanged(cells, before)
    filled = np.concatenate([cells.samples, before.samples])
    edited = np.unique(filled[~np.isin(filled, cells.samples[is_same])])

    history = entries_by_sample(ledger, ledger.numbers_of(changes.metric, edited))
    new_cells = cells_by_sample(cells.take(~is_same))
    beside_joined = []
    for sample in edited.tolist():
        was = [entry for entry in history[sample] if was_in_file[entry.number]]
        if _retype(changes, sample, was, new_cells[sample], history[sample], is_export):
            beside_joined.append(sample)
    return beside_joined


def _retype(
    changes: Changes,
    sample: int,
    was: list[LedgerEntry],
    cells: list[Cell],
    history: list[LedgerEntry],
    is_export: bool,
) -> bool:
    """Enter one sample's changed cells. Returns whether one became a further reading beside a joined value."""
    pairing = pair_up(cells, was, is_exactly)
    for cell, entry in pairing.pairs:
        if not np.isclose(cell.error, entry.cell.error, 0, 0, equal_nan=True):
            changes.add(sample, cell, Action.CORRECTED if entry.status == Status.CURRENT else Action.COPIED, entry)

    # A cell that a spreadsheet only rounded does not undo the correction or withdrawal of its value.
    overruled = [entry for entry in pairing.unmatched_entries if entry.status != Status.CURRENT]
    rounded = pair_up(pairing.unmatched_cells, overruled, is_displayed_as)
    copies = rounded.pairs
    fresh = rounded.unmatched_cells
    gone = [entry for entry in pairing.unmatched_entries if entry.status == Status.CURRENT] + rounded.unmatched_entries

    # A file that compsieve wrote shows the mean of a sample's readings, which is no further one.
    current = [entry for entry in history if entry.status == Status.CURRENT and entry.cell.kind == Kind.VALUE]
    mean = Cell(Kind.VALUE, fmean(entry.cell.value for entry in current)) if len(current) > 1 else None
    if is_export and mean and len(fresh) == 1 and is_displayed_as(fresh[0], mean):
        copies.append((fresh.pop(), gone.pop(0) if gone else current[0]))

    corrected = [_keeping_conditions(cell, entry) for cell, entry in zip(fresh, gone, strict=False)]
    changes.restate(sample, gone, corrected, Action.CLEARED)

    added = pair_up(fresh[len(corrected) :], _known_elsewhere(was, history), is_displayed_as)
    for cell, entry in copies + added.pairs:
        changes.add(sample, _keeping_conditions(cell, entry), Action.COPIED, entry)
    for cell in added.unmatched_cells:
        changes.add(sample, cell)
    return bool(added.unmatched_cells) and any(not entry.is_typed for entry in current)


def _known_elsewhere(was: list[LedgerEntry], history: list[LedgerEntry]) -> list[LedgerEntry]:
    """The readings that a newly filled cell may only state again.

    Those are the joined ones, and those that were cleared from the file while a joined file overruled them.
    """
    in_file = {entry.reading for entry in was}
    standing = [entry for entry in history if entry.status != Status.UNDONE]
    joined = [entry for entry in standing if not entry.is_typed and entry.reading not in in_file]
    joined_readings = {entry.reading for entry in joined}
    current = [entry for entry in joined if entry.status == Status.CURRENT]
    cleared = [entry for entry in history if entry.action == Action.CLEARED and entry.reading in joined_readings]
    return current + cleared


def _last_typed(ledger: Measurements) -> Mask:
    """The entries that are the last word of the library's own file on their reading."""
    return ledger.last_of_reading(ledger.typed) == np.arange(len(ledger.entries))


def _keeping_conditions(cell: Cell, entry: LedgerEntry) -> Cell:
    return cell._replace(conditions=entry.cell.conditions)


def _renamed(ledger: Measurements, new: Library, typed: dict[str, Readings]) -> Measurements:
    """The ledger under the file's new headers, where one was only respelled, or renamed over the same cells."""
    units = dict(ledger.units)
    metrics = ledger.entries.metrics.copy()
    for metric, name in _new_names(ledger, new, typed).items():
        metrics[ledger.numbers_of(metric)] = name
        if metric in units:
            units[name] = units.pop(metric)
    units |= {metric: new.units[metric] for metric in typed if metric in new.units}
    return replace(ledger, entries=replace(ledger.entries, metrics=metrics), units=units)


def _new_names(ledger: Measurements, new: Library, typed: dict[str, Readings]) -> dict[str, str]:
    """For each of the ledger's metrics that must change its name, the new one."""
    names: dict[str, str] = {}
    is_last_typed = _last_typed(ledger)
    new_headers = [header for header in typed if header not in ledger.numbers_by_metric]
    for metric, numbers in ledger.numbers_by_metric.items():
        unit = ledger.units.get(metric)
        if metric in typed and are_other_units(unit, new.units.get(metric)):
            names[metric] = f"{metric} ({unit})"  # the joined values are still in the old unit
        elif metric not in new.columns:
            before = ledger.entries.take(numbers[is_last_typed[numbers]])
            successors = [
                header
                for header in new_headers
                if not are_other_units(unit, new.units.get(header))
                and (is_same_quantity(metric, header) or _are_mostly_unchanged(typed[header], before))
            ]
            if len(successors) == 1 and successors[0] not in names.values():
                names[metric] = successors[0]
    return names


def _are_mostly_unchanged(cells: Readings, before: Readings) -> bool:
    is_same, _ = unchanged(cells, before)
    return bool(2 * is_same.sum() > max(len(before), 2))


def _outdated_notes(ledger: Measurements, old: Library, new: Library) -> Entries:
    """Withdrawals of the joined notes that cover a cell which has now been filled in or changed."""
    entries = ledger.entries
    notes = entries.take((entries.kinds == Kind.NOTE) & (ledger.statuses == Status.CURRENT))
    before = old.as_in_file
    old_places = replace(old, measurements=ledger).positions_of_serials
    is_outdated = np.zeros(len(notes), bool)
    for index, (sample, name) in enumerate(zip(notes.samples.tolist(), notes.metrics, strict=True)):
        now = new.positions_of_serials[sample]
        then = old_places[sample]
        if name in new.columns and now >= 0 and then >= 0:
            cell = new.columns[name][now].as_py()
            old_cell = before.columns[name][then].as_py() if name in before.columns else None
            is_outdated[index] = cell is not None and cell != old_cell
    outdated = notes.take(is_outdated)
    return replace(outdated, actions=np.full(len(outdated), Action.WITHDRAWN, np.int8))
