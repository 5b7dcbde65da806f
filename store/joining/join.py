"""Measurements from a separate file, or from another library, entered into a library's ledger."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from compsieve.store.errors import InputError, explaining
from compsieve.store.model.composition import Ints
from compsieve.store.model.derived import ledger_of, with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Entries, Measurements, Step, StepKind
from compsieve.store.model.readings import Readings
from compsieve.store.reading.columns.element_headers import Odds
from compsieve.store.reading.columns.elements import element_headers
from compsieve.store.reading.columns.roles import Roles, assign_roles
from compsieve.store.reading.formats.sources import read_table
from compsieve.store.reading.options import DEFAULTS, Reading, ReadOptions, Source, Upload
from compsieve.store.reading.samples import describe_metrics
from compsieve.store.reading.table import Table
from compsieve.store.wording import counted, listing, some_rows

from .changes import Changes
from .compositions import composition_headers
from .contents import Contents, read_contents
from .earlier_compositions import EarlierForm
from .id_columns import drop_leftover_index
from .matches import ELSEWHERE, NONE, Match
from .merge import Merge, Remeasured
from .moved import describe_withdrawal, moved_error, moved_rows, withdrawals
from .notes import note_entries, without_earlier_notes
from .process import setting_headers
from .restated import carried_along, reported_by_batch
from .rows import match_rows
from .unmatched import warn_of_unmatched
from .wafer_names import Named, WaferNames

_SHOWN_CONDITIONS = 4


def join_measurements(
    library: Library,
    source: Source,
    options: ReadOptions = DEFAULTS,
    continues: bool = False,
    names: WaferNames | None = None,
    forms: Iterable[EarlierForm] = (),
    variables: Collection[str] = (),
) -> Reading:
    """The library with the source's readings in its ledger. With `continues`, `undo` takes them back with the last.

    `variables` are the process variables of the libraries that were made from this one.
    """
    warnings: list[str] = []
    with explaining(warnings):
        table = read_table(source, options)
        warnings += table.warnings
        table.warnings = warnings
        roles, match = match_table(library, table, options, names, forms)
        warn_of_unmatched(library, table, match)
        mode = Remeasured.of(options)
        corrects = mode in (Remeasured.REPLACE, Remeasured.WITHDRAW)
        contents = read_contents(library, table, roles, match, corrects, variables)
        file = source.name if isinstance(source, Path | Upload) and source.name != "-" else None
        step = Step(StepKind.JOINED, file, contents.is_batch, continues=continues, position=contents.position)
        library, summary = enter(library, table, match, contents, step, mode)
    if match.redirected and mode != Remeasured.WITHDRAW:
        warnings.append(_redirection_warning(match))
    return Reading(library, summary, tuple(warnings))


def find_samples(library: Library, source: Source, forms: Iterable[EarlierForm] = ()) -> Ints | None:
    """The rows of the samples that a file lists, such as a batch. None unless all are found in this library."""
    try:
        _, match = match_table(library, read_table(source, DEFAULTS), DEFAULTS, forms=forms)
    except InputError:
        return None
    samples = match.samples[match.samples != ELSEWHERE]
    return library.rows[samples] if (samples >= 0).all() else None


def match_table(
    library: Library,
    table: Table,
    options: ReadOptions,
    names: WaferNames | None = None,
    forms: Iterable[EarlierForm] = (),
) -> tuple[Roles, Match]:
    """What a table's columns are for, and the sample that each of its rows is about."""
    drop_leftover_index(library, table, options)
    sure = [each for each in element_headers(table) if each.symbol in library.elements and each.odds == Odds.SURE]
    identity = [*composition_headers(library, table, options), *setting_headers(library, table).values()]
    known_id = table.find(library.id_column) if library.id_column else None
    roles = assign_roles(table, [each.header for each in sure] + identity, known_id=known_id)
    return roles, match_rows(library, table, roles, options, names or WaferNames(Named(library.name)), forms)


def enter(
    library: Library, table: Table, match: Match, contents: Contents, step: Step, mode: Remeasured
) -> tuple[Library, str]:
    """The library with what is new in a file's contents as a further step of its ledger, and a summary."""
    ledger = ledger_of(library)
    serials = np.where(match.samples >= 0, library.serial_numbers[np.maximum(match.samples, 0)], NONE)
    by_metric = {metric: readings.moved(serials) for metric, readings in contents.readings.items()}
    if mode == Remeasured.WITHDRAW:
        return _withdraw(library, table, by_metric, step)
    parts: list[Entries] = []
    changes = []
    joined: dict[str, Readings] = {}  # with the cells that are no news, for each metric that has some that are
    listed: list[Ints] = []  # the samples of each metric that has readings, whether they are news or not
    for metric, stated in by_metric.items():
        new = stated
        if len(new):
            listed.append(new.samples)
        if contents.is_batch:
            new = _without_carried(library, ledger, table, metric, new)
        merge = Merge(library, ledger, step, Changes(metric), mode, f'{table.label}: "{metric}"', match.redirected)
        entries, change = merge.run(new)
        parts.append(entries)
        if change:
            changes.append(f"{metric}:{change}")
        if len(new):
            joined[metric] = stated

    if mode != Remeasured.REPEAT and (moves := moved_rows(library, by_metric, step.file)):
        if mode == Remeasured.UNSAID:
            raise moved_error(library, moves, table.label)
        parts += withdrawals(ledger, moves)
        changes.append(describe_withdrawal(library, moves))

    for name, note in contents.notes.items():
        notes = note_entries(library, name, note.cells, match.samples, note.replaces)
        parts.append(without_earlier_notes(notes, name, library, ledger) if contents.is_batch else notes)
    if any(map(len, parts)):
        library = with_ledger(library, ledger.extended(step, parts, contents.units))

    metrics = describe_metrics(list(joined or contents.readings), library.units)
    of_samples = f"of {counted(len(library), 'sample')} by {match.key}"
    if listed and not joined:
        count = len(np.unique(np.concatenate(listed)))
        summary = f"Joined no new values from {table.label}, which has {metrics} for {count:,} {of_samples}."
    else:
        summary = f"Joined {metrics} from {table.label} to {_count_valued(joined.values()):,} {of_samples}."
    return library, " ".join([summary, *_describe_rows(match, contents), *changes])


def _count_valued(parts: Iterable[Readings]) -> int:
    """How many samples have a number among these readings."""
    samples = [readings.samples[np.isfinite(readings.values)] for readings in parts]
    return len(np.unique(np.concatenate(samples))) if samples else 0


def _redirection_warning(match: Match) -> str:
    """Say that changed settings sent a batch's rows to other samples. Correcting the cell alone would leave both."""
    first, *others = match.redirected.values()
    more = f", and likewise for {counted(len(others), 'more sample')}" if others else ""
    return f"{first}{more}. If that is a slip, undo this addition before you add the corrected file"


def _without_carried(library: Library, ledger: Measurements, table: Table, metric: str, new: Readings) -> Readings:
    """The readings that a batch file does not merely carry along. Warns of carried ones that are out of date."""
    carried, outdated = carried_along(ledger, metric, new)
    if outdated.any():
        rows = library.rows_of_serials(new.samples[outdated])
        table.warn(
            f'"{metric}" only carries along what the library\'s {some_rows(rows)} had earlier, which changes nothing. '
            "To bring such a value back, join it from a file without a batch's own columns"
        )
    return new.take(~carried)


def _withdraw(library: Library, table: Table, by_metric: dict[str, Readings], step: Step) -> tuple[Library, str]:
    """The library without a file's values, and a summary. Of a batch file's metrics, those that it carried stay."""
    ledger = ledger_of(library)
    wrong = {metric: readings for metric, readings in by_metric.items() if len(readings)}
    may_carry = step.is_batch and len(wrong) > 1
    if may_carry and (reported := reported_by_batch(ledger, wrong, step.file)):
        wrong, may_carry = reported, False

    parts, changes = [], {}
    for metric, readings in wrong.items():
        merge = Merge(library, ledger, step, Changes(metric), Remeasured.WITHDRAW, f'{table.label}: "{metric}"')
        entries, change = merge.run(readings)
        parts.append(entries)
        if change:
            changes[metric] = f"{metric}:{change}"
    if not changes:
        raise InputError(f'"{library.name}" has none of the values in {table.label}, so none was withdrawn')
    if may_carry and len(changes) > 1:
        raise InputError(
            f"{table.label} is a batch file with values of several metrics, and some may only be carried along: keep "
            "just the column `row` and the wrong ones in it, or take back the whole of the last joining with an undo"
        )
    if not may_carry and (unmatched := [metric for metric in wrong if metric not in changes]):
        table.warn(f'"{library.name}" has none of its values of {listing(unmatched)}, so none of those was withdrawn')
    return with_ledger(library, ledger.extended(step, parts)), " ".join(changes.values())


def _describe_rows(match: Match, contents: Contents) -> list[str]:
    """Sentences on a file's conditions or replicates, and on its rows that found no sample."""
    sentences = []
    stated = {text for readings in contents.readings.values() for text in readings.conditions.tolist()}
    conditions = sorted(stated - {""})
    if conditions:
        more = "; …" if len(conditions) > _SHOWN_CONDITIONS else ""
        sentences.append(f"The readings keep their conditions: {'; '.join(conditions[:_SHOWN_CONDITIONS])}{more}.")
    elif (most := match.most_replicates()) > 1:
        sentences.append(f"Replicates, up to {most:,} for a sample, are each kept, and averaged for its value.")
    if unmatched := len(match.samples) - match.count():
        sentences.append(f"Left out {counted(unmatched, 'unmatched row')}.")
    return sentences
