"""Measurements from a separate file, or from another library, entered into a library's ledger."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Ints
from compsieve.store.model.derived import ledger_of, with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Entries, Measurements, Step, StepKind
from compsieve.store.model.readings import Readings
from compsieve.store.reading.columns.elements import element_headers
from compsieve.store.reading.columns.headers import Odds
from compsieve.store.reading.columns.roles import Roles, assign_roles
from compsieve.store.reading.formats.sources import read_table
from compsieve.store.reading.options import DEFAULTS, Reading, ReadOptions, Source, Upload
from compsieve.store.reading.samples import describe_metrics
from compsieve.store.reading.table import Table
from compsieve.store.wording import counted, option, some_rows

from .changes import Changes
from .compositions import composition_headers
from .keys import Match
from .merge import Merge, Remeasured
from .nearness import ELSEWHERE, NONE, SEVERAL
from .notes import note_entries, without_earlier_notes
from .report import Report, read_report
from .restated import carried_along
from .rows import match_rows
from .settings import setting_headers


def join_measurements(
    library: Library, source: Source, options: ReadOptions = DEFAULTS, continues: bool = False
) -> Reading:
    """The library with the source's readings in its ledger. With `continues`, `undo` takes them back with the last."""
    warnings: list[str] = []
    with explaining(warnings):
        table = read_table(source, options)
        warnings += table.warnings
        table.warnings = warnings
        roles, match = matched(library, table, options)
        report_unmatched(library, table, match)
        report = read_report(library, table, roles, match, corrects=options.remeasured in ("replace", "withdraw"))
        file = source.name if isinstance(source, Path | Upload) and source.name != "-" else None
        step = Step(StepKind.JOINED, file, report.is_batch, continues=continues, position=report.position)
        library, summary = enter(library, table, match, report, step, Remeasured(options.remeasured or ""))
    return Reading(library, summary, tuple(warnings))


def find_samples(library: Library, source: Source) -> Ints | None:
    """The rows of the samples that a file lists, such as a batch. None unless all are found in this library."""
    try:
        _, match = matched(library, read_table(source, DEFAULTS), DEFAULTS)
    except InputError:
        return None
    samples = match.samples[match.samples != ELSEWHERE]
    return library.rows[samples] if (samples >= 0).all() else None


def matched(library: Library, table: Table, options: ReadOptions) -> tuple[Roles, Match]:
    """What a table's columns are for, and the sample that each of its rows is about."""
    sure = [each for each in element_headers(table) if each.symbol in library.elements and each.odds == Odds.SURE]
    identity = [*composition_headers(library, table, options), *setting_headers(library, table).values()]
    roles = assign_roles(table, [each.header for each in sure] + identity)
    return roles, match_rows(library, table, roles, options)


def enter(
    library: Library, table: Table, match: Match, report: Report, step: Step, mode: Remeasured
) -> tuple[Library, str]:
    """The library with a report's news as a further step of its ledger, and a summary."""
    ledger = ledger_of(library)
    serials = np.where(match.samples >= 0, library.serial_numbers[np.maximum(match.samples, 0)], NONE)
    parts: list[Entries] = []
    joined, changes, samples = [], [], []
    for metric, readings in report.readings.items():
        new = readings.moved(serials)
        if report.is_batch and mode != Remeasured.WITHDRAW:
            new = _without_carried(library, ledger, table, metric, new)
        merge = Merge(library, ledger, step, Changes(metric), mode, f'{table.label}: "{metric}"')
        entries, change = merge.run(new)
        parts.append(entries)
        changes += [f"{metric}:{change}"] if change else []
        if len(new):
            joined.append(metric)
            samples.append(new.samples[np.isfinite(new.values)])

    if mode == Remeasured.WITHDRAW:
        _check_withdrawal(library, table, changes)
        return with_ledger(library, ledger.extended(step, parts)), changes[0]
    for name, note in report.notes.items():
        notes = note_entries(library, name, note.cells, match.samples, note.replaces)
        parts.append(without_earlier_notes(notes, name, library, ledger) if report.is_batch else notes)
    result = library
    if any(map(len, parts)):
        result = with_ledger(library, ledger.extended(step, parts, report.units))

    valued = len(np.unique(np.concatenate([np.empty(0, np.int64), *samples])))
    summary = (
        f"Joined {describe_metrics(joined or list(report.readings), result.units)} from {table.label} to {valued:,} of "
        f"{counted(len(library), 'sample')} by {match.key}."
    )
    return result, " ".join([summary + _on_rows(match, report), *changes])


def report_unmatched(library: Library, table: Table, match: Match) -> None:
    """Warn of the rows that found no sample, and refuse a table of only such."""
    reasons = {
        NONE: f'matched no sample of "{library.name}" by {match.key}',
        SEVERAL: f'matched more than one sample of "{library.name}" by {match.key}',
        ELSEWHERE: f'named another wafer or library than "{library.name}"',
    }
    unstated = [name for name in library.process if name not in setting_headers(library, table)]
    if unstated:
        reasons[SEVERAL] += f", whose samples also differ in {', '.join(unstated)}: add that to this file"
    for code, reason in reasons.items():
        if (rows := table.rows[match.samples == code]).size:
            table.warn(f"{some_rows(rows)} {reason}")
    if (match.samples < 0).all():
        hint = f"{option('join')} chooses another key, or order"
        if match.option == "position":
            hint = f"Most rows lie off the samples: check the origin of x and y, or set {option('tolerance')}. {hint}"
        raise InputError(f"{table.label}: no row could be joined. {hint}")


@contextmanager
def explaining(warnings: list[str]) -> Iterator[None]:
    """Add to an error what was noticed on the way, such as other sheets, since that is often its cause."""
    try:
        yield
    except InputError as error:
        error.args = ("\n".join([str(error), *warnings]),)
        raise


def _without_carried(library: Library, ledger: Measurements, table: Table, metric: str, new: Readings) -> Readings:
    carried, outdated = carried_along(ledger, metric, new)
    if outdated.any():
        rows = np.unique(library.rows[library.positions_of_serials[new.samples[outdated]]])
        table.warn(
            f'"{metric}" only carries along what the library\'s {some_rows(rows)} had earlier, which changes nothing. '
            "To bring such a value back, join it from a file without a batch's own columns"
        )
    return new.take(~carried)


def _check_withdrawal(library: Library, table: Table, changes: list[str]) -> None:
    if not changes:
        raise InputError(f'"{library.name}" has none of the values in {table.label}, so none was withdrawn')
    if len(changes) > 1:  # a batch file comes with the values that other metrics already had
        raise InputError(
            f"{table.label} would withdraw values of several metrics: keep only the wrong column in it, or take "
            "back the whole of the last joining with an undo"
        )


def _on_rows(match: Match, report: Report) -> str:
    most = np.bincount(match.samples[match.samples >= 0]).max()
    conditions = {text for readings in report.readings.values() for text in readings.conditions.tolist() if text}
    said = ""
    if conditions:
        said = (
            f" The readings keep their conditions: {'; '.join(sorted(conditions)[:4])}{'; …' * (len(conditions) > 4)}."
        )
    elif most > 1:
        said = f" Replicates, up to {most:,} for a sample, are each kept, and averaged for its value."
    unmatched = int((match.samples < 0).sum())
    return said + (f" Left out {counted(unmatched, 'unmatched row')}." if unmatched else "")
