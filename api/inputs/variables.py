"""The process variables that a user means: those that the library has, and those named."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.variables import ProcessVariable, header_of, written
from compsieve.store.reading.columns.process import describe_process
from compsieve.store.wording import listing, option
from compsieve.store.workspace.libraries import keys_named_after
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored


def named_variables(project: Project, stored: Stored, given: Sequence[ProcessVariable]) -> list[ProcessVariable]:
    """The given variables under the library's own headers. Without any, the columns that its last screen was given."""
    data = stored.data
    if not given and isinstance(data, Library):
        screens = Screens(project.files).all(keys_named_after(project.files, stored.name))
        names = screens[-1].parameters.process if screens else {}
        return [ProcessVariable(name) for name in names if name in data.columns and name not in data.process]
    return [_checked(data, variable) for variable in given]


def lapsed_values(project: Project, stored: Stored, named: Sequence[ProcessVariable]) -> list[str]:
    """A note for each variable that the library's last screen kept to some values, and this one does not."""
    data = stored.data
    screens = Screens(project.files).all(keys_named_after(project.files, stored.name))
    if not screens or not isinstance(data, Library):
        return []
    kept = {variable.name for variable in named if variable.values}
    notes = []
    for name, values in screens[-1].parameters.process.items():
        is_lapsed = values and name not in kept and name in data.columns
        if is_lapsed and not ProcessVariable(name, tuple(values)).among(data.columns[name]).all():
            again = option("process", f"{name}={','.join(map(written, values))}")
            notes.append(f"This batch may have any {name}. To keep to the last batch's, give {again} again.")
    return notes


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
    has_values = np.all(chosen, axis=0)
    if not has_values.any():
        raise InputError(f'no sample of "{samples.name}" meets the constraints and has these values')
    return samples.take(has_values)


def unshared_variables(pool: Library, others: Sequence[Library]) -> list[str]:
    """Warnings on the process variables that only the candidates have, or only a library to learn from."""
    warnings = []
    for other in others:
        headers = {name: header_of(other, name) for name in pool.process}  # as the model matches them
        if unstated := [name for name, header in headers.items() if header is None]:
            warnings.append(f"{other.name} does not state {listing(unstated)}, so its readings say nothing about that.")
        for name in other.process:
            if name in headers.values():
                continue
            if unused := [header for header in pool.columns if header_of(other, header) == name]:
                warnings.append(
                    f'The candidates\' column "{unused[0]}" was not taken for a process variable, so the readings of '
                    f"{other.name} are pooled over its values. {option('process', unused[0])} takes it into account."
                )
                continue
            if unstated:
                advice = f"If it is the same as {listing(unstated)}, give both the same header and unit."
            else:
                values = sorted(other.columns[name].unique().drop_null().to_pylist())
                levels = ",".join(map(written, values[:4]))
                advice = f"{option('process', f'{name}={levels}')} chooses among its values too."
            warnings.append(
                f"{other.name} has the process variable {name} and the candidates do not, so its readings are "
                f"pooled. {advice}"
            )
    return warnings


def _checked(data: Library | Grid, variable: ProcessVariable) -> ProcessVariable:
    """The variable under the library's own header. Refused unless the library has each of its values."""
    header = header_of(data, variable.name) if isinstance(data, Library) else None
    if header is None or isinstance(data, Grid):
        missing = f'"{data.name}" has no column "{variable.name}"'
        crossing = "cross its compositions with values, write " + option("process", f"{variable.name}=25,600")
        if isinstance(data, Library) and data.columns:
            raise InputError(f"{missing}: its columns are {listing(data.columns)}. To {crossing}")
        raise InputError(f"{missing}: to {crossing}")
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
