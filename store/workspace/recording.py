"""Storing a library and its results in one replacement of the manifest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.store.errors import ChangedError, NotFoundError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library

from . import library_file, versions
from .history import now
from .manifest import Entry, Manifest, WorkspaceFiles
from .stored import Stored, displaced_name


@dataclass(frozen=True)
class Item:
    """Something to record: a manifest entry and, usually, its rows."""

    section: str
    key: str
    entry: Entry
    table: pa.Table | None = None
    whole: int | None = None
    """For a table that later items may extend by `row`: how many rows it has once complete."""


def record(files: WorkspaceFiles, stored: Stored, items: Sequence[Item], samples: Library | None) -> list[str]:
    """What is there already is left alone, without even a lock. Returns notes for the user."""
    manifest = files.manifest()
    if stored.is_new or stored.extends or isinstance(stored.data, Grid):
        items = [_library_item(stored, samples), *items]
    known = manifest["libraries"].get(stored.key)
    settled = known and known["digest"] == stored.digest and (known["name"] == stored.name or not stored.is_new)
    if settled and not any(_lacks(files, manifest, item) for item in items):
        return []
    with files.editing() as manifest:
        notes = _make_way(files, manifest, stored)
        if manifest["libraries"].get(stored.key, {}).get("digest", stored.digest) != stored.digest:
            # Measurements were joined meanwhile. Scores and selections still hold, but evaluations do not.
            items = [item for item in items if item.section not in ("libraries", "evaluations")]
        for item in items:
            if _lacks(files, manifest, item):
                _put(files, manifest, item)
        return notes + (_claim_name(manifest, stored) if stored.is_new else [])


def _make_way(files: WorkspaceFiles, manifest: Manifest, stored: Stored) -> list[str]:
    """Set aside the version of the library that this one supersedes."""
    if stored.key not in manifest["libraries"]:
        if not stored.is_new:
            raise NotFoundError(f'the library "{stored.name}" was removed meanwhile')
        if not stored.extends:
            return []
        source = stored.extends  # stored too, so that the joining can be undone
        _put(files, manifest, _library_item(source, source.data.library() if isinstance(source.data, Grid) else None))
    old = manifest["libraries"][stored.key]
    if old["digest"] == stored.digest:
        return []
    if stored.is_new and not files.intact(old):
        versions.forget(manifest, stored.key)
        return [f'The measurements that were joined to "{stored.name}" are damaged: join them again.']
    if not stored.extends:
        return []  # the stored version is the later one
    if stored.extends.digest != old["digest"]:
        raise ChangedError(f'measurements were joined to "{stored.name}" meanwhile: run this again')
    versions.set_aside(manifest, stored.key, stored.digest)
    return []


def _library_item(stored: Stored, samples: Library | None) -> Item:
    data, size = stored.data, stored.size
    if isinstance(data, Library):
        samples, divisions = data, None
    else:
        samples, divisions = samples or data.library(np.empty(0, np.int64)), data.divisions
    entry: Entry = {"name": stored.name, "digest": stored.digest, "origin": stored.origin, "source": stored.source}
    entry |= {"samples": size, "divisions": divisions, **library_file.describe(samples)}
    return Item("libraries", stored.key, entry, library_file.to_table(samples), whole=size)


def _lacks(files: WorkspaceFiles, manifest: Manifest, item: Item) -> bool:
    old = manifest[item.section].get(item.key)
    if old is None or item.table is None:
        return old is None
    if not files.intact(old):
        return True
    if item.whole is None or old["rows"] == item.whole:
        return False
    table = files.read(old)
    return table is None or not np.isin(item.table["row"], table["row"]).all()


def _put(files: WorkspaceFiles, manifest: Manifest, item: Item) -> None:
    old = manifest[item.section].get(item.key)
    entry = old or {**item.entry, "created": now()}
    table = item.table
    if table is not None:
        earlier = files.read(old) if old and item.whole is not None else None
        if earlier is not None:
            table = pa.concat_tables([earlier, table.filter(~np.isin(table["row"], earlier["row"]))]).sort_by("row")
        entry |= files.write(item.key, table)
    manifest[item.section][item.key] = entry


def _claim_name(manifest: Manifest, stored: Stored) -> list[str]:
    """Give the library its name. Different data that had the name moves aside, and its results follow by key."""
    notes = []
    for key, entry in manifest["libraries"].items():
        if key != stored.key and entry["name"] == stored.name:
            entry["name"] = displaced_name(key, stored.name)
            notes.append(f'"{stored.name}" held different data, which is now "{entry["name"]}", with its screens.')
            if entry["digest"] != entry["origin"] and not stored.extends:
                notes.append(
                    f"The measurements that were joined to it went along. If these are the same samples, `compsieve "
                    f'add "{stored.name}" --measurements "{entry["name"]}"` joins them again.'
                )
    manifest["libraries"][stored.key]["name"] = stored.name
    return notes
