"""Process variables in joining: a row and its sample must have the same settings."""

import re
import unicodedata

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.model.readings import Texts
from compsieve.store.model.treatments import setting_named
from compsieve.store.model.variables import as_settings, is_crossed_with, written
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.reading.table import Table
from compsieve.store.reading.units import is_unit
from compsieve.store.wording import option

_QUANTITY = re.compile(r"([-+]?[0-9]+(?:[.,][0-9]+)?)\s*(\D.*)?")
_SPELLINGS = {"c": "c|° ?c|oc|deg ?c", "f": "° ?f", "k": "k", "h": "h|hrs?|hours?", "min": "mins?", "s": "s|sec"}


def setting_headers(library: Library, table: Table) -> dict[str, str]:
    """For each of the library's process variables that the table has, its header there."""
    headers = {name: table.find(name) or _same_treatment(table, name) for name in library.process}
    return {name: header for name, header in headers.items() if header}


def _same_treatment(table: Table, name: str) -> str | None:
    """The table's only header for the treatment that the library calls `name`, if that is one."""
    wanted = setting_named(*split_unit(name))
    alike = [header for header in table.columns if wanted and setting_named(*split_unit(header)) == wanted]
    return alike[0] if len(alike) == 1 else None


def row_settings(library: Library, table: Table, name: str, header: str) -> Texts:
    """A table's values of a variable, as `as_settings` gives the library's. For a numeric one, `400 °C` is 400.

    A value in another unit than the library's keeps that unit, and so equals none.
    """
    settings = as_settings(table.columns[header])
    if is_text(library.columns[name]):
        return settings
    own_unit = library.units.get(name) or name.rpartition("_")[2]
    mark = "," if table.decimal_marks == {","} else "."
    numbers = {setting: as_number(setting, own_unit, table.units.get(header, ""), mark) for setting in set(settings)}
    return np.array([numbers[setting] for setting in settings], dtype=object)


def as_number(setting: str, wanted_unit: str, header_unit: str = "", decimal_mark: str = ".") -> str:
    """A setting such as `400 °c` as `written` gives its number. Text that is no number in that unit stays text."""
    quantity = _QUANTITY.fullmatch(setting)
    if quantity is None or (decimal_mark == "." and "," in quantity[1]):
        return setting
    unit = quantity[2] or header_unit
    usual, wanted = _usual_unit(unit), _usual_unit(wanted_unit)
    if wanted and usual and usual != wanted:
        return f"{quantity[1]} {unit}"
    if quantity[2] and not (usual or is_unit(unit)):
        return setting
    return written(float(quantity[1].replace(",", ".")))


def _usual_unit(text: str) -> str | None:
    """One spelling for each of the usual units of temperature and time. None for any other text."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return next((unit for unit, pattern in _SPELLINGS.items() if re.fullmatch(pattern, plain)), None)


def setting_codes(library: Library, table: Table) -> tuple[Ints, Ints]:
    """A number for each sample and for each row, which is equal where all the variables that both have are."""
    headers = setting_headers(library, table)
    theirs = {name: row_settings(library, table, name, header) for name, header in headers.items()}
    pairs = [(library.columns[name], pa.chunked_array([cells], pa.string())) for name, cells in theirs.items()]
    codes = joint_codes(pairs, len(library) + len(table.rows))
    return codes[: len(library)], codes[len(library) :]


def joint_codes(pairs: list[tuple[pa.ChunkedArray, pa.ChunkedArray]], count: int) -> Ints:
    """A number from 0 for each of the `count` cells of both sides, which those with the same settings share."""
    codes = np.zeros(count, np.int64)
    for ours, theirs in pairs:
        settings = np.concatenate([as_settings(ours), as_settings(theirs)])
        encoded = pa.array(settings, pa.string()).dictionary_encode()
        _, codes = np.unique(codes * len(encoded.dictionary) + encoded.indices.to_numpy(), return_inverse=True)
    return codes


def differing_settings(library: Library, table: Table, samples: Ints) -> dict[str, Ints]:
    """For each variable, the table's positions at which a row states another value than its sample has."""
    differing = {}
    for name, header in setting_headers(library, table).items():
        ours = as_settings(library.columns[name])[np.maximum(samples, 0)]
        theirs = row_settings(library, table, name, header)
        positions = np.flatnonzero((samples >= 0) & (theirs != "") & (ours != theirs))
        if len(positions):
            differing[header] = positions
    return differing


def check_settings(library: Library, table: Table, samples: Ints, key: str) -> None:
    """Refuse a row that gives a process variable another value than its sample has, whatever the key."""
    names = {header: name for name, header in setting_headers(library, table).items()}
    for header, positions in differing_settings(library, table, samples).items():
        name, first = names[header], positions[0]
        theirs = row_settings(library, table, name, header)
        is_new = (samples >= 0) & (theirs != "") & ~np.isin(theirs, as_settings(library.columns[name]))
        if is_new.any():
            first = np.flatnonzero(is_new)[0]
            advice = how_to_add_settings(library, name, spelled_settings(table, header, theirs, is_new))
        elif is_crossed_with(library, name):
            advice = f"If that is no slip, join by an id, a position or the composition, and not by this {key}"
        else:
            advice = "Correct the cell, or give the library's file a row with this value"
        raise InputError(
            f'{table.cell(header, first)}: the sample of "{library.name}" with this {key} '
            f"({library.label(samples[first])}) has another {header}, and a process variable is part of a sample. "
            f"{advice}. If only the set point was missed, take the column out of this file"
        )


def spelled_settings(table: Table, header: str, settings: Texts, which: Mask) -> list[str]:
    """The distinct `row_settings` of some rows, with a text as the table has it."""
    as_written = dict(zip(settings[which], table.columns[header].filter(which).to_pylist(), strict=True))
    return [cell if isinstance(cell, str) and not _is_plain(key) else key for key, cell in as_written.items()]


def _is_plain(setting: str) -> bool:
    """Whether a setting is a number without a unit."""
    return bool(re.fullmatch(r"-?[0-9.]+(e[-+][0-9]+)?", setting))


def how_to_add_settings(library: Library, name: str, values: list[str]) -> str:
    """How a library comes to have further values of a process variable."""
    if not is_text(library.columns[name]) and not all(map(_is_plain, values)):
        return "Write a number in the library's unit"
    if is_crossed_with(library, name):
        crossing = option("process", f"{name}={','.join(values)}")
        return f'If that is no slip, first run suggest on "{library.name}" with {crossing}, which adds such samples'
    return "If that is no slip, first give the library's file such rows"


def redirected_rows(library: Library, table: Table, numbered: Ints, samples: Ints) -> dict[int, str]:
    """A sentence for each of the `samples` that a row's setting chose over the one that the row is `numbered` as."""
    sentences: dict[int, str] = {}
    for header, positions in differing_settings(library, table, numbered).items():
        for position in positions[samples[positions] >= 0]:
            sentences[int(samples[position])] = (
                f"{table.cell(header, position)}: this value sends the row to another sample "
                f"({library.label(samples[position])}) than its row number names ({library.label(numbered[position])})"
            )
    return sentences


def setting_columns(library: Library, table: Table) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """The `setting_codes` as columns, to be matched as ids are."""
    ours, theirs = setting_codes(library, table)
    return pa.chunked_array([ours]), pa.chunked_array([theirs])
