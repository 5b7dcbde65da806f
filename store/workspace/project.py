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
from .following import continued
from .manifest import Entry, Manifest, WorkspaceFiles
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
        key = self.key_of(name)
        if key is None:
            raise NotFoundError(f'there is no library "{name}" in this workspace{self.hint(name)}')
        return key

    def screen(self, key: str) -> Entry:
        entry = self.files.manifest()["screens"].get(key)
        if entry is None:
            raise NotFoundError(f'there is no screen "{key}"; the SQL view `screens` lists them')
        return entry

    def open(self, name: str) -> Stored:
        key = self.require(name)
        return self.load(key, self.files.manifest()["libraries"][key])

    def current(self) -> list[Stored]:
        """Every library but those that newer data has displaced."""
        entries = self.files.manifest()["libraries"].items()
        return [self.load(key, entry) for key, entry in entries if not is_displaced(key, entry["name"])]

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
            process = [column["name"] for column in entry["columns"] if column["role"] == "process"]
            grid = grid_named(entry["name"], process) if process and set(entry["elements"]) == set(elements) else None
            if grid:
                found[key] = grid
        return found

    def by_key(self, key: str) -> Stored:
        return self.load(key, self.files.manifest()["libraries"][key])

    def load(self, key: str, entry: Entry) -> Stored:
        """The library as it is now, or the grid that the entry describes."""
        manifest = self.files.manifest()
        entry = manifest["libraries"].get(key, entry)
        data = (
            Grid(tuple(entry["elements"]), entry["divisions"]) if entry["divisions"] else self._samples(manifest, key)
        )
        return Stored(
            *(key, entry["name"], data, entry["digest"], entry["origin"], entry["source"]),
            is_new=False,
            revision=entry.get("revision"),
            lineage=entry.get("lineage"),
        )

    def _samples(self, manifest: Manifest, key: str) -> Library:
        entry = manifest["libraries"].get(key)
        if entry is None:
            raise NotFoundError("the library was removed meanwhile")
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
        lineage = stored.lineage or stored.key
        entries = self.files.manifest()["libraries"].items()
        return {stored.key, *(key for key, entry in entries if (entry.get("lineage") or key) == lineage)}

    def hint(self, name: str) -> str:
        names = [entry["name"] for entry in self.files.manifest()["libraries"].values()]
        near = difflib.get_close_matches(name, names, n=3)
        if not names:
            return " (the workspace is empty: is this the project's folder?)"
        return (
            f" (did you mean {', '.join(near)}?)"
            if near
            else f" (it has {', '.join(names[-5:])}{', …' * (len(names) > 5)})"
        )

    def read(self, section: str, key: str) -> pa.Table | None:
        """A recorded table, or None if there is none or it is damaged and must be derived again."""
        entry = self.files.manifest()[section].get(key)
        return self.files.read(entry) if entry else None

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
                earlier, stored = stored, self.continued(stored.as_read)
                items = [item for item in items if item.section != "evaluations" or stored.digest == earlier.digest]

    def remove(self, section: str, key: str) -> None:
        """Remove an entry with all that belongs to it. `WorkspaceFiles.sweep` frees the space."""
        with self.files.editing() as manifest:
            manifest[section].pop(key, None)
            for owner, field_name in (("libraries", "library"), ("screens", "screen")):
                for entries in manifest.values():
                    orphans = [
                        k for k, e in entries.items() if field_name in e and e[field_name] not in manifest[owner]
                    ]
                    for orphan in orphans:
                        del entries[orphan]
