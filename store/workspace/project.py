"""One project's libraries and the results derived from them."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from compsieve.store.errors import NotFoundError, StoreError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library

from . import library_file, recording, versions
from .manifest import Entry, WorkspaceFiles
from .recording import Item
from .stored import Stored, identify, is_displaced, is_named_after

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

    def load(self, key: str, entry: Entry) -> Stored:
        data = Grid(tuple(entry["elements"]), entry["divisions"]) if entry["divisions"] else self.samples(entry)
        return Stored(key, entry["name"], data, entry["digest"], entry["origin"], entry["source"], is_new=False)

    def samples(self, entry: Entry) -> Library:
        """The rows that a library's file holds."""
        library = self._loaded.get(entry["file"])
        if library is None:
            table = self.files.read(entry)
            if table is None:
                raise StoreError(
                    f'the data of library "{entry["name"]}" ({self.files.path / entry["file"]}) is missing or damaged: '
                    + (
                        "add its source file again, which also brings back its screens"
                        if entry["digest"] == entry["origin"]
                        else "run `compsieve cache verify` to see how to mend it"
                    )
                )
            library = library_file.from_table(entry, table)
            self._loaded = dict([*self._loaded.items(), (entry["file"], library)][-_LIBRARIES_IN_MEMORY:])
        return replace(library, name=entry["name"])

    def continued(self, read: Stored) -> Stored:
        """A source as it was just `read`, with the measurements that have been joined to it since it was stored."""
        for key, entry in self.files.manifest()["libraries"].items():
            same = entry["origin"] == read.origin and is_named_after(key, entry["name"], read.name)
            if not (same if read.is_new else key == read.key) or entry["digest"] == read.digest:
                continue
            # Reading the source again mends a damaged library, but must not cost what `undo` can bring back.
            if self.files.intact(entry) or not read.is_new or versions.previous(self.files, key):
                data = self.load(key, entry | {"name": read.name}).data
                return replace(read, key=key, data=data, digest=entry["digest"])
        return read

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
        return recording.record(self.files, stored, items, samples)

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
