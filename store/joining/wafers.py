"""Keeping the rows of other wafers, plates and libraries from joining a library's samples."""

import re

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import filled
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .ids import by_column
from .nearness import NONE

_WAFER = re.compile(r"(?i)(wafer|plate|library)[ _.-]*(?:id|no|nr|num|number|name|label|code|#)?\.?")


def wafer_headers(headers: list[str]) -> dict[str, str]:
    """The columns that name a wafer, plate or library, under that word."""
    return {named[1].casefold(): header for header in headers if (named := _WAFER.fullmatch(header))}


def own_rows(library: Library, table: Table, key: str | None) -> Mask:
    """The rows that name this library's wafer, or none. A file that names only others is refused without a `key`."""
    own = np.ones(len(table.rows), bool)
    ours = wafer_headers([name for name, cells in library.columns.items() if filled(cells).any()])
    is_export = "screen" in table.columns and "library" in table.columns
    for word, header in wafer_headers(list(table.columns)).items():
        theirs = table.columns[header].cast(pa.string())
        names = theirs.unique().drop_null().to_pylist()
        has_own_column = word in ours and not (is_export and header == "library")
        if has_own_column:
            known = by_column(library.columns[ours[word]], theirs) != NONE
        else:  # an earlier form of the library's file is called name@hash
            stems = pa.chunked_array([[name and name.partition("@")[0] for name in theirs.to_pylist()]], pa.string())
            known = by_column(pa.chunked_array([[library.name.partition("@")[0]]]), stems) != NONE

        if known.any():
            own &= known | ~filled(theirs)
        elif names and key is None and (has_own_column or is_export or len(names) > 1):
            raise InputError(
                f'{table.label} is about {word} {listing(names, 4)}, which "{library.name}" is not. If its rows do '
                f"belong to this library, name the key that joins them, as in {option('join', 'id')}"
            )
    return own
