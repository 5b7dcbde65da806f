"""From what the user names as a source to a library or a grid."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from compsieve.api.notes import tell
from compsieve.api.requests.choosing import SourceRequest
from compsieve.api.requests.groups import CompositionGroup, FormatGroup, JoinGroup
from compsieve.store.errors import AmbiguityError, InputError, NotFoundError, explaining
from compsieve.store.files.local import expanded, is_local
from compsieve.store.model.grid import is_system
from compsieve.store.model.library import Library
from compsieve.store.model.variables import ProcessVariable
from compsieve.store.reading import Reading, ReadOptions, Upload, parse_formula, read_library
from compsieve.store.reading.columns.process import describe_process
from compsieve.store.reading.formats.sources import sheets_of
from compsieve.store.reading.left_out import describe_left_out
from compsieve.store.reading.options import LeftOut
from compsieve.store.wording import counted, option, shorten
from compsieve.store.workspace.decimal_marks import DecimalMark, remembered_mark
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, identify

from .crossing import with_crossing
from .joining import join
from .library_names import Purpose, by_name, refuse_step
from .sheet_names import named_by_sheet


class Tabular(Protocol):
    """A DataFrame or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Source = str | os.PathLike[str] | Upload | Stored | Tabular | Sequence[Any]
"""A file, a stored library's name, a system such as "Ag-Pd-Pt", a DataFrame or Arrow table, or a list of formulas or
of {element: amount} dicts."""

_NO_OPTIONS = SourceRequest()


@dataclass(frozen=True)
class Opened:
    """A source that has been read but not yet stored."""

    stored: Stored
    summary: str = ""
    warnings: tuple[str, ...] = ()
    sheet: str | None = None
    left_out: tuple[LeftOut, ...] = ()


def open_source(
    project: Project,
    source: Source,
    request: SourceRequest = _NO_OPTIONS,
    purpose: Purpose = "screen",
    variables: Sequence[ProcessVariable] = (),
    no_process: bool = False,
    measured_at: Sequence[ProcessVariable] = (),
) -> Opened:
    """Read or look up a source, cross it with the `variables` that it lacks, and join the request's measurements."""
    given = request.given(CompositionGroup, FormatGroup, JoinGroup)
    tables = given.pop("measurements", ())
    _check_joining(request)
    options = ReadOptions(**given, process=tuple(variable.name for variable in variables), no_process=no_process)
    found = _find(project, source, request.step, "join" if tables else purpose)
    opened = _as_stored(found, request) if isinstance(found, Stored) else _read(project, found, request.name, options)
    if any(variable.values for variable in variables):
        crossing, notes = with_crossing(project, opened.stored, variables, measured_at, request.name)
        opened = _crossed(opened, crossing, notes)
    elif measured_at:
        raise InputError(f"{option('measured_at')} goes with the values to cross with, in {option('process')}")
    if request.left_out and opened.left_out:
        overview = describe_left_out(opened.left_out)
        others = [warning for warning in opened.warnings if not warning.endswith(overview)]
        opened = replace(opened, warnings=(*others, *left_out_notes(opened.left_out)))
    return _joined(project, opened, tables, options)


def other_library(project: Project, source: Source, request: SourceRequest) -> Library:
    """Samples beside the source's. A file is read but not stored, so that its name never displaces the source."""
    opened = open_source(project, source, _NO_OPTIONS if is_named(source) else request, "suggest")
    if not isinstance(opened.stored.data, Library):
        raise InputError(f"{opened.stored.name} is a grid, but a file or library of samples is needed here")
    tell(opened.summary, opened.warnings)
    return opened.stored.data


def left_out_notes(left_out: Sequence[LeftOut]) -> list[str]:
    """A line for each row."""
    notes = []
    for one in left_out:
        written = f', "{shorten(one.written)}"' if one.written else ""
        notes.append(f"Left out row {one.row}{written}: {one.reason}")
    return notes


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


def as_table(source: Any) -> Any:
    """What the reader takes: a path, an upload, a table or a list of compositions."""
    return expanded(source) if isinstance(source, str | os.PathLike) else source


def _check_joining(request: SourceRequest) -> None:
    tables = request.measurements
    if not all(isinstance(table, str | os.PathLike | Upload) or hasattr(table, "__len__") for table in tables):
        raise InputError("measurements must be a file or a table, with a column such as `row` that names the samples")
    if not tables and request.given(JoinGroup):
        joining = f"{option('join')}, {option('tolerance')} and {option('remeasured')}"
        raise InputError(f"{joining} go with {option('measurements')}")


def _as_stored(stored: Stored, request: SourceRequest) -> Opened:
    """A stored library or a grid, or its copy under the request's name."""
    if request.given(CompositionGroup) or (request.given(FormatGroup) and not request.measurements):
        raise InputError(f'"{stored.name}" is not a file, so options on how to read one do not apply')
    if request.name and request.name != stored.name:
        return Opened(identify(request.name, stored.data, stored.source))
    return Opened(stored)


def _crossed(opened: Opened, stored: Stored, notes: Sequence[str]) -> Opened:
    """What was opened, with its crossing in its place."""
    if stored is opened.stored or not isinstance(stored.data, Library):
        return opened
    crossing = (
        f'Crossed with the process variables {describe_process(stored.data, stored.data.process)}, "{stored.name}" has '
        f"{counted(stored.size, 'sample')}."
    )
    summary = f"{opened.summary}\n{crossing}".strip()
    stored = replace(stored, decimal=opened.stored.decimal)
    return replace(opened, stored=stored, summary=summary, warnings=(*opened.warnings, *notes))


def _find(project: Project, source: Source, step: float | None, purpose: Purpose) -> Any:
    """The stored library or the grid that a source names, or else the table to read."""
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


def _read(project: Project, source: Any, name: str | None, options: ReadOptions) -> Opened:
    if isinstance(source, Path | Upload) and any("\ud800" <= c <= "\udfff" for c in source.name):
        raise InputError(f"the file name {source.name!a} holds characters that are not text: rename the file")
    file = Path(source.name) if isinstance(source, Path | Upload) and source.name != "-" else None
    is_named_by_user = bool(name)
    name = name or (file.stem if file else None)
    remembered = remembered_mark(project.files, name, file.name) if file and name and not options.decimal else None
    mark = options.decimal or remembered
    reading = read_library(source, name or "table", replace(options, decimal=mark))
    if file and reading.sheet and not is_named_by_user:
        reading = named_by_sheet(project, source, reading, replace(options, decimal=mark))
    library = reading.library
    if name is None:  # named after its content, so that unnamed tables never displace each other
        library = replace(library, name=f"{'-'.join(library.elements[:8])}_{library.digest[:6]}")
    stored = identify(library.name, library, file.name if file else None)
    if file and mark:
        stored = replace(stored, decimal=DecimalMark(stored.name, file.name, mark))
    summary = reading.summary
    if remembered:
        summary += f'\nThe decimal mark is "{remembered}", as last time; {option("decimal")} changes it.'
    return Opened(stored, summary, reading.warnings, reading.sheet, reading.left_out)


def _joined(project: Project, opened: Opened, tables: Sequence[Source], options: ReadOptions) -> Opened:
    """Measurements pile up on the stored library of the same source, and reading that again takes none away."""
    stored = project.continued(opened.stored)
    lines = [opened.summary]
    warnings = list(opened.warnings)
    if stored.digest != opened.stored.digest and isinstance(stored.data, Library) and stored.data.has_joins:
        lines.append(f'The measurements that were joined to "{stored.name}" earlier are kept.')
    if tables:
        stored, readings, advice = _join_beside(project, opened, stored, tables, options)
        lines += [reading.summary for reading in readings]
        warnings += [warning for reading in readings for warning in reading.warnings] + advice
    return replace(opened, stored=stored, summary="\n".join(lines).strip(), warnings=tuple(warnings))


def _join_beside(
    project: Project, opened: Opened, stored: Stored, tables: Sequence[Source], options: ReadOptions
) -> tuple[Stored, list[Reading], list[str]]:
    """As `join`, with advice where the library's own file took the sheet or the encoding that a table may need."""
    named = [one if _names_stored(project, one) else as_table(one) for one in tables]
    advice = []
    if opened.sheet:  # a sheet named beside a library's own workbook is that workbook's
        options = replace(options, sheet=None)
        if any(map(_has_several_sheets, named)):
            advice.append(_store_first(stored, "sheet"))
    with explaining(advice):
        try:
            joined, readings = join(project, stored, named, options)
        except AmbiguityError as error:
            was_read = bool(opened.summary)
            if was_read and error.option == "encoding":
                advice.append(_store_first(stored, "encoding"))
            raise
    return joined, readings, advice


def _names_stored(project: Project, source: Source) -> bool:
    return isinstance(source, str) and is_named(source) and bool(project.key_of(source))


def _has_several_sheets(table: Any) -> bool:
    can_be_read_twice = isinstance(table, Upload) or (isinstance(table, Path) and is_local(str(table), Path.is_file))
    return can_be_read_twice and len(sheets_of(table)) > 1


def _store_first(library: Stored, name: str) -> str:
    return (
        f"to give {option(name)} for the measurements alone, store the library first, "
        f'then add {option("measurements")} to "{library.name}"'
    )
