"""Cells that are no news: those of a file that comes again, and those that a batch file only carries along."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from compsieve.store.model.composition import Mask
from compsieve.store.model.measurements import Action, Measurements, Status, StepKind
from compsieve.store.model.readings import Cell, Kind, Readings

from .changes import cells_by_sample, entries_by_sample, pair_up
from .rounding import is_displayed_as

_DISTINCTIVE_VALUES = 3  # so many different values do not all recur by chance


def restated_steps(ledger: Measurements, metric: str, new: Readings, file: str | None) -> set[int]:
    """The earlier steps whose readings of a metric a file lists again.

    That is a file of the same name with most of them, any file with all of several different values, or a table
    without a name that is exactly what it was.
    """
    entries = ledger.entries
    cells = cells_by_sample(new)
    numbers = ledger.numbers_of(metric)
    is_statement = ~np.isin(entries.actions[numbers], [Action.WITHDRAWN, Action.CLEARED])
    numbers = numbers[is_statement & (ledger.statuses[numbers] != Status.UNDONE)]
    restated = set()
    for index in np.unique(entries.steps[numbers]).tolist():
        step = ledger.steps[index]
        own = numbers[entries.steps[numbers] == index]
        shared = own[np.isin(entries.samples[own], new.samples)]
        if 2 * len(shared) <= len(own):
            continue
        earlier = entries_by_sample(ledger, shared)
        listed = sum(len(pair_up(cells[sample], earlier[sample]).pairs) for sample in earlier)
        if file is not None and step.file == file:
            is_restated = 2 * listed > len(own)
        else:
            are_nameless = step.kind == StepKind.JOINED and step.file is None and file is None
            is_same_table = are_nameless and len(own) == len(new)
            is_distinctive = len(np.unique(entries.values[own])) >= _DISTINCTIVE_VALUES
            is_restated = listed == len(own) and (is_same_table or is_distinctive)
        if is_restated:
            restated.add(index)
    return restated


def carried_along(ledger: Measurements, metric: str, new: Readings) -> tuple[Mask, Mask]:
    """Which of a batch file's readings compsieve itself wrote into it, and which of those are out of date by now.

    Such a cell shows, perhaps rounded, a value that its sample has had since a batch file last reported one.
    """
    entries = ledger.entries.take(ledger.numbers_of(metric, new.samples))
    is_batch = ledger.steps_where(lambda step: step.is_batch)[entries.steps]
    is_undone = ledger.steps_where(lambda step: step.id in ledger.undone)[entries.steps]
    reports = entries.take(is_batch & ~is_undone & (entries.actions != Action.COPIED))
    last_reported = dict(zip(reports.samples.tolist(), reports.steps.tolist(), strict=True))
    entries = entries.take(~(is_batch & is_undone))  # a batch that was undone may be joined again

    # Go back through the ledger's states, until one shows each sample's cells.
    waiting = cells_by_sample(new)
    carried, outdated = [], []
    changing = {*entries.steps.tolist(), *(index for index, step in enumerate(ledger.steps) if step.targets)}
    for age, index in enumerate(sorted(changing, reverse=True)):
        then = entries.take((entries.steps <= index) & np.isin(entries.samples, list(waiting)))
        past = Measurements(ledger.steps[: index + 1], then)
        for sample, readings in cells_by_sample(then.take(past.statuses == Status.CURRENT)).items():
            if index >= last_reported.get(sample, 0) and all(_shows(cell, readings) for cell in waiting[sample]):
                del waiting[sample]
                carried.append(sample)
                if age:
                    outdated.append(sample)
    return np.isin(new.samples, carried), np.isin(new.samples, outdated)


def reported_by_batch(ledger: Measurements, by_metric: dict[str, Readings], file: str | None) -> dict[str, Readings]:
    """Of a batch file's readings, those that were news when a batch file of this name was joined.

    Empty if the metrics came in different steps, since a later round's file may have had the same name.
    """
    is_own = ledger.steps_where(lambda step: step.is_batch and step.file == file and step.id not in ledger.undone)
    reported, steps = {}, set()
    for metric, new in by_metric.items():
        numbers = ledger.numbers_of(metric, new.samples)
        is_news = ~np.isin(ledger.entries.actions[numbers], [Action.COPIED, Action.WITHDRAWN, Action.CLEARED])
        earlier = entries_by_sample(ledger, numbers[is_news & is_own[ledger.entries.steps[numbers]]])
        cells = cells_by_sample(new)
        found = {
            (sample, entry.step) for sample in earlier for _, entry in pair_up(cells[sample], earlier[sample]).pairs
        }
        if found:
            reported[metric] = new.take(np.isin(new.samples, [sample for sample, _ in found]))
            steps.add(frozenset(step for _, step in found))
    return reported if len(steps) == 1 else {}


def _shows(cell: Cell, readings: list[Cell]) -> bool:
    """Whether a cell is what compsieve writes for a sample with these readings."""
    if cell.kind == Kind.FAILED:
        return any(reading.kind == Kind.FAILED for reading in readings)
    values = defaultdict(list)
    for reading in readings:
        if reading.kind == Kind.VALUE and cell.conditions in ("", reading.conditions):
            values[reading.conditions].append(reading.value)
    return any(is_displayed_as(cell, Cell(Kind.VALUE, fmean(group))) for group in values.values())
