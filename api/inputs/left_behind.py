"""A changed file or another step starts a new library, which must not silently lack a campaign's measurements."""

from contextlib import suppress

import numpy as np

from compsieve.api.inputs.objective import columns_called
from compsieve.store.errors import InputError
from compsieve.store.joining.join import join_measurements
from compsieve.store.model.composition import Mask
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library, failure_name
from compsieve.store.reading import ReadOptions
from compsieve.store.wording import counted
from compsieve.store.workspace import versions
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, is_named_after

from .joining import stored_measurements


def check_left_behind(project: Project, stored: Stored, teachers: list[Library], metric: str | None) -> list[str]:
    """Refuse a source that lacks values which were joined to its earlier self. Returns notes on lesser cases."""
    used, grids, notes = {library.digest for library in teachers}, project.grids(stored.data.elements), []
    is_grid = stored.key in grids or (isinstance(stored.data, Grid) and stored.name == stored.data.name)
    for key, entry in reversed(project.files.manifest()["libraries"].items()):
        name = entry["name"]
        if key == stored.key or entry["digest"] in (entry["origin"], *used):
            continue
        if is_grid and key in grids and (metric is None or columns_called(project.samples(entry), metric)):
            notes.append(f'The grid "{name}" has measurements too: add --learn-from "{name}" to use them')
            if not teachers:
                raise InputError(f"{notes[-1]}, or --name NEW to start afresh")
        elif is_named_after(key, name, stored.name) and (lacking := _lacking(project, stored, name, metric)):
            raise InputError(
                f'the stored library "{name}" is an earlier form of this source, and has measurements for '
                f'{counted(lacking, "sample")} that have none here. Add --measurements "{name}" to use them, or '
                "--name NEW to start afresh"
            )
    return notes


def _lacking(project: Project, stored: Stored, earlier: str, metric: str | None) -> int:
    """How many samples would gain their first value. One that was withdrawn here since does not count."""
    own, elements = stored.data, project.files.manifest()["libraries"][project.require(earlier)]["elements"]
    if not isinstance(own, Library) or set(own.elements).isdisjoint(elements):
        return 0
    table = stored_measurements(project, earlier, stored.name)
    for key in (None, "id", "position"):  # compositions that were measured again may fit no sample, or a neighbour
        with suppress(InputError):  # nothing to match by, or nothing of what was joined is left
            joined = join_measurements(own, table, ReadOptions(join=key, remeasured="repeat")).library
            history = [own, *map(project.samples, versions.intact(project.files, stored.key))]
            names = columns_called(joined, metric) if metric else joined.metrics
            gains = [_tried(joined, name) & ~np.any([_tried(one, name) for one in history], axis=0) for name in names]
            return int(np.any(gains, axis=0).sum())
    return 0


def _tried(library: Library, metric: str) -> Mask:
    failed = library.marked(failure_name(metric))
    return failed | np.isfinite(library.values(metric)) if metric in library.metrics else failed
