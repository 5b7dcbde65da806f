"""Measurements joined to a library, from a file or from another stored library, and taken off again."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.api.stores import Stores
from compsieve.store.errors import InputError
from compsieve.store.joining.join import join_measurements
from compsieve.store.joining.merge import Record
from compsieve.store.model.composition import Mask
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.library import Library
from compsieve.store.reading import Reading, ReadOptions
from compsieve.store.reading.arrays import blank, is_text
from compsieve.store.reading.columns.headers import is_id
from compsieve.store.wording import some_rows
from compsieve.store.workspace import versions
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, is_named_after

from .named import by_name


def join(project: Project, stored: Stored, tables: list[Any], options: ReadOptions) -> tuple[Stored, list[Reading]]:
    """Nothing is stored yet. A table is whatever the reader takes, or the name of a stored library."""
    if isinstance(stored.data, Grid):
        stored.data.check_size(STORED_GRID, "joining measurements, which `suggest --learn-from FILE` does without")
    library = before = stored.data.library() if isinstance(stored.data, Grid) else stored.data
    readings = []
    for table in tables:
        source = stored_measurements(project, table, stored.name) if isinstance(table, str) else table
        readings.append(join_measurements(library, source, options))
        library = readings[-1].library
    _check_tags(project, stored.key, before, library, "give --name to store them as another library")
    if library.digest == before.digest:
        readings[-1] = replace(readings[-1], summary=f"{readings[-1].summary} The library had all of this already.")
    return stored.with_measurements(library), readings


def undo(stores: Stores, library: str) -> str:
    """Put a library back as it was before the last command that changed its measurements, and say what that did."""
    project = stores.project
    key = project.require(library if project.key_of(library) else by_name(project, library, purpose="join").name)
    with stores.files.editing() as manifest:
        current, earlier = manifest["libraries"][key], versions.previous(stores.files, key)
        if earlier is None:
            raise InputError(f'"{current["name"]}" has no joining of measurements that can be undone')
        said = f'"{library}" is as it was before measurements were last joined to it.'
        if stores.files.intact(current):
            after, before = project.samples(current), project.samples(earlier)
            _check_tags(project, key, after, before, "add the library's file under another --name instead")
            for name in dict.fromkeys([*after.columns, *before.columns]):
                if (differs := ~_equal(after, before, name)).any():
                    said += f" {name} changed in {some_rows(after.rows[differs])}."
        versions.restore(manifest, key, earlier)
    return said


def stored_measurements(project: Project, name: str, target: str) -> pa.Table:
    """A library as a table of measurements, with all that tells its samples apart. Its row numbers do not."""
    key = project.require(name)
    library = project.samples(project.files.manifest()["libraries"][key])
    columns = dict(library.columns)
    source = [entry for entry in versions.intact(project.files, key) if entry["digest"] == entry["origin"]]
    if source and is_named_after(key, name, target):
        columns = _joined_only(library, project.samples(source[0]))
    fractions = zip(library.elements, np.ascontiguousarray(library.fractions.T), strict=True)
    return pa.table({**{f"x_{element}": column for element, column in fractions}, **columns})


def _joined_only(library: Library, source: Library) -> dict[str, pa.ChunkedArray]:
    """What was typed into the old file is the new file's to keep, correct or clear."""
    columns = {
        name: blank(cells, _equal(library, source, name)) if is_text(cells) and not is_id(name) else cells
        for name, cells in library.columns.items()
    }
    if library.id_column:
        columns[library.id_column] = library.columns[library.id_column]
    for metric in set(library.metrics) & set(source.metrics):
        record, typed = Record.of(columns, metric, len(library)), np.array(source.replicates(metric))
        joined = np.where((record.values[:, None] == typed).any(axis=1), np.nan, record.values)
        columns = replace(record, values=joined).written(columns, metric)
    return columns


def _equal(one: Library, other: Library, column: str) -> Mask:
    """Where two versions of a library have the same cell. A column that one lacks counts as empty."""
    ours, theirs = (
        side.columns[column].to_pylist() if column in side.columns else [None] * len(side) for side in (one, other)
    )
    return np.array([a == b for a, b in zip(ours, theirs, strict=True)])


def _check_tags(project: Project, key: str, before: Library, after: Library, way_out: str) -> None:
    """A column that went into prompts is part of the samples, and recorded scores and screens rest on it."""
    prompts = (entry for entry in project.files.manifest()["prompts"].values() if entry["library"] == key)
    for name in (name for entry in prompts for name in json.loads(entry["options"]).get("tag_columns", [])):
        if before.columns.get(name) != after.columns.get(name):
            raise InputError(
                f'"{name}" is a tag in the prompts of "{before.name}", so changing it makes other samples: {way_out}'
            )
