"""What the manifest says about each library, without its rows."""

from dataclasses import dataclass

from .entries import Entry, Role, headers_with_role, lineage_of
from .manifest import WorkspaceFiles
from .stored import is_displaced, is_named_after


@dataclass(frozen=True)
class LibraryRecord:
    key: str
    name: str
    samples: int
    elements: tuple[str, ...]
    metrics: tuple[str, ...]
    divisions: int | None
    """Of a grid that has no measurements."""
    source: str | None
    digest: str
    created: str
    has_joins: bool
    lineage: str
    """The key of the first form of its file that it shares a ledger with, which may be its own."""

    @property
    def is_displaced(self) -> bool:
        """Whether newer data has taken its name."""
        return is_displaced(self.key, self.name)


def library_records(files: WorkspaceFiles) -> dict[str, LibraryRecord]:
    """Every library, by key."""
    return {key: _record(key, entry) for key, entry in files.manifest()["libraries"].items()}


def keys_named_after(files: WorkspaceFiles, name: str) -> set[str]:
    """The keys of the library of this name, and of those that had the name until their file changed."""
    return {key for key, entry in files.manifest()["libraries"].items() if is_named_after(key, entry["name"], name)}


def _record(key: str, entry: Entry) -> LibraryRecord:
    return LibraryRecord(
        key=key,
        name=entry["name"],
        samples=entry["samples"],
        elements=tuple(entry["elements"]),
        metrics=headers_with_role(entry, Role.METRIC),
        divisions=entry["divisions"],
        source=entry["source"],
        digest=entry["digest"],
        created=entry["created"],
        has_joins=entry.get("joined", False),
        lineage=lineage_of(key, entry),
    )
