"""One project's libraries and the results derived from them."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from compsieve.store.errors import ChangedError, NotFoundError
from compsieve.store.files.folder import DamageError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.variables import grid_named

from . import library_parts, recording
from .entries import Manifest, Role, headers_with_role, lineage_of
from .lineages import continued
from .manifest import WorkspaceFiles
from .recording import Item
from .stored import Stored, identify, is_displaced

_LIBRARIES_IN_MEMORY = 8


class Project:
    def __init__(self, files: WorkspaceFiles) -> None:
        self.files = files
        self._loaded: dict[str, Library] = {}

    def key_of(self, name: str) -> str | None:
        return next((key for key, entry in self.files.manifest()["libraries"].items() if entry["name"] == name), None)

    def require(self, name: str) -> str:
        """The key of the library of this name. Raises NotFoundError if there is none."""
        key = self.key_of(name)
        if key is None:
            raise NotFoundError(f'there is no library "{name}" in this workspace{self.hint(name)}')
        return key

    def open(self, name: str) -> Stored:
        return self.by_key(self.require(name))

    def current(self) -> list[Stored]:
        """Every library but those that newer data has displaced."""
        entries = self.files.manifest()["libraries"].items()
        return [self.by_key(key) for key, entry in entries if not is_displaced(key, entry["name"])]

    def grids(self, elements: Sequence[str]) -> dict[str, Grid]:
        """By key, the stored grids of these elements, in any order and at any step, measured or not."""
        found = {}
        for key, entry in self.files.manifest()["libraries"].items():
            if set(entry["elements"]) == set(elements):
                grid = Grid.of_size(tuple(entry["elements"]), entry["samples"])
                if entry["name"] == grid.name and entry["origin"] == identify(grid.name, grid).origin:
                    found[key] = grid
        return found

    def crossed_grids(self, elements: Sequence[str]) -> dict[str, Grid]:
        """By key, the stored libraries that are a grid of these elements crossed with process variables."""
        found = {}
        for key, entry in self.files.manifest()["libraries"].items():
            process = headers_with_role(entry, Role.PROCESS)
            grid = grid_named(entry["name"], process) if process and set(entry["elements"]) == set(elements) else None
            if grid:
                found[key] = grid
        return found

    def by_key(self, key: str) -> Stored:
        """The library or grid with this key, as it is now."""
        manifest = self.files.manifest()
        entry = manifest["libraries"].get(key)
        if entry is None:
            raise NotFoundError("the library was removed meanwhile")
        is_grid = bool(entry["divisions"])
        return Stored(
            key=key,
            name=entry["name"],
            data=Grid(tuple(entry["elements"]), entry["divisions"]) if is_grid else self._samples(manifest, key),
            digest=entry["digest"],
            origin=entry["origin"],
            source=entry["source"],
            is_new=False,
            revision=entry.get("revision"),
            lineage=entry.get("lineage"),
        )

    def _samples(self, manifest: Manifest, key: str) -> Library:
        entry = manifest["libraries"][key]
        library = self._loaded.get(entry["file"])
        if library is None:
            library = library_parts.get(manifest, key, self.files.read)
            if library is None:
                remedy = "add its source file again, which also brings back its screens"
                if entry.get("joined", entry["digest"] != entry["origin"]):
                    remedy = "run `compsieve cache verify` to see how to mend it"
                raise DamageError(
                    f'the data of library "{entry["name"]}" in {self.files.path} is missing or damaged: {remedy}'
                )
            self._loaded = dict([*self._loaded.items(), (entry["file"], library)][-_LIBRARIES_IN_MEMORY:])
        return replace(library, name=entry["name"])

    def continued(self, read: Stored) -> Stored:
        """A source as it was just `read`, with the measurements that the workspace has for its samples."""
        return continued(self.files, self.by_key, read)

    def tag_columns(self, key: str) -> set[str]:
        """The columns of a library that went into its recorded prompts."""
        prompts = (entry for entry in self.files.manifest()["prompts"].values() if entry["library"] == key)
        return {name for entry in prompts for name in json.loads(entry["options"]).get("tag_columns", [])}

    def forms(self, stored: Stored) -> set[str]:
        """The keys of the library and of the other forms of its file, whose samples have the same serial numbers."""
        lineage = stored.first_key
        entries = self.files.manifest()["libraries"].items()
        return {stored.key, *(key for key, entry in entries if lineage_of(key, entry) == lineage)}

    def hint(self, name: str) -> str:
        """Advice in brackets, to end a message on a name that no library has."""
        names = [entry["name"] for entry in self.files.manifest()["libraries"].values()]
        if not names:
            return " (the workspace is empty: is this the project's folder?)"
        near = difflib.get_close_matches(name, names, n=3)
        if near:
            return f" (did you mean {', '.join(near)}?)"
        more = ", …" if len(names) > 5 else ""
        return f" (it has {', '.join(names[-5:])}{more})"

    def read(self, section: str, key: str) -> pa.Table | None:
        """A recorded table, or None if there is none or it is damaged and must be derived again."""
        return self.files.recorded(section, key)

    def has(self, section: str, key: str) -> bool:
        entry = self.files.manifest()[section].get(key)
        return entry is not None and self.files.intact(entry)

    def record(self, stored: Stored, items: Sequence[Item] = (), samples: Library | None = None) -> list[str]:
        """Store a library and its results in one step; what is there already is left alone. Returns notes for the user.

        For a grid, `samples` are the rows that SQL should see.
        """
        while True:
            try:
                return recording.record(self.files, stored, items, samples)
            except ChangedError:  # another writer came first, so the file now continues what that one stored
                if stored.as_read is None:
                    raise
                digest = stored.digest
                stored = self.continued(stored.as_read)
                if stored.digest != digest:
                    items = [item for item in items if item.section != "evaluations"]

    def remove(self, section: str, key: str) -> None:
        """Remove an entry with all that belongs to it. `WorkspaceFiles.sweep` frees the space."""
        with self.files.editing() as manifest:
            manifest[section].pop(key, None)
            _remove_orphans(manifest, "library", "libraries")
            _remove_orphans(manifest, "screen", "screens")


def _remove_orphans(manifest: Manifest, owner: str, owners: str) -> None:
    """Remove the entries whose field `owner` holds a key that the section `owners` lacks."""
    for entries in manifest.values():
        orphans = [key for key, entry in entries.items() if owner in entry and entry[owner] not in manifest[owners]]
        for orphan in orphans:
            del entries[orphan]
