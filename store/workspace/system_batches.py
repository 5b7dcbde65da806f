"""Recorded choices of systems to make."""

from dataclasses import dataclass, fields

import pyarrow as pa

from compsieve.store.keys import short_key
from compsieve.store.version import VERSION

from .entries import Entry
from .history import by_recency
from .manifest import WorkspaceFiles
from .recording import Item


@dataclass(frozen=True)
class Basis:
    """What a choice of systems rests on. With no metric, the literature alone."""

    phrase: str | None
    metric: str | None
    goal: str | None
    unit: str | None
    measured: int
    """How many readings were learned from."""
    candidates: int
    """How many systems were compared."""


@dataclass(frozen=True)
class SystemBatchRecord:
    library: str
    """The palette's key."""
    basis: Basis
    systems: pa.Table


def system_batch_item(palette: str, basis: Basis, systems: pa.Table) -> Item:
    """A choice, ready to be recorded. An identical one has the same key."""
    entry: Entry = {"library": palette, **vars(basis)}
    return Item("system_batches", short_key(entry, systems.to_pylist()), entry | {"version": VERSION}, systems)


def latest_system_batches(files: WorkspaceFiles) -> list[SystemBatchRecord]:
    """The latest choice for each palette, newest first. Damaged ones are left out."""
    latest: dict[str, Entry] = {}
    for entry in reversed(by_recency(files, files.manifest()["system_batches"]).values()):
        latest.setdefault(entry["library"], entry)
    records = []
    for palette, entry in latest.items():
        systems = files.read(entry)
        if systems is not None:
            basis = Basis(**{field.name: entry[field.name] for field in fields(Basis)})
            records.append(SystemBatchRecord(palette, basis, systems))
    return records
