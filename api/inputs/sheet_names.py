"""The name of a library that is one sheet of a workbook, which may have a sheet for each wafer."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.files.folder import DamageError
from compsieve.store.joining.compositions import SAME_COMPOSITION, renormalised
from compsieve.store.joining.matches import NONE
from compsieve.store.joining.positions import nearest
from compsieve.store.model.library import Library
from compsieve.store.reading import Reading, ReadOptions, Upload, read_library
from compsieve.store.reading.arrays import compute, filled, to_mask
from compsieve.store.reading.formats.sources import sheets_of
from compsieve.store.wording import option
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.project import Project


def named_by_sheet(project: Project, workbook: Path | Upload, reading: Reading, options: ReadOptions) -> Reading:
    """The reading under the name `file_sheet`, if it has that already or another sheet has the file's name."""
    stem = reading.library.name
    name = f"{stem}_{reading.sheet}"
    file = Path(workbook.name).name
    taken = {record.name for record in library_records(project.files).values() if record.source == file}
    renamed = replace(reading, library=replace(reading.library, name=name))
    if name in taken:
        return renamed
    holder = _other_sheet_stored(project, workbook, reading, options) if stem in taken else None
    if holder is None:
        return reading
    note = (
        f'"{stem}" holds sheet "{holder}", so sheet "{reading.sheet}" is the library "{name}". '
        f'{option("name")} chooses another name, and {option("name", stem)} puts it in the place of "{stem}".'
    )
    return replace(renamed, warnings=(*reading.warnings, note))


def _other_sheet_stored(
    project: Project, workbook: Path | Upload, reading: Reading, options: ReadOptions
) -> str | None:
    """The sheet that is most like the library with the file's name, unless the one that was read is as much so.

    A library does not record its sheet, and any sheet may have been edited since.
    """
    try:
        stored = project.open(reading.library.name)
    except DamageError:  # reading the file again is what mends it
        return None
    if stored.origin == reading.library.digest or not isinstance(stored.data, Library):
        return None
    known = stored.data.as_in_file
    best = _likeness(known, reading.library, by_cells=bool(options.sheet))
    holder = None
    for sheet, library in _other_sheets(workbook, reading, options):
        likeness = _likeness(known, library, by_cells=bool(options.sheet))
        if likeness > best:
            best, holder = likeness, sheet
    return holder


def _other_sheets(workbook: Path | Upload, reading: Reading, options: ReadOptions) -> Iterator[tuple[str, Library]]:
    """The other sheets that hold samples, read with these options and without those that may fit only this sheet."""
    for sheet in sheets_of(workbook):
        if sheet == reading.sheet:
            continue
        for how in dict.fromkeys([replace(options, sheet=sheet), ReadOptions(sheet=sheet, decimal=options.decimal)]):
            with suppress(InputError):
                yield sheet, read_library(workbook, sheet, how).library


def _likeness(known: Library, sheet: Library, by_cells: bool) -> tuple[int, int, int]:
    """How many of a library's compositions, elements and other cells a sheet has.

    Cells count only for a sheet that was asked for: otherwise a copy of it from before an edit would outrank it.
    """
    found = nearest(renormalised(sheet.fractions_under(known.elements)), known.fractions, SAME_COMPOSITION, np.inf)
    headers = known.columns.keys() & sheet.columns.keys() if by_cells else set()
    cells = sum(_count_among(known.columns[header], sheet.columns[header]) for header in headers)
    return int(np.count_nonzero(found != NONE)), len(set(known.elements) & set(sheet.elements)), cells


def _count_among(cells: pa.ChunkedArray, others: pa.ChunkedArray) -> int:
    places = compute("is_in", cells.cast(pa.string()), value_set=others.cast(pa.string()).combine_chunks())
    return int(np.count_nonzero(to_mask(places) & filled(cells)))
