"""Which other libraries a library learns from.

A stored library is remembered by its name, and so is read as it is on the day. Of a file or a table the workspace
keeps a copy, which is no library of its own: the file may move or change, and others who share the workspace lack it.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from compsieve.store.keys import short_key
from compsieve.store.model.derived import with_ledger
from compsieve.store.model.library import Library

from . import ledger_file, library_file
from .history import by_recency
from .manifest import WorkspaceFiles
from .recording import Item


@dataclass(frozen=True)
class RememberedSource:
    name: str
    copy: str | None = None
    """The key of the workspace's copy. None for a stored library."""


def remembered_sources(files: WorkspaceFiles, libraries: Collection[str]) -> list[RememberedSource]:
    """Those that were last given for any of the libraries with these keys."""
    entries = {key: entry for key, entry in files.manifest()["learn_from"].items() if entry["library"] in libraries}
    choices = list(by_recency(files, entries).values())
    return [RememberedSource(**source) for source in choices[-1]["sources"]] if choices else []


def choice_item(library: str, sources: Sequence[RememberedSource]) -> Item:
    """The choice of these sources, or of none, for the library with this key."""
    entry = {"library": library, "sources": [asdict(source) for source in sources]}
    return Item("learn_from", short_key(entry), entry)


def copy_items(library: str, other: Library) -> list[Item]:
    """A copy of `other` that goes with the library of this key: its samples and, if it has one, its ledger."""
    key = short_key(library, other.name, other.digest)
    samples = other.as_in_file
    cells = library_file.to_table(samples).append_column("serial", [other.serial_numbers])
    items = [Item("copies", key, {"library": library, "name": other.name, **library_file.describe(samples)}, cells)]
    if other.source is not None and other.measurements is not None:
        entry = {"library": library, **ledger_file.describe(other.measurements)}
        items.append(Item("copied_ledgers", key, entry, ledger_file.to_table(other.measurements, other)))
    return items


def read_copy(files: WorkspaceFiles, key: str) -> Library | None:
    """The copied library, or None if it is lost or damaged."""
    manifest = files.manifest()
    entry = manifest["copies"].get(key)
    cells = files.read(entry) if entry else None
    if entry is None or cells is None:
        return None
    library = library_file.from_table(entry, cells)
    if ledger := manifest["copied_ledgers"].get(key):
        readings = files.read(ledger)
        if readings is None:
            return None
        library = with_ledger(library, ledger_file.from_table(ledger, readings), cells["serial"].to_numpy())
    return library if short_key(entry["library"], library.name, library.digest) == key else None


def copy_date(files: WorkspaceFiles, key: str) -> str:
    """The day on which the copy was made."""
    return str(files.manifest()["copies"][key]["created"])[:10]
