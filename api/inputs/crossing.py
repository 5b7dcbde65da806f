"""A source crossed with the values of process variables, with the readings that it has already."""

import math
from collections.abc import Sequence
from dataclasses import replace

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.joining.stated_settings import crossed_with_readings, stated_settings
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.variables import (
    ProcessVariable,
    Setting,
    check_crossing,
    column_of,
    crossed,
    crossed_name,
    extended,
    grid_named,
    header_of,
    is_crossed_with,
    variable_of,
    written,
)
from compsieve.store.wording import option
from compsieve.store.workspace.lineages import last_serial_of
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, identify

from .originals import joined_steps


def with_crossing(
    project: Project,
    stored: Stored,
    variables: Sequence[ProcessVariable],
    measured_at: Sequence[ProcessVariable],
    name: str | None,
) -> tuple[Stored, list[str]]:
    """The source with a sample for each of the variables' values, and notes for the user.

    `measured_at` gives the values at which the readings so far were taken, for the variables that are new.
    """
    valued = [variable for variable in variables if variable.values]
    data = stored.data
    new = [variable for variable in valued if _is_new(data, variable)]
    if not new and isinstance(data, Library) and project.key_of(name or crossed_name(stored.name, valued)):
        # A batch of the crossed library that was joined to this one has left its column here.
        new = [variable for variable in valued if header_of(data.as_in_file, variable.name) is None]
    grid = data if isinstance(data, Grid) else _grid_behind(data)
    is_stated = measured_at or any(_readings_state(data, variable) for variable in new)
    if grid and not (new and is_stated and _has_readings(data)):
        return _crossed_grid(stored, grid, valued, new, name)
    if not new:
        return (stored if stored.is_new else _with_further_values(project, stored, valued)), []

    measured = project.continued(stored).data  # a file's joined readings are in the workspace
    assert isinstance(measured, Library)
    if not _has_readings(measured):
        return _as_stored(crossed(measured, new), name, stored), []

    name = name or crossed_name(stored.name, new)
    if project.key_of(name):
        _check_measured_at(measured, project.open(name), measured_at)
        note = f'"{stored.name}" was crossed before, so this goes on with "{name}" and the measurements that it has.'
        return _with_further_values(project, project.open(name), valued), [note]
    check_crossing(measured.name, len(measured), new)
    so_far = [_value_so_far(measured, variable, measured_at) for variable in new]
    for variable, value in zip(new, so_far, strict=True):
        measured = crossed_with_readings(measured, variable, value)
    return _with_further_values(project, _as_stored(measured, name, stored), valued), []


def _check_measured_at(original: Library, crossing: Stored, measured_at: Sequence[ProcessVariable]) -> None:
    """Refuse another value than the crossing was given for the readings that it started with, in its first rows."""
    library = crossing.data
    if not isinstance(library, Library) or not joined_steps(original) & joined_steps(library):
        return
    for variable in measured_at:
        column = column_of(library, variable.name)
        if column is not None and not variable.has(column[0].as_py()):
            raise InputError(
                f'"{crossing.name}" already has the measurements of "{original.name}" at {variable.name} '
                f"{written(column[0].as_py())}. If that was a slip, give a new {option('name')}, and add the later "
                "measurements to that library"
            )


def _is_new(data: Library | Grid, variable: ProcessVariable) -> bool:
    """Whether the samples lack the variable. A column that only joined readings brought along is not theirs."""
    header = None if isinstance(data, Grid) else header_of(data, variable.name)
    if header is None or isinstance(data, Grid):
        return True
    if header in data.as_in_file.columns:
        return False
    describes_samples = not data.columns[header].null_count and all(map(variable_of(data, header).has, variable.values))
    return not describes_samples or _readings_state(data, variable)


def _readings_state(data: Library | Grid, variable: ProcessVariable) -> bool:
    return isinstance(data, Library) and bool(stated_settings(data, variable) - {None})


def _crossed_grid(
    stored: Stored, grid: Grid, valued: Sequence[ProcessVariable], new: Sequence[ProcessVariable], name: str | None
) -> tuple[Stored, list[str]]:
    """The grid crossed anew. If it only gains values it keeps its name, so its measurements follow their samples."""
    data = stored.data
    had = [] if isinstance(data, Grid) else [variable_of(data, header) for header in data.process]
    wider = [_widened(variable, valued) for variable in had]
    if not new and wider == had:
        return stored, []
    notes = []
    if new and _has_readings(data):
        notes.append(
            f'"{stored.name}" has measurements that do not state {new[0].name}: '
            f"{option('learn_from', stored.name)} uses them all the same."
        )
    check_crossing(grid.name, grid.size, [*wider, *new])
    return _as_stored(crossed(grid.library(), [*wider, *new]), name, stored), notes


def _with_further_values(project: Project, stored: Stored, valued: Sequence[ProcessVariable]) -> Stored:
    """A crossed library with samples for the values that it lacks, as the next form of the same library."""
    library = stored.data
    assert isinstance(library, Library)
    last_serial = last_serial_of(project.files, stored.name)
    for variable in valued:
        header = header_of(library, variable.name)
        if header is None or header not in library.process or not is_crossed_with(library, header):
            continue
        had = variable_of(library, header)
        lacking = [value for value in variable.values if not had.has(value)]
        if lacking and isinstance(lacking[0], float) == isinstance(had.values[0], float):
            library = extended(library, ProcessVariable(header, tuple(lacking)), last_serial)
    if library is stored.data:
        return stored
    lineage = None if stored.is_new else stored.first_key
    return replace(_as_stored(library, None, stored), lineage=lineage)


def _value_so_far(library: Library, variable: ProcessVariable, measured_at: Sequence[ProcessVariable]) -> Setting:
    """The value of a new variable for the library's own rows, and for the readings that state none."""
    given = next((one.values for one in measured_at if one.name.casefold() == variable.name.casefold()), ())
    if given:
        if len(given) > 1 or isinstance(given[0], float) != isinstance(variable.values[0], float):
            raise InputError(
                f"{option('measured_at')} takes one value of {variable.name}, of the same kind as its others"
            )
        return given[0]
    settings = stated_settings(library, variable)
    if None in settings:
        spelled = f"{variable.name}=VALUE"  # an example would be copied, right or not
        raise AmbiguityError(
            f'"{library.name}" has measurements whose {variable.name} was not stated when they first came. Say '
            f"which value they were taken at, with {option('measured_at', spelled)}",
            "measured_at",
        )
    return ProcessVariable.parse(variable.name, sorted(map(written, settings))).values[0]


def _as_stored(library: Library, name: str | None, origin: Stored) -> Stored:
    library = replace(library, name=name or library.name)
    return identify(library.name, library, origin.source)


def _has_readings(data: Library | Grid) -> bool:
    return isinstance(data, Library) and any(len(data.readings(metric)) for metric in data.metrics)


def _grid_behind(library: Library) -> Grid | None:
    """The grid that a library was made of, by crossing it or by joining measurements to it."""
    grid = grid_named(library.name, library.process)
    combinations = math.prod(len(library.columns[name].unique()) for name in library.process)
    return grid if grid and grid.elements == library.elements and grid.size * combinations == len(library) else None


def _widened(variable: ProcessVariable, given: Sequence[ProcessVariable]) -> ProcessVariable:
    further = [value for one in given if one.name.casefold() == variable.name.casefold() for value in one.values]
    return ProcessVariable.parse(variable.name, [written(value) for value in (*variable.values, *further)])
