"""Keeping the rows of other wafers, plates and libraries from joining a library's samples."""

import re

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import compute, filled
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .ids import match_ids
from .matches import NONE
from .wafer_names import EARLIER_FORM, WaferNames, wafer_code

_WAFER = re.compile(r"(?i)(wafer|plate|library)[ _.-]*(?:id|no|nr|num|number|name|label|code|#)?\.?")


def wafer_headers(headers: list[str]) -> dict[str, str]:
    """The columns that name a wafer, plate or library, under that word."""
    found = filter(None, map(_WAFER.fullmatch, headers))
    return {named[1].casefold(): named[0] for named in found}


def own_wafers(library: Library) -> dict[str, pa.ChunkedArray]:
    """The columns in which the library's own file names its wafers, under their words."""
    columns = library.as_in_file.columns
    named = wafer_headers([name for name, cells in columns.items() if filled(cells).any()])
    return {word: columns[header] for word, header in named.items()}


def rows_of_own_wafer(library: Library, table: Table, key: str | None, names: WaferNames) -> Mask:
    """The rows that name this library's wafer, or none. A file that names only others is refused without a `key`.

    Labels that name no stored library are a lab's own codes, unless the library's file has its own in that column.
    """
    own = np.ones(len(table.rows), bool)
    ours = own_wafers(library)
    for word, header in wafer_headers(list(table.columns)).items():
        theirs = table.columns[header].cast(pa.string())
        labels = theirs.unique().drop_null().to_pylist()
        is_export = header == "library" and "screen" in table.columns
        if is_export:
            our_name = pa.chunked_array([[re.sub(EARLIER_FORM, "", library.name)]])
            known = match_ids(our_name, compute("replace_substring_regex", theirs, EARLIER_FORM, "")) != NONE
        elif word in ours:
            known = match_ids(ours[word], theirs) != NONE
        else:
            known = match_ids(pa.chunked_array([names.own_labels(labels, word)], pa.string()), theirs) != NONE

        if known.any():
            own &= known | ~filled(theirs)
        elif is_export or word in ours:
            if labels and key is None:
                raise InputError(
                    f'{table.label} is about {word} {listing(labels, 4)}, which "{library.name}" is not. {_way_out()}'
                )
        elif others := names.other_libraries(labels, word):
            slip = f'column "{header}" names the stored library {listing(others, 4)}, and not "{library.name}"'
            if key is None:
                raise InputError(
                    f"{table.label}: {slip}. Add the file to the library that it is about, or write "
                    f'"{library.name}" in that column of the rows that belong here. {_way_out()}'
                )
            table.warn(f"{slip}. If that is a slip, undo this addition")
        else:
            _warn_of_likely_others(table, header, word, labels, names)
    return own


def _warn_of_likely_others(table: Table, header: str, word: str, labels: list[str], names: WaferNames) -> None:
    """Point out labels such as `B annealed`, of which a word names another library and none names this one."""
    words = {part for label in labels for part in re.split(r"[\W_]+", label) if part}
    others = [] if names.own_labels(words, word) else names.other_libraries(words, word)
    if others:
        table.warn(
            f'column "{header}" says {listing(labels, 4)}, which sounds like the library {listing(others, 4)}. '
            f'The rows were joined to "{names.own.name}": if that is a slip, undo this addition'
        )


def check_one_wafer_each(library: Library, table: Table, samples: Ints) -> None:
    """Refuse to take the rows of several wafers for replicates of one sample."""
    for word, header in wafer_headers(list(table.columns)).items():
        rows = np.flatnonzero((samples >= 0) & filled(table.columns[header]))
        labels = table.columns[header].cast(pa.string()).take(rows).to_pylist()
        codes = {label: wafer_code(label, word) for label in set(labels)}
        first: dict[int, tuple[str, ...]] = {}
        for row, label in zip(rows.tolist(), labels, strict=True):
            if first.setdefault(samples[row], codes[label]) != codes[label]:
                naming = f', or write "{library.name}" in column "{header}" of its rows, and only those are joined'
                raise InputError(
                    f"{table.label}, row {table.rows[row]}: an earlier row of another {word} is about the same sample. "
                    f"Keep only one {word} in the file{'' if word in own_wafers(library) else naming}. {_way_out()}"
                )


def _way_out() -> str:
    return f"If all its rows do belong to this library, name the key that joins them, as in {option('join', 'id')}"
