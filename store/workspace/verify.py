"""Finding damage in a workspace, and mending what its other files can mend."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from compsieve.store.cache.verify import Fault
from compsieve.store.errors import CompsieveError, StoreError
from compsieve.store.files.folder import DamageError
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.method import Mode

from . import library_parts
from .entries import Entry, Manifest
from .library_parts import SPARED, spare_key
from .manifest import SPARE, WorkspaceFiles
from .migrations import earlier_versions
from .project import Project
from .recording import drop_evaluations

_LIBRARY_SECTIONS = ("libraries", *SPARED, "spares")
_DERIVABLE = ("prompts", "scores")
_HOW_MADE = ("model", "mode", "concepts", "concept", "phrase", "parameters")


@dataclass(frozen=True)
class LostScores:
    """A library's scores for one concept, or without a concept its prompts, whose file is damaged."""

    library: str
    """The key."""
    model: str
    fingerprint: str
    mode: Mode
    options: str
    """The prompts' options, as JSON."""
    concept: str | None


Deriver = Callable[[LostScores], None]


def workspace_faults(project: Project, derive: Deriver) -> Iterator[Fault]:
    """The faults that reading every file shows. Libraries come first, and one may be repaired before the next comes."""
    files = project.files
    try:
        files.manifest()
    except DamageError:
        yield Fault("manifest.json", "it is missing or damaged", f"restore it from {SPARE}", files.restore)
    try:
        manifest = files.manifest()
    except DamageError:
        return
    try:
        files.folder.read_json(SPARE)
    except DamageError:
        yield Fault(SPARE, "it is damaged", "copy it anew from manifest.json", partial(_rewrite_manifest, files))

    results = [section for section in manifest if section not in (*_LIBRARY_SECTIONS, "versions", "superseded")]
    for section in dict.fromkeys([*_LIBRARY_SECTIONS, *_DERIVABLE, *results]):
        for key, entry in manifest[section].items():
            if "file" not in entry or files.verified(entry) is not None:
                continue
            now = files.manifest()
            if now[section].get(key) != entry:  # it was mended or removed meanwhile, and its old file may be gone
                continue
            if section in _LIBRARY_SECTIONS:
                yield _library_fault(project, now, entry.get("library", key), entry["file"])
            else:
                yield _result_fault(project, now, section, key, derive)


def _library_fault(project: Project, manifest: Manifest, key: str, file: str) -> Fault:
    """The fault of a library whose file is damaged, with the best remedy that its other files allow."""
    files = project.files
    entry = manifest["libraries"][key]
    name = entry["name"]
    subject = f"library {name}"
    problem = f"{file} is missing or damaged"
    if entry["divisions"]:
        return Fault(f"grid {name}", problem, "derive it again", partial(_derive_grid, project, key))
    if key in manifest["ledgers"] and all(_has_a_copy(files, manifest, section, key) for section in SPARED):
        return Fault(subject, problem, "restore it from its other files", partial(_rewrite_library, files, key))
    if any(map(files.intact, earlier_versions(manifest, key))):
        remedy = "go back to its last intact state, after which the later measurements must be joined again"
        return Fault(subject, problem, remedy, partial(_go_back, files, key))
    source = entry["source"] or "its source"
    removal = f"compsieve remove library {shlex.quote(name)}"
    remedy = f'add {source} again as "{name}", which keeps its screens, or run `{removal}`'
    return Fault(subject, problem, remedy)


def _has_a_copy(files: WorkspaceFiles, manifest: Manifest, section: str, key: str) -> bool:
    spare = manifest["spares"].get(spare_key(section, key))
    return files.intact(manifest[section][key]) or (spare is not None and files.intact(spare))


def _result_fault(project: Project, manifest: Manifest, section: str, key: str, derive: Deriver) -> Fault:
    """The fault of a result whose file is damaged.

    Scores follow from their model. A screen or a study records a choice, which a later version might not repeat.
    """
    entry = manifest[section][key]
    problem = f"{entry['file']} is missing or damaged"
    if section in ("systems", "trade_offs"):  # they are part of their screen
        section, entry = "screens", manifest["screens"][key]
    library = manifest["libraries"].get(entry.get("library", ""), {})
    subject = f"screen {key}" if section == "screens" else section
    subject += f" of {library['name']}" if library else ""
    if section not in _DERIVABLE:
        remedy = "forget it, and say how it was made"
        return Fault(subject, problem, remedy, partial(_forget, project, section, key, entry))
    if not library["divisions"] and not project.files.intact(library):
        return Fault(subject, problem, f'mend the library "{library["name"]}" first')
    remedy = "derive it again or, failing that, forget it"
    return Fault(subject, problem, remedy, partial(_derive, project, section, key, entry, derive))


def _rewrite_manifest(files: WorkspaceFiles) -> None:
    with files.editing():
        pass


def _rewrite_library(files: WorkspaceFiles, key: str) -> None:
    with files.editing() as manifest:
        library = library_parts.get(manifest, key, files.read)
        if library is None:
            raise DamageError("its other files are damaged too")
        library_parts.put(manifest, key, manifest["libraries"][key], library, files.write)


def _go_back(files: WorkspaceFiles, key: str) -> None:
    """Return a library of format version 1, which kept its earlier states whole, to the last intact one."""
    with files.editing() as manifest:
        *_, last = filter(files.intact, earlier_versions(manifest, key))
        del manifest["versions"][last["file"]]
        entry = {field: value for field, value in last.items() if field not in ("library", "successor")}
        manifest["libraries"][key] = entry | {"name": manifest["libraries"][key]["name"]}
        drop_evaluations(manifest, key)


def _derive_grid(project: Project, key: str) -> None:
    """Write a grid's rows again. Of a large one, those are the rows that results refer to."""
    stored = project.by_key(key)
    manifest = project.files.manifest()
    assert isinstance(stored.data, Grid)
    rows = None
    if stored.size > STORED_GRID:
        results = [entry for section in ("scores", "screens") for entry in manifest[section].values()]
        tables = [project.files.read(entry) for entry in results if entry["library"] == key]
        referred = [table["row"].to_numpy() for table in tables if table]
        rows = np.unique(np.concatenate([np.empty(0, np.int64), *referred]))
    project.record(stored, samples=stored.data.library(rows))


def _derive(project: Project, section: str, key: str, entry: Entry, derive: Deriver) -> str:
    """Derive scores or prompts again or, failing that, forget them. Returns which was done."""
    why = "this version derives them differently"
    lost = LostScores(
        library=entry["library"],
        model=entry["model"],
        fingerprint=entry.get("fingerprint", ""),
        mode=Mode(entry.get("mode", Mode.PROMPT)),
        options=entry["options"],
        concept=entry.get("concept"),
    )
    try:
        derive(lost)
    except StoreError:
        raise
    except CompsieveError as error:
        why = str(error)
    if project.has(section, key):
        return "derived it again"
    return _forget(project, section, key, entry, why)


def _forget(project: Project, section: str, key: str, entry: Entry, why: str = "run it again") -> str:
    """Remove a result. Returns a sentence that says how it was made."""
    studies = project.files.manifest()["studies"]
    if section == "studies":  # a part of a study would pass for the whole
        for part in [part for part, other in studies.items() if other["study"] == entry["study"] and part != key]:
            project.remove(section, part)
    project.remove(section, key)
    return f"forgot it ({why})" + "".join(f"; {name}: {entry[name]}" for name in _HOW_MADE if name in entry)
