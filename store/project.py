"""One project's libraries and the results derived from them."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from . import library_file
from .errors import ChangedError, NotFoundError, StoreError
from .grid import Grid
from .library import Library
from .manifest import Entry, Manifest, WorkspaceFiles
from .recency import now
from .stored import Stored, displaced_name, identify, is_displaced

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

    def grids(self, elements: Sequence[str]) -> dict[str, Entry]:
        """The stored grids of these elements, in any order and at any step, measured or not."""
        return {
            key: entry
            for key, entry in self.files.manifest()["libraries"].items()
            if set(entry["elements"]) == set(elements)
            and entry["name"].startswith("-".join(entry["elements"]) + "_step")
            and not is_displaced(key, entry["name"])
        }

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
                    "add its source file again, which also brings back its screens"
                )
            library = library_file.from_table(entry, table)
            self._loaded = dict([*self._loaded.items(), (entry["file"], library)][-_LIBRARIES_IN_MEMORY:])
        return replace(library, name=entry["name"])

    def continued(self, read: Stored, joined: Library) -> Stored:
        """What to store for a library as it was `read`, once any measurements are `joined` to it.

        Measurements pile up on the stored library of the same source, and reading that source again takes none away.
        Only a value that contradicts a stored one makes it different data.
        """
        if not read.is_new:
            return read if joined is read.data else read.with_measurements(joined)
        fresh = replace(identify(read.name, joined, read.source), origin=read.origin)
        libraries = self.files.manifest()["libraries"]
        for key in filter(None, (self.key_of(read.name), fresh.key)):
            entry = libraries.get(key)
            if entry and entry["digest"] == fresh.digest:
                return replace(fresh, key=key)
            if entry and (entry["origin"] == read.origin or key == fresh.key) and self.files.read(entry):
                known = replace(self.samples(entry), name=read.name)
                if known.covers(joined):
                    return replace(fresh, key=key, data=known, digest=entry["digest"])
                if joined.covers(known):
                    return replace(fresh, key=key, extends=entry["digest"])
        return fresh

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
        manifest = self.files.manifest()
        if stored.is_new or stored.extends or isinstance(stored.data, Grid):
            items = [self._library_item(stored, samples), *items]
        known = manifest["libraries"].get(stored.key)
        settled = known and known["digest"] == stored.digest and (known["name"] == stored.name or not stored.is_new)
        if settled and not any(self._lacks(manifest, item) for item in items):
            return []
        with self.files.editing() as manifest:
            notes = self._make_way(manifest, stored)
            if manifest["libraries"].get(stored.key, {}).get("digest", stored.digest) != stored.digest:
                # Measurements were joined meanwhile. Scores and selections still hold, but evaluations do not.
                items = [item for item in items if item.section not in ("libraries", "evaluations")]
            for item in items:
                if self._lacks(manifest, item):
                    self._put(manifest, item)
            return notes + (_claim_name(manifest, stored) if stored.is_new else [])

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

    def _make_way(self, manifest: Manifest, stored: Stored) -> list[str]:
        """Drop the entry that this version of a library supersedes, and the evaluations that rest on its values."""
        old = manifest["libraries"].get(stored.key)
        if old is None and not stored.is_new:
            raise NotFoundError(f'the library "{stored.name}" was removed meanwhile')
        if old is None or old["digest"] == stored.digest:
            return []
        lost = stored.is_new and not self.files.intact(old)
        if not stored.extends and not lost:
            return []
        if old["digest"] != stored.extends and not lost:
            raise ChangedError(f'measurements were joined to "{stored.name}" meanwhile: run this again')
        del manifest["libraries"][stored.key]
        screens = {key for key, entry in manifest["screens"].items() if entry["library"] == stored.key}
        manifest["evaluations"] = {k: e for k, e in manifest["evaluations"].items() if e["screen"] not in screens}
        return [f'The measurements that were joined to "{stored.name}" are damaged: join them again.'] * lost

    def _library_item(self, stored: Stored, samples: Library | None) -> Item:
        data, size = stored.data, stored.size
        if isinstance(data, Library):
            samples, divisions = data, None
        else:
            samples, divisions = samples or data.library(np.empty(0, np.int64)), data.divisions
        entry: Entry = {"name": stored.name, "digest": stored.digest, "origin": stored.origin, "source": stored.source}
        entry |= {"samples": size, "divisions": divisions, **library_file.describe(samples)}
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
        entry = old or {**item.entry, "created": now()}
        table = item.table
        if table is not None:
            earlier = self.files.read(old) if old and item.whole is not None else None
            if earlier is not None:
                table = pa.concat_tables([earlier, table.filter(~np.isin(table["row"], earlier["row"]))]).sort_by("row")
            entry |= self.files.write(item.key, table)
        manifest[item.section][item.key] = entry


def _claim_name(manifest: Manifest, stored: Stored) -> list[str]:
    """Give the library its name. Different data that had the name moves aside, and its results follow by key."""
    notes = []
    for key, entry in manifest["libraries"].items():
        if key != stored.key and entry["name"] == stored.name:
            entry["name"] = displaced_name(key, stored.name)
            notes.append(f'"{stored.name}" held different data, which is now "{entry["name"]}", with its screens.')
            if entry["digest"] != entry["origin"]:
                notes.append(
                    f"The measurements that were joined to it went along. If these are the same samples, `compsieve "
                    f'add "{stored.name}" --measurements "{entry["name"]}"` joins them again.'
                )
    manifest["libraries"][stored.key]["name"] = stored.name
    return notes
