"""Storing a library and its results in one replacement of the manifest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa

from compsieve.store.errors import ChangedError, NotFoundError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library

from . import decimal_marks, library_file, library_parts
from .entries import Entry, Manifest, lineage_of
from .history import now
from .manifest import WorkspaceFiles
from .stored import Revisions, Stored, displaced_name, is_named_after

T = TypeVar("T")

_RETRIES = 100  # each is lost to another writer's success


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
    """Store a library and its results. Returns notes for the user.

    What is there already is left alone, without even a lock.
    """
    manifest = files.manifest()
    has_ledger = isinstance(stored.data, Library) and stored.data.measurements is not None
    if not has_ledger and (stored.is_new or isinstance(stored.data, Grid)):
        items = [_library_item(stored, samples), *items]
    known = manifest["libraries"].get(stored.key)
    is_stored = known and known["digest"] == stored.digest and (known["name"] == stored.name or not stored.is_new)
    has_news = stored.has_new_steps or decimal_marks.lacks(manifest, stored.key, stored.decimal)
    if is_stored and not has_news and not any(_lacks(files, manifest, item) for item in items):
        return []

    with files.editing() as manifest:
        _check_unchanged(manifest, stored)
        if stored.has_new_steps and isinstance(stored.data, Library):
            _put_ledger(files, manifest, stored, stored.data)
        known = manifest["libraries"].get(stored.key)
        if known and (known["digest"] != stored.digest or known.get("revision")):
            # Measurements may have been joined meanwhile. Scores and selections then still hold, but not evaluations.
            stale = ("libraries", "evaluations") if known["digest"] != stored.digest else ("libraries",)
            items = [item for item in items if item.section not in stale]
        for item in items:
            if _lacks(files, manifest, item):
                _put(files, manifest, item)
        if stored.decimal:
            decimal_marks.put(manifest, stored.key, stored.decimal)
        return [*_claim_name(manifest, stored), *stored.notes] if stored.is_new else []


def retry_if_changed(attempt: Callable[[], T]) -> T:
    """Run what reads a library and then records it, again whenever another writer came in between."""
    for _ in range(_RETRIES):
        with suppress(ChangedError):
            return attempt()
    return attempt()


def drop_evaluations(manifest: Manifest, key: str) -> None:
    """Remove the evaluations that rest on a library's values."""
    screens = {screen for screen, entry in manifest["screens"].items() if entry["library"] == key}
    evaluations = manifest["evaluations"].items()
    manifest["evaluations"] = {other: entry for other, entry in evaluations if entry["screen"] not in screens}


def revisions(manifest: Manifest, name: str) -> Revisions:
    """The revisions of the library of this name, and of the ones that had the name before."""
    named = ((key, entry) for key, entry in manifest["libraries"].items() if is_named_after(key, entry["name"], name))
    return frozenset((key, entry["revision"]) for key, entry in named if entry.get("revision"))


def _check_unchanged(manifest: Manifest, stored: Stored) -> None:
    """Refuse to write over what another process has entered since this library was opened."""
    known = manifest["libraries"].get(stored.key)
    if known is None and not stored.is_new:
        raise NotFoundError(f'the library "{stored.name}" was removed meanwhile')
    takes_name = stored.is_new and (known is None or known["name"] != stored.name)
    has_other_steps = stored.has_new_steps and (known or {}).get("revision") != stored.revision
    has_lost_its_ledger = known is None and stored.revision is not None
    has_other_forms = takes_name and stored.forms not in (None, revisions(manifest, stored.name))
    if has_other_steps or has_lost_its_ledger or has_other_forms:
        raise ChangedError(f'the measurements of "{stored.name}" were changed meanwhile: run this again')


def _put_ledger(files: WorkspaceFiles, manifest: Manifest, stored: Stored, library: Library) -> None:
    old = manifest["libraries"].get(stored.key, {})
    if old.get("digest") != stored.digest:
        drop_evaluations(manifest, stored.key)
    kept = {field: old[field] for field in ("name", "created", "turn") if field in old}
    entry = _library_entry(stored) | {"created": now()} | kept
    source = manifest["sources"].get(stored.key)
    keeps_source = source is not None and old["lineage"] == stored.lineage and files.intact(source)
    library_parts.put(manifest, stored.key, entry, library, files.write, keeps_source)


def _library_entry(stored: Stored) -> Entry:
    return {
        "name": stored.name,
        "digest": stored.digest,
        "origin": stored.origin,
        "source": stored.source,
        "samples": stored.size,
        "divisions": stored.data.divisions if isinstance(stored.data, Grid) else None,
        "lineage": stored.lineage,
        "revision": None,
        "joined": False,
        "last_serial": int(stored.data.serial_numbers.max()) if isinstance(stored.data, Library) else 0,
    }


def _library_item(stored: Stored, samples: Library | None) -> Item:
    if isinstance(stored.data, Library):
        samples = stored.data
    elif samples is None:
        samples = stored.data.library(np.empty(0, np.int64))
    entry = _library_entry(stored) | library_file.describe(samples)
    return Item("libraries", stored.key, entry, library_file.to_table(samples), whole=stored.size)


def _lacks(files: WorkspaceFiles, manifest: Manifest, item: Item) -> bool:
    """Whether an item is not recorded, is damaged, or has rows that the recorded table lacks."""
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
            new_rows = table.filter(~np.isin(table["row"], earlier["row"]))
            table = pa.concat_tables([earlier, new_rows]).sort_by("row")
        entry |= files.write(item.key, table)
    manifest[item.section][item.key] = entry


def _claim_name(manifest: Manifest, stored: Stored) -> list[str]:
    """Give the library its name. Different data that had the name moves aside, and its results follow by key."""
    notes = []
    own = manifest["libraries"][stored.key]
    for key, entry in manifest["libraries"].items():
        if key != stored.key and entry["name"] == stored.name:
            entry["name"] = displaced_name(key, stored.name)
            own["turn"] = entry.get("turn", 0) + 1
            if lineage_of(key, entry) == lineage_of(stored.key, own):
                notes.append(
                    f'"{stored.name}" is updated, and its measurements follow their samples. '
                    f'The earlier version is "{entry["name"]}".'
                )
            else:
                notes.append(f'What "{stored.name}" held before is kept as "{entry["name"]}", with its screens.')
    own["name"] = stored.name
    return notes
