"""Process variables: how a sample is made or tested. With its composition, they say which sample it is."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from compsieve.store.arguments import listed, named_values
from compsieve.store.errors import InputError, LimitError

from .composition import SYMBOLS, Mask
from .derived import with_ledger
from .grid import Grid
from .library import Library, failure_name, replicate_columns
from .readings import Texts

MOST_CROSSED = 1_000_000
"""Compositions times the combinations of values that they are crossed with."""

Setting = float | str

_BRACKETED = re.compile(r"\s*[(\[].*[)\]]$")


@dataclass(frozen=True)
class ProcessVariable:
    """A column's name, with the values to choose among if the user gave any."""

    name: str
    values: tuple[Setting, ...] = ()
    """Ascending numbers, or else texts."""

    @classmethod
    def parse(cls, name: str, values: Any = None) -> Self:
        """From a name and `"25,600"`, a list of values, or nothing."""
        name = name.strip()
        texts = [str(value).strip() for value in listed(values, split=isinstance(values, str))]
        if not name or not all(texts):
            raise InputError("a process variable needs a name, and may have values, as in anneal_C=25,600")
        try:
            numbers = sorted({float(text) for text in texts})
        except ValueError:
            return cls(name, tuple(dict.fromkeys(texts)))
        if not all(map(math.isfinite, numbers)):
            raise InputError(f"the values of {name} must be finite")
        return cls(name, tuple(numbers))

    @classmethod
    def several(cls, given: Mapping[str, Any] | Sequence[str]) -> list[Self]:
        """From options such as `["anneal_C=25,600", "gas"]` or `{"anneal_C": [25, 600], "gas": None}`."""
        variables = [cls.parse(str(name), values) for name, values in named_values(given)]
        names = [variable.name.casefold() for variable in variables]
        for variable in variables:
            if names.count(variable.name.casefold()) > 1:
                raise InputError(f"{variable.name} is named twice: give all its values at once, as in anneal_C=25,600")
        return variables

    def has(self, value: Setting) -> bool:
        """Whether this is one of the values, whatever its letter case."""
        return written(value).casefold() in (written(own).casefold() for own in self.values)

    def among(self, column: pa.ChunkedArray) -> Mask:
        """Which of a column's cells hold one of the values."""
        return np.isin(as_settings(column), [written(value).casefold() for value in self.values])


def header_of(library: Library, name: str) -> str | None:
    """The library's header for a variable, forgiving letter case and a unit in brackets that only the header has."""
    if name in library.columns:
        return name
    alike = [
        header
        for header in library.columns
        if name.casefold() in (header.casefold(), _BRACKETED.sub("", header).casefold())
    ]
    return alike[0] if len(alike) == 1 else None


def column_of(library: Library, name: str) -> pa.ChunkedArray | None:
    header = header_of(library, name)
    return None if header is None else library.columns[header]


def written(setting: Setting | None) -> str:
    """A value as text: 600, and not 600.0."""
    return f"{setting + 0.0:.10g}" if isinstance(setting, float) else setting or ""


def as_settings(column: pa.ChunkedArray) -> Texts:
    """A column's cells as texts that are equal for the same setting, whatever its letter case. Empty where none is."""
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    levels = np.array([written(level).casefold() for level in encoded.dictionary.to_pylist()], dtype=object)
    return levels[encoded.indices.to_numpy()]


def grid_named(name: str, process: Sequence[str]) -> Grid | None:
    """The grid that has this name once it is crossed with these variables, if there is one."""
    named = re.fullmatch(r"(.+?)_step([0-9.]+)" + re.escape("".join(f"_{one}" for one in process)), name)
    try:
        return Grid.parse(named[1], float(named[2])) if named else None
    except (InputError, ValueError):
        return None


def check_crossing(name: str, compositions: int, variables: Sequence[ProcessVariable]) -> None:
    for variable in variables:
        if variable.name in SYMBOLS or variable.name.casefold() == "row":
            raise InputError(f'"{variable.name}" would be read back as something else: give the variable a longer name')
    _check_count(name, compositions * math.prod(len(variable.values) for variable in variables))


def _check_count(name: str, count: int) -> None:
    if count > MOST_CROSSED:
        raise LimitError(
            f"{name} crossed with these values has {count:,} samples, and the limit is {MOST_CROSSED:,}: use fewer "
            "values, or fewer compositions"
        )


def crossed_name(name: str, variables: Sequence[ProcessVariable]) -> str:
    """What a library is called once it is crossed with these variables."""
    return "_".join([name, *(variable.name for variable in variables)])


def crossed(library: Library, variables: Sequence[ProcessVariable]) -> Library:
    """Each sample of an unmeasured library with every combination of the values. The last variable changes fastest."""
    check_crossing(library.name, len(library), variables)
    sizes = [len(variable.values) for variable in variables]
    samples, *choices = np.indices((len(library), *sizes)).reshape(1 + len(sizes), -1)
    repeated = library.take(samples)
    columns = {
        variable.name: pa.chunked_array([pa.array(variable.values).take(chosen)])
        for variable, chosen in zip(variables, choices, strict=True)
    }
    return replace(
        repeated,
        name=crossed_name(library.name, variables),
        rows=np.arange(1, len(samples) + 1),
        columns={**repeated.columns, **columns},
        process=(*library.process, *columns),
        measurements=None,
        serials=None,
        source=None,
    )


def stated(library: Library, variables: Sequence[ProcessVariable]) -> Library:
    """The library and its readings, with one value of each variable stated for all of its samples."""
    columns = {variable.name: pa.chunked_array([pa.repeat(variable.values[0], len(library))]) for variable in variables}
    return replace(
        library,
        name=crossed_name(library.name, variables),
        columns={**library.columns, **columns},
        process=(*library.process, *columns),
        source=None if library.source is None else stated(library.source, variables),
    )


def is_crossed_with(library: Library, header: str) -> bool:
    """Whether each of a process variable's values comes with the same compositions."""
    settings = as_settings(library.columns[header])
    levels = np.unique(settings)
    if "" in levels or len(library) % len(levels):
        return False
    first, *others = (np.unique(library.fractions[settings == level], axis=0) for level in levels)
    return all(np.array_equal(first, other) for other in others)


def variable_of(library: Library, header: str) -> ProcessVariable:
    """A process variable with the values that the library has for it."""
    return ProcessVariable.parse(header, library.columns[header].unique().to_pylist())


def result_columns(library: Library) -> list[str]:
    """The headers of the metrics, of their repeats and of their marks of failure."""
    values = [name for metric in library.metrics for name in replicate_columns(metric, library.columns)]
    return values + [name for name in map(failure_name, library.metrics) if name in library.columns]


def extended(library: Library, variable: ProcessVariable, last_serial: int = 0) -> Library:
    """A crossed library with unmeasured samples for further values of a variable.

    The earlier samples keep their rows and their readings. The new ones' serial numbers come after `last_serial` too.
    """
    in_file = library.as_in_file
    settings = as_settings(in_file.columns[variable.name])
    originals = np.flatnonzero(settings == settings[0])
    copies = np.tile(originals, len(variable.values))
    _check_count(library.name, len(library) + len(copies))
    longer = in_file.take(np.concatenate([np.arange(len(library)), copies]))

    added = {name: pa.nulls(len(copies), in_file.columns[name].type) for name in result_columns(in_file)}
    added[variable.name] = pa.array(np.repeat(variable.values, len(originals)).tolist())
    columns = {name: pa.chunked_array([*in_file.columns[name].chunks, cells]) for name, cells in added.items()}
    counts = np.arange(1, len(copies) + 1)
    rows = np.concatenate([library.rows, library.rows[-1] + counts])
    longer = replace(longer, name=library.name, rows=rows, columns={**longer.columns, **columns})
    if library.measurements is None:
        return longer
    last_serial = max(last_serial, len(library.positions_of_serials) - 1)
    return with_ledger(longer, library.measurements, np.concatenate([library.serial_numbers, last_serial + counts]))
