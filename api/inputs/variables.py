"""The process variables that a user means: those that the library has, those named, and a grid crossed with values."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.variables import ProcessVariable, check_crossing, crossed, grid_named, header_of, written
from compsieve.store.reading.columns.process import describe_process
from compsieve.store.wording import listing, option
from compsieve.store.workspace.libraries import keys_named_after
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored, identify


def with_crossing(stored: Stored, variables: Sequence[ProcessVariable], name: str | None) -> tuple[Stored, list[str]]:
    """The source, crossed with the values of the variables that it has no column for; and notes for the user.

    A grid that was crossed before is crossed anew if there are further values. It keeps its name, so that its
    measurements follow their samples.
    """
    data, notes = stored.data, []
    valued = [variable for variable in variables if variable.values]
    grid = data if isinstance(data, Grid) else _grid_behind(data)
    new = valued if isinstance(data, Grid) else [one for one in valued if header_of(data, one.name) is None]
    if grid and isinstance(data, Library):
        had = [ProcessVariable.parse(header, data.columns[header].unique().to_pylist()) for header in data.process]
        wider = [_widened(variable, valued) for variable in had]
        if new and data.metrics:
            notes.append(
                f'"{stored.name}" has measurements that do not state {new[0].name}: '
                f"{option('learn_from', stored.name)} uses them all the same."
            )
        new = [*wider, *new] if new or wider != had else []
    if not new:
        return stored, []

    if grid:
        check_crossing(grid.name, grid.size, new)
        data = grid.library()
    assert isinstance(data, Library)
    if any(len(data.readings(metric)) for metric in data.metrics):
        raise InputError(
            f'"{data.name}" has numbers for samples whose {new[0].name} is not stated. Give its file that column, or '
            f"cross a list of compositions alone, with this file as {option('learn_from')}"
        )
    library = crossed(data, new)
    library = replace(library, name=name or library.name)
    return identify(library.name, library, stored.source), notes


def named_variables(project: Project, stored: Stored, given: Sequence[ProcessVariable]) -> list[ProcessVariable]:
    """The given variables under the library's own headers. Without any, the columns that its last screen was given."""
    data = stored.data
    if not given and isinstance(data, Library):
        screens = Screens(project.files).all(keys_named_after(project.files, stored.name))
        names = screens[-1].parameters.process if screens else {}
        return [ProcessVariable(name) for name in names if name in data.columns and name not in data.process]
    return [_checked(data, variable) for variable in given]


def with_variables(
    samples: Library, named: Sequence[ProcessVariable], only_named: bool, predicted: Collection[str] = ()
) -> Library:
    """The samples that have the values to choose among, with all their process variables but those to be predicted."""
    names = dict.fromkeys([*(() if only_named else samples.process), *(variable.name for variable in named)])
    process = tuple(name for name in names if name not in predicted)
    if process != samples.process:
        samples = replace(samples, process=process)
    chosen = [variable.among(samples.columns[variable.name]) for variable in named if variable.values]
    if not chosen:
        return samples
    if not np.all(chosen, axis=0).any():
        raise InputError(f'no sample of "{samples.name}" meets the constraints and has these values')
    return samples.take(np.all(chosen, axis=0))


def unshared_variables(pool: Library, others: Sequence[Library]) -> list[str]:
    """Warnings on the process variables that only the candidates have, or only a library to learn from."""
    warnings = []
    for other in others:
        if unstated := [name for name in pool.process if header_of(other, name) is None]:
            warnings.append(f"{other.name} does not state {listing(unstated)}, so its readings say nothing about that.")
        for name in other.process:
            if header_of(pool, name) not in pool.process:
                levels = ",".join(map(written, sorted(other.columns[name].unique().drop_null().to_pylist())[:4]))
                warnings.append(
                    f"{other.name} has the process variable {name} and the candidates do not, so its readings are "
                    f"pooled. {option('process', f'{name}={levels}')} chooses among its values too."
                )
    return warnings


def _grid_behind(library: Library) -> Grid | None:
    """The grid that a library was made of, by crossing it or by joining measurements to it."""
    grid = grid_named(library.name, library.process)
    combinations = np.prod([len(library.columns[name].unique()) for name in library.process])
    return grid if grid and grid.elements == library.elements and grid.size * combinations == len(library) else None


def _widened(variable: ProcessVariable, given: Sequence[ProcessVariable]) -> ProcessVariable:
    further = [value for one in given if one.name.casefold() == variable.name.casefold() for value in one.values]
    return ProcessVariable.parse(variable.name, [written(value) for value in (*variable.values, *further)])


def _checked(data: Library | Grid, variable: ProcessVariable) -> ProcessVariable:
    header = header_of(data, variable.name) if isinstance(data, Library) else None
    if header is None or isinstance(data, Grid):
        columns = f"its columns are {listing(data.columns)}. T" if isinstance(data, Library) and data.columns else "t"
        raise InputError(
            f'"{data.name}" has no column "{variable.name}": {columns}o cross its compositions with values, write '
            + option("process", f"{variable.name}=25,600")
        )
    column = data.columns[header]
    if column.null_count == len(column):
        raise InputError(f'the column "{header}" of "{data.name}" is empty, so it cannot be a process variable')
    for value in variable.values:
        if not ProcessVariable(header, (value,)).among(column).any():
            raise InputError(
                f'"{data.name}" has {describe_process(data, [header], most=8)}, and no sample with {written(value)}. '
                f"Add rows for it, or cross a grid with it and give this file as {option('learn_from')}"
            )
    return replace(variable, name=header)
