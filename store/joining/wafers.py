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

from .ids import match_ids, normalised_ids
from .matches import NONE

_WAFER = re.compile(r"(?i)(wafer|plate|library)[ _.-]*(?:id|no|nr|num|number|name|label|code|#)?\.?")

_EARLIER_FORM = "@[0-9a-f]{8}$"  # an earlier form of a library's file is called name@hash


def wafer_headers(headers: list[str]) -> dict[str, str]:
    """The columns that name a wafer, plate or library, under that word."""
    found = filter(None, map(_WAFER.fullmatch, headers))
    return {named[1].casefold(): named[0] for named in found}


def own_wafers(library: Library) -> dict[str, pa.ChunkedArray]:
    """The columns in which the library's own file names its wafers, under their words."""
    columns = library.as_in_file.columns
    named = wafer_headers([name for name, cells in columns.items() if filled(cells).any()])
    return {word: columns[header] for word, header in named.items()}


def rows_of_own_wafer(library: Library, table: Table, key: str | None) -> Mask:
    """The rows that name this library's wafer, or none. A file that names only others is refused without a `key`."""
    own = np.ones(len(table.rows), bool)
    ours = own_wafers(library)
    for word, header in wafer_headers(list(table.columns)).items():
        theirs = table.columns[header].cast(pa.string())
        is_export = header == "library" and "screen" in table.columns
        if word in ours and not is_export:
            known = match_ids(ours[word], theirs) != NONE
        else:
            our_name = pa.chunked_array([[re.sub(_EARLIER_FORM, "", library.name)]])
            their_names = compute("replace_substring_regex", theirs, _EARLIER_FORM, "")
            known = match_ids(our_name, their_names) != NONE

        if known.any():
            own &= known | ~filled(theirs)
        elif filled(theirs).any() and key is None and (word in ours or is_export):
            raise InputError(
                f"{table.label} is about {word} {listing(theirs.unique().drop_null().to_pylist(), 4)}, which "
                f'"{library.name}" is not. {_way_out()}'
            )
    return own


def check_one_wafer_each(table: Table, samples: Ints) -> None:
    """Refuse to take the rows of several wafers for replicates of one sample."""
    for word, header in wafer_headers(list(table.columns)).items():
        rows = np.flatnonzero((samples >= 0) & filled(table.columns[header]))
        names = normalised_ids(table.columns[header]).take(rows).to_pylist()
        first: dict[int, str] = {}
        for row, name in zip(rows.tolist(), names, strict=True):
            if first.setdefault(samples[row], name) != name:
                raise InputError(
                    f"{table.label}, row {table.rows[row]}: an earlier row of another {word} is about the same sample. "
                    f"Keep only one {word} in the file. {_way_out()}"
                )


def _way_out() -> str:
    return f"If all its rows do belong to this library, name the key that joins them, as in {option('join', 'id')}"
