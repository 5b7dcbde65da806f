"""What an edit of a library's own file adds to its ledger. A cell that is as it was adds nothing."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.derived import with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Action, Entries, Measurements, Status, Step, StepKind
from compsieve.store.model.readings import Cell, Kind, Readings
from compsieve.store.reading.units import plain_unit
from compsieve.store.wording import some_rows

from .changes import Changes, Held, cells_by_sample, held_by_sample, pair_up, unchanged
from .columns import is_batch, is_same_quantity
from .rounding import is_displayed_as, is_exactly


def after_edit(
    ledger: Measurements, old: Library, new: Library, serials: Ints, file: str | None
) -> tuple[Library, list[str]]:
    """The newly read library with the old one's ledger, brought up to date with its cells; and notes for the user."""
    typed = {metric: new.readings(metric).moved(serials) for metric in new.metrics}
    ledger = _renamed(ledger, new, typed)
    placed = replace(new, measurements=ledger, serials=serials)
    is_stated = _last_typed(ledger)
    is_stated &= (ledger.entries.actions != Action.CLEARED) & (placed.positions_of_serials[ledger.entries.samples] >= 0)

    is_export = is_batch(new.columns)
    parts, notes = [_outdated_notes(ledger, old, placed)], []
    for metric in dict.fromkeys([*ledger.numbers_by_metric, *typed]):
        numbers, changes = ledger.numbers_of(metric), Changes(metric)
        cells = typed.get(metric, Readings.of_cells([], []))
        is_first = ~np.isin(cells.samples, ledger.entries.samples[numbers])
        changes.add_all(cells.take(is_first))
        cells = cells.take(~is_first)

        stated = ledger.entries.take(numbers[is_stated[numbers]])
        same, _ = unchanged(cells, stated)
        filled = np.concatenate([cells.samples, stated.samples])
        touched = np.unique(filled[~np.isin(filled, cells.samples[same])])
        history = held_by_sample(ledger, numbers[np.isin(ledger.entries.samples[numbers], touched)])
        new_cells, further = cells_by_sample(cells.take(~same)), []
        for sample in touched.tolist():
            was = [entry for entry in history[sample] if is_stated[entry.number]]
            if _retype(changes, sample, was, new_cells[sample], history[sample], is_export):
                further.append(sample)
        parts.append(changes.entries())
        if further:
            rows = np.sort(new.rows[placed.positions_of_serials[further]])
            notes.append(
                f'"{metric}" is now typed in for {some_rows(rows)}, where another value was joined earlier. Both count '
                "as readings; withdraw the joined one if it is wrong."
            )
    return with_ledger(new, ledger.extended(Step(StepKind.TYPED, file), parts), serials), notes


def _retype(
    changes: Changes, sample: int, was: list[Held], cells: list[Cell], history: list[Held], is_export: bool
) -> bool:
    """Enter one sample's changed cells. Returns whether one became a further reading beside a joined value."""
    pairing = pair_up(cells, was, is_exactly)
    for cell, entry in pairing.pairs:
        if not np.isclose(cell.error, entry.cell.error, 0, 0, equal_nan=True):
            changes.add(sample, cell, Action.CORRECTED if entry.status == Status.CURRENT else Action.COPIED, entry)

    # A cell that a spreadsheet only rounded does not undo the correction or withdrawal of its value.
    overruled = [entry for entry in pairing.unlisted if entry.status != Status.CURRENT]
    rounded = pair_up(pairing.fresh, overruled, is_displayed_as)
    copies, fresh = rounded.pairs, rounded.fresh
    gone = [entry for entry in pairing.unlisted if entry.status == Status.CURRENT] + rounded.unlisted

    # A file that compsieve wrote shows the mean of a sample's readings, which is no further one.
    current = [entry for entry in history if entry.status == Status.CURRENT and entry.cell.kind == Kind.VALUE]
    mean = Cell(Kind.VALUE, fmean(entry.cell.value for entry in current)) if len(current) > 1 else None
    if is_export and mean and len(fresh) == 1 and is_displayed_as(fresh[0], mean):
        copies.append((fresh.pop(), gone.pop(0) if gone else current[0]))

    corrected = fresh[: len(gone)]
    changes.restate(
        sample, gone, [_keeping_conditions(*pair) for pair in zip(corrected, gone, strict=False)], Action.CLEARED
    )

    # A newly filled cell may state a joined reading, or be back after it was cleared while a joined file overruled it.
    in_file = {entry.reading for entry in was}
    joined = [e for e in history if not e.is_typed and e.status != Status.UNDONE and e.reading not in in_file]
    overruled_readings = {entry.reading for entry in joined}
    known = [entry for entry in joined if entry.status == Status.CURRENT]
    known += [entry for entry in history if entry.action == Action.CLEARED and entry.reading in overruled_readings]
    added = pair_up(fresh[len(corrected) :], known, is_displayed_as)
    for cell, entry in copies + added.pairs:
        changes.add(sample, _keeping_conditions(cell, entry), Action.COPIED, entry)
    for cell in added.fresh:
        changes.add(sample, cell)
    return bool(added.fresh) and any(not entry.is_typed for entry in current)


def _last_typed(ledger: Measurements) -> Mask:
    """The entries that are the last word of the library's own file on their reading."""
    return ledger.last_of_reading(ledger.typed) == np.arange(len(ledger.entries))


def _keeping_conditions(cell: Cell, entry: Held) -> Cell:
    return cell._replace(conditions=entry.cell.conditions)


def _renamed(ledger: Measurements, new: Library, typed: dict[str, Readings]) -> Measurements:
    """The ledger under the file's new headers, where one was only respelled, or renamed over the same cells."""
    names, units = {}, dict(ledger.units)
    is_last_typed = _last_typed(ledger)
    for metric, numbers in ledger.numbers_by_metric.items():
        unit, new_unit = units.get(metric), new.units.get(metric)
        if metric in typed and unit and new_unit and plain_unit(unit) != plain_unit(new_unit):
            names[metric] = f"{metric} ({unit})"  # the joined values are still in the old unit
        elif metric not in new.columns:
            stated = ledger.entries.take(numbers[is_last_typed[numbers]])
            heirs = [
                header
                for header, cells in typed.items()
                if header not in ledger.numbers_by_metric
                and (not unit or plain_unit(new.units.get(header, unit)) == plain_unit(unit))
                and (is_same_quantity(metric, header) or 2 * unchanged(cells, stated)[0].sum() > max(len(stated), 2))
            ]
            if len(heirs) == 1 and heirs[0] not in names.values():
                names[metric] = heirs[0]
    metrics = ledger.entries.metrics.copy()
    for metric, name in names.items():
        metrics[ledger.numbers_of(metric)] = name
        if metric in units:
            units[name] = units.pop(metric)
    units |= {metric: new.units[metric] for metric in typed if metric in new.units}
    return replace(ledger, entries=replace(ledger.entries, metrics=metrics), units=units)


def _outdated_notes(ledger: Measurements, old: Library, new: Library) -> Entries:
    """Withdrawals of the joined notes that cover a cell which has now been filled in or changed."""
    entries = ledger.entries
    notes = entries.take((entries.kinds == Kind.NOTE) & (ledger.statuses == Status.CURRENT))
    before = old if old.source is None else old.source
    old_places = replace(old, measurements=ledger).positions_of_serials
    is_outdated = np.zeros(len(notes), bool)
    for index, (sample, name) in enumerate(zip(notes.samples.tolist(), notes.metrics, strict=True)):
        now, then = new.positions_of_serials[sample], old_places[sample]
        if name in new.columns and now >= 0 and then >= 0:
            cell = new.columns[name][now].as_py()
            is_outdated[index] = cell is not None and (
                name not in before.columns or cell != before.columns[name][then].as_py()
            )
    outdated = notes.take(is_outdated)
    return replace(outdated, actions=np.full(len(outdated), Action.WITHDRAWN, np.int8))
