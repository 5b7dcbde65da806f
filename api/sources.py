"""From what the user names as a source to a library or a grid."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pyarrow as pa

from ..store.composition import SYMBOLS
from ..store.errors import InputError, NotFoundError
from ..store.folder import is_local
from ..store.grid import Grid, is_system
from ..store.library import Library
from ..store.project import Project
from ..store.reading import ReadOptions, Upload, join_measurements, read_library
from ..store.stored import Stored, identify

DEFAULT_STEP = 5.0

Source = Any
"""A file, a stored library's name, a system such as "Ag-Pd-Pt", a DataFrame or Arrow table, or a list of formulas or
of {element: amount} dicts."""


class ReadKeywords(TypedDict, total=False):
    """How to read a file. docs/input-files.md explains each."""

    elements: Sequence[str] | None
    exclude: Sequence[str] | None
    formula_column: str | None
    sheet: str | None
    weight_percent: bool
    decimal: str | None
    encoding: str | None
    join: str | None
    tolerance: float | None


class SourceKeywords(ReadKeywords, total=False):
    name: str | None
    """What to store a file or table as. The default is the file's stem."""
    step: float | None
    """A grid's step in at.%."""
    measurements: Source
    """Files or tables of measurements to join to the samples."""


@dataclass(frozen=True)
class Opened:
    """A source that has been read but not yet stored."""

    stored: Stored
    summary: str = ""
    warnings: tuple[str, ...] = ()


def open_source(project: Project, source: Source, **keywords: Unpack[SourceKeywords]) -> Opened:
    given: dict[str, Any] = dict(keywords)
    name, step, measurements = (given.pop(key, None) for key in ("name", "step", "measurements"))
    for key in ("elements", "exclude"):
        given[key] = tuple(listed(given.get(key), split=True)) or getattr(ReadOptions, key)
    options = ReadOptions(**given)
    found = _find(project, source, step)
    if isinstance(found, Stored):
        if options.elements or options.exclude or options.formula_column or options.weight_percent:
            raise InputError(f'the compositions of "{found.name}" are settled; options on how to read them need a file')
        opened = Opened(identify(name, found.data, found.source) if name else found)
    else:
        opened = _read(found, name, options)
    return _joined(project, opened, listed(measurements), options)


def listed(value: Any, split: bool = False) -> list[Any]:
    """Nothing, one thing or several as a list. With `split`, "Ag,Pd" counts as two."""
    values = [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
    return [part.strip() for text in values for part in text.split(",") if part.strip()] if split else values


def as_table(source: Source) -> Any:
    """What the reader takes: a path, an upload or a table."""
    if isinstance(source, str | os.PathLike):
        return Path(source).expanduser()
    if not isinstance(source, list | tuple):
        return source
    if all(isinstance(item, str) for item in source):
        return pa.table({"formula": pa.array(source, pa.string())})
    if not all(isinstance(item, Mapping) for item in source):
        raise InputError("a list of compositions must hold only formulas, or only {element: amount} dicts")
    headers = dict.fromkeys(header for item in source for header in item)
    try:
        return pa.table({str(h): [item.get(h, 0 if h in SYMBOLS else None) for item in source] for h in headers})
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"the compositions mix numbers and text under one key: {error}") from error


def by_name(project: Project, name: str, step: float | None = None, sought: str = "stored library") -> Stored:
    """A stored library or else a system's grid, never a file. A step asks for the grid."""
    if is_system(name) and (step is not None or not project.key_of(name)):
        grid = Grid.parse(name, DEFAULT_STEP if step is None else step)
        return identify(grid.name, grid)
    if not project.key_of(name):
        raise NotFoundError(f'there is no {sought} "{name}", nor is it a system such as Ag-Pd-Pt{project.hint(name)}')
    _refuse_step(step)
    return project.open(name)


def _find(project: Project, source: Source, step: float | None) -> Any:
    if isinstance(source, str) and not is_local(source, Path.is_file):
        return by_name(project, source, step, "file or stored library")
    _refuse_step(step)
    return source if isinstance(source, Stored) else as_table(source)


def _refuse_step(step: float | None) -> None:
    if step is not None:
        raise InputError("a step is for a system such as Ag-Pd-Pt, not for a file or a stored library")


def _read(source: Any, name: str | None, options: ReadOptions) -> Opened:
    file = Path(source.name) if isinstance(source, Path | Upload) and source.name != "-" else None
    name = name or (file.stem if file else None)
    reading = read_library(source, name or "table", options)
    library = reading.library
    if name is None:  # named after its content, so that unnamed tables never displace each other
        library = replace(library, name=f"{'-'.join(library.elements[:8])}_{library.digest[:6]}")
    return Opened(identify(library.name, library, file.name if file else None), reading.summary, reading.warnings)


def _joined(project: Project, opened: Opened, tables: list[Source], options: ReadOptions) -> Opened:
    library, lines, warnings = opened.stored.data, [opened.summary], opened.warnings
    if not isinstance(library, Library):
        if tables:
            raise InputError("a grid holds no measurements; to choose from it by them, use `suggest --learn-from FILE`")
        return opened
    # A sheet named beside a library's own file is that file's.
    options = replace(options, sheet=None) if opened.summary else options
    for table in tables:
        reading = join_measurements(library, as_table(table), options)
        library, lines, warnings = reading.library, [*lines, reading.summary], warnings + reading.warnings
    stored = project.continued(opened.stored, library)
    if stored.data is not library:
        lines.append(f'The measurements that were joined to "{stored.name}" earlier are kept.')
    return Opened(stored, "\n".join(lines).strip(), warnings)
