"""The order in which results were last asked for.

An identical result is recorded once, so asking for it again leaves the manifest as it is. The time goes to a file of
its own, whose loss costs only the order.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from compsieve.store.errors import StoreError

from .entries import Entry, Manifest
from .manifest import WorkspaceFiles

_FILE = "repeated.json"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def by_recency(files: WorkspaceFiles, entries: dict[str, Entry]) -> dict[str, Entry]:
    """A section of the manifest, with the latest entry last."""
    return {key: entries[key] for key in _ordered(entries, files.read_optional(_FILE))}


def make_latest(files: WorkspaceFiles, manifest: Manifest, records: Sequence[tuple[str, str]]) -> None:
    """Note that these results were asked for now. `records` are sections and keys of the manifest."""
    times = files.read_optional(_FILE)
    older = [key for section, key in records if _ordered(manifest[section], times)[-1:] != [key]]
    if older:
        kept = {key: time for key, time in times.items() if any(key in entries for entries in manifest.values())}
        with suppress(StoreError):  # a read-only workspace still repeats its results
            files.folder.write_json(_FILE, kept | dict.fromkeys(older, now()))


def _ordered(entries: dict[str, Entry], times: dict[str, Any]) -> list[str]:
    return sorted(entries, key=lambda key: max(entries[key]["created"], times.get(key, "")))
