"""Measurements joined to a library, from files or from other stored libraries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from compsieve.store.errors import InputError
from compsieve.store.joining.join import join_measurements
from compsieve.store.joining.libraries import join_library
from compsieve.store.joining.wafer_names import Named, WaferNames
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.library import Library
from compsieve.store.reading import Reading, ReadOptions
from compsieve.store.wording import option
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, is_named_after

from .earlier_forms import forms_to_join_by
from .originals import crossings_of


def join(project: Project, stored: Stored, tables: Sequence[Any], options: ReadOptions) -> tuple[Stored, list[Reading]]:
    """The library with the tables' readings, not yet stored. A table is what the reader takes, or a library's name."""
    if isinstance(stored.data, Grid):
        stored.data.check_size(STORED_GRID, f"joining measurements, which {option('learn_from')} does without")
    library = before = stored.data.library() if isinstance(stored.data, Grid) else stored.data
    readings = []
    for table in tables:
        continues = library is not before
        if isinstance(table, str):
            other = project.open(table)
            if not isinstance(other.data, Library):
                raise InputError(f'"{other.name}" has no measurements to join')
            is_earlier_form = is_named_after(other.key, other.name, stored.name)
            reading = join_library(library, other.data, options, is_earlier_form, continues)
        else:
            names = _wafer_names(project, library, stored.source)
            forms = forms_to_join_by(project, stored)
            variables = _crossed_variables(project, stored)
            reading = join_measurements(library, table, options, continues, names, forms, variables)
        readings.append(reading)
        library = reading.library

    check_tags(project, stored.key, before, library, f"give {option('name')} to store them as another library")
    if library.digest == before.digest:
        readings[-1] = replace(readings[-1], summary=f"{readings[-1].summary} The library had all of this already.")
    return stored if library is before else stored.with_measurements(library), readings


def _crossed_variables(project: Project, stored: Stored) -> set[str]:
    """The process variables of the libraries that were made from this one."""
    crossings = [crossing.data for crossing in crossings_of(project, stored)]
    return {name for crossing in crossings if isinstance(crossing, Library) for name in crossing.process}


def _wafer_names(project: Project, library: Library, file: str | None) -> WaferNames:
    """The library's name among those of the other stored ones, less grids and earlier forms."""
    records = [one for one in library_records(project.files).values() if not one.is_displaced and not one.divisions]
    others = [Named(one.name, one.source) for one in records if one.name != library.name]
    return WaferNames(Named(library.name, file, library.process), others)


def check_tags(project: Project, key: str, before: Library, after: Library, way_out: str) -> None:
    """Refuse to change a column that went into prompts. It is part of the samples, and recorded scores rest on it."""
    for name in project.tag_columns(key):
        if before.columns.get(name) != after.columns.get(name):
            raise InputError(
                f'"{name}" is a tag in the prompts of "{before.name}", so changing it makes other samples: {way_out}'
            )
