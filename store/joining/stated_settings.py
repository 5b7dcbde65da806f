"""Readings that state a process variable as a condition, because they came before their library was crossed with it."""

import re
from dataclasses import replace

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.derived import with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Measurements, Status
from compsieve.store.model.readings import Kind
from compsieve.store.model.treatments import setting_named
from compsieve.store.model.variables import ProcessVariable, Setting, extended, stated, written
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.wording import listing

from .conditions import condition_name
from .process import as_number


def stated_settings(library: Library, variable: ProcessVariable) -> set[Setting | None]:
    """The values that the library's readings state for a variable. None is among them if some state no value."""
    ledger = library.measurements
    if ledger is None:
        return {None}
    conditions = set(ledger.entries.conditions[_are_current_readings(ledger)])
    texts = {_split(one, variable)[0] for one in conditions}
    settings = {text: _as_setting(text, variable) for text in texts}
    unclear = sorted(text for text, setting in settings.items() if text and setting is None)
    # One label in words, such as "as deposited", is no more than a value that the user still has to give.
    if len(unclear) > 1 or any(re.search(r"\d", text) for text in unclear):
        raise InputError(
            f'"{library.name}" has measurements with {listing(unclear)} for {variable.name}, which is no number in its '
            "unit. Take them back, correct their file, and add it again"
        )
    return set(settings.values())


def crossed_with_readings(library: Library, variable: ProcessVariable, so_far: Setting) -> Library:
    """The library with samples for each of the variable's values, and each reading at the value that it states.

    The library's own rows get the value `so_far`, and keep the readings that state none.
    """
    own = ProcessVariable(variable.name, (so_far,))
    found = sorted(written(one) for one in stated_settings(library, variable) if one is not None)
    spellings = {text.casefold(): text for text in found}
    wanted = [*variable.values, *(text for text in spellings.values() if not variable.has(text))]
    further = ProcessVariable.parse(variable.name, [written(value) for value in wanted if not own.has(value)])
    crossing = stated(library, [own])
    if further.values:
        crossing = extended(crossing, further)
    if crossing.measurements is None:
        return crossing

    ledger = _without_notes_on(crossing.measurements, variable)
    samples, conditions = ledger.entries.samples.copy(), ledger.entries.conditions.copy()
    positions = crossing.positions_of_serials[samples]
    levels = [written(value).casefold() for value in (so_far, *further.values)]
    for text in set(conditions):
        value, others = _split(text, variable)
        setting = _as_setting(value, variable)
        level = written(so_far if setting is None else setting).casefold()
        if level in levels:  # which it need not be for a reading that was taken back
            moved = (ledger.entries.conditions == text) & (positions >= 0)
            samples[moved] = crossing.serial_numbers[positions[moved] + levels.index(level) * len(library)]
            conditions[moved] = others
    entries = replace(ledger.entries, samples=samples, conditions=conditions)
    return with_ledger(crossing, replace(ledger, entries=entries))


def _are_current_readings(ledger: Measurements) -> Mask:
    return np.asarray((ledger.statuses == Status.CURRENT) & (ledger.entries.kinds != Kind.NOTE))


def _split(conditions: str, variable: ProcessVariable) -> tuple[str, str]:
    """What conditions such as `T=77 K, anneal=400 °C` give for the variable, if anything, and the rest of them."""
    value, others = "", []
    for part in conditions.split(", "):
        name, _, text = part.partition("=")
        if _means(name, text.partition(" ")[2], variable):
            value = text
        else:
            others.append(part)
    return value, ", ".join(others)


def _means(name: str, unit: str, variable: ProcessVariable) -> bool:
    """Whether a condition or a column of this name and unit is the variable."""
    treatment = setting_named(*split_unit(variable.name))
    is_same_name = condition_name(name).casefold() == condition_name(variable.name).casefold()
    return treatment == setting_named(name, unit) if treatment else is_same_name


def _as_setting(text: str, variable: ProcessVariable) -> Setting | None:
    if not isinstance(variable.values[0], float):
        return text or None
    unit = split_unit(variable.name)[1] or variable.name.rpartition("_")[2]
    try:
        return float(as_number(text.casefold(), unit))
    except ValueError:
        return None


def _without_notes_on(ledger: Measurements, variable: ProcessVariable) -> Measurements:
    """The ledger without the column in which joined files left the variable's values."""
    entries = ledger.entries
    is_note = entries.kinds == Kind.NOTE
    headers = [header for header in set(entries.metrics[is_note]) if _means(*split_unit(header), variable)]
    is_kept = ~(is_note & np.isin(entries.metrics, headers))
    kept = entries.take(is_kept)
    return replace(ledger, entries=replace(kept, readings=(np.cumsum(is_kept) - 1)[kept.readings]))
