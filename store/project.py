"""One project's libraries and the results derived from them."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from . import library_file
from .errors import InputError, NotFoundError, StoreError
from .grid import Grid
from .keys import short_key
from .library import Library
from .manifest import Entry, Manifest, WorkspaceFiles

_LIBRARIES_IN_MEMORY = 8


@dataclass(frozen=True)
class Item:
    """Something to record: a manifest entry and, usually, its rows."""

    section: str
    key: str
    entry: Entry
    table: pa.Table | None = None
    whole: int | None = None
    """For a table that later items may extend by `row`: how many rows it has once complete."""


@dataclass(frozen=True)
class Stored:
    """A library, or a grid, with the key that results refer to it by. The key outlives any renaming."""

    key: str
    name: str
    data: Library | Grid
    source: str | None = None
    """The name of the file that it was read from."""
    is_new: bool = True
    """False once it comes from the workspace. Recording results for such a library never takes a name back."""

    @property
    def size(self) -> int:
        return len(self.data) if isinstance(self.data, Library) else self.data.size


def identify(name: str, data: Library | Grid, source: str | None = None) -> Stored:
    """The key that this data has, or would have, under this name."""
    if not name.strip() or not name.isprintable() or len(name) > 200:
        raise InputError(f"a library's name must be 1 to 200 printable characters, not {name[:200]!r}")
    return Stored(short_key(name, _digest(data)), name, data, source)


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

    def open(self, name: str) -> Stored:
        key = self.require(name)
        return self.load(key, self.files.manifest()["libraries"][key])

    def current(self) -> list[Stored]:
        """Every library but those that newer data has displaced."""
        entries = self.files.manifest()["libraries"].items()
        return [self.load(key, entry) for key, entry in entries if not entry["name"].endswith(f"@{key[:8]}")]

    def load(self, key: str, entry: Entry) -> Stored:
        if entry["divisions"]:
            return Stored(key, entry["name"], Grid(tuple(entry["elements"]), entry["divisions"]), is_new=False)
        library = self._loaded.get(key)
        if library is None:
            table = self.files.read(entry)
            if table is None:
                raise StoreError(
                    f'the data of library "{entry["name"]}" ({self.files.path / entry["file"]}) is missing or damaged: '
                    "add its source file again, which also brings back its screens"
                )
            library = library_file.from_table(entry, table)
            self._loaded = dict([*self._loaded.items(), (key, library)][-_LIBRARIES_IN_MEMORY:])
        return Stored(key, entry["name"], replace(library, name=entry["name"]), entry["source"], is_new=False)

    def hint(self, name: str) -> str:
        names = [entry["name"] for entry in self.files.manifest()["libraries"].values()]
        near = difflib.get_close_matches(name, names, n=3)
        return f" (did you mean {', '.join(near)}?)" if near else ""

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
        manifest = self.files.manifest()
        if stored.is_new or isinstance(stored.data, Grid):
            items = [self._library_item(stored, samples), *items]
        if not any(self._lacks(manifest, item) for item in items) and not _claims_name(manifest, stored):
            return []
        with self.files.editing() as manifest:
            if not stored.is_new and stored.key not in manifest["libraries"]:
                raise NotFoundError(f'the library "{stored.name}" was removed meanwhile')
            for item in items:
                if self._lacks(manifest, item):
                    self._put(manifest, item)
            return _claim_name(manifest, stored) if stored.is_new else []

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

    def _library_item(self, stored: Stored, samples: Library | None) -> Item:
        data, size = stored.data, stored.size
        if isinstance(data, Library):
            samples, divisions = data, None
        else:
            samples, divisions = samples or data.library(np.empty(0, np.int64)), data.divisions
        entry = {"name": stored.name, "digest": _digest(data), "source": stored.source, "samples": size}
        entry |= {"divisions": divisions, **library_file.describe(samples)}
        return Item("libraries", stored.key, entry, library_file.to_table(samples), whole=size)

    def _lacks(self, manifest: Manifest, item: Item) -> bool:
        old = manifest[item.section].get(item.key)
        if old is None or item.table is None:
            return old is None
        if not self.files.intact(old):
            return True
        if item.whole is None or old["rows"] == item.whole:
            return False
        table = self.files.read(old)
        return table is None or not np.isin(item.table["row"], table["row"]).all()

    def _put(self, manifest: Manifest, item: Item) -> None:
        old = manifest[item.section].get(item.key)
        entry = old or {**item.entry, "created": datetime.now(UTC).isoformat(timespec="milliseconds")}
        table = item.table
        if table is not None:
            earlier = self.files.read(old) if old and item.whole is not None else None
            if earlier is not None:
                table = pa.concat_tables([earlier, table.filter(~np.isin(table["row"], earlier["row"]))]).sort_by("row")
            entry |= self.files.write(item.key, table)
        manifest[item.section][item.key] = entry


def _digest(data: Library | Grid) -> str:
    return data.digest if isinstance(data, Library) else short_key("grid", data.elements, data.divisions)


def _claims_name(manifest: Manifest, stored: Stored) -> bool:
    return stored.is_new and manifest["libraries"][stored.key]["name"] != stored.name


def _claim_name(manifest: Manifest, stored: Stored) -> list[str]:
    """Give the library its name. Different data that had the name moves aside, and its results follow by key."""
    notes = []
    for key, entry in manifest["libraries"].items():
        if key != stored.key and entry["name"] == stored.name:
            entry["name"] = f"{stored.name}@{key[:8]}"
            notes.append(f'"{stored.name}" held different data, which is now "{entry["name"]}", with its screens.')
    manifest["libraries"][stored.key]["name"] = stored.name
    return notes
