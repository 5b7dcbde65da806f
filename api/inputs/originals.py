"""A library that was crossed with process variables, and the original that it was made from.

The crossed library starts with the original's readings and with what is remembered for it, and then has its own.
"""

from collections import defaultdict

import numpy as np

from compsieve.store.files.folder import DamageError
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import StepKind
from compsieve.store.workspace.libraries import keys_named_after, library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.stored import Stored


def original_of(project: Project, stored: Stored) -> Stored | None:
    """The stored library or grid that this one was made from. It is named after that, as `w_anneal_C` is after `w`,
    unless the user named it."""
    if not isinstance(stored.data, Library) or not stored.data.process:
        return None
    name = stored.name
    for variable in reversed(stored.data.process):
        if not name.endswith(f"_{variable}"):
            break
        name = name.removesuffix(f"_{variable}")
        if project.key_of(name):
            original = undamaged(project, name)
            return original if original and original.data.elements == stored.data.elements else None
    return _original_by_content(project, stored, stored.data)


def crossings_of(project: Project, stored: Stored) -> list[Stored]:
    """The libraries that were made from this one."""
    found = []
    for record in library_records(project.files).values():
        is_alike = (record.source, record.elements) == (stored.source, stored.data.elements)
        may_be_crossing = record.name.startswith(f"{stored.name}_") or (is_alike and record.samples > stored.size)
        if record.is_displaced or not may_be_crossing:
            continue
        crossing = undamaged(project, record.name)
        original = original_of(project, crossing) if crossing else None
        if crossing and original and original.name == stored.name:
            found.append(crossing)
    return found


def first_original(project: Project, stored: Stored) -> str:
    """The name of the library that this one goes back to through its crossings, which may be its own."""
    original = original_of(project, stored)
    return first_original(project, original) if original else stored.name


def family_of(project: Project, library: Library) -> str:
    """The same for a library that need not be stored."""
    stored = undamaged(project, library.name) if library.process and project.key_of(library.name) else None
    return first_original(project, stored) if stored else library.name


def _original_by_content(project: Project, stored: Stored, crossing: Library) -> Stored | None:
    """The library of the same file, with fewer process variables, whose measurements the crossing started with.

    If that has none, it must have the crossing's compositions. Of several, the closest counts, and of equals none.
    """
    by_closeness = defaultdict(list)
    for record in library_records(project.files).values():
        is_alike = (record.source, record.elements) == (stored.source, crossing.elements)
        if record.is_displaced or not is_alike or record.samples >= len(crossing):
            continue
        other = undamaged(project, record.name)
        if not (other and isinstance(other.data, Library) and set(other.data.process) < set(crossing.process)):
            continue
        shared = joined_steps(other.data) & joined_steps(crossing)
        if shared or (stored.source and not other.data.has_joins and have_same_compositions(other.data, crossing)):
            by_closeness[len(other.data.process), len(shared)].append(other)
    closest = by_closeness[max(by_closeness)] if by_closeness else []
    return closest[0] if len(closest) == 1 else None


def joined_steps(library: Library) -> set[str]:
    steps = library.measurements.steps if library.measurements else ()
    return {step.id for step in steps if step.kind == StepKind.JOINED}


def have_same_compositions(one: Library, other: Library) -> bool:
    return np.array_equal(np.unique(one.fractions, axis=0), np.unique(other.fractions, axis=0))


def undamaged(project: Project, name: str) -> Stored | None:
    """Damage to one library does not stop work on another."""
    try:
        return project.open(name)
    except DamageError:
        return None


def remembered_screens(project: Project, stored: Stored) -> list[ScreenRecord]:
    """The screens to take a library's last choices from, oldest first. Its file may have changed since."""
    return _screens(project, remembering(project, stored))


def _screens(project: Project, stored: Stored) -> list[ScreenRecord]:
    return Screens(project.files).all(keys_named_after(project.files, stored.name))


def remembering(project: Project, stored: Stored) -> Stored:
    """The library whose phrase, aims and other choices hold for this one: the original, until it has a screen."""
    is_crossed = isinstance(stored.data, Library) and stored.data.process
    original = original_of(project, stored) if is_crossed and not _screens(project, stored) else None
    return remembering(project, original) if original else stored
