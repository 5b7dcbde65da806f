"""Measurements joined to a library, from a file or from another stored library, and taken off again."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ..query.selection import STORED_GRID
from ..store import versions
from ..store.errors import InputError
from ..store.grid import Grid
from ..store.library import Library, failure_name, replicate_columns
from ..store.project import Project
from ..store.reading import Reading, ReadOptions, join_measurements
from ..store.reading.arrays import blank
from ..store.stored import Stored, is_named_after

if TYPE_CHECKING:
    from .workspace import Workspace


def join(project: Project, stored: Stored, tables: list[Any], options: ReadOptions) -> tuple[Stored, list[Reading]]:
    """Nothing is stored yet. A table is whatever the reader takes, or the name of a stored library."""
    if isinstance(stored.data, Grid):
        stored.data.check_size(STORED_GRID, "joining measurements, which `suggest --learn-from FILE` does without")
    library = before = stored.data.library() if isinstance(stored.data, Grid) else stored.data
    readings = []
    for table in tables:
        source = _stored_measurements(project, table, stored.name) if isinstance(table, str) else table
        readings.append(join_measurements(library, source, options))
        library = readings[-1].library
    _check_tags(project, stored.key, before, library)
    return stored.with_measurements(library), readings


def undo(workspace: "Workspace", library: str) -> None:
    """Put a library back as it was before the last command that joined measurements to it. Its screens stay."""
    project = workspace.project
    key = project.require(library)
    with workspace.files.editing() as manifest:
        current, earlier = manifest["libraries"][key], versions.previous(workspace.files, manifest, key)
        if workspace.files.intact(current):
            _check_tags(project, key, project.samples(current), project.samples(earlier))
        versions.restore(manifest, key, earlier)


def _stored_measurements(project: Project, name: str, target: str) -> pa.Table:
    """With all that tells the samples apart, which another library's row numbers do not."""
    manifest, key = project.files.manifest(), project.require(name)
    library = project.samples(manifest["libraries"][key])
    columns = dict(library.columns)
    if is_named_after(key, name, target) and (source := versions.first(manifest, key)):
        # What was typed into the old file is the new file's to keep, correct or clear.
        typed = project.samples(source).columns
        for metric in library.metrics:
            own = [one for one in (*replicate_columns(metric, columns), failure_name(metric)) if one in columns]
            unchanged = np.all([_equal(columns[one], typed.get(one)) for one in own], axis=0)
            columns |= {one: blank(columns[one], unchanged) for one in own}
    fractions = zip(library.elements, np.ascontiguousarray(library.fractions.T), strict=True)
    return pa.table({**{f"x_{element}": column for element, column in fractions}, **columns})


def _equal(cells: pa.ChunkedArray, others: pa.ChunkedArray | None) -> list[bool]:
    theirs = [None] * len(cells) if others is None else others.to_pylist()
    return [cell == other for cell, other in zip(cells.to_pylist(), theirs, strict=True)]


def _check_tags(project: Project, key: str, before: Library, after: Library) -> None:
    """A column that went into prompts is part of the samples, and recorded scores and screens rest on it."""
    prompts = (entry for entry in project.files.manifest()["prompts"].values() if entry["library"] == key)
    for name in (name for entry in prompts for name in json.loads(entry["options"]).get("tag_columns", [])):
        if before.columns.get(name) != after.columns.get(name):
            raise InputError(
                f'"{name}" is a tag in the prompts of "{before.name}", so changing it makes other samples: '
                "give --name to store them as another library"
            )
