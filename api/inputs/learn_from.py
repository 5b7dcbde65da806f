"""The other libraries to learn from: those that the user gives, or gave before."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from compsieve.api.requests.choosing import LearningRequest, SourceRequest
from compsieve.api.requests.groups import CompositionGroup, FormatGroup
from compsieve.store.errors import InputError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.wording import option
from compsieve.store.workspace.learn_from import (
    RememberedSource,
    choice_item,
    copy_date,
    copy_items,
    read_copy,
    remembered_sources,
)
from compsieve.store.workspace.libraries import keys_named_after
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.stored import Stored

from .diverged import further_in_crossings
from .originals import remembering
from .sources import Source, is_named, other_library

AnyRequest = TypeVar("AnyRequest", bound=LearningRequest)


@dataclass(frozen=True)
class OtherLibraries:
    libraries: list[Library] = field(default_factory=list)
    stored_digests: dict[str, str] = field(default_factory=dict)
    """By name, those of them that are stored, and so may change."""
    is_remembered: bool = False
    same_system: frozenset[str] = frozenset()
    """The digests of those that are the source's grid at another step. Their readings are the source's own."""
    notes: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    """What to record, so that the choice is remembered."""


def other_libraries(
    project: Project, stored: Stored, request: LearningRequest, reading: SourceRequest
) -> OtherLibraries:
    """Those of the request, whose files are read as `reading` says, or else those remembered for the library.

    A grid also learns from the measured grids of its elements at other steps.
    """
    chosen = _chosen(project, stored, request, reading)
    grids = _other_grids(project, stored)
    unnamed = [grid for grid in grids if grid.name not in chosen.stored_digests]
    return replace(
        chosen,
        libraries=[*chosen.libraries, *unnamed],
        stored_digests=chosen.stored_digests | {grid.name: grid.digest for grid in unnamed},
        same_system=frozenset(grid.digest for grid in grids),
        notes=[*chosen.notes, *further_in_crossings(project, stored, chosen.stored_digests)],
    )


def _other_grids(project: Project, stored: Stored) -> list[Library]:
    """If the source is a system's grid: the system's other stored grids that have measurements."""
    grids = project.grids(stored.data.elements)
    is_grid = stored.key in grids or (isinstance(stored.data, Grid) and stored.name == stored.data.name)
    others = [project.by_key(key).data for key in grids if is_grid and key != stored.key]
    return [other for other in others if isinstance(other, Library) and other.metrics]


def _chosen(project: Project, stored: Stored, request: LearningRequest, reading: SourceRequest) -> OtherLibraries:
    if request.no_learn_from and request.learn_from:
        raise InputError(f"{option('no_learn_from', True)} takes no {option('learn_from')}")
    if request.learn_from:
        return _given(project, stored, request.learn_from, reading)
    remembered = remembered_sources(project.files, keys_named_after(project.files, stored.name))
    inherited = [] if remembered else _inherited(project, stored)
    if not (remembered or inherited):
        return OtherLibraries()
    if request.no_learn_from:
        return OtherLibraries(items=[choice_item(stored.key, [])])
    if remembered:
        return _recalled(project, stored, remembered)
    recalled = _recalled(project, stored, inherited)
    return replace(recalled, items=_choice_items(stored, recalled))


def _inherited(project: Project, stored: Stored) -> list[RememberedSource]:
    """What a newly crossed library's original learns from."""
    return remembered_sources(project.files, keys_named_after(project.files, remembering(project, stored).name))


def split_reading_options(source: Source, request: AnyRequest) -> tuple[AnyRequest, SourceRequest]:
    """The request for the source, and how to read the files to learn from.

    Options that a grid or a stored source has no use for are those files'.
    """
    if all(map(is_named, request.learn_from)):
        return request, SourceRequest()
    if is_named(source):
        groups = (CompositionGroup,) if request.measurements else (CompositionGroup, FormatGroup)
        theirs = request.given(*groups)
        unset: dict[str, Any] = dict.fromkeys(theirs)
        return replace(request, **unset), SourceRequest(**theirs)
    if request.weight_percent:
        raise InputError(
            f"{option('weight_percent')} could mean the source, the {option('learn_from')} files or both: "
            "`add` each one first"
        )
    return request, SourceRequest(exclude=request.exclude)  # oxygen left out of one side alone would mislead


def _given(project: Project, stored: Stored, sources: tuple[Source, ...], reading: SourceRequest) -> OtherLibraries:
    libraries = [other_library(project, source, reading) for source in sources]
    named = [library for source, library in zip(sources, libraries, strict=True) if is_named(source)]
    given = OtherLibraries(libraries, {library.name: library.digest for library in named})
    return replace(given, items=_choice_items(stored, given))


def _choice_items(stored: Stored, chosen: OtherLibraries) -> list[Item]:
    """The record of a choice, with a copy of each library that is not stored."""
    remembered, copies = [], []
    for library in chosen.libraries:
        if chosen.stored_digests.get(library.name) == library.digest:
            remembered.append(RememberedSource(library.name))
        else:
            items = copy_items(stored.key, library)
            remembered.append(RememberedSource(library.name, items[0].key))
            copies += items
    return [*copies, choice_item(stored.key, remembered)]


def _recalled(project: Project, stored: Stored, remembered: list[RememberedSource]) -> OtherLibraries:
    libraries, digests, names, outdated = [], {}, [], []
    for source in remembered:
        library = read_copy(project.files, source.copy) if source.copy else _stored_library(project, source.name)
        if library is None:
            raise InputError(
                f'{stored.name} learned from "{source.name}" before, which this workspace no longer has: give '
                f"{option('learn_from')} again, or {option('no_learn_from', True)}"
            )
        libraries.append(library)
        if source.copy:
            names.append(f"{source.name} as it was read on {copy_date(project.files, source.copy)}")
            outdated += _differs_from_stored(project, library)
        else:
            names.append(source.name)
            digests[source.name] = library.digest
    note = (
        f"Learning from {', '.join(names)}, as remembered for {stored.name}: {option('learn_from')} changes that, and "
        f"{option('no_learn_from', True)} drops it."
    )
    return OtherLibraries(libraries, digests, is_remembered=True, notes=[note, *outdated])


def _differs_from_stored(project: Project, copy: Library) -> list[str]:
    """A note if a file was copied to learn from, and the library of its name now holds other data."""
    stored = _stored_library(project, copy.name)
    if stored is None or stored.digest == copy.digest:
        return []
    return [f'That copy differs from the stored library "{copy.name}": {option("learn_from", copy.name)} uses that.']


def _stored_library(project: Project, name: str) -> Library | None:
    data = project.open(name).data if project.key_of(name) else None
    return data if isinstance(data, Library) else None
