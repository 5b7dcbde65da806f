"""From what the user names as a source to a library or a grid."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pyarrow as pa

from compsieve.store.arguments import listed
from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.files.local import expanded, is_local
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.grid import is_system
from compsieve.store.reading import ReadOptions, Upload, parse_formula, read_library
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, identify

from .joining import join
from .named import Purpose, by_name, refuse_step

COMPOSITION_KEYWORDS = ("elements", "exclude", "formula_column", "weight_percent", "balance")
FORMAT_KEYWORDS = ("sheet", "decimal", "encoding")

Source = Any
"""A file, a stored library's name, a system such as "Ag-Pd-Pt", a DataFrame or Arrow table, or a list of formulas or
of {element: amount} dicts."""


class ReadKeywords(TypedDict, total=False):
    """How to read a file. docs/input-files.md explains each."""

    elements: Sequence[str] | None
    exclude: Sequence[str] | None
    formula_column: str | None
    balance: str | None
    sheet: str | None
    weight_percent: bool
    decimal: str | None
    encoding: str | None
    join: str | None
    tolerance: float | None
    remeasured: str | None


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
    sheet: str | None = None


def open_source(
    project: Project, source: Source, purpose: Purpose = "screen", /, **keywords: Unpack[SourceKeywords]
) -> Opened:
    given: dict[str, Any] = dict(keywords)
    name, step, measurements = (given.pop(key, None) for key in ("name", "step", "measurements"))
    if unknown := given.keys() - ReadKeywords.__annotations__.keys():
        raise InputError(f"there is no option {min(unknown)}=")
    for key in ("elements", "exclude"):
        given[key] = tuple(listed(given.get(key), split=True)) or getattr(ReadOptions, key)
    options, tables = ReadOptions(**given), sources(measurements)
    if not all(isinstance(table, str | os.PathLike | Upload) or hasattr(table, "__len__") for table in tables):
        raise InputError("measurements must be a file or a table, with a column such as `row` that names the samples")
    if not tables and (options.join or options.remeasured or options.tolerance is not None):
        raise InputError("--join, --tolerance and --remeasured go with --measurements")
    found = _find(project, source, step, "join" if tables else purpose)
    if isinstance(found, Stored):
        if any(given.get(key) for key in COMPOSITION_KEYWORDS + (() if tables else FORMAT_KEYWORDS)):
            raise InputError(f'"{found.name}" is not a file, so options on how to read one do not apply')
        opened = Opened(identify(name, found.data, found.source) if name not in (None, "", found.name) else found)
    else:
        opened = _read(found, name, options)
    return _joined(project, opened, tables, options)


def sources(value: Any) -> list[Source]:
    """One source or several. A list of dicts is one table."""
    values = listed(value)
    return [values] if values and all(isinstance(item, Mapping) for item in values) else values


def is_named(source: Source) -> bool:
    """Whether a source stands for a stored library or a grid, rather than for something to read."""
    return isinstance(source, Stored) or (isinstance(source, str) and not is_local(source, Path.is_file))


def or_formula(project: Project, source: Source) -> Source:
    """A formula that names no file, library or system, as a table of one sample. Anything else as it is."""
    if isinstance(source, str) and is_named(source) and not (project.key_of(source) or is_system(source)):
        with suppress(InputError):
            parse_formula(source)
            return [source]
    return source


def as_table(source: Source) -> Any:
    """What the reader takes: a path, an upload or a table."""
    if isinstance(source, str | os.PathLike):
        return expanded(source)
    if not isinstance(source, list | tuple) and getattr(source, "ndim", None) != 1:
        return source
    source = list(source)
    if all(isinstance(item, str) for item in source):
        return pa.table({"formula": pa.array(source, pa.string())})
    if not all(isinstance(item, Mapping) for item in source):
        raise InputError("a list of compositions must hold only formulas, or only {element: amount} dicts")
    headers = dict.fromkeys(header for item in source for header in item)
    try:
        return pa.table({str(h): [item.get(h, 0 if h in SYMBOLS else None) for item in source] for h in headers})
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"the compositions mix numbers and text under one key: {error}") from error


def _find(project: Project, source: Source, step: float | None, purpose: Purpose) -> Any:
    if not (isinstance(source, str) and is_named(source)):
        refuse_step(step)
        return source if isinstance(source, Stored) else as_table(source)
    if project.key_of(source) or is_system(source):
        return by_name(project, source, step, purpose)
    if is_local(source, Path.is_dir):
        raise InputError(f"{source} is a folder: name the files in it, as in {Path(source, '*.csv')}")
    raise NotFoundError(
        f'there is no file or stored library "{source}", nor is it a system such as Ag-Pd-Pt{project.hint(source)}'
    )


def _read(source: Any, name: str | None, options: ReadOptions) -> Opened:
    if isinstance(source, Path | Upload) and any("\ud800" <= c <= "\udfff" for c in source.name):
        raise InputError(f"the file name {source.name!a} holds characters that are not text: rename the file")
    file = Path(source.name) if isinstance(source, Path | Upload) and source.name != "-" else None
    name = name or (file.stem if file else None)
    reading = read_library(source, name or "table", options)
    library = reading.library
    if name is None:  # named after its content, so that unnamed tables never displace each other
        library = replace(library, name=f"{'-'.join(library.elements[:8])}_{library.digest[:6]}")
    return Opened(
        identify(library.name, library, file.name if file else None), reading.summary, reading.warnings, reading.sheet
    )


def _joined(project: Project, opened: Opened, tables: list[Source], options: ReadOptions) -> Opened:
    """Measurements pile up on the stored library of the same source, and reading that again takes none away."""
    stored, lines, warnings = project.continued(opened.stored), [opened.summary], opened.warnings
    if stored is not opened.stored:
        lines.append(f'The measurements that were joined to "{stored.name}" earlier are kept.')
    if tables:
        named = [
            one if isinstance(one, str) and is_named(one) and project.key_of(one) else as_table(one) for one in tables
        ]
        # A sheet named beside a library's own workbook is that workbook's.
        stored, readings = join(project, stored, named, replace(options, sheet=None) if opened.sheet else options)
        lines += [reading.summary for reading in readings]
        warnings += tuple(warning for reading in readings for warning in reading.warnings)
    return Opened(stored, "\n".join(lines).strip(), warnings)
